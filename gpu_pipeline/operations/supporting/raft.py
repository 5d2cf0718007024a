"""The raft under a site's feet. Its edge leans out at 45°, so that a scraper gets under it."""

from itertools import pairwise

import numpy as np
from manifold3d import CrossSection, OpType

from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.geometry.cylinders import Vectors
from gpu_pipeline.model.supports import RaftLayer
from gpu_pipeline.operations.supporting.site import Site
from gpu_pipeline.operations.supporting.surroundings import GAP

# From a foot's middle to the edge of the raft's underside.
_BRIM = 1.7
# Bays narrower than twice this are filled.
_CLOSING = 2.0
_SQUARE = 3.5
# A smaller hole, in mm², is filled. The width of a tunnel that vents a larger one.
_LEAST_HOLE, _VENT = 60.0, 1.5
_SIDES, _TOLERANCE = 24, 0.01


def raft_under(site: Site, feet: Vectors) -> tuple[RaftLayer, ...]:
    if not (site.has_raft and len(feet)):
        return ()
    corner, heights = site.corner[:2], site.parts.boundaries.tolist()
    outline = [np.asarray(ring) + corner for ring in _outline((feet - corner).round(4)).to_polygons()]
    # Its bays are too wide to shut as it grows, so each corner can simply move outward.
    outward, barred = list(map(_outward, outline)), _parts_on_plate(site)
    if area := site.call.settings.support_area:
        screen = CrossSection.square(tuple(np.subtract(area[1], area[0]) - 0.002)).translate(
            tuple(np.add(area[0], 0.001))
        )
    layers, vents = [], _vents(outline)
    for bottom, top in pairwise(heights[: site.parts.z.searchsorted(site.ground) + 1]):
        section = (
            CrossSection([ring + bottom * way for ring, way in zip(outline, outward, strict=True)]) - barred
        )
        section -= vents if top <= site.ground / 2 + 1e-6 else CrossSection()
        layers.append(
            RaftLayer(
                bottom, top, tuple(map(np.asarray, (section ^ screen if area else section).to_polygons()))
            )
        )
    return tuple(layers)


def _vents(outline: list[Vectors]) -> CrossSection:
    """From each hole, a tunnel to the left under the raft. Without it the hole would suck."""
    left, strips = min(ring[:, 0].min() for ring in outline) - 2, []
    for x, y in (ring[ring[:, 0].round(3).argmin()].tolist() for ring in outline if _area(ring) < 0):
        strips.append(CrossSection.square((x + 2 - left, _VENT)).translate((left, y - _VENT / 2)))
    return CrossSection.batch_boolean(strips, OpType.Add)


def _outward(ring: Vectors) -> Vectors:
    """For each corner, the move that shifts both its edges outward by 1. A sharp corner is held back."""
    along = np.roll(ring, -1, axis=0) - ring
    normals = along[:, ::-1] * (1, -1) / np.linalg.norm(along, axis=1, keepdims=True)
    before = np.roll(normals, 1, axis=0)
    return np.asarray((normals + before) / (1 + (normals * before).sum(axis=1, keepdims=True)).clip(1.5))


def _outline(feet: Vectors) -> CrossSection:
    """One piece: a disc about each foot, and bands along the shortest links that join them all."""
    from scipy.sparse.csgraph import minimum_spanning_tree  # Slow to import.
    from scipy.spatial.distance import pdist, squareform

    angles = np.arange(_SIDES) * 2 * np.pi / _SIDES
    rim = (_BRIM + _CLOSING) * np.c_[np.cos(angles), np.sin(angles)]
    # Discs in one square overlap, so one foot can stand for them all.
    some = feet[np.unique(feet // _SQUARE, axis=0, return_index=True)[1]]
    links = zip(*minimum_spanning_tree(squareform(pdist(some).round(4))).nonzero(), strict=True)
    bands = [CrossSection.hull_points(np.r_[some[one] + rim, some[other] + rim]) for one, other in links]
    whole = CrossSection.batch_boolean([CrossSection(list(feet[:, None] + rim)), *bands], OpType.Add)
    return _grown(
        CrossSection([ring for ring in whole.to_polygons() if not -_LEAST_HOLE < _area(ring) < 0]), -_CLOSING
    )


def _grown(section: CrossSection, distance: float) -> CrossSection:
    return section.offset(distance, quality=_SIDES).simplify(_TOLERANCE)


def _area(ring: Vectors) -> float:
    return float(np.linalg.det(np.stack([ring, np.roll(ring, -1, axis=0)], axis=1)).sum() / 2)


def _parts_on_plate(site: Site) -> CrossSection:
    """With the clearance around them, as far as they are low enough to meet the raft."""
    parts = site.parts
    low = on_host(site.call, parts.region.rings.layers(0, int(parts.z.searchsorted(site.ground + GAP))))
    if not low.ring_count:
        return CrossSection()
    shadow = CrossSection([parts.grid.to_mm(loop) for loop in low.loops()])
    return _grown(shadow.simplify(_TOLERANCE), GAP)
