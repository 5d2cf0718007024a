"""What both views draw at the current layer: its outline, and all that is flagged on it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import Fallback, Layer, toolkit
from viewer.kit_marks import draw_kit_marks
from viewer.open_gaps import dashed, open_gaps
from viewer.paths import Paths
from viewer.rings import Rings
from viewer.scene import Scene
from viewer.sketch import Sketch

Note = tuple[NDArray[np.float64], str]
"""A text, and the point in millimetres that it belongs to."""

_CHECK_ORDER = sorted(toolkit.CHECKS, key=lambda kind: toolkit.CHECKS[kind].severity)
_SPECK_PIXELS = 8
_MOST_NOTES = 200


@dataclass(frozen=True, eq=False)
class _Findings:
    """Those rings of a flagged layer that are drawn in one way."""

    layer: Layer
    wanted: NDArray[np.bool_]
    colour: str
    is_fault: bool = True
    is_selected: bool = False

    def specks(self, size: float) -> NDArray[np.float64]:
        """The middles of those that are too small to see."""
        flagged, rings = self.layer.stack, _ring_numbers(self.layer)
        offsets = flagged.ring_offsets[rings.start : rings.stop + 1]
        boxes = flagged.to_mm(toolkit.ring_boxes(flagged.points, offsets))
        boxes = boxes[self.wanted & (flagged.ring_areas[rings] > 0)]
        return boxes[(boxes[:, 1] - boxes[:, 0]).max(axis=1) < size].mean(axis=1)


class LayerMarks:
    """Of one scene's current layer."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._findings = scene, list(_findings(scene))
        self.rings = Rings.of_layer(scene.layer)

    def draw_outlines(self, sketch: Sketch, width: float, *, layer_below: bool = False) -> None:
        """With its findings, but not its fill, which in 3D is the top of its slab."""
        scene = self._scene
        if scene.region is not None:
            sketch.fill(Rings.of_polygon(scene.region), f"{scene.layer.source}_picked")
        draw_kit_marks(sketch, scene, width)
        if layer_below and scene.index > 0:
            sketch.stroke(Rings.of_layer(scene.stack[scene.index - 1]), "below", 1.5)
        sketch.stroke(self.rings, "ink", width)
        for findings in self._findings:
            flagged = Rings.of_layer(findings.layer).only(findings.wanted)
            if findings.is_selected:
                sketch.stroke(flagged, "ink", 7.5)
            sketch.fill(flagged, findings.colour)
            # A finding may be narrower than a pixel, and must still stand out from the outline.
            sketch.stroke(flagged, findings.colour, 3.5 if findings.is_fault else 1.5)

    def draw_places(self, sketch: Sketch, mm_per_pixel: float) -> list[Note]:
        """What is drawn over all else: a comparison, specks, and why the layer fell back."""
        scene = self._scene
        if scene.compared is not None:
            on_gpu, on_cpu = scene.compared
            sketch.stroke(Rings.of_layer(on_gpu[scene.index]), "gpu_outline", 3.5)
            sketch.stroke(Rings.of_layer(on_cpu[scene.index]), "cpu_outline", 1.25)
        for findings in self._findings:
            if findings.is_fault:
                specks = findings.specks(_SPECK_PIXELS * mm_per_pixel)
                if findings.is_selected:
                    sketch.dots(specks, "ink", 16)
                sketch.dots(specks, findings.colour, 8)
        return [] if scene.layer.fallback is None else _draw_fallback(sketch, scene.layer.fallback)


def draw_selected_lines(
    sketch: Sketch, scene: Scene, width: float, low: float = -np.inf, high: float = np.inf
) -> None:
    """Those lines of the selected problem that reach between two heights."""
    if (paint := scene.problems) is None or (row := scene.selected_problem) is None:
        return
    lines = paint.lines[paint.row_of_line == row]
    paths = Paths.of_rows(lines[(lines[..., 2].max(axis=1) >= low) & (lines[..., 2].min(axis=1) <= high)])
    sketch.lines(paths, "ink", 2 * width + 0.5)
    sketch.lines(paths, paint.colour(row), width)


def _draw_fallback(sketch: Sketch, fallback: Fallback) -> list[Note]:
    gaps = open_gaps(fallback.open_chains)
    sketch.lines(dashed(gaps), "open_chain", 1.25)
    sketch.lines(Paths.open(fallback.open_chains), "open_chain", 3)
    sketch.lines(Paths.of_rows(fallback.bridges), "bridge", 4)
    sketch.lines(Paths.of_rows(fallback.mesh_edges), "mesh_edge", 3)
    sketch.dots(fallback.places, "open_end" if fallback.kind == "open" else "place", 9)
    return _gap_notes(gaps, "open gap", sketch.z) + _gap_notes(fallback.bridges, "gap", sketch.z)


def length_text(mm: float) -> str:
    return f"{mm:.2f} mm" if mm >= 0.1 else f"{mm * 1000:.3g} µm"


def _findings(scene: Scene) -> Iterator[_Findings]:
    """In the order of drawing. A ring that belongs to a problem has that problem's colour."""
    paint = scene.problems
    rows_by_stack = dict(paint.regions) if paint else {}
    for kind in _CHECK_ORDER:
        if kind in scene.checks:
            layer = scene.checks[kind][scene.index]
            rings, rows = _ring_numbers(layer), rows_by_stack.get(layer.stack)
            wanted = np.ones(rings.stop - rings.start, bool) if rows is None else rows[rings] < 0
            if wanted.any():
                yield _Findings(layer, wanted, kind, toolkit.CHECKS[kind].is_fault)
    if paint is None:
        return
    here = [
        (flagged[scene.index], rows[_ring_numbers(flagged[scene.index])]) for flagged, rows in paint.regions
    ]
    for layer, rows in here:
        for colour, wanted in paint.by_colour(rows, scene.shown_problems):
            yield _Findings(layer, wanted, colour)
    if (selected := scene.selected_problem) is not None:
        for layer, rows in here:
            if selected in rows:
                yield _Findings(layer, rows == selected, paint.colour(selected), is_selected=True)


def _ring_numbers(layer: Layer) -> slice:
    return slice(*layer.stack.layer_offsets[layer.index : layer.index + 2].tolist())


def _gap_notes(gaps: NDArray[np.float64], name: str, z: float) -> list[Note]:
    lengths = np.linalg.norm(gaps[:, 1] - gaps[:, 0], axis=1)
    longest = np.argsort(-lengths)[:_MOST_NOTES]
    return [
        (np.append(gaps[n].mean(axis=0), z), f"{name} {length_text(lengths[n])}")
        for n in longest
        if lengths[n]
    ]
