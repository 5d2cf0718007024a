"""Compares two stacks, and lists their differences as problems are listed."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from app.problems import Located, ProblemTable
from app.problems.flags import layers_left_open
from app.problems.kinds import ONLY_FIRST, ONLY_SECOND
from app.wording import counted
from gpu_pipeline import CancelToken, LayerStack, Places, Progress, Slicer, toolkit


@dataclass(frozen=True, eq=False, kw_only=True)
class Comparison:
    """A slab is a span of height in which neither stack changes. Slabs count from 0, like layers."""

    first: LayerStack
    second: LayerStack
    tolerance: float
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
    progress: Progress | None = None,
    cancel: CancelToken | None = None,
) -> Comparison:
    """A difference that is nowhere wider than `tolerance`, by default a hairline, is dropped."""
    boundaries = np.union1d(first.boundaries, second.boundaries)
    z = (boundaries[:-1] + boundaries[1:]) / 2
    layers, stacks = [], []
    for stack in (first, second):
        own = np.searchsorted(stack.boundaries, z) - 1
        own[own >= len(stack)] = -1
        sizes = np.append(np.diff(stack.layer_offsets), 0)[own]
        rings = stack._rings.picked(
            toolkit.ranges(stack.layer_offsets[own], sizes), toolkit.offsets_of(sizes)
        )
        grid = replace(stack._grid, floor=second._grid.floor)
        layers.append(own)
        stacks.append(replace(stack, z=z, boundaries=boundaries, _rings=rings, _grid=grid, fallbacks={}))
    only = [slicer.difference(a, b, progress=progress, cancel=cancel) for a, b in (stacks, stacks[::-1])]
    places = [slicer.places(one, "traps", one, cancel=cancel) for one in only]
    tolerance = tolerance or toolkit.HAIRLINE_STEPS * second.resolution
    lost = [layers_left_open(stack.fallbacks) for stack in (first, second)]
    doubted = np.flatnonzero(np.isin(layers[0], lost[0]) | np.isin(layers[1], lost[1]))
    located = Located.joined(
        [
            Located(_table(kind, own, doubted), ((stack, own.of_rings),))
            for kind, stack, own in zip((ONLY_FIRST, ONLY_SECOND), only, places, strict=True)
        ]
    )
    order = np.argsort(-located.table.amounts.round(9), kind="stable")
    new_rows = np.argsort(order)
    return Comparison(
        first=first,
        second=second,
        tolerance=tolerance,
        only_first=only[0],
        only_second=only[1],
        first_layers=layers[0],
        second_layers=layers[1],
        differences=located.table.rows(order),
        regions=tuple((stack, new_rows[rows]) for stack, rows in located.regions),
        warnings=tuple(
            f"The {name} has lost a contour in {counted(len(own), 'layer')}, "
            "so a difference there may be false, or be missed."
            for name, own in zip(("first", "second"), lost, strict=True)
            if own
        ),
    )


def _table(kind: str, places: Places, doubted_slabs: NDArray[np.int64]) -> ProblemTable:
    return ProblemTable.of(
        kind,
        firsts=places.firsts,
        lasts=places.lasts,
        worsts=places.worsts,
        amounts=places.volumes,
        places=places.points,
        boxes=places.boxes,
        in_doubt=np.searchsorted(doubted_slabs, places.firsts)
        < np.searchsorted(doubted_slabs, places.lasts, "right"),
    )
