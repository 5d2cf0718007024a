"""What bridging needs to know about a mesh. It is found once, and a slice asks only if a layer is open."""

from dataclasses import dataclass

import numpy as np

from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.model.mesh import Mesh
from gpu_pipeline.surface.faults import Readings, faults_of
from gpu_pipeline.surface.grouping import Array, components, gathered
from gpu_pipeline.surface.sides import edge_keys
from gpu_pipeline.surface.survey import Surveyor, survey_on_host
from gpu_pipeline.surface.topology import Topology, survey_if_open

LOOSE = -1
# Two matrices give a mesh one shape if `_shape_of` them differs by less than this.
_SAME_SHAPE = 1e-9


@dataclass(frozen=True, eq=False)
class Openings:
    ends: Array
    """(n, 2): the vertices of the unbalanced sides, as their faces run them. Each open end lies on one."""
    gaps: Array
    """By side, rising: a number for its hole or seam, or LOOSE if its ends must find partners by distance."""
    mouths: Array
    """By side: 1 or -1 for the two rims of a missing band, and 0 elsewhere."""
    parts: Array
    """The part of each side."""
    part_of_face: Array
    is_wall: Array
    """By face: whether it is of an inner wall or a fin. Those are the last part, with loose sides."""
    is_solid: Array
    """By part: whether it has no edge of a sheet."""
    outward: int
    """The winding number inside the greater part of the mesh: 1, or -1 if that is inside out."""
    patches: Array
    """(n, 3): the triangles of bands and of bosses' backs, from which a straight bridge could stray."""
    patch_gaps: Array
    readings: Readings | None

    @property
    def is_plain(self) -> bool:
        """Whether all are simple holes in solids, so that no tie was broken by the way that the mesh lies."""
        return not (self.readings or (self.gaps == LOOSE).any() or self.is_wall.any())


def openings_of(mesh: Mesh, cancel: CancelToken, surveyor: Surveyor = survey_on_host) -> Openings | None:
    """What bridging needs to know, or None for a mesh that no plane finds open."""
    if Openings not in mesh._found:
        mesh._found[Openings] = _shared(mesh, cancel, surveyor)
    return mesh._found[Openings]


def is_known_to_be_open(mesh: Mesh) -> bool:
    """Whether a slice had better begin with its bridges, since they were needed before."""
    lineage = mesh._lineage
    return mesh._found.get(Openings) is not None or (Openings, lineage.is_mirrored) in lineage.found


@np.errstate(all="ignore")
def _shared(mesh: Mesh, cancel: CancelToken, surveyor: Surveyor) -> Openings | None:
    """Holes are judged by angles and ratios, so a plain verdict holds until the mesh is stretched."""
    if (survey := survey_if_open(mesh, cancel, surveyor)) is None:
        return None
    lineage, shape = mesh._lineage, _shape_of(mesh._lineage.matrix)
    known, its_shape = lineage.found.get(key := (Openings, lineage.is_mirrored), (None, np.inf))
    if np.abs(shape - its_shape).max() < _SAME_SHAPE:
        return known
    openings = _find(Topology(mesh, cancel, surveyor, survey), cancel)
    if openings.is_plain:
        lineage.found[key] = openings, shape
    return openings


def _shape_of(matrix: Array) -> Array:
    """The products of its columns, which no turn changes, at a standard scale."""
    products = matrix[:3, :3].T @ matrix[:3, :3]
    return products / products.trace()


def _find(topology: Topology, cancel: CancelToken) -> Openings:
    faults = faults_of(topology, cancel)
    holes, walls = faults.holes, faults.walls
    exact = holes.topology.exact
    sides = exact.unbalanced
    # A side is on a rim, or else on a seam: an edge that is open only by round-off, and a gap of its own.
    keys, edge_of_side = np.unique(
        np.concatenate([edge_keys(*holes.edges.ends(one).T) for one in (sides, holes.rims.sides)]),
        return_inverse=True,
    )
    gap_of_edge = holes.count + np.arange(len(keys))
    is_bridged = faults.is_in_solid & ~holes.is_of_flipped
    gap_of_edge[edge_of_side[len(sides) :]] = np.where(is_bridged, np.arange(holes.count), LOOSE)[
        holes.hole_of_side
    ]
    gaps = gap_of_edge[edge_of_side[: len(sides)]]
    mouth_of_rim, mouth_of_edge = np.zeros(len(holes.rims), np.int8), np.zeros(len(keys), np.int8)
    mouth_of_rim[holes.bands] = [[1], [-1]]
    mouth_of_edge[edge_of_side[len(sides) :]] = mouth_of_rim[holes.rims.rim_of_side]
    mouths = mouth_of_edge[edge_of_side[: len(sides)]]
    order = np.argsort(gaps, kind="stable")
    sides, gaps, mouths = sides[order], gaps[order], mouths[order]

    # A sliver that welding flattens can leave the sides of one seam in different parts.
    parts = holes.part_of_face[sides // 3]
    shares_gap = np.flatnonzero((gaps[1:] == gaps[:-1]) & (gaps[1:] != LOOSE))
    merged = components(holes.part_count, parts[shares_gap], parts[shares_gap + 1], cancel)
    is_solid = np.append(np.ones(holes.part_count, bool), False)
    is_solid[merged[holes.part_of_hole[~faults.is_in_solid]]] = False
    part_of_face = holes.part_of_face
    if len(walls.faces) or (merged != np.arange(len(merged))).any():
        part_of_face = gathered(merged, part_of_face)
        part_of_face[faults.is_wall] = holes.part_count
    # A patch closes the cut only where the corners of its rims are the cut's own, and not welded to others.
    is_welded = (exact.ends(sides) != holes.edges.ends(sides)).any(axis=1)
    patches, patched = holes.patches(
        np.setdiff1d(np.flatnonzero(holes.is_band | faults.is_back), gaps[is_welded])
    )
    before = len(walls.unbalanced), 0
    return Openings(
        np.concatenate([walls.ends(walls.unbalanced), exact.ends(sides)]),
        np.pad(gaps, before, constant_values=LOOSE),
        np.pad(mouths, before),
        np.pad(merged[parts], before, constant_values=holes.part_count),
        part_of_face,
        faults.is_wall,
        is_solid,
        -1 if (gaps == LOOSE).any() and holes.part_volumes.sum() < 0 else 1,
        patches,
        patched,
        Readings.of(faults),
    )
