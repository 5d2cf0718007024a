"""A kit: its marks on the current layer, its sheets, its exploded view, and dowel ends that show."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from manifold3d import CrossSection
from numpy.typing import NDArray

from gpu_pipeline import CancelToken
from viewer.geometry.paths import Paths, rings_of
from viewer.overlays.base import Frame, Overlay
from viewer.rendering.shading import CORNERS_AT_ONCE, UNPOSED, new_solid
from viewer.rendering.sketch import Corners, Sketch, upload
from viewer.scene import Scene
from viewer.scene.kit import KitDrawing, KitScene, Line, circle
from viewer.scene.palette import STATE_COLOURS

_CORNERS_OF_A_HOLE = 64
# As shares of the part's width: how far an outline may stray, and how far lines float above their face.
_TOLERANCE, _FLOAT = 2e-4, 1e-3
_CORNERS_OF_A_DOWEL = 16


class KitMarks(Overlay):
    """What is left out of the current layer, its selected piece, engraving and holes for dowels."""

    def draw(self, sketch: Sketch, frame: Frame) -> None:
        scene, width = frame.scene, frame.outline_width
        if scene.kit is None:
            return
        drawing, selected, index = scene.kit.drawing, scene.kit.selected, scene.index
        here = drawing.pieces_in(index)
        left_out = [ring for one in drawing.left_out if one.layer == index for ring in one.rings]
        sketch.fill(rings_of(left_out), "left_out")
        if selected is not None and selected in here:
            sketch.fill(rings := rings_of(drawing.pieces[selected].rings), "piece")
            # The selection hides the layer's own colour, so a rim still shows which engine made it.
            sketch.stroke(rings, scene.layer.state, 6 * width)
        strokes = [stroke for piece in here for stroke in drawing.pieces[piece].strokes]
        sketch.lines(Paths.open(strokes), "engraving", 1.25 * width)
        dowels = [dowel for dowel in drawing.dowels if dowel.first <= index <= dowel.last]
        holes = rings_of([circle(dowel.x, dowel.y, dowel.diameter, _CORNERS_OF_A_HOLE) for dowel in dowels])
        sketch.fill(holes, "dowel")
        sketch.stroke(holes, "ink", width)


class KitSheets(Overlay):
    def draw(self, sketch: Sketch, frame: Frame) -> None:
        scene = frame.scene
        assert scene.kit is not None and scene.kit.sheets is not None
        kit, sheets = scene.kit, scene.kit.sheets
        frames = rings_of(list(sheets.frames[:, [[0, 0], [1, 0], [1, 1], [0, 1]], [0, 1]]))
        sketch.fill(frames, "sheet")
        sketch.stroke(frames, "sheet_edge", 1)
        # A light rim, since a number engraved beside its piece would be dark on a dark sheet.
        sketch.lines(sheets.engraving, "material", 3)
        sketch.fill(sheets.all_cuts, "material")
        selected = () if kit.selected is None else sheets.cuts.get(kit.selected, ())
        sketch.fill(rings_of(selected), "piece")
        sketch.lines(sheets.engraving, "engraving", 1)
        sketch.stroke(sheets.all_cuts, "cut", 1)
        here = kit.drawing.pieces_in(scene.index)
        sketch.stroke(rings_of([sheets.cuts[piece][0] for piece in here if piece in sheets.cuts]), "ink", 2)
        # The selection comes last, since the other outlines would cover all of a small piece.
        sketch.stroke(rings_of(selected[:1]), "piece", 3)


@dataclass(frozen=True, eq=False)
class _Shapes:
    """The corners of many things' triangles or segments, whose z runs from 0 to 1."""

    corners: NDArray[np.float64]
    owners: NDArray[np.int64]

    @staticmethod
    def of(things: Sequence[NDArray[np.float64]]) -> "_Shapes":
        sizes = np.array([len(one) for one in things], np.int64)
        return _Shapes(np.concatenate([np.empty((0, 3)), *things]), np.repeat(np.arange(len(things)), sizes))

    def placed(self, heights: NDArray[np.float64], origin: NDArray[np.float64]) -> Corners:
        """With each thing stretched between its own row of `heights`."""
        low, high = heights[self.owners].T
        corners = np.c_[self.corners[:, :2], low + (high - low) * self.corners[:, 2]]
        return (corners - origin).astype(np.float32)


