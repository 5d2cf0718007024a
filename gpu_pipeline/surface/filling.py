"""Closes a mesh: patches its holes, and takes out the faces that enclose nothing."""

from dataclasses import dataclass

import numpy as np

from gpu_pipeline.arrays.ragged import run_offsets
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.model.mesh import MeshLike
from gpu_pipeline.surface.edges import MeshEdges
from gpu_pipeline.surface.faults import faults_of
from gpu_pipeline.surface.grouping import Array, first_equal, point_keys
from gpu_pipeline.surface.holes import Holes
from gpu_pipeline.surface.measures import cone_volumes, sums_by, tips_of
from gpu_pipeline.surface.topology import Topology

# A rim is flat if it leaves its plane by less than this share of its radius.
_FLAT_RIM = 0.05
# A part encloses nothing if its volume is below this times that of a cube with its area on one side.
_FLAT_PART = 1e-6
# A part with this many times the area of all solids is the model itself, however open it is.
_DOMINANT = 10


@dataclass(frozen=True, eq=False)
class Filling:
    faces: Array
    """The closed mesh's faces, welded, and numbering the same vertices as before."""
    holes: int
    patch_faces: int
    wall_faces: int
    """How many faces were taken out, as inner walls, fins or second copies."""
    walls: Array
    """(n, 3): the middle of each connected set of faces that was taken out."""
    sheets: Array
    """A point on each stray sheet that was taken out."""
    joined: Array
    """The middle of each band that joins two matching rims."""
    capped: Array
    """The middle of each pair of matching rims that were capped separately."""
    backs: Array
    """The middle of each boss's hidden back."""


@np.errstate(all="ignore")
def filled(triangles: MeshLike, cancel: CancelToken) -> Filling:
    faults = faults_of(Topology(triangles, cancel), cancel)
    holes, rims = faults.holes, faults.holes.rims
    is_warped = holes.any_rim(rims.warps > _FLAT_RIM * rims.radii)
    # A flat patch on the rim of a wall either cancels that or closes a solid. Any other could cut into one.
    is_patched = holes.can_be_patched & ~holes.is_of_flipped & ~(holes.is_of_wall & is_warped)
    patches, patched = holes.patches(np.flatnonzero(is_patched))
    is_sheet = _stray_sheets(holes, faults.is_back, is_warped, patches, patched)

    own = holes.edges.faces[~is_sheet[holes.part_of_face] & ~holes.edges.collapsed]
    kept = ~is_sheet[holes.part_of_hole[patched]] & (patches != np.roll(patches, 1, axis=1)).all(axis=1)
    patches, patched = patches[kept], patched[kept]
    cancelled, cancels = _back_to_back(own, patches, cancel)
    is_filled = np.isin(holes.hole_of_rim, np.delete(patched, cancels))
    centres = holes.centres
    sheets, firsts = np.unique(holes.part_of_hole, return_index=True)
    capped = faults.twins.capped
    walls = np.concatenate([faults.walls.faces, own[cancelled]])
    return Filling(
        np.concatenate([np.delete(own, cancelled, axis=0), np.delete(patches, cancels, axis=0)]),
        holes=int(np.count_nonzero(is_filled & rims.is_open)),
        patch_faces=len(patches) - len(cancels),
        wall_faces=len(walls),
        walls=_middles(holes.vertices, walls, cancel),
        sheets=centres[firsts[is_sheet[sheets]]],
        joined=rims.centres[faults.twins.joined].mean(axis=0),
        capped=rims.centres[capped[:, is_filled[capped].all(axis=0)]].mean(axis=0),
        backs=centres[faults.is_back],
    )


def _middles(vertices: Array, faces: Array, cancel: CancelToken) -> Array:
    """The middle of the box of each body that the faces make."""
    if len(faces) == 0:
        return np.empty((0, 3))
    bodies = MeshEdges.of_all(faces, cancel).bodies()[0]
    order = np.argsort(bodies, kind="stable")
    corners, firsts = vertices[faces[order].ravel()].astype(float), 3 * run_offsets(bodies[order])[:-1]
    return (np.minimum.reduceat(corners, firsts) + np.maximum.reduceat(corners, firsts)) / 2


def _stray_sheets(holes: Holes, is_back: Array, is_warped: Array, patches: Array, patched: Array) -> Array:
    """By part: whether a patch would make nothing of it, or invent a body, or carve a cavity.

    A part is in doubt if a hole is large beside it, and not a hidden back. It is closed if it is a band,
    like a short pipe, or a dish with a flat rim that faces as the solids do, or nearly all of the model.
    """
    count, faces, part_of_face = holes.part_count, holes.edges.faces, holes.part_of_face
    is_large = holes.can_be_patched & ~holes.is_small & ~holes.is_of_flipped & ~is_back
    large_rims = np.bincount(holes.part_of_hole, is_large * holes.rim_counts, count)
    if not (is_uncertain := large_rims > 0).any():
        return is_uncertain
    tips = tips_of(holes.vertices, faces, part_of_face, count)
    parts = np.append(part_of_face, holes.part_of_hole[patched])
    volumes = sums_by(
        parts, cone_volumes(holes.vertices, np.concatenate([faces, patches]), tips, parts), count
    )
    areas, is_solid = holes.part_areas.up_to(np.full(count, np.inf)), ~is_uncertain
    is_dish = ~np.isin(np.arange(count), holes.part_of_hole[is_large & is_warped])
    is_dish &= (volumes > 0) == (volumes[is_solid].sum() >= 0)
    is_body = (large_rims > 1) | is_dish | (areas > _DOMINANT * areas[is_solid].sum())
    return is_uncertain & ~(is_body & (np.abs(volumes) > _FLAT_PART * areas**1.5))


def _back_to_back(faces: Array, patches: Array, cancel: CancelToken) -> tuple[Array, Array]:
    """Rows of the faces, and of the patches that are the same triangles turned over."""
    both = np.concatenate([faces, patches[:, ::-1]])
    lowest_first = np.take_along_axis(both, (both.argmin(axis=1)[:, None] + np.arange(3)) % 3, axis=1)
    same = first_equal(point_keys(lowest_first), cancel)[len(faces) :]
    rows, their_patches = np.unique(same, return_index=True)
    return rows[rows < len(faces)], their_patches[rows < len(faces)]
