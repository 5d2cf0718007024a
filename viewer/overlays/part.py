"""The part in 3D: solid between the slider's handles, and a ghost outside them."""

import math
from dataclasses import replace
from functools import cache, partial
from weakref import WeakKeyDictionary

import numpy as np
import pygfx as gfx
from numpy.typing import NDArray

from gpu_pipeline import LayerStack, toolkit
from viewer.geometry.paths import outlines_in
from viewer.overlays.base import ModelFrame, Overlay
from viewer.rendering.shading import CORNERS_AT_ONCE, FAR, QUEUE, Shaded, Shading, new_solid
from viewer.rendering.sketch import Sketch, local_corners, upload
from viewer.scene import Scene
from viewer.scene.build_volume import flat_bounds
from viewer.scene.palette import STATE_COLOURS, is_light
from viewer.scene.surface import HeightSorted, Posed
from viewer.slabs.caps import Caps
from viewer.slabs.levels import Level
from viewer.slabs.outlines import Slabs
from viewer.slabs.raster import DepthMap
from viewer.slabs.relief import draw_relief

_BANDS = 8192
# Colours blend in linear light, so at equal opacity the ghost would be far stronger on the dark theme.
_GHOST_OPACITY_ON_DARK, _GHOST_OPACITY_ON_LIGHT = 0.06, 0.2
_NEGATIVE_OPACITY = 0.3
# Struts and the raft are many shells, one behind the other.
_SUPPORTS_SHARE = 0.5


class SolidPart(Overlay):
    """The layers as slabs. The mesh or stacked contours can stand in for all but the end layers."""

    colours: tuple[str, ...] = STATE_COLOURS
    """By the codes of the layers' states."""

    def __init__(self) -> None:
        self._stack: LayerStack | None = None
        self._chosen: object = None
        self._origin: object = None
        self._bounds = np.zeros((2, 3))
        self._depth_map = DepthMap()
        self._state_bands = gfx.Texture(np.zeros((1, _BANDS), np.uint8), dim=2)
        self._caps: WeakKeyDictionary[Slabs, Caps] = WeakKeyDictionary()

    def stack_of(self, scene: Scene) -> LayerStack | None:
        return scene.stack.part_layers or scene.stack

    def meshes_of(self, frame: ModelFrame) -> list[Posed]:
        return frame.scene.surface.material(frame.draft)

    def prepare(self, frame: ModelFrame) -> None:
        scene, kept = frame.scene, frame.viewpoint.kept
        if (stack := self.stack_of(scene)) is None:
            self._stack = None
            return
        if self._stack is not stack:
            self._start_on(stack, scene)
        # The last slice of a drag stays when it ends, but the origin moves.
        if self._origin != (origin := scene.surface.origin.tolist()):
            self._origin = origin
            self._contours = cache(partial(stacked_contours, self._drawn, scene.surface.origin))
            self._caps.clear()
        self._stand_in: list[Posed] = []
        if scene.display.contours:
            limit = frame.budget.draft * 2 if frame.draft else frame.budget.full
            self._stand_in = [Posed(self._contours(limit))]
        elif scene.display.mesh:
            self._stand_in = self.meshes_of(frame)
        only_ends, ends = scene.display.contours or scene.display.mesh, (scene.bottom, scene.index)
        if (chosen := (frame.stride, ends, only_ends)) != self._chosen:
            self._chosen, level = chosen, self._levels(frame.stride)
            self._ranges = [level.once_between(*ends)] if scene.is_live else level.between(*ends)
            self._solid = [level.ends(*ends)] if only_ends else self._ranges
            lowest = scene.index if only_ends and not scene.bottom else scene.bottom
            self._bounds[:, 2] = scene.stack.boundaries[[lowest, scene.index + 1]]
        frame.raster.draw(self._depth_map, self._solid, frame.viewpoint, frame.cancel)
        caps = [np.empty((0, 3), np.float32)]
        if kept is not None:
            for slabs, wanted in self._ranges:
                if slabs not in self._caps or self._caps[slabs].kept != kept:
                    self._caps[slabs] = Caps(slabs, kept, scene.surface.origin)
                caps.append(self._caps[slabs].corners(wanted))
        self._cap_corners = np.concatenate(caps)

    def _start_on(self, own: LayerStack, scene: Scene) -> None:
        # A layer's state is that of the whole slice, also where only a part of it is drawn.
        whole = scene.stack
        stack = own if own is whole else replace(own, engine=whole.engine, fallbacks=whole.fallbacks)
        self._drawn, self._levels = stack, cache(partial(Level.of, stack))
        self._chosen = self._origin = None
        self._states_present = {self.colours[code] for code in np.flatnonzero(np.bincount(stack.states))}
        if scene.is_live or not len(stack.points):
            # A drag has no time to measure the layers. They pass the mesh only by the offset and by rounding.
            margin = max(stack.settings.offset, 0) + stack.resolution
            flat = scene.surface.bounds[:, :2] + np.array([[-margin], [margin]])
        else:
            flat = flat_bounds(whole)
        self._stack, self._bounds[:, :2], self._bands_are_stale = own, flat, True

    def draw(self, sketch: Sketch, frame: ModelFrame) -> None:
        if self._stack is None:
            return
        scene, heights, is_exact = frame.scene, frame.scene.stack.boundaries, frame.stride == 1
        if self._bands_are_stale and (self._stand_in or len(self._cap_corners)):
            self._state_bands.set_data(state_bands(scene.stack)[None])
            self._bands_are_stale = False
        colours = {
            f"{state}_colour".removeprefix("gpu_"): sketch.palette[name]
            for state, name in zip(STATE_COLOURS, self.colours, strict=True)
        }
        sketch.colours_used |= self._states_present
        by_engine = {"bands_per_mm": _BANDS / max(heights[-1], 1e-9), **colours}
        style = "contours" if scene.display.contours else "lit"
        low = float(heights[scene.bottom + 1]) if scene.bottom else -FAR
        for posed in self._stand_in:
            shaded = sketch.take(f"{style} {self.colours}", lambda: new_solid(style, self._state_bands))
            sketch.band(shaded, posed, low, float(heights[scene.index]), **by_engine)
        steps = {"thickness": frame.slab_thickness, "true_steps": is_exact}
        draw_relief(sketch, "lit", self._depth_map, frame.viewpoint, self._bounds, self.colours, **steps)
        for first in range(0, len(self._cap_corners), CORNERS_AT_ONCE):
            # The caps lie in the section's plane, so clipping would remove them.
            shaded = sketch.take(
                f"caps {self.colours}", lambda: new_solid("caps", self._state_bands), clipped=False
            )
            shaded.material.set(seams=is_exact, **by_engine)
            upload(shaded, self._cap_corners[first : first + CORNERS_AT_ONCE])


