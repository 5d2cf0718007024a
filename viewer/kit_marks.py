"""What a kit adds to the current layer in both views: holes for pins, engraving, and the selected piece."""

from viewer.kit_drawings import circle, rings_of
from viewer.paths import Paths
from viewer.scene import Scene
from viewer.sketch import Sketch

_CORNERS_OF_A_HOLE = 64


def draw_kit_marks(sketch: Sketch, scene: Scene, width: float) -> None:
    if scene.kit is None:
        return
    drawing, selected, index = scene.kit.drawing, scene.kit.selected, scene.index
    here = drawing.between(index, index)
    left_out = [ring for one in drawing.left_out if one.layer == index for ring in one.rings]
    sketch.fill(rings_of(left_out), "left_out")
    if selected is not None and selected in here:
        sketch.fill(rings := rings_of(drawing.pieces[selected].rings), "piece")
        # A layer from the CPU must still be known by its colour.
        sketch.stroke(rings, scene.layer.source, 6 * width)
    strokes = [stroke for piece in here for stroke in drawing.pieces[piece].strokes]
    sketch.lines(Paths.open(strokes), "engraving", 1.25 * width)
    rods = [rod for rod in drawing.rods if rod.first <= index <= rod.last]
    holes = rings_of([circle(rod.x, rod.y, rod.diameter, _CORNERS_OF_A_HOLE) for rod in rods])
    sketch.fill(holes, "dowel")
    sketch.stroke(holes, "ink", width)
