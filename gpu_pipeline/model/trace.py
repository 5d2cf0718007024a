"""How one layer was made, as the device's own buffers have it.

Points are exact grid steps, which `Trace.to_mm` turns into millimetres.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.model.findings import Fallback
from gpu_pipeline.model.mesh import Mesh

BRIDGE = -1
"""In place of a triangle's number: the segment closes a gap."""


@dataclass(frozen=True, eq=False)
class Cells:
    boxes: NDArray[np.int64]
    """(n, 2, 2): the lowest and the highest corner. A cell holds its lower and left edges."""
    loads: NDArray[np.int64]
    """How many segments meet each. Many cells have none."""


@dataclass(frozen=True, eq=False)
class Events:
    """Where segments meet, with a row for each point. Crossings that were rounded have rows of their own."""

    points: NDArray[np.int32]
    crossings: NDArray[np.int64]
    """How many pairs of segments cross there."""
    touches: NDArray[np.int64]
    """How many times the end of one segment lies there within another."""
    rounded: NDArray[np.bool_]
    """Whether the crossings lie off the grid, and were moved to this point."""


@dataclass(frozen=True, eq=False)
class Stretches:
    """The segments, divided at their events. Stretches of no length are left out."""

    ends: NDArray[np.int32]
    """(n, 2, 2): in the direction of its segment."""
    segments: NDArray[np.int64]
    """The number of its segment in the round."""
    left: NDArray[np.int32]
    """The winding number on its left."""
    right: NDArray[np.int32]
    kept: NDArray[np.bool_]
    """Whether it became a boundary piece. Of stretches that lie on each other, only the first can."""


@dataclass(frozen=True, eq=False)
class Round:
    """One pass from segments to boundary pieces. What the GPU did not reach is None."""

    segments: NDArray[np.int32]
    """(n, 2, 2): the start and the end of each. Those of no length are left out."""
    origins: NDArray[np.int64]
    """For each segment, the one of the union's first round that it is a part of."""
    cells: Cells | None = None
    events: Events | None = None
    stretches: Stretches | None = None
    pieces: NDArray[np.int32] | None = None
    """(n, 2, 2): the kept stretches, turned so that material is on their left. The next round's segments."""


@dataclass(frozen=True, eq=False)
class Halt:
    """Where the GPU gave a union up."""

    stage: str
    """cut, move edges, closure, bin, events, pieces, settle or rings."""
    round: int
    """An index into the union's rounds."""
    fallback: Fallback


@dataclass(frozen=True, eq=False)
class Source:
    """What a segment was cut from. A bridge has no mesh, and nor has a segment of a reproducer."""

    group: int
    is_negative: bool
    is_bridge: bool
    mesh: Mesh | None = None
    triangle: int | None = None
    """An index into the mesh's faces."""
    corners: NDArray[np.float64] | None = None
    """(3, 3): the triangle in millimetres, in the coordinates of the layers."""


@dataclass(frozen=True, eq=False, kw_only=True)
class UnionTrace:
    kind: str
    """cut, bridged, outers, union or difference; or the offsets grown, shrunk, slits and offset.

    A bridged cut follows the attempt that it replaces.
    """
    label: str
    group: int | None
    """Its position among the groups that were sliced. None for the union of them all."""
    is_negative: bool = False
    rule: str
    """The fill rule of the first round. Later rounds keep what has a positive winding number."""
    rounds: tuple[Round, ...]
    """At least one."""
    halt: Halt | None
    rings: tuple[NDArray[np.int32], ...] | None
    """(n, 2) each. None if the GPU gave up."""
    meshes: tuple[Mesh, ...] = ()
    """For a cut: the meshes that are cut as one."""
    triangles: NDArray[np.int64] | None = None
    """For a cut: each first segment's triangle, numbered on through `meshes`, or -1 for a bridge."""
    _grid: Grid = field(repr=False)

    def source(self, segment: int, round: int = 0) -> Source | None:
        """What a segment of that round was cut from. None unless the union is a cut."""
        if self.triangles is None or self.group is None:
            return None
        triangle = int(self.triangles[self.rounds[round].origins[segment]])
        for mesh in self.meshes if triangle != BRIDGE else ():
            if triangle < len(mesh.faces):
                corners = self._grid.from_mesh(mesh.vertices[mesh.faces[triangle]])
                return Source(self.group, self.is_negative, False, mesh, triangle, corners)
            triangle -= len(mesh.faces)
        return Source(self.group, self.is_negative, triangle == BRIDGE)


@dataclass(frozen=True, eq=False, kw_only=True)
class Trace:
    index: int
    adapter: str
    unions: tuple[UnionTrace, ...]
    """In the order in which they were made. There is at least one."""
    is_layer: bool
    """Whether the last union's rings are the very bytes of the stack's layer. If not, `notes` say why."""
    notes: tuple[str, ...]
    """Sentences on how the trace differs from what made the layer."""
    _grid: Grid = field(repr=False)

    @property
    def resolution(self) -> float:
        return self._grid.resolution

    def to_mm(self, points: NDArray[Any]) -> NDArray[np.float64]:
        """For any of its arrays of points, segments or boxes."""
        return self._grid.to_mm(points)
