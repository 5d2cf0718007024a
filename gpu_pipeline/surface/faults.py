"""How an open mesh is read. Bridging its layers and filling its holes both start from here."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.surface.edges import MeshEdges
from gpu_pipeline.surface.grouping import Array
from gpu_pipeline.surface.holes import Holes
from gpu_pipeline.surface.loose_walls import loose_walls
from gpu_pipeline.surface.measures import CORNER_WEIGHTS, windings
from gpu_pipeline.surface.topology import Topology
from gpu_pipeline.surface.twins import Twins, twins_of
from gpu_pipeline.surface.walls import inner_walls

# A boss may float above what it stands on by this share of its rim's radius.
_SEAT_DEPTH = 0.02
# The share of a rim's length that must be hidden.
_HIDDEN = 0.9
# How many bosses may stand on top of each other.
_MOST_STOREYS = 4


@dataclass(frozen=True, eq=False)
class MeshFaults:
    is_wall: Array
    """By face: whether it is of an inner wall or a fin."""
    walls: MeshEdges
    """The edges of the inner walls and fins alone."""
    holes: Holes
    """The holes of the mesh without its inner walls and fins."""
    twins: Twins
    is_back: Array
    """By hole: whether it is the hidden back of a boss, and too large to pass for a hole otherwise."""

    @cached_property
    def is_in_solid(self) -> Array:
        """By hole: whether it is a gap in a solid. The two missing faces of a coin are, however large."""
        holes = self.holes
        faces = holes.hole_of_rim[self.twins.capped]
        faces = faces[:, holes.part_of_hole[faces[0]] == holes.part_of_hole[faces[1]]]
        return holes.is_in_solid | self.is_back | np.isin(np.arange(holes.count), faces)


def faults_of(topology: Topology, cancel: CancelToken) -> MeshFaults:
    holes = Holes.of(topology, cancel)
    faces = topology.exact.faces
    is_wall, holes = inner_walls(holes, cancel)
    holes, twins = _joined(holes, cancel)
    # The floor of a pocket that lacks its walls would pass for one of these, had it not been joined.
    if (is_loose := loose_walls(holes, cancel)).any():
        is_wall = is_wall | is_loose
        holes, twins = _joined(holes.without(is_loose), cancel)
    return MeshFaults(
        is_wall,
        MeshEdges.of_all(faces[np.flatnonzero(is_wall)], cancel),
        holes,
        twins,
        _hidden_backs(holes, cancel),
    )


def _joined(holes: Holes, cancel: CancelToken) -> tuple[Holes, Twins]:
    twins = twins_of(holes, cancel)
    return holes.with_bands(twins.joined) if twins.joined.size else holes, twins


def _hidden_backs(holes: Holes, cancel: CancelToken) -> Array:
    """A boss is a part whose large holes all lie in or on other solids, and which stands out from those."""
    is_large = holes.can_be_patched & ~holes.is_small & ~holes.is_of_flipped & ~holes.is_of_wall
    is_host = ~np.isin(np.arange(holes.part_count), holes.part_of_hole[is_large]) if is_large.any() else None
    if is_host is None or not is_host.any():
        return np.zeros(holes.count, bool)
    rims, volumes, first_hosts = holes.rims, holes.part_volumes, is_host.copy()
    outward = -1 if volumes[is_host].sum() < 0 else 1
    faces, parts = holes.closed[0], holes.part_of_face[holes.closed[1]]
    # The rim of a letter's counter faces the other way than its hole as a whole.
    backwards = outward * holes.normals[holes.hole_of_side] * _SEAT_DEPTH * rims.radii[rims.rim_of_side, None]
    seats = rims.points + rims.steps * CORNER_WEIGHTS[0]
    for _ in range(_MOST_STOREYS):
        is_open = ~is_host & (outward * volumes > 0)
        sides = np.flatnonzero((is_large & is_open[holes.part_of_hole])[holes.hole_of_side])
        own = np.flatnonzero(is_open[holes.part_of_face])
        # A probe just behind the rim finds a thin wall, which the deeper one may pass through.
        probes = [seats[sides] + backwards[sides] * share for share in (1, 0.01)]
        probes.append(CORNER_WEIGHTS @ holes.vertices[holes.edges.faces[own]])
        is_held = windings(holes.vertices, faces[is_host[parts]], np.concatenate(probes), cancel) != 0
        is_hidden = np.zeros(len(rims.sides), bool)
        is_hidden[sides] = is_held[: 2 * len(sides)].reshape(2, -1).any(axis=0)
        is_open[holes.part_of_hole[is_large & holes.any_rim(~rims.mostly(is_hidden, _HIDDEN))]] = False
        is_open &= np.isin(np.arange(holes.part_count), holes.part_of_face[own[~is_held[2 * len(sides) :]]])
        if not is_open.any():
            break
        is_host |= is_open
    return is_large & (is_host & ~first_hosts)[holes.part_of_hole]


@dataclass(frozen=True, eq=False)
class Readings:
    """The places where an open mesh allows two readings, and which was taken."""

    points: Array
    """The corners of all rims, one rim after another."""
    offsets: Array
    centres: Array
    """The centre of each rim."""
    joined: Array
    """(2, n): matching rims that are the ends of a missing band."""
    capped: Array
    """(2, n): matching rims that are taken for two holes."""
    backs: Array
    """(1, n): for each boss, a rim of its hidden back."""

    @staticmethod
    def of(faults: MeshFaults) -> "Readings | None":
        """None if there is no such place."""
        holes, rims, twins = faults.holes, faults.holes.rims, faults.twins
        capped = twins.capped[:, faults.is_in_solid[holes.hole_of_rim[twins.capped]].all(axis=0)]
        backs = holes.first_rims[np.newaxis, faults.is_back]
        if not (twins.joined.size or capped.size or backs.size):
            return None
        return Readings(rims.points, rims.offsets, rims.centres, twins.joined, capped, backs)
