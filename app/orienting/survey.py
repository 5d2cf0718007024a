"""Many sides that could go down, with figures guessed from the faces alone."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from app.orienting.facets import Facets, first_apart, hull_of
from app.orienting.ranking import Figures, PartSize, base_height, least_footing
from app.orienting.turns import Array, snapped
from gpu_pipeline import Assembly, CancelToken, Mesh, Settings, toolkit

_HULL_FACES, _FLAT_FACES, _LOW_FACES, _CUT_FACES = 128, 16, 16, 6
# A part that fills less of its hull than this is a shell.
_SHELL = 0.1
_LEVELS = 32
_ROUND_OFF_MM = 0.001


class _Side(NamedTuple):
    down: Array
    bed: float
    """How far along `down` the bed is."""
    height: float


class Pose(NamedTuple):
    down: Array
    """The direction in the part that points at the bed."""
    figures: Figures


def survey(
    solid: Mesh | Assembly, settings: Settings, cancel: CancelToken
) -> tuple[list[Pose], PartSize] | None:
    """`solid` is in millimetres with z up. None if it is flat, and so has no side to lie on."""
    whole = Assembly([solid])
    bodies, negatives = list(whole.meshes()), list(toolkit.negative_meshes(whole))
    facets = Facets.of(bodies, cancel)
    if (hull := _hull(bodies, facets, cancel)) is None:
        return None
    sides, flats = Facets.of_hull(hull).flattest(_HULL_FACES), facets.flattest(_FLAT_FACES)
    middle = _centre_of_mass(facets, hull)
    # A round part has no large face. It comes to rest where its middle is lowest.
    lowest = hull.equations[np.argsort(-hull.equations @ np.append(middle, 1), kind="stable"), :3]
    downs = snapped(np.concatenate([sides, flats, -flats, first_apart(lowest, _LOW_FACES, 30)]))
    outermost = hull.points[hull.vertices]
    lows, beds = np.transpose([_extent(outermost, down, cancel) for down in downs])
    size = PartSize(
        hull.area, float((beds - lows).max()), base_height(float((beds - lows).min()), settings.resin)
    )
    with_cavities = _with_cavities(facets, Facets.of(negatives, cancel), hull, sides) if negatives else facets
    guesses = partial(_guesses, hull=hull, middle=middle, size=size, settings=settings, cancel=cancel)
    own, cut = map(_Side, downs, beds, beds - lows), _cut_sides(negatives, outermost, cancel)
    return [*guesses(own, with_cavities), *guesses(cut, facets)], size


def _hull(meshes: Sequence[Mesh], facets: Facets, cancel: CancelToken) -> ConvexHull | None:
    try:
        return hull_of(meshes, facets, cancel) if len(facets.areas) else None
    except QhullError:
        return None


def _extent(points: Array, down: Array, cancel: CancelToken) -> tuple[float, float]:
    cancel.raise_if_cancelled()
    depths = points @ down
    return depths.min(), depths.max()


def _cut_sides(negatives: Sequence[Mesh], outermost: Array, cancel: CancelToken) -> Iterator[_Side]:
    """The flats left where a negative volume takes a whole end off the part. The hull has no such face."""
    for negative in negatives:
        if (cutter := _hull([negative], Facets.of([negative], cancel), cancel)) is None:
            continue
        corners = cutter.points[cutter.vertices]
        for down in snapped(-Facets.of_hull(cutter).flattest(_CUT_FACES)):
            bed, depths = _extent(corners, down, cancel)[0], outermost @ down
            beyond = outermost[depths > bed]
            if 0 < len(beyond) < len(outermost) and all(
                (beyond @ plane[:3]).max() + plane[3] < _ROUND_OFF_MM for plane in cutter.equations
            ):
                yield _Side(down, bed, bed - depths.min())


def _guesses(
    sides: Iterable[_Side],
    facets: Facets,
    hull: ConvexHull,
    middle: Array,
    size: PartSize,
    settings: Settings,
    cancel: CancelToken,
) -> Iterator[Pose]:
    centres, normals = facets.corners.mean(axis=1), hull.equations[:, :3].T.copy()
    middle_beyond = middle @ normals + hull.equations[:, 3]
    first_layer = settings.first_layer_height or settings.layer_height
    slope = np.tan(np.radians(settings.overhang_angle))
    for down, bed, height in sides:
        cancel.raise_if_cancelled()
        levels, facing = bed - centres @ down, facets.normals @ down
        on_bed, shadows = levels < first_layer / 2, facets.areas * facing
        # A face's shadow on the bed, less what its rise lets it reach: the check's area, for thin layers.
        flagged = np.maximum(facing - slope * np.sqrt(np.maximum(1 - facing**2, 0)), 0) * ~on_bed
        # A face that looks down adds its shadow to all of the base that is above it.
        of_base = np.maximum(1 - np.maximum(levels, first_layer) / size.base_height, on_bed)
        # It stands if its hull, at some level of the base, holds a wide enough disc under its middle.
        above, sinking = float(bed - middle @ down), down @ normals
        sideways = np.sqrt(np.maximum(1 - sinking**2, 0))
        stands = any(
            (middle_beyond + (above - cut) * sinking + least_footing(above, level) * sideways).max() < 0
            for cut, level in ((first_layer / 2, 0), (size.base_height, size.base_height))
        )
        # From the bottom up, faces that look down add to the layer, and those that look up take from it.
        steps = np.histogram(levels, _LEVELS, weights=shadows)[0]
        yield Pose(
            down,
            Figures(
                overhang_area=float(facets.areas @ flagged),
                bridge_area=0.0,
                islands=0,
                contact_area=max(0.0, float(shadows @ on_bed)),
                base_area=max(0.0, float(shadows @ of_base)),
                base_overhang=float(facets.areas @ (flagged * (levels < size.base_height))),
                height=float(height),
                stands=stands,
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
