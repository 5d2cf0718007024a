"""Finds the inner walls that share no edge with the skin: sheets that lie in the material of other parts.

Such a wall is flat, or bent one way only. A patch on it could be small, but would carve a cavity that has
neither floor nor roof. A tube is no wall, even if it is cracked.
"""

import numpy as np

from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.surface.grouping import Array, gathered, marked
from gpu_pipeline.surface.holes import Holes
from gpu_pipeline.surface.measures import CORNER_WEIGHTS, sums_by, windings
from gpu_pipeline.surface.rims import unit

# A part is not looked at if its patches are less than this share of it.
_LEAST_PATCH_SHARE = 0.02
# The faces of a wall lie along one axis: less than this share of their normals points that way.
_FOLDED = 1e-4
# Probes lie near each corner of a face, and in its middle.
_PROBES = np.vstack([0.97 * np.eye(3) + 0.03 * CORNER_WEIGHTS, CORNER_WEIGHTS])
_BOX_SAMPLES = 1000
_FIRST_SAMPLES, _SAMPLE_STRIDE = 1 << 12, 32


def loose_walls(holes: Holes, cancel: CancelToken) -> Array:
    """Which faces are of such walls."""
    parts, count = holes.part_of_face, holes.part_count
    patches = np.bincount(holes.part_of_hole[holes.hole_of_rim], holes.rims.fan_areas, count)
    largest_walls = patches / _LEAST_PATCH_SHARE
    is_wall = (patches > 0) & (count > 1)
    is_wall[holes.part_of_hole[holes.is_band]] = False
    sample = np.arange(0, len(parts), 1 + len(parts) // _FIRST_SAMPLES)
    is_wall[_surely_curved(holes, sample[is_wall[parts[sample]]], largest_walls)] = False
    areas = holes.part_areas.up_to(largest_walls * is_wall)
    is_wall &= patches > _LEAST_PATCH_SHARE * areas
    if not is_wall.any():
        return np.zeros(len(parts), bool)
    faces = marked(is_wall, parts)
    is_wall[_surely_curved(holes, faces[::_SAMPLE_STRIDE], areas)] = False
    areas = holes.part_areas.up_to(np.full(count, areas[is_wall].max(initial=0)))
    if is_wall[largest := int(areas.argmax())]:
        is_wall[largest] = not _sticks_out(holes, largest)
    if len(faces := faces[is_wall[parts[faces]]]) == 0:
        return np.zeros(len(parts), bool)
    is_cracked = np.isin(parts[faces], holes.part_of_hole[holes.is_crack])
    # Sheets with only cracks between them are judged together.
    sheets = np.where(is_cracked, -1 - parts[faces], holes.edges.bodies()[0][faces])
    is_wall[parts[faces[~_are_of_walls(holes, faces, sheets)]]] = False
    if len(faces := faces[is_wall[parts[faces]]]):
        closed, origins = holes.closed
        probes = (_PROBES @ holes.vertices[holes.edges.faces[faces]]).reshape(-1, 3)
        found = windings(
            holes.vertices, closed.take(marked(~is_wall, gathered(parts, origins)), axis=0), probes, cancel
        )
        is_wall[parts[faces[~found.reshape(len(faces), -1).all(axis=1)]]] = False
    return gathered(is_wall, parts)


def _surely_curved(holes: Holes, sample: Array, most_areas: Array) -> Array:
    """The parts that are no walls, since they are larger than this or else bent both ways.

    More faces can only raise the least spread of a sheet's normals, and the greatest is below its area.
    """
    _, firsts, sheets = np.unique(holes.edges.core_of_face[sample], return_index=True, return_inverse=True)
    parts = holes.part_of_face[sample[firsts]]
    corners = holes.vertices[holes.edges.faces[sample]].astype(float)
    spreads = _spreads(_area_vectors(corners), sheets, len(firsts))
    least = np.linalg.eigvalsh(np.where(np.isfinite(spreads).all(axis=(1, 2), keepdims=True), spreads, 0))[
        :, 0
    ]
    return parts[least > 2 * _FOLDED * most_areas[parts]]


def _area_vectors(corners: Array) -> Array:
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def _spreads(area_vectors: Array, sheets: Array, count: int) -> Array:
    """(count, 3, 3): each sheet's second moments of its normals, by area."""
    return sums_by(sheets, area_vectors[:, :, None] * unit(area_vectors)[:, None], count)


def _sticks_out(holes: Holes, part: int) -> bool:
    """Whether a part leaves the box of all the others. That spares the model itself the slower tests."""
    faces, is_own = holes.edges.faces, holes.part_of_face == part
    others = holes.vertices[faces[~is_own].ravel()]
    points = CORNER_WEIGHTS @ holes.vertices[faces[is_own][:: 1 + is_own.sum() // _BOX_SAMPLES]]
    return bool(((points < others.min(axis=0)) | (points > others.max(axis=0))).any())


def _are_of_walls(holes: Holes, faces: Array, sheets: Array) -> Array:
    """By face: whether its sheet is shaped like an inner wall."""
    _, sheets, sizes = np.unique(sheets, return_inverse=True, return_counts=True)
    corners, count = holes.vertices[holes.edges.faces[faces]].astype(float), len(sizes)
    normals = _area_vectors(corners)
    spreads, axes = np.linalg.eigh(_spreads(normals, sheets, count))
    is_folded, is_flat = (spreads[:, :2] < _FOLDED * spreads[:, 2:]).T
    axes = axes[sheets, :, 0]

    # A wall has free ends, which run along the axis.
    sides = 3 * faces[:, None] + np.arange(3)
    uses = holes.edges.uses_at(sides)
    steps = np.roll(corners, -1, axis=1) - corners
    is_end = (uses == 1) & (np.abs(np.einsum("nck,nk->nc", unit(steps), axes)) > 0.9)
    has_ends = np.bincount(sheets, is_end.any(axis=1)) > 0
    arms = corners - (sums_by(sheets, corners.mean(axis=1), count) / sizes[:, None])[sheets, None]
    heights = np.zeros(count)
    np.maximum.at(heights, sheets, 2 * np.abs(np.einsum("nck,nk->nc", arms, axes)).max(axis=1))
    # The gap of a crack is less than the area of the section over its length. Each is times the height here.
    gaps = np.linalg.norm(sums_by(sheets, normals, count), axis=1)
    volumes = np.abs(sums_by(sheets, (arms[:, 0] * normals).sum(axis=1), count)) / 2
    is_wide_open = gaps * spreads.sum(axis=1) > volumes * heights
    is_tangled = np.bincount(sheets, (np.isin(sides, holes.edges.odd_sides) & (uses > 1)).any(axis=1)) > 0
    return (is_flat | (is_folded & has_ends & (is_wide_open | is_tangled)))[sheets]
