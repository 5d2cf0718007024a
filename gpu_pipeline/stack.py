"""The result of a slice."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from types import MappingProxyType
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.findings import Fallback, Nesting, Timing
from gpu_pipeline.grid import Grid
from gpu_pipeline.layer import Layer
from gpu_pipeline.rings import Rings
from gpu_pipeline.settings import Settings


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class LayerStack:
    """Layers as a few flat, read-only arrays. Made by a `Slicer`, and valid after it has closed."""

    settings: Settings
    z: NDArray[np.float64]
    """Each layer's cut height."""
    boundaries: NDArray[np.float64]
    """Layer i stands for the material between heights i and i + 1 of these."""
    size: tuple[float, float, float]
    """The extent of the model's bodies; for the result of an operation on stacks, that of its layers."""
    triangles: int
    engine: str
    """What really ran."""
    reason: str | None
    """Why that is not the engine that was asked for."""
    adapter: str | None
    reused: bool = False
    """True when the stack came from the cache."""
    fallbacks: Mapping[int, Fallback]
    """By layer index, rising."""
    warnings: tuple[str, ...]
    timings: tuple[Timing, ...]
    """The stages, and last the whole call, named for it: slice, offset and so on."""
    counts: Mapping[str, int]
    """segments, crossings, pieces and points."""
    checks: Mapping[str, LayerStack] = field(default_factory=dict)
    """What each kind of check flags, when the settings asked for checks."""
    _rings: Rings
    _grid: Grid
    _find_nesting: Callable[[], Nesting]
    """Remembers its answer, which copies of the stack so share."""
    _cut_layer: Callable[[int], NDArray[np.float64]]

    def __post_init__(self) -> None:
        for array in (self.z, self.boundaries, self.points, self.ring_offsets, self.layer_offsets):
            _read_only(array)
        object.__setattr__(self, "fallbacks", MappingProxyType(dict(sorted(self.fallbacks.items()))))
        for name in ("counts", "checks"):
            object.__setattr__(self, name, MappingProxyType(dict(getattr(self, name))))

    @property
    def points(self) -> NDArray[np.int32]:
        """(n, 2): the points of all rings, in grid steps. See `to_mm`."""
        return self._rings.points

    @property
    def ring_offsets(self) -> NDArray[np.int64]:
        """Ring r is `points[ring_offsets[r]:ring_offsets[r + 1]]`."""
        return self._rings.ring_offsets

    @property
    def layer_offsets(self) -> NDArray[np.int64]:
        """Layer i has the rings from `layer_offsets[i]` up to `layer_offsets[i + 1]`."""
        return self._rings.layer_offsets

    @property
    def resolution(self) -> float:
        """The grid step that was used."""
        return self._grid.resolution

    @property
    def transform(self) -> NDArray[np.float64]:
        """The 4×4 matrix from the mesh's coordinates to those of the rings and `z`."""
        return self._grid.transform

    def to_mm(self, points: NDArray[Any]) -> NDArray[np.float64]:
        return self._grid.to_mm(points)

    @cached_property
    def ring_areas(self) -> NDArray[np.float64]:
        """Positive for outers, negative for holes."""
        return _read_only(self._grid.to_mm2(self._rings.doubled_areas))

    @cached_property
    def areas(self) -> NDArray[np.float64]:
        return _read_only(self._grid.to_mm2(self._rings.sum_by_layer(self._rings.doubled_areas)))

    @property
    def volume(self) -> float:
        return float(self.areas @ np.diff(self.boundaries))

    @property
    def empty_layers(self) -> list[int]:
        """The indices of the empty layers that lie between filled ones."""
        filled = np.diff(self.layer_offsets) > 0
        between = np.logical_or.accumulate(filled) & np.logical_or.accumulate(filled[::-1])[::-1]
        return np.flatnonzero(between & ~filled).tolist()

    @property
    def nesting(self) -> Nesting:
        """Computed on first use, which waits for whatever the slicer is doing."""
        return self._find_nesting()

    def cut_segments(self, index: int) -> NDArray[np.float64]:
        """(n, 2, 2): the raw cut of the mesh at one layer, before any union, in millimetres."""
        return self._cut_layer(self[index].index)

    def __len__(self) -> int:
        return len(self.z)

    @overload
    def __getitem__(self, index: int) -> Layer: ...

    @overload
    def __getitem__(self, index: slice) -> list[Layer]: ...

    def __getitem__(self, index: int | slice) -> Layer | list[Layer]:
        if isinstance(index, slice):
            return [Layer(self, number) for number in range(len(self))[index]]
        if not -len(self) <= index < len(self):
            raise IndexError(f"There is no layer {index} in a stack of {len(self)}.")
        return Layer(self, operator.index(index) % len(self))

    def __iter__(self) -> Iterator[Layer]:
        return (Layer(self, index) for index in range(len(self)))

    def __repr__(self) -> str:
        return f"<LayerStack of {len(self):,} layers, by the {self.engine} engine>"


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array
