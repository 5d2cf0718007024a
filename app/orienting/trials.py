"""Slices a part in one orientation, and reads its figures from the layers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull, QhullError

from app.orienting.ranking import Figures, least_footing
from app.orienting.turns import Array, affine, least_turn
from app.plate.model import bounds_of
from app.problems.flags import has_open_layers
from app.progress import step_of
from gpu_pipeline import Assembly, CancelToken, LayerStack, Mesh, Progress, Settings, Slicer, toolkit

_CHECKS = ("overhangs", "islands")
_RESIN_CHECKS = ("overhangs", "cups", "islands")


@dataclass(frozen=True, eq=False, kw_only=True)
class Orientation(Figures):
    turn: Array
    """3×3, in the coordinates of the layers."""
    matrix: Array
    """4×4, in the solid's own. The middle of the bottom of its box stays where it is."""
    layer_height: float
    """The layer height of the slice that gave the figures."""
    in_doubt: bool
    """Whether some of its layers were open."""

    @property
    def is_present(self) -> bool:
        return np.array_equal(self.turn, np.eye(3))


@dataclass(frozen=True, eq=False)
class Trial:
    orientation: Orientation
    solid: Mesh | Assembly
    """Turned, in millimetres with z up."""
    stack: LayerStack
    checks: Mapping[str, LayerStack]
    is_bridge: NDArray[np.bool_]
    """Whether each ring of the overhang check is a bridge."""


def trial_settings(settings: Settings) -> Settings:
    """Only the settings that affect the figures. Heights chosen for one orientation do not suit another."""
    slicing = ("layer_height", "first_layer_height", "axis", "fill", "offset", "closing", "close_holes")
    printing = ("overhang_angle", "resin", "pixel", "supports", "elevation", "raft")
    names = (*slicing, *printing, *toolkit.settings_in("engine"))
    return Settings(**{name: getattr(settings, name) for name in names})


class TrialSlicer:
    """Tries one solid in many orientations."""

    def __init__(
        self, slicer: Slicer, solid: Mesh | Assembly, settings: Settings, cancel: CancelToken
    ) -> None:
        self._slicer, self._cancel = slicer, cancel
        self._axes = np.array(toolkit.AXIS_ROTATIONS[settings.axis], float)
        self._factor = settings.scale * toolkit.MM_PER_UNIT[settings.units]
        self.upright = solid.transformed(affine(self._axes * self._factor))
        """The solid in millimetres with z up."""
        self.first_layer = settings.first_layer_height or settings.layer_height
        self.settings = replace(trial_settings(settings), axis="z", first_layer_height=self.first_layer)
        if toolkit.is_supported(settings):
            free = [mesh.transformed(affine(self._axes * self._factor)) for mesh in settings.keep_free]
            self.settings = replace(self.settings, resin=True, first_layer_height=None, keep_free=free)

    def trial(self, down: Array, layer_height: float, base_height: float, progress: Progress) -> Trial:
        kinds = _RESIN_CHECKS if self.settings.resin else _CHECKS
        step = partial(step_of, progress, count=1 + len(kinds))
        self._cancel.raise_if_cancelled()
        turn = least_turn(down)
        solid = self.upright.transformed(affine(turn))
        free = [mesh.transformed(affine(turn)) for mesh in self.settings.keep_free]
        settings = replace(self.settings, layer_height=layer_height, keep_free=free)
        lift = toolkit.lift_of(settings) * toolkit.is_supported(settings)
        # Trials would push the slices that the caller wants out of the cache.
        whole = self._slicer.slice(solid, settings, step(0), self._cancel, remember=False)
        stack, supports = whole.part_layers or whole, whole.supports
        checks = {
            kind: self._slicer.check(
                whole if kind == "cups" else stack, kind, progress=step(number), cancel=self._cancel
            )
            for number, kind in enumerate(kinds, 1)
        }
        overhangs, islands = checks["overhangs"], checks["islands"]
        is_bridge = self._bridges(stack, overhangs)
        # A negative volume or a stray face can leave blank layers, and the print starts above them.
        first = int((stack.areas > 0).argmax())
        levels = stack.boundaries - stack.boundaries[first]
        in_base = np.diff(levels.clip(0, max(base_height, levels[first + 1])))
        layers = toolkit.owners_of(overhangs.layer_offsets)
        flagged = overhangs.ring_areas * (layers > first)
        is_low = (stack.z - stack.boundaries[first] < base_height)[layers]
        shift = (_foot(self.upright) - _foot(solid)) @ self._axes / self._factor
        orientation = Orientation(
            overhang_area=float(flagged @ ~is_bridge + stack.areas[first] * bool(lift)),
            bridge_area=float(flagged @ is_bridge),
            islands=int(np.count_nonzero(islands.ring_areas[islands.layer_offsets[first + 1] :] > 0)),
            contact_area=float(stack.areas[first]),
            base_area=float(np.average(stack.areas, weights=in_base)),
            base_overhang=float(flagged @ (is_low & ~is_bridge)),
            height=whole.size[2] - _blank_height(solid, stack, first, lift),
            stands=supports is not None or _stands(stack, np.flatnonzero(in_base)),
            largest_layer=float(stack.areas.max()),
            cup_volume=checks["cups"].volume if "cups" in checks else None,
            tips=len(supports.tips) if supports else None,
            support_volume=supports.volume + supports.raft_volume if supports else 0.0,
            unsupportable_area=sum(one.area for one in supports.unsupportable) if supports else 0.0,
            turn=turn,
            matrix=affine(self._axes.T @ turn @ self._axes, shift),
            layer_height=layer_height,
            in_doubt=has_open_layers(stack.fallbacks),
        )
        return Trial(orientation, solid, whole, checks, is_bridge)

    def _bridges(self, stack: LayerStack, overhangs: LayerStack) -> NDArray[np.bool_]:
        """Which of the flagged rings the list of problems calls bridges."""
        if len(overhangs.ring_areas) == 0:
            return np.zeros(0, bool)
        places = self._slicer.places(stack, "overhangs", overhangs, cancel=self._cancel)
        return ~np.isnan(places.spans)[places.of_rings]


