"""Slices a part in one orientation, and reads its figures from the layers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from app.gaps import has_open_layers
from app.orienting.ranking import LEAST_LEAN, Figures
from app.orienting.turns import Array, affine, least_turn
from app.progress import step_of
from app.readers.project import bounds_of
from gpu_pipeline import Assembly, CancelToken, LayerStack, Mesh, Progress, Settings, Slicer, support

_CHECKS = ("overhangs", "islands")
_RESIN_CHECKS = ("overhangs", "cups", "islands")


@dataclass(frozen=True, eq=False, kw_only=True)
class Orientation(Figures):
    turn: Array
    """3×3, in the coordinates of the layers."""
    matrix: Array
    """4×4, in the solid's own. The middle of the bottom of its box stays where it is."""
    layer_height: float
    """Of the slice that gave the figures."""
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


def trial_settings(settings: Settings) -> Settings:
    """Those that bear on the figures. Heights chosen for the part as it lies mean nothing in another."""
    kept = ("layer_height", "first_layer_height", "axis", "fill", "offset", "closing", "overhang_angle")
    names = (*kept, "resin", *support.settings_in("engine"))
    return Settings(**{name: getattr(settings, name) for name in names})


class Bench:
    """Tries one solid in many orientations."""

    def __init__(
        self, slicer: Slicer, solid: Mesh | Assembly, settings: Settings, cancel: CancelToken
    ) -> None:
        self._slicer, self._cancel = slicer, cancel
        self._axes = np.array(support.AXIS_ROTATIONS[settings.axis], float)
        self._factor = settings.scale * support.MM_PER_UNIT[settings.units]
        self.upright = solid.transformed(affine(self._axes * self._factor))
        """In millimetres with z up."""
        self.first_layer = settings.first_layer_height or settings.layer_height
        self._settings = replace(trial_settings(settings), axis="z", first_layer_height=self.first_layer)

    def trial(self, down: Array, layer_height: float, progress: Progress) -> Trial:
        kinds = _RESIN_CHECKS if self._settings.resin else _CHECKS
        step = partial(step_of, progress, count=1 + len(kinds))
        self._cancel.raise_if_cancelled()
        turn = least_turn(down)
        solid = self.upright.transformed(affine(turn))
        settings = replace(self._settings, layer_height=layer_height)
        # Trials would push the slices that the caller wants out of the cache.
        stack = self._slicer.slice(solid, settings, step(0), self._cancel, remember=False)
        checks = {
            kind: self._slicer.check(stack, kind, progress=step(number), cancel=self._cancel)
            for number, kind in enumerate(kinds, 1)
        }
        shift = (_foot(self.upright) - _foot(solid)) @ self._axes / self._factor
        orientation = Orientation(
            overhang_area=float(checks["overhangs"].areas.sum()),
            islands=int(np.count_nonzero(checks["islands"].ring_areas > 0)),
            contact_area=float(stack.areas[0]),
            height=stack.size[2],
            stands=_stands(stack),
            largest_layer=float(stack.areas.max()),
            cup_volume=checks["cups"].volume if "cups" in checks else None,
            turn=turn,
            matrix=affine(self._axes.T @ turn @ self._axes, shift),
            layer_height=layer_height,
            in_doubt=has_open_layers(stack.fallbacks),
        )
        return Trial(orientation, solid, stack, checks)


def _foot(solid: Mesh | Assembly) -> Array:
    """The middle of the bottom of its box."""
    low, high = bounds_of(solid)
    return np.append((low + high)[:2] / 2, low[2])


def _stands(stack: LayerStack) -> bool:
    if stack.areas[0] <= 0:
        return False
    points = (stack.points - stack.points[0]) * stack.resolution
    layer_starts = stack.ring_offsets[stack.layer_offsets]
    layers = support.owners_of(layer_starts)
    following = points[support.cyclic_next(stack.ring_offsets)]
    # Each edge makes a signed triangle with the origin, and that a prism as thick as its layer.
    areas = points[:, 0] * following[:, 1] - points[:, 1] * following[:, 0]
    centres = np.c_[(points + following) / 3, stack.z[layers]]
    x, y, z = np.average(centres, axis=0, weights=areas * np.diff(stack.boundaries)[layers])
    try:
        outline = ConvexHull(points[: layer_starts[1]])
    except QhullError:
        return False
    return bool(-(outline.equations @ [x, y, 1]).max() > z * LEAST_LEAN)
