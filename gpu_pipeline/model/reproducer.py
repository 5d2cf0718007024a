"""One layer's segments and settings, which can be united again without the mesh."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from gpu_pipeline.geometry.grid import MAX_GRID_STEPS, Grid
from gpu_pipeline.geometry.rings import Segments
from gpu_pipeline.model.errors import InputError
from gpu_pipeline.model.findings import Fallback
from gpu_pipeline.model.settings import AXIS_ROTATIONS, Settings
from gpu_pipeline.model.stack import Layer

GROUP_SETTINGS = ("fill", "close_holes", "offset")
REPLAYED_SETTINGS = (*GROUP_SETTINGS, "closing")
"""The fields of `Settings` that shape a layer once it is cut, and need no other layer."""


class Operation(NamedTuple):
    """One of the unions that make a layer. A group's last one gives its rings."""

    kind: str
    """cut, union or difference."""
    inputs: tuple[int, ...]
    """The number of a cut, or else those of earlier operations."""
    group: int = 0
    is_negative: bool = False


@dataclass(frozen=True, eq=False)
class Cut:
    """The segments of meshes that are cut as one."""

    segments: Segments
    bridged: Segments | None = None
    """For an open cut, the closed one that takes its place. Its bridges come last."""
    bridges: int = 0
    gaps: Fallback | None = None
    """The flag of open contours, which only a mesh can explain. One cut may have that of the whole layer."""

    @property
    def closed(self) -> Segments:
        return self.segments if self.bridged is None else self.bridged


class Outcome(NamedTuple):
    """What became of a layer."""

    engine: str
    state: str
    fallback: str | None
    """The kind of the layer's fallback."""
    digest: str

    @staticmethod
    def of(layer: Layer) -> "Outcome":
        rings = layer.stack._rings.layer(layer.index)
        data = rings.ring_offsets.astype("<i8").tobytes() + rings.points.astype("<i4").tobytes()
        kind = layer.fallback.kind if layer.fallback else None
        return Outcome(layer.stack.engine, layer.state, kind, hashlib.sha256(data).hexdigest())


@dataclass(frozen=True, eq=False, kw_only=True)
class Reproducer:
    """Made by `Slicer.reproducer`, and run by `Slicer.replay`."""

    settings: Settings
    """With the layer's thickness, and the grid step that was used."""
    origin: tuple[int, int]
    """The grid's zero, in steps."""
    groups: tuple[Mapping[str, Any], ...]
    """For each group, the settings that it has of its own."""
    cuts: tuple[Cut, ...]
    operations: tuple[Operation, ...]
    index: int
    """The layer's place in the stack that it came from."""
    z: float
    outcome: Outcome
    reason: str | None = None
    """Why the layer needed the CPU."""
    adapter: Mapping[str, str] | None = None
    """Its name, kind, backend and driver. None for the cpu engine."""
    version: str = ""
    """The version of Layerscope that made the reproducer."""
    left_out: tuple[str, ...] = ()
    """What else was done to the stack, and needs its other layers. `outcome` is of the layer without that."""

    def __post_init__(self) -> None:
        made = [one.group for one in self.operations]
        if made != sorted(made) or set(made) != set(range(len(self.groups))) or not made:
            raise InputError("The operations of a reproducer must make each of its groups in turn.")
        for number, (kind, inputs, _, _) in enumerate(self.operations):
            fits = {"cut": len(inputs) == 1, "union": len(inputs) > 1, "difference": len(inputs) == 2}
            stop = len(self.cuts) if kind == "cut" else number
            if not fits.get(kind) or not all(0 <= one < stop for one in inputs):
                raise InputError(
                    f"Operation {number} of the reproducer is of no known kind, or lacks inputs."
                )
        uses = [(one.kind == "cut", number) for one in self.operations for number in one.inputs]
        if len(set(uses)) < len(uses) or sum(is_cut for is_cut, _ in uses) < len(self.cuts):
            raise InputError("A reproducer must use each of its cuts once, and no result twice.")
        if any(not 0 <= cut.bridges <= len(cut.closed) for cut in self.cuts):
            raise InputError("A cut of the reproducer has more bridges than segments.")
        for own in self.groups:
            replace(self.settings, **own)
        points = np.concatenate([one for cut in self.cuts for one in (cut.segments, cut.closed)]).astype(int)
        if not any(len(cut.segments) for cut in self.cuts):
            raise InputError("The layer has no segments, so there is nothing to reproduce.")
        if max(np.abs(points).max(), np.ptp(points, axis=(0, 1)).max()) >= MAX_GRID_STEPS:
            raise InputError(f"The segments of a reproducer must lie within {MAX_GRID_STEPS:,} grid steps.")

    @property
    def grid(self) -> Grid:
        return Grid(self.settings.resolution, self.origin, 0.0, AXIS_ROTATIONS["z"])
