"""Marks on the current layer: its outline, the aids for inspecting it, and what is flagged on it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import Layer, LayerStack, toolkit
from viewer.geometry.paths import DrawnRings, Paths, rings_of
from viewer.overlays.base import Frame, Overlay, PlanFrame
from viewer.rendering.sketch import Sketch
from viewer.scene import Scene

_PIXELS_PER_STEP_TO_SHOW_POINTS = 0.5
_CHECK_ORDER = sorted(toolkit.CHECKS, key=lambda kind: toolkit.CHECKS[kind].severity)
_SPECK_PIXELS = 8
_MOST_SLABS = 16
_DIFFERENCES = ("only_first", "only_second")


class PickedRegion(Overlay):
    def draw(self, sketch: Sketch, frame: Frame) -> None:
        if (region := frame.scene.region) is not None:
            sketch.fill(rings_of([region.outer, *region.holes]), f"{frame.scene.layer.state}_picked")


class LayerBelow(Overlay):
    def draw(self, sketch: Sketch, frame: Frame) -> None:
        if frame.scene.display.layer_below and frame.scene.index > 0:
            sketch.stroke(DrawnRings.of_layer(frame.scene.stack[frame.scene.index - 1]), "below", 1.5)


class CurrentOutline(Overlay):
    def draw(self, sketch: Sketch, frame: Frame) -> None:
        sketch.stroke(frame.rings, "ink", frame.outline_width)


class RawCut(Overlay):
    """The segments in which the layer's plane cuts the mesh, before they are joined into rings."""

    def draw(self, sketch: Sketch, frame: Frame) -> None:
        if frame.scene.display.segments:
            sketch.lines(Paths.of_rows(frame.scene.stack.cut_segments(frame.scene.index)), "segments", 1.5)


class RingPoints(Overlay):
    """A dot on each point of the layer, once the zoom nears the steps of the engine's grid."""

    def draw(self, sketch: Sketch, frame: PlanFrame) -> None:
        if frame.scene.stack.resolution / frame.mm_per_pixel >= _PIXELS_PER_STEP_TO_SHOW_POINTS:
            points, (low, high) = frame.rings.in_mm(), frame.box
            sketch.dots(points[(np.abs(points - (low + high) / 2) < high - low).all(axis=1)], "ink", 8)


class BaselineOutline(Overlay):
    """The baseline's layer at the height of this one's cut."""

    def draw(self, sketch: Sketch, frame: Frame) -> None:
        if (baseline := frame.scene.baseline) is not None:
            index = int(np.searchsorted(baseline.boundaries, frame.scene.layer.z)) - 1
            if 0 <= index < len(baseline):
                sketch.stroke(DrawnRings.of_layer(baseline[index]), "baseline", 1.25)


class _FlaggedRings(NamedTuple):
    """The rings of a check's layer that are drawn in one way."""

    layer: Layer
    wanted: NDArray[np.bool_]
    colour: str
    is_fault: bool = True
    is_selected: bool = False

    def specks(self, size: float) -> NDArray[np.float64]:
        """The middles of the outer rings that are smaller than `size`."""
        rings = DrawnRings.of_layer(self.layer)
        # Only this layer is measured, since a drag has no time for the whole stack.
        own = toolkit.Rings(rings.points, rings.offsets, np.array([0, len(rings)]))
        boxes = self.layer.stack.to_mm(own.boxes)
        chosen = self.wanted & ((boxes[:, 1] - boxes[:, 0]).max(axis=1) < size)
        return boxes[chosen & (own.doubled_areas > 0)].mean(axis=1) if chosen.any() else np.empty((0, 2))


class FlaggedRegions(Overlay):
    def draw(self, sketch: Sketch, frame: Frame) -> None:
        for flagged in frame.shared(_flagged_rings):
            rings = DrawnRings.of_layer(flagged.layer).only(flagged.wanted)
            if flagged.is_selected:
                sketch.stroke(rings, "ink", 7.5)
            sketch.fill(rings, flagged.colour)
            # A finding may be narrower than a pixel, and must still stand out from the outline.
            sketch.stroke(rings, flagged.colour, 3.5 if flagged.is_fault else 1.5)


class FlaggedSpecks(Overlay):
    """A dot on each fault that is too small to see."""

    def draw(self, sketch: Sketch, frame: Frame) -> None:
        for flagged in frame.shared(_flagged_rings):
            if flagged.is_fault:
                specks = flagged.specks(_SPECK_PIXELS * frame.mm_per_pixel)
                if flagged.is_selected:
                    sketch.dots(specks, "ink", 16)
                sketch.dots(specks, flagged.colour, 8)


def _flagged_rings(scene: Scene) -> list[_FlaggedRings]:
    """The flagged rings in the order of drawing. One that belongs to a problem has its colour."""
    paint, found = scene.problems, []
    rows_by_stack = dict(paint.regions) if paint else {}
    for kind in _CHECK_ORDER:
        if kind in scene.checks:
            layer = scene.checks[kind][scene.index]
            rings, rows = _ring_numbers(layer), rows_by_stack.get(layer.stack)
            wanted = np.ones(rings.stop - rings.start, bool) if rows is None else rows[rings] < 0
            if wanted.any():
                found.append(_FlaggedRings(layer, wanted, kind, toolkit.CHECKS[kind].is_fault))
    if paint is None:
        return found
    selected, on_top = scene.selected_problem, []
    for stack, rows in paint.regions:
        for layer in _layers_within(stack, scene):
            here = rows[_ring_numbers(layer)]
            for colour, wanted in paint.by_colour(here, scene.shown_problems):
                found.append(_FlaggedRings(layer, wanted, colour))
            if selected is not None and selected in here:
                on_top.append(
                    _FlaggedRings(layer, here == selected, paint.colour(selected), is_selected=True)
                )
    # Not even the selected problem may cover a difference.
    return sorted(found + on_top, key=lambda flagged: flagged.colour in _DIFFERENCES)


def _layers_within(stack: LayerStack, scene: Scene) -> list[Layer]:
    """A check has the scene's layers. A comparison has thinner slabs, several of which make up a layer."""
    if np.array_equal(stack.boundaries, scene.stack.boundaries):
        return [stack[scene.index]]
    first, stop = np.searchsorted(stack.z, scene.stack.boundaries[scene.index : scene.index + 2]).tolist()
    return [stack[index] for index in range(first, stop, -(-(stop - first) // _MOST_SLABS) or 1)]


def _ring_numbers(layer: Layer) -> slice:
    return slice(*layer.stack.layer_offsets[layer.index : layer.index + 2].tolist())
