"""The result of a slice: a stack, and the view of one of its layers."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from types import MappingProxyType
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import cyclic_next
from gpu_pipeline.arrays.threads import column_bounds
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.model.control import CancelToken, Progress
from gpu_pipeline.model.drains import DrilledHole, Fill
from gpu_pipeline.model.findings import STATES, Fallback, Nesting, Places, StairComparison, Timing, is_redone
from gpu_pipeline.model.masks import Mask, Screen
from gpu_pipeline.model.polygon import LayerOutline, Polygon
from gpu_pipeline.model.settings import Settings
from gpu_pipeline.model.stored_masks import StoredMasks
from gpu_pipeline.model.supports import USUAL_REACH, Supports


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class LayerStack:
    """Layers as a few flat, read-only arrays. Made by a `Slicer`, and valid after it has closed."""

    settings: Settings
    z: NDArray[np.float64]
    """Each layer's cut height."""
    boundaries: NDArray[np.float64]
    """Layer i stands for the material between heights i and i + 1 of these."""
    stairs: StairComparison | None = None
    """The count of layers and the worst step, with adaptive layers, height ranges or boundaries."""
    hollowed_volume: float = 0.0
    """The mm³ that hollowing took out, less what was left solid."""
    closed_volume: float = 0.0
    """The mm³ that `close_holes` added to the meshes, before they were united and anything was taken away."""
    size: tuple[float, float, float]
    """The extent of the model's bodies; for the result of an operation on stacks, that of its layers."""
    triangles: int
    engine: str
    """The engine that really ran."""
    reason: str | None
    """Why that is not the engine that was asked for."""
    adapter: str | None
    reused: bool = False
    """True when the stack came from the cache."""
    derived: bool = False
    """True for the result of an operation or a check, which `settings` alone do not describe."""
    fallbacks: Mapping[int, Fallback]
    """By layer index, rising."""
    warnings: tuple[str, ...]
    timings: tuple[Timing, ...]
    """The stages, and last the whole call, named for it: slice, offset and so on."""
    counts: Mapping[str, int]
    """segments, crossings, pieces and points."""
    costs: Mapping[str, NDArray[np.int64]] = field(default_factory=dict)
    """What the union of the cut took in each layer, without closing, offsets, hollowing and checks.

    `segments` are those with a length, bridges included. `crossings` are the pairs of them that cross, and
    `rounds` is 1 if it needed no settling, and 0 if empty. Where meshes are cut apart, as groups and
    negatives are, the first two are summed and `rounds` is the most.

    A layer has -1 where the GPU gave up before it had counted. The cpu engine has only `segments`, and the
    result of an operation or a check has nothing.
    """
    checks: Mapping[str, LayerStack] = field(default_factory=dict)
    """What each kind of check flags, when the settings asked for checks."""
    drilled: tuple[DrilledHole, ...] = ()
    """The holes that `holes`, `cures` and `drain` made."""
    filled: tuple[Fill, ...] = ()
    """The model's own traps and cups that were filled, the largest first."""
    left_solid: tuple[Fill, ...] = ()
    """The pockets of the hollowing that stay solid, the largest first."""
    supports: Supports | None = None
    """None unless supports or tips were asked for."""
    support_layers: LayerStack | None = None
    """With supports: they and the raft alone. Tips reach a little into the parts."""
    part_layers: LayerStack | None = None
    """With supports: the layers without them."""
    reach: float = USUAL_REACH
    """The millimetres that the check `unsupported` allows: the most that any part's `supports` does."""
    stored_masks: StoredMasks | None = None
    """The pixels of a printer's file, if the layers are their outlines."""
    _places: Places | None = None
    """Set if the check that made this stack also found its places."""
    _rings: Rings
    _grid: Grid
    _find_nesting: Callable[[CancelToken | None], Nesting]
    _make_masks: Callable[..., Iterator[Mask]]
    _run_on_slicer: Callable[..., Any]
    _raw_cuts: tuple[Callable[[int], NDArray[np.float64]], ...]
    """For each set of meshes that is cut as one, a function of a layer's index."""

    def __post_init__(self) -> None:
        for array in (self.z, self.boundaries, self.points, self.ring_offsets, self.layer_offsets):
            _read_only(array)
        for array in self.costs.values():
            _read_only(array)
        object.__setattr__(self, "fallbacks", MappingProxyType(dict(sorted(self.fallbacks.items()))))
        for name in ("counts", "costs", "checks"):
            object.__setattr__(self, name, MappingProxyType(dict(getattr(self, name))))

    @property
    def filled_volume(self) -> float:
        """The mm³ of all that `filled` lists."""
        return float(sum(one.volume for one in self.filled))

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
        return _read_only(self._grid.to_mm2(self._rings.doubled_layer_areas()))

    @cached_property
    def thicknesses(self) -> NDArray[np.float64]:
        return _read_only(np.diff(self.boundaries).round(9))

    @cached_property
    def states(self) -> NDArray[np.uint8]:
        """Each layer's `state` as a code: 0 for gpu, 1 for bridged and 2 for cpu."""
        if self.engine == "cpu":
            return _read_only(np.full(len(self), STATES.index("cpu"), np.uint8))
        codes = np.zeros(len(self), np.uint8)
        for index, fallback in self.fallbacks.items():
            codes[index] = STATES.index("cpu" if is_redone(fallback) else "bridged")
        return _read_only(codes)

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
        return self.find_nesting()

    def find_nesting(self, cancel: CancelToken | None = None) -> Nesting:
        """`nesting`, for callers that may want to stop waiting for it."""
        return self._find_nesting(cancel)

    def masks(
        self,
        screen: Screen,
        code: str = "runs",
        layers: range | None = None,
        *,
        antialias: bool = True,
        progress: Progress | None = None,
        cancel: CancelToken | None = None,
    ) -> Iterator[Mask]:
        """The layers as pixels, in a code that `Mask` describes. Material off the screen is refused at once.

        They are made in batches as they are read, by the slicer that made the stack or else on the CPU.
        """
        return self._make_masks(screen, code, layers, antialias, progress, cancel)

    def cut_segments(self, index: int) -> NDArray[np.float64]:
        """(n, 2, 2): the raw cut of the mesh at one layer, before any union, in millimetres."""
        index = self[index].index
        return np.concatenate([np.empty((0, 2, 2)), *(cut(index) for cut in self._raw_cuts)])

    def __getstate__(self) -> dict[str, Any]:
        state = {one.name: getattr(self, one.name) for one in fields(self)}
        return state | {name: dict(state[name]) for name in ("fallbacks", "counts", "costs", "checks")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()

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


@dataclass(frozen=True)
class Layer:
    """A cheap view of one layer of a stack."""

    stack: LayerStack
    index: int

    @property
    def z(self) -> float:
        return float(self.stack.z[self.index])

    @property
    def top(self) -> float:
        return float(self.stack.boundaries[self.index + 1])

    @property
    def thickness(self) -> float:
        return round(self.top - float(self.stack.boundaries[self.index]), 9)

    @property
    def rings(self) -> list[NDArray[np.float64]]:
        """(n, 2) each, in millimetres: outers counter-clockwise, holes clockwise, no closing point."""
        offsets = self.stack.ring_offsets[self._ring_numbers.start : self._ring_numbers.stop + 1]
        points = self.stack.to_mm(self.stack.points[offsets[0] : offsets[-1]])
        return np.split(points, offsets[1:-1] - offsets[0]) if len(points) else []

    @property
    def polygons(self) -> list[Polygon]:
        """The rings grouped into outers with their holes. The first use computes the stack's nesting."""
        rings, numbers = self.rings, self._ring_numbers
        areas = self.stack.ring_areas[numbers]
        members: dict[int, list[int]] = {int(outer): [] for outer in np.flatnonzero(areas > 0)}
        for hole in np.flatnonzero(areas < 0):
            members[self.stack.nesting.parents[numbers.start + hole] - numbers.start].append(int(hole))
        outline = LayerOutline(self.stack._rings.layer(self.index), self.stack._grid)
        return [
            Polygon(
                rings[outer],
                tuple(rings[hole] for hole in holes),
                float(areas[[outer, *holes]].sum()),
                outline,
                (outer, *holes),
            )
            for outer, holes in members.items()
        ]

    @property
    def area(self) -> float:
        return float(self.stack.areas[self.index])

    @property
    def perimeter(self) -> float:
        rings = self.stack._rings.layer(self.index)
        edges = rings.points.take(cyclic_next(rings.ring_offsets), axis=0) - rings.points
        return float(np.hypot(*edges.T).sum()) * self.stack.resolution

    @property
    def outers(self) -> int:
        return int(np.count_nonzero(self.stack.ring_areas[self._ring_numbers] > 0))

    @property
    def holes(self) -> int:
        return int(np.count_nonzero(self.stack.ring_areas[self._ring_numbers] < 0))

    @property
    def fallback(self) -> Fallback | None:
        """What is wrong with this layer in particular."""
        return self.stack.fallbacks.get(self.index)

    @property
    def source(self) -> str:
        """gpu, or cpu if the CPU made it or a layer that it was made from."""
        return "cpu" if self.fallback or self.stack.engine == "cpu" else "gpu"

    @property
    def state(self) -> str:
        """gpu; bridged if it was open, but the GPU united it; or cpu if the CPU united it.

        A layer that was made from others has the last of these that any of them has.
        """
        return STATES[self.stack.states[self.index]]

    @property
    def reason(self) -> str | None:
        """Why the layer needed the CPU, be it for its own sake or because the whole slice did."""
        return self.fallback.reason if self.fallback else self.stack.reason

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        """A GeoJSON MultiPolygon, as shapely and its kin read it."""
        parts = [polygon.__geo_interface__["coordinates"] for polygon in self.polygons]
        return {"type": "MultiPolygon", "coordinates": parts}

    @property
    def _ring_numbers(self) -> slice:
        return slice(*self.stack.layer_offsets[self.index : self.index + 2].tolist())

    def __repr__(self) -> str:
        return f"<Layer {self.index} at z={self.z:g}: {self.area:g} mm², {self.source}>"


def stack_bounds(stack: LayerStack) -> NDArray[np.float64]:
    """The lowest and highest corner in X and Y, in millimetres. Zeros if every layer is empty."""
    return stack.to_mm(column_bounds(stack.points)) if len(stack.points) else np.zeros((2, 2))


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array
