"""Compares two stacks, and lists their differences as problems are listed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.comparing.fitting import fitting_shift
from app.problems import Located, ProblemTable
from app.problems.flags import layers_left_open
from app.problems.kinds import ONLY_FIRST, ONLY_SECOND
from app.wording import named_layers
from gpu_pipeline import CancelToken, LayerStack, Progress, Slicer, Surplus, toolkit

_NOTICEABLE_MM = 0.01
_LEAST_LIFT_MM = 1


@dataclass(frozen=True, eq=False, kw_only=True)
class Comparison:
    """A slab is a span of height in which neither stack changes. Slabs count from 0, like layers."""

    first: LayerStack
    second: LayerStack
    tolerance: float
    shifts: tuple[tuple[float, float], tuple[float, float]]
    """How far `first` and `second` were moved along X and Y, to fit a printer file to the other."""
    only_first: LayerStack
    """It has a layer for each slab, in the coordinates of `second`. So has `only_second`."""
    only_second: LayerStack
    first_layers: NDArray[np.int64]
    """For each slab, the layer of `first` that it lies in, or -1."""
    second_layers: NDArray[np.int64]
    differences: ProblemTable
    """A row for each place, the largest first. Its layers are slabs."""
    regions: tuple[tuple[LayerStack, NDArray[np.int64]], ...]
    """`only_first` and `only_second`, each with the row of every ring."""
    warnings: tuple[str, ...]

    @property
    def only_first_volume(self) -> float:
        return self.only_first.volume

    @property
    def only_second_volume(self) -> float:
        return self.only_second.volume

    def layer_of(self, slab: int) -> int:
        """The layer of `second` that a slab lies in, or else the nearest."""
        above = np.searchsorted(self.second.boundaries, self.only_second.z[slab], "right")
        return min(max(int(above) - 1, 0), len(self.second) - 1)

    def slabs_of(self, layer: int) -> range:
        """The slabs that make up a layer of `second`."""
        return range(*np.searchsorted(self.only_second.z, self.second.boundaries[layer : layer + 2]).tolist())


def compare(
    slicer: Slicer,
    first: LayerStack,
    second: LayerStack,
    *,
    tolerance: float | None = None,
    keep_second: bool = False,
    progress: Progress | None = None,
    cancel: CancelToken | None = None,
) -> Comparison:
    """A difference that is nowhere wider than `tolerance`, by default a hairline, is dropped.

    With a printer file the default is its pixel, and the file is moved onto the other stack. With
    `keep_second`, it is always the first that is moved.
    """
    shifts, remarks = np.zeros((2, 2)), list(_height_remarks(first, second))
    if pixels := [one.stored_masks.pixel for one in (first, second) if one.stored_masks]:
        tolerance = round(max(pixels), 6) if tolerance is None else tolerance
        if first.stored_masks or keep_second:
            shifts[0] = fitting_shift(first, second, max(pixels))
            first = toolkit.moved(first, shifts[0])
        else:
            shifts[1] = fitting_shift(second, first, max(pixels))
            second = toolkit.moved(second, shifts[1])
    (first_x, first_y), (second_x, second_y) = (shifts.round(4) + 0.0).tolist()
    ours, theirs = slicer.surpluses(first, second, tolerance=tolerance, progress=progress, cancel=cancel)
    doubted = np.array(layers_left_open(theirs.stack.fallbacks), np.int64)
    located = Located.joined([_located(ONLY_FIRST, ours, doubted), _located(ONLY_SECOND, theirs, doubted)])
    order = np.argsort(-located.table.amounts.round(9), kind="stable")
    new_rows = np.argsort(order)
    warnings = [*_lost_contours("first", first), *_lost_contours("second", second), *remarks]
    if tolerance is None and theirs.tolerance >= _NOTICEABLE_MM:
        warnings.append(
            f"The grid is so coarse that differences up to {theirs.tolerance:g} mm wide are dropped."
        )
    return Comparison(
        first=first,
        second=second,
        tolerance=theirs.tolerance,
        shifts=((first_x, first_y), (second_x, second_y)),
        only_first=ours.stack,
        only_second=theirs.stack,
        first_layers=ours.layers,
        second_layers=theirs.layers,
        differences=located.table.rows(order),
        regions=tuple((stack, new_rows[rows]) for stack, rows in located.regions),
        warnings=tuple(warnings),
    )


def _located(kind: str, surplus: Surplus, doubted_slabs: NDArray[np.int64]) -> Located:
    places = surplus.places
    below, up_to = np.searchsorted(doubted_slabs, [places.firsts, places.lasts + 1])
    table = ProblemTable.of(
        kind,
        firsts=places.firsts,
        lasts=places.lasts,
        worsts=places.worsts,
        amounts=places.volumes,
        places=places.points,
        boxes=places.boxes,
        in_doubt=below < up_to,
    )
    return Located(table, ((surplus.stack, places.of_rings),))


def _height_remarks(first: LayerStack, second: LayerStack) -> Iterator[str]:
    for printed, other in ((first, second), (second, first)):
        rise = printed.boundaries[-1] - other.boundaries[-1]
        is_bare = printed.stored_masks and not (other.stored_masks or other.supports)
        if (
            is_bare
            and rise >= _LEAST_LIFT_MM
            and math.isclose(_top_volume(printed), _top_volume(other), rel_tol=0.2)
        ):
            yield (
                f"The printer file is {rise:.3g} mm taller than the model, and both stand on the bed. "
                "If its part is raised on supports, compare it with its project, or give the model the same "
                "supports."
            )


def _top_volume(stack: LayerStack) -> float:
    """That of its highest millimetre, which supports and hollowing leave much as it is."""
    heights = np.maximum(stack.boundaries, stack.boundaries[-1] - 1)
    return float(stack.areas @ np.diff(heights))


def _lost_contours(side: str, stack: LayerStack) -> Iterator[str]:
    if lost := layers_left_open(stack.fallbacks):
        yield f"The {side} lost a contour in {named_layers(lost)}. Differences there may be false."