class _KitSolids:
    """The triangles of one kit. They are made once, and only moved when the spread changes."""

    def __init__(self, drawing: KitDrawing, cancel: CancelToken | None) -> None:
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
        self._dowels = _Shapes.of(
            [_prism([circle(*dowel[:3], _CORNERS_OF_A_DOWEL)], 0) for dowel in drawing.dowels]
        )
        self._layers = np.array([piece.layer for piece in drawing.pieces], np.int64)
        self._placed_for: object = None

    def place(self, scene: Scene, kit: KitScene) -> None:
        origin = scene.surface.origin
        if self._placed_for == (placed_for := (kit.spread, origin.tolist())):
            return
        self._placed_for, self._heights = placed_for, kit.drawing.heights(kit.spread)
        of_pieces = self._heights[self._layers]
        self._solid = self._pieces.placed(of_pieces, origin)
        states = scene.stack.states[self._layers][self._pieces.owners]
        ends = np.array([(dowel.first, dowel.last) for dowel in kit.drawing.dowels], np.int64).reshape(-1, 2)
        of_dowels = self._heights[ends, [0, 1]] + np.array([-2, 2]) * self._width * _FLOAT
        batches = (
            *(("lit", name, self._solid[states == code]) for code, name in enumerate(STATE_COLOURS)),
            ("lit", "dowel", self._dowels.placed(of_dowels, origin)),
            ("contours", "ink", self._edges.placed(of_pieces + self._width * _FLOAT, origin)),
            ("contours", "engraving", self._strokes.placed(of_pieces + self._width * _FLOAT, origin)),
        )
        self._batches = [
            (style, colour, corners[first : first + CORNERS_AT_ONCE])
            for style, colour, corners in batches
            for first in range(0, len(corners), CORNERS_AT_ONCE)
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
        pieces, here = kit.drawing.pieces, kit.drawing.pieces_in(layer)
        sketch.stroke(rings_of([ring for piece in here for ring in pieces[piece].rings]), "ink", 1)
        if kit.selected is not None and kit.selected in here:
            sketch.stroke(rings_of(pieces[kit.selected].rings), "piece", 2.5)


class ExplodedKit(Overlay):
    def __init__(self) -> None:
        self._solids: WeakKeyDictionary[KitDrawing, _KitSolids] = WeakKeyDictionary()

    def prepare(self, frame: Frame) -> None:
        kit = frame.scene.kit
        assert kit is not None
        if kit.drawing not in self._solids:
            self._solids.clear()
            self._solids[kit.drawing] = _KitSolids(kit.drawing, frame.cancel)
        self._solids[kit.drawing].place(frame.scene, kit)

    def draw(self, sketch: Sketch, frame: Frame) -> None:
        if kit := frame.scene.kit:
            self._solids[kit.drawing].draw(sketch, kit, frame.scene.index)


class DowelEnds(Overlay):
    """Discs on the assembled part. Each stands out of its face by up to a pixel, so that it shows."""

    def draw(self, sketch: Sketch, frame: Frame) -> None:
        scene = frame.scene
        if scene.kit is None:
            return
        drawing = scene.kit.drawing
        ends = [end for end in drawing.bare_ends if scene.bottom <= end.layer <= scene.index]
        if not ends:
            return
        x, y, diameters, layers, are_top = np.array(ends).T
        faces = drawing.boundaries[(layers + are_top).astype(np.int64)]
        disc = _prism([circle(0, 0, 1, 2 * _CORNERS_OF_A_DOWEL)], 0) - (0, 0, 0.5)
        lift = min(frame.mm_per_pixel, scene.layer.thickness / 2)
        sizes = np.c_[diameters, diameters, np.full(len(ends), 2 * lift)]
        corners = disc * sizes[:, None] + np.c_[x, y, faces][:, None] - sketch.origin
        _draw_solid(sketch, "ends", "lit", "dowel", corners.reshape(-1, 3).astype(np.float32))


def _draw_solid(sketch: Sketch, kind: str, style: str, colour: str, corners: Corners) -> None:
    # "<=", since the selected piece is drawn over itself at the very same depth.
    shaded = sketch.take(f"kit {kind}", lambda: new_solid(style, depth_compare="<="))
    shaded.material.set(colour=sketch.use(colour), **UNPOSED)
    upload(shaded, corners)


def _prism(rings: Sequence[Line], tolerance: float) -> NDArray[np.float64]:
    # Measured from the first corner, since the mesh comes back in float32.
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
