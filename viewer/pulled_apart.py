"""The pieces of a kit with air between the layers, and the dowels drawn out through them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pygfx as gfx
from manifold3d import CrossSection
from numpy.typing import NDArray

from gpu_pipeline import CancelToken
from viewer.corners import Corners
from viewer.kit_drawings import KitDrawing, KitScene, Line, circle, rings_of
from viewer.scene import Scene
from viewer.shading import ROWS, Shaded, Shading
from viewer.sketch import QUEUE, Sketch, upload

# As shares of the part's width: how far an outline may stray, and how far lines float above their face.
_TOLERANCE, _FLOAT = 2e-4, 1e-3
_CORNERS_OF_A_DOWEL = 16
_CORNERS_AT_ONCE = 6 * 800_000
_UNPOSED = {"low": -1e30, "high": 1e30, **dict(zip(ROWS, np.eye(3, 4).tolist(), strict=True))}


@dataclass(frozen=True, eq=False)
class _Shapes:
    """The corners of many things' triangles or segments, whose z runs from 0 to 1."""

    corners: NDArray[np.float64]
    owners: NDArray[np.int64]

    @staticmethod
    def of(things: Sequence[NDArray[np.float64]]) -> _Shapes:
        sizes = np.array([len(one) for one in things], np.int64)
        return _Shapes(np.concatenate([np.empty((0, 3)), *things]), np.repeat(np.arange(len(things)), sizes))

    def placed(self, heights: NDArray[np.float64], origin: NDArray[np.float64]) -> Corners:
        """Each thing between its two `heights`."""
        low, high = heights[self.owners].T
        corners = np.c_[self.corners[:, :2], low + (high - low) * self.corners[:, 2]]
        return (corners - origin).astype(np.float32)


class PulledApart:
    """Of one kit."""

    def __init__(self, drawing: KitDrawing, cancel: CancelToken | None) -> None:
        self.drawing = drawing
        self._width = float(np.ptp(drawing.extent, axis=0).max())
        prisms = []
        for piece in drawing.pieces:
            if cancel:
                cancel.raise_if_cancelled()
            prisms.append(_prism(piece.rings, self._width * _TOLERANCE))
        self._pieces = _Shapes.of(prisms)
        self._strokes = _Shapes.of([_segments(piece.strokes) for piece in drawing.pieces])
        edges = ([np.vstack([ring, ring[:1]]) for ring in piece.rings] for piece in drawing.pieces)
        self._edges = _Shapes.of([_segments(rings) for rings in edges])
        self._rods = _Shapes.of([_prism([circle(*rod[:3], _CORNERS_OF_A_DOWEL)], 0) for rod in drawing.rods])
        self._layers = np.array([piece.layer for piece in drawing.pieces], np.int64)
        self._placed_for: object = None

    def place(self, scene: Scene, spread: float) -> None:
        origin = scene.surface.origin
        if self._placed_for == (placed_for := (spread, origin.tolist())):
            return
        self._placed_for, self._heights = placed_for, self.drawing.heights(spread)
        of_pieces = self._heights[self._layers]
        self._solid = self._pieces.placed(of_pieces, origin)
        # Layers from the CPU keep their colour here too.
        is_cpu = np.isin(self._layers, list(scene.stack.fallbacks)) | (scene.stack.engine == "cpu")
        of_cpu = is_cpu[self._pieces.owners]
        ends = np.array([(rod.first, rod.last) for rod in self.drawing.rods], np.int64).reshape(-1, 2)
        of_rods = self._heights[ends, [0, 1]] + np.array([-2, 2]) * self._width * _FLOAT
        batches = (
            ("lit", "gpu", self._solid[~of_cpu]),
            ("lit", "cpu", self._solid[of_cpu]),
            ("lit", "dowel", self._rods.placed(of_rods, origin)),
            ("contours", "ink", self._edges.placed(of_pieces + self._width * _FLOAT, origin)),
            ("contours", "engraving", self._strokes.placed(of_pieces + self._width * _FLOAT, origin)),
        )
        self._batches = [
            (style, colour, corners[first : first + _CORNERS_AT_ONCE])
            for style, colour, corners in batches
            for first in range(0, len(corners), _CORNERS_AT_ONCE)
        ]

    def draw(self, sketch: Sketch, kit: KitScene, layer: int) -> None:
        """The outlines of the current `layer` show through whatever hides them."""
        for style, colour, corners in self._batches:
            _draw_solid(sketch, style, style, colour, corners)
        if kit.selected is not None:
            first, stop = np.searchsorted(self._pieces.owners, [kit.selected, kit.selected + 1])
            if stop > first:
                _draw_solid(sketch, "selected", "lit", "piece", self._solid[first:stop])
        sketch.z = float(self._heights[layer, 1])
        pieces, here = self.drawing.pieces, self.drawing.between(layer, layer)
        sketch.stroke(rings_of([ring for piece in here for ring in pieces[piece].rings]), "ink", 1)
        if kit.selected is not None and kit.selected in here:
            sketch.stroke(rings_of(pieces[kit.selected].rings), "piece", 2.5)


def draw_bare_ends(sketch: Sketch, scene: Scene, lift: float) -> None:
    """On the stack as it is put together. Each stands out of its face by `lift`."""
    if scene.kit is None:
        return
    drawing = scene.kit.drawing
    ends = [end for end in drawing.bare_ends if scene.bottom <= end.layer <= scene.index]
    if not ends:
        return
    x, y, diameters, layers, are_top = np.array(ends).T
    faces = drawing.boundaries[(layers + are_top).astype(np.int64)]
    disc = _prism([circle(0, 0, 1, 2 * _CORNERS_OF_A_DOWEL)], 0) - (0, 0, 0.5)
    sizes = np.c_[diameters, diameters, np.full(len(ends), 2 * lift)]
    corners = disc * sizes[:, None] + np.c_[x, y, faces][:, None] - sketch.origin
    _draw_solid(sketch, "ends", "lit", "dowel", corners.reshape(-1, 3).astype(np.float32))


def _draw_solid(sketch: Sketch, kind: str, style: str, colour: str, corners: Corners) -> None:
    def make() -> Shaded:
        one_band = gfx.Texture(np.zeros((1, 1), np.uint8), dim=2)
        # The selected piece is drawn over itself, at the very same depth.
        depth = {"depth_write": True, "depth_compare": "<="}
        return Shaded(Shading(style, one_band, alpha_mode="blend", render_queue=QUEUE, **depth))

    shaded = sketch.take(f"kit {kind}", make)
    shaded.material.set(colour=sketch.palette[colour], **_UNPOSED)
    shaded.show(0, len(corners))
    upload(shaded, corners)
    sketch.colours_used.add(colour)


def _prism(rings: Sequence[Line], tolerance: float) -> NDArray[np.float64]:
    # About its own first corner, since the mesh comes back in float32.
    zero = rings[0][0]
    section = CrossSection.even_odd([ring - zero for ring in rings])
    # Simplifying can wipe a sliver out.
    simple = section.simplify(tolerance)
    mesh = (section if simple.is_empty() else simple).extrude(1).to_mesh()
    corners: NDArray[np.float64] = mesh.vert_properties[mesh.tri_verts.ravel(), :3] + np.append(zero, 0)
    return corners


def _segments(strokes: Sequence[Line]) -> NDArray[np.float64]:
    ends = np.concatenate([np.empty((0, 2)), *(np.repeat(stroke, 2, axis=0)[1:-1] for stroke in strokes)])
    return np.c_[ends, np.ones(len(ends))]
