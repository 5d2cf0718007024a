"""Supports and their raft, their tips, and the faces that they must leave free."""

from functools import cache

import numpy as np
import pygfx as gfx
from numpy.typing import NDArray

from gpu_pipeline import LayerStack
from viewer.geometry.paths import DrawnRings
from viewer.overlays.base import ModelFrame, Overlay, PlanFrame
from viewer.overlays.part import SolidPart, draw_ghost
from viewer.rendering.shading import FAR, UNPOSED, new_solid
from viewer.rendering.sketch import Sketch, local_corners, upload
from viewer.scene import Scene
from viewer.scene.surface import Posed

_TIP_PIXELS_PER_ROOT_MM = 7
# Paint comes this many layers and pixels towards the eye, to clear the steps of the layers under it.
_PAINT_LAYERS, _PAINT_PIXELS = 2, 3


class SolidSupports(SolidPart):
    """The supports' layers, drawn as the part's are. A drag has no such layers, and moves their meshes."""

    colours = ("supports",) * 3

    def stack_of(self, scene: Scene) -> LayerStack | None:
        return scene.stack.support_layers if _are_solid(scene) else None

    def meshes_of(self, frame: ModelFrame) -> list[Posed]:
        return _meshes(frame.scene)

    def draw(self, sketch: Sketch, frame: ModelFrame) -> None:
        super().draw(sketch, frame)
        for posed in _meshes(frame.scene) if frame.scene.is_live and _are_solid(frame.scene) else ():
            solid = sketch.take("one colour", lambda: new_solid("lit"))
            sketch.band(solid, posed, *frame.solid_heights, colour=sketch.use("supports"))


class GhostSupports(Overlay):
    def draw(self, sketch: Sketch, frame: ModelFrame) -> None:
        scene, (low, top) = frame.scene, frame.solid_heights
        if not (scene.supports and scene.display.supports):
            return
        if not _are_solid(scene):
            draw_ghost(sketch, _meshes(scene), -FAR, FAR, "supports")
        elif scene.display.ghost:
            for heights in [(top, FAR), *[(-FAR, low)] * bool(scene.bottom)]:
                draw_ghost(sketch, _meshes(scene), *heights, "supports")
        sketch.dots(scene.supports.loose_tips, "tip", 7)


class FreeFaces(Overlay):
    def draw(self, sketch: Sketch, frame: ModelFrame) -> None:
        scene, camera = frame.scene, frame.camera
        nearer = (_PAINT_LAYERS * frame.slab_thickness + _PAINT_PIXELS * frame.mm_per_pixel) / camera.distance
        nearer = min(nearer, 0.5)
        if not scene.supports or (scene.supports.edited_tips is None and not scene.display.supports):
            return
        for faces in scene.supports.free_faces:
            # Shrunk towards the eye, the paint covers the same pixels.
            rows = faces.rows(sketch.origin) * (1 - nearer)
            rows[:, 3] += nearer * (camera.eye - sketch.origin)
            low, top = np.multiply(frame.solid_heights, 1 - nearer) + nearer * camera.eye[2]
            paint = sketch.take("one colour", lambda: new_solid("lit"))
            sketch.band(paint, Posed(faces.surface.full, rows), low, top, colour=sketch.use("kept_free"))


class EditedTips(Overlay):
    """A ball for each tip, which grows with its diameter and never gets too small to click."""

    def draw(self, sketch: Sketch, frame: ModelFrame) -> None:
        supports = frame.scene.supports
        for colour, tips in ((supports and supports.edited_tips) or {}).items():
            if len(tips):
                radii = ball_radii(tips[:, 3], frame.mm_per_pixel)
                corners = tips[:, None, :3] + radii[:, None, None] * _ball()
                balls = sketch.take("balls", lambda: new_solid("lit"))
                balls.material.set(colour=sketch.use(colour), **UNPOSED)
                upload(balls, local_corners(corners.reshape(-1, 3), sketch.origin, 0))


def ball_radii(diameters: NDArray[np.float64], mm_per_pixel: float) -> NDArray[np.float64]:
    return np.maximum(diameters / 2, np.sqrt(diameters) * _TIP_PIXELS_PER_ROOT_MM * mm_per_pixel)


def fill_supports(sketch: Sketch, frame: PlanFrame) -> None:
    """What the supports add to the current layer."""
    scene = frame.scene
    if not scene.display.supports:
        return
    if (layers := scene.stack.support_layers) is not None:
        sketch.fill(DrawnRings.of_layer(layers[scene.index]), "supports")
    elif scene.supports:
        for rings in scene.supports.rings_at(scene.index):
            sketch.fill(rings, "supports")


def _are_solid(scene: Scene) -> bool:
    return scene.display.supports and not (scene.supports and scene.supports.edited_tips is not None)


def _meshes(scene: Scene) -> list[Posed]:
    meshes = scene.supports.meshes if scene.supports else ()
    return [Posed(one.surface.full, one.rows(scene.surface.origin)) for one in meshes]


@cache
def _ball() -> NDArray[np.float64]:
    """The corners of the triangles of a ball of radius 1."""
    ball = gfx.icosahedron_geometry(1, subdivisions=1)
    return np.array(ball.positions.data[ball.indices.data.ravel()], float)
