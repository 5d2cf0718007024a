"""Many sides that could go down, with figures guessed from the faces alone."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from app.orienting.facets import Facets, first_apart, hull_of
from app.orienting.ranking import LEAST_LEAN, Figures, Size
from app.orienting.turns import Array, snapped
from gpu_pipeline import Assembly, CancelToken, Mesh, Settings, support

_HULL_FACES, _FLAT_FACES, _LOW_FACES = 128, 16, 16
# A part that fills less of its hull than this is a shell.
_SHELL = 0.1
_LEVELS = 32


class Pose(NamedTuple):
    down: Array
    """The direction in the part that points at the bed."""
    figures: Figures


class Survey(NamedTuple):
    poses: list[Pose]
    size: Size


def survey(solid: Mesh | Assembly, settings: Settings, cancel: CancelToken) -> Survey | None:
    """`solid` is in millimetres with z up. None if it is flat, and so has no side to lie on."""
    whole = Assembly([solid])
    bodies, negatives = list(whole.meshes()), list(support.negative_meshes(whole))
    facets = Facets.of(bodies, cancel)
    if len(facets.areas) == 0:
        return None
    try:
        hull = hull_of(bodies, facets, cancel)
    except QhullError:
        return None
    sides, flats = Facets.of_hull(hull).flattest(_HULL_FACES), facets.flattest(_FLAT_FACES)
    middle = _centre_of_mass(facets, hull)
    # A round part has no large face. It comes to rest where its middle is lowest.
    lowest = hull.equations[np.argsort(-hull.equations @ np.append(middle, 1), kind="stable"), :3]
    downs = snapped(np.concatenate([sides, flats, -flats, first_apart(lowest, _LOW_FACES, 30)]))
    if negatives:
        facets = _with_cavities(facets, Facets.of(negatives, cancel), hull, sides)
    poses = list(_guesses(downs, facets, hull, middle, settings, cancel))
    return Survey(poses, Size(hull.area, max(pose.figures.height for pose in poses)))


def _guesses(
    downs: Array, facets: Facets, hull: ConvexHull, middle: Array, settings: Settings, cancel: CancelToken
) -> Iterator[Pose]:
    centres, outermost = facets.corners.mean(axis=1), hull.points[hull.vertices]
    normals, offsets = hull.equations[:, :3].T.copy(), hull.equations[:, 3].copy()
    first_cut = (settings.first_layer_height or settings.layer_height) / 2
    slope = np.tan(np.radians(settings.overhang_angle))
    for down in downs:
        cancel.raise_if_cancelled()
        depths, facing = outermost @ down, facets.normals @ down
        bed = depths.max()
        on_bed = bed - centres @ down < first_cut
        # A face's shadow on the bed, less what its rise lets it reach: the check's area, for thin layers.
        flagged = np.maximum(facing - slope * np.sqrt(np.maximum(1 - facing**2, 0)), 0)
        # It stands if its hull, at the first cut, holds the disc that its middle is over at any small lean.
        above = bed - middle @ down
        beyond = (middle + (above - first_cut) * down) @ normals + offsets
        beyond += above * LEAST_LEAN * np.sqrt(np.maximum(1 - (down @ normals) ** 2, 0))
        # From the bottom up, faces that look down add to the layer, and those that look up take from it.
        steps = np.histogram(centres @ -down, _LEVELS, weights=facets.areas * facing)[0]
        yield Pose(
            down,
            Figures(
                overhang_area=float(facets.areas @ (flagged * ~on_bed)),
                islands=0,
                contact_area=max(0.0, float(facets.areas @ (facing * on_bed))),
                height=float(np.ptp(depths)),
                stands=bool(beyond.max() < 0),
                largest_layer=float(np.abs(steps.cumsum()).max()),
            ),
        )


def _centre_of_mass(facets: Facets, hull: ConvexHull) -> Array:
    centres = facets.corners.mean(axis=1)
    of_surface: Array = np.average(centres, axis=0, weights=facets.areas)
    spokes = centres - of_surface
    cones = facets.areas * (facets.normals * spokes).sum(axis=1) / 3
    # The cones of a thin or open shell all but cancel, and its mass lies on its surface.
    if cones.sum() < _SHELL * hull.volume:
        return of_surface
    return np.asarray(of_surface + 0.75 * np.average(spokes, axis=0, weights=cones))


def _with_cavities(facets: Facets, negatives: Facets, hull: ConvexHull, sides: Array) -> Facets:
    """Within the part, a negative's faces are the part's own, facing the other way."""
    reaches = (hull.points[hull.vertices] @ sides.T).max(axis=0)
    within = (negatives.corners.mean(axis=1) @ sides.T <= reaches).all(axis=1)
    turned = negatives._replace(normals=-negatives.normals)
    return Facets(*(np.concatenate([own, more[within]]) for own, more in zip(facets, turned, strict=True)))
