"""Finds where separate parts share material in the layers, and so print fused together."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.printers.recutting import cut_like
from app.progress import step_of
from gpu_pipeline import Assembly, CancelToken, LayerStack, Mesh, Progress, Slicer, toolkit

# Faces that only touch can overlap by the rounding of their files, or of the grid.
_HAIRLINE_MM, _HAIRLINE_STEPS = 0.001, 4
# `Slicer.places` needs a kind of check. This one joins whatever overlaps from layer to layer.
_PLAIN_CHECK = "added"

Boxes = NDArray[np.float64]
"""(n, 2, 3): the lowest and the highest corner of each."""


@dataclass(frozen=True)
class Overlap:
    """All that two parts share."""

    names: tuple[str, str]
    volume: float
    places: int
    layers: range
    point: NDArray[np.float64]
    """A point inside the largest place."""


def find_overlaps(
    slicer: Slicer,
    stack: LayerStack,
    parts: Mapping[str, Mesh | Assembly],
    transform: NDArray[np.float64],
    progress: Progress | None,
    cancel: CancelToken,
) -> list[Overlap]:
    """The overlaps that the stack still has, the largest first. `transform` takes the parts to the layers."""
    names, settings = list(parts), stack.settings
    # An offset inward comes after the parts have united, and so does not part them.
    growth = max(settings.offset, 0)
    alike = {name: getattr(settings, name) for name in ("fill", "close_holes", "max_gap")}
    boxes = np.array([_box_of(solid, transform) for solid in parts.values()]).reshape(-1, 2, 3)
    boxes[:, :, :2] += [[-growth], [growth]]
    groups, overlaps = _groups_apart(boxes), list[Overlap]()
    cuts: list[LayerStack] = []
    united: LayerStack | None = None
    for number, group in enumerate(groups):
        solids = (parts[names[part]].transformed(transform) for part in group)
        cut = cut_like(slicer, stack, solids, cancel, offset=growth, **alike)
        # One test against all the earlier groups spares most plates a test for each pair.
        if united and len((shared := slicer.intersection(cut, united, cancel=cancel)).points):
            shared = slicer.intersection(stack, shared, cancel=cancel)
            for other, earlier in zip(groups, cuts, strict=False):
                common = slicer.intersection(shared, earlier, cancel=cancel)
                overlaps += _by_pair(slicer, common, (other, group), boxes, names, cancel)
        cuts.append(cut)
        if number + 1 < len(groups):
            united = slicer.union(united, cut, cancel=cancel) if united else cut
        step_of(progress, number, len(groups))(1)
    return sorted(overlaps, key=lambda one: -one.volume)


def _box_of(solid: Mesh | Assembly, transform: NDArray[np.float64]) -> NDArray[np.float64]:
    corners = np.concatenate([mesh.bounds for mesh in Assembly([solid]).meshes()])
    return toolkit.column_bounds(toolkit.transform_points(corners, transform))


def _groups_apart(boxes: Boxes) -> list[NDArray[np.int64]]:
    """The parts whose box overlaps another, in groups within which none does. Each group is cut as one."""
    groups = np.full(len(boxes), -1)
    for part, (low, high) in enumerate(boxes):
        meets = (np.minimum(boxes[:, 1], high) - np.maximum(boxes[:, 0], low) > _HAIRLINE_MM).all(axis=1)
        meets[part] = False
        if meets.any():
            taken = set(groups[meets].tolist())
            groups[part] = next(group for group in range(len(taken) + 1) if group not in taken)
    return [np.flatnonzero(groups == group) for group in range(groups.max(initial=-1) + 1)]


def _by_pair(
    slicer: Slicer,
    common: LayerStack,
    groups: tuple[NDArray[np.int64], NDArray[np.int64]],
    boxes: Boxes,
    names: list[str],
    cancel: CancelToken,
) -> Iterator[Overlap]:
    """`common` is what two groups share. In each, only one part has a box around a given point."""
    if not len(common.points):
        return
    places = slicer.places(common, _PLAIN_CHECK, common, cancel=cancel)
    edges = common.points[toolkit.cyclic_next(common.ring_offsets)] - common.points
    lengths = np.add.reduceat(np.hypot(*edges.T), common.ring_offsets[:-1]) * common.resolution
    widths = 2 * places.areas / np.bincount(places.of_rings, lengths, len(places))
    by_pair: dict[tuple[int, ...], list[int]] = {}
    for place in np.flatnonzero(widths > max(_HAIRLINE_MM, _HAIRLINE_STEPS * common.resolution)).tolist():
        pair = sorted(int(group[_deepest_in(boxes[group], places.points[place])]) for group in groups)
        by_pair.setdefault(tuple(pair), []).append(place)
    for (first, second), rows in by_pair.items():
        yield Overlap(
            (names[first], names[second]),
            float(places.volumes[rows].sum()),
            len(rows),
            range(places.firsts[rows].min(), places.lasts[rows].max() + 1),
            places.points[rows][places.volumes[rows].argmax()],
        )


def _deepest_in(boxes: Boxes, point: NDArray[np.float64]) -> int:
    return int(np.minimum(point - boxes[:, 0], boxes[:, 1] - point).min(axis=1).argmax())