def _foot(solid: Mesh | Assembly) -> Array:
    """The middle of the bottom of the solid's box."""
    low, high = bounds_of(solid)
    return np.append((low + high)[:2] / 2, low[2])


def _blank_height(solid: Mesh | Assembly, stack: LayerStack, first: int, lift: float) -> float:
    """The height below the first layer with material. It is exact where a negative volume cuts a flat."""
    if stack.z[first] - lift < stack.thicknesses[first]:
        return 0.0
    tops = [mesh.bounds[1, 2] - _foot(solid)[2] for mesh in toolkit.negative_meshes(Assembly([solid]))]
    flats = [top for top in tops if stack.z[first - 1] <= top + lift <= stack.z[first]]
    return float(max(flats, default=stack.boundaries[first] - lift))


def _stands(stack: LayerStack, base: NDArray[np.intp]) -> bool:
    """Whether the outline up to any of the base's layers would stop it from tipping over."""
    if stack.areas[base[0]] <= 0:
        return False
    points = (stack.points - stack.points[0]) * stack.resolution
    layer_starts = stack.ring_offsets[stack.layer_offsets]
    layers = toolkit.owners_of(layer_starts)
    following = points[toolkit.cyclic_next(stack.ring_offsets)]
    # Each edge makes a signed triangle with the origin, and that a prism as thick as its layer.
    areas = points[:, 0] * following[:, 1] - points[:, 1] * following[:, 0]
    centres = np.c_[(points + following) / 3, stack.z[layers]]
    x, y, z = np.average(centres, axis=0, weights=areas * np.diff(stack.boundaries)[layers])
    bed = stack.boundaries[base[0]]
    # The first layer is printed flat on the bed, wherever it was cut.
    levels = np.append(0, stack.z[base[1:]] - bed)
    return any(
        _depth_inside(points[: layer_starts[layer + 1]], x, y) > least_footing(z - bed, level)
        for layer, level in zip(base, levels, strict=True)
    )


def _depth_inside(points: Array, x: float, y: float) -> float:
    """The distance from (x, y) to the convex hull of the points. Negative outside it."""
    try:
        return float(-(ConvexHull(points).equations @ [x, y, 1]).max())
    except QhullError:
        return -np.inf
