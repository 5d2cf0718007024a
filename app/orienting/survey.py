"""Many sides that could go down, with figures guessed from the faces alone."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from app.orienting.facets import Facets, first_apart, hull_of
from app.orienting.ranking import Figures, PartSize, base_height, least_footing
from app.orienting.turns import Array, snapped, tilts
from gpu_pipeline import Assembly, CancelToken, Mesh, Settings, toolkit

_HULL_FACES, _FLAT_FACES, _LOW_FACES, _CUT_FACES = 128, 16, 16, 6
# A part that fills less of its hull than this is a shell.
_SHELL = 0.1
_LEVELS = 32
_ROUND_OFF_MM = 0.001
# The mm² of overhang that a tip holds, in squared reaches, and of layer, in squared diameters.
_AREA_IN_REACH, _LOAD = 1.5, 69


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
    if toolkit.is_supported(settings):
        return list(_supported_guesses([*downs, *tilts()], with_cavities, outermost, settings, cancel)), size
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
    for down, bed, height in sides:
        cancel.raise_if_cancelled()
        levels, facing = bed - centres @ down, facets.normals @ down
        on_bed, shadows = levels < first_layer / 2, facets.areas * facing
        flagged = _flagged(facing, settings) * ~on_bed
        # A face that looks down adds its shadow to all of the base that is above it.
        of_base = np.maximum(1 - np.maximum(levels, first_layer) / size.base_height, on_bed)
        # It stands if its hull, at some level of the base, holds a wide enough disc under its middle.
        above, sinking = float(bed - middle @ down), down @ normals
        sideways = np.sqrt(np.maximum(1 - sinking**2, 0))
        stands = any(
            (middle_beyond + (above - cut) * sinking + least_footing(above, level) * sideways).max() < 0
            for cut, level in ((first_layer / 2, 0), (size.base_height, size.base_height))
        )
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
                largest_layer=_largest_layer(levels, shadows),
            ),
        )


def _supported_guesses(
    downs: Iterable[Array], facets: Facets, outermost: Array, settings: Settings, cancel: CancelToken
) -> Iterator[Pose]:
    """Only a slice shows islands, and where a support has no way down."""
    strength, lift = toolkit.STRENGTHS[settings.supports], toolkit.lift_of(settings)
    centres, free = facets.corners.mean(axis=1), Facets.of_patches(settings.keep_free)
    for down in downs:
        low, bed = _extent(outermost, down, cancel)
        levels, facing = bed - centres @ down, facets.normals @ down
        flagged = facets.areas * _flagged(facing, settings) * (levels + lift > settings.layer_height / 2)
        largest = _largest_layer(levels, facets.areas * facing)
        for_reach = flagged / (_AREA_IN_REACH * strength.reach**2)
        for_load = largest / (_LOAD * strength.tip**2) * bool(lift)
        lengths = for_reach @ (levels + lift) + for_load * lift
        # The raft lies under the pillars, and is 1 mm thick.
        raft = facets.areas @ facing.clip(0) * toolkit.raft_top(settings) / 2
        yield Pose(
            down,
            Figures(
                overhang_area=float(flagged.sum()),
                bridge_area=0.0,
                islands=0,
                contact_area=0.0,
                base_area=0.0,
                base_overhang=0.0,
                height=float(bed - low),
                stands=True,
                largest_layer=largest,
                tips=round(math.hypot(for_reach.sum(), for_load)),
                support_volume=float(lengths * strength.pillar**2 + raft),
                unsupportable_area=float(free.areas @ _flagged(free.normals @ down, settings)),
            ),
        )


def _flagged(facing: Array, settings: Settings) -> Array:
    """A face's shadow on the bed, less what its rise lets it reach: the share that the check flags."""
    slope = np.tan(np.radians(settings.overhang_angle))
    return np.asarray(np.maximum(facing - slope * np.sqrt(np.maximum(1 - facing**2, 0)), 0))


def _largest_layer(levels: Array, shadows: Array) -> float:
    """From the bottom up, faces that look down add to the layer, and those that look up take from it."""
    return float(np.abs(np.histogram(levels, _LEVELS, weights=shadows)[0].cumsum()).max())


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