class GhostBelow(Overlay):
    """The mesh under the solid layers, and the negatives under the cut."""

    def draw(self, sketch: Sketch, frame: ModelFrame) -> None:
        low, top = frame.solid_heights
        if frame.scene.display.ghost and frame.scene.bottom:
            draw_ghost(sketch, frame.scene.surface.material(frame.draft), -FAR, low, "ghost")
        draw_ghost(sketch, frame.scene.surface.taken_away(), -FAR, top, "negative")


class GhostAbove(Overlay):
    """The mesh and the negatives above the cut."""

    def draw(self, sketch: Sketch, frame: ModelFrame) -> None:
        top = frame.solid_heights[1]
        if frame.scene.display.ghost:
            draw_ghost(sketch, frame.scene.surface.material(frame.draft), top, FAR, "ghost")
        draw_ghost(sketch, frame.scene.surface.taken_away(), top, FAR, "negative")


def draw_ghost(sketch: Sketch, meshes: list[Posed], low: float, high: float, colour: str) -> None:
    usual = _GHOST_OPACITY_ON_LIGHT if is_light(sketch.palette) else _GHOST_OPACITY_ON_DARK
    opacity = {"negative": _NEGATIVE_OPACITY, "supports": usual * _SUPPORTS_SHARE}.get(colour, usual)
    for posed in meshes:
        ghost = sketch.take("ghost", lambda: Shaded(Shading("ghost", alpha_mode="blend", render_queue=QUEUE)))
        sketch.band(ghost, posed, low, high, colour=sketch.use(colour), opacity=opacity)


def state_bands(stack: LayerStack) -> NDArray[np.uint8]:
    """For equal bands of the stack's height: the highest code of the states of its layers."""
    edges = np.linspace(0, stack.boundaries[-1], _BANDS + 1)
    firsts = np.clip(np.searchsorted(stack.boundaries, edges[:-1], "right") - 1, 0, len(stack))
    stops = np.minimum(np.searchsorted(stack.boundaries, edges[1:], "left"), len(stack))
    below = [toolkit.offsets_of(stack.states >= code) for code in range(1, len(STATE_COLOURS))]
    return np.sum([counts[stops] > counts[firsts] for counts in below], axis=0, dtype=np.uint8)


def stacked_contours(stack: LayerStack, origin: NDArray[np.float64], limit: int) -> HeightSorted:
    """The rings of one layer in every n, to stay near `limit` points. A fallback layer is preferred."""
    stride = max(1, math.ceil(len(stack.points) / limit))
    chosen = np.arange(0, len(stack), stride)
    flagged = np.fromiter(stack.fallbacks, int)
    chosen[flagged // stride] = flagged
    points, following, sizes = outlines_in(stack, chosen)
    corners = local_corners(points, origin, 0)
    corners[:, 2] = stack.z[chosen].repeat(sizes)
    segments = np.stack([np.arange(len(points)), following], axis=1)
    return HeightSorted(corners, segments)
