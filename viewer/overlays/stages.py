"""Draws one stage of a traced layer in place of the layer, and in 3D the triangle of the picked segment."""

import numpy as np
from numpy.typing import NDArray

from viewer.geometry.paths import Paths, rings_of
from viewer.overlays.base import Frame, Overlay, PlanFrame
from viewer.rendering.sketch import Sketch
from viewer.scene.traced import Traced

Array = NDArray[np.float64]

# In pixels. Arrows and numbers are thinned to one in each square of this size.
_ARROW_SPACING, _NUMBER_SPACING = 44, 64
_ARROW, _NUMBER_OFFSET, _LEAST_NUMBERED_CELL = 6, 11, 22
# The least load of each colour.
_LOADS = {"light_load": 1, "medium_load": 4, "heavy_load": 32, "extreme_load": 512}
_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


class StageOfLayer(Overlay):
    def draw(self, sketch: Sketch, frame: PlanFrame) -> None:
        if (traced := frame.scene.traced) is None:
            return
        _DRAWN[traced.step.stage](sketch, frame, traced)
        if traced.picked is not None:
            picked = traced.segments[[traced.picked]]
            sketch.lines(Paths.of_rows(picked), "background", 7)
            _draw_directed(sketch, frame, picked, "picked", 3.5)
            sketch.dots(picked[0], "picked", 8)


class PickedTriangle(Overlay):
    def draw(self, sketch: Sketch, frame: Frame) -> None:
        traced = frame.scene.traced
        if traced and traced.picked is not None:
            if traced.source and (corners := traced.source.corners) is not None:
                sketch.faces(corners[None], "picked")
                # A sliver has no face to see.
                sketch.lines(Paths.of_rows([corners]).closed(), "picked", 2.5)
            ends = np.c_[traced.segments[traced.picked], [frame.scene.stack.z[traced.trace.index]] * 2]
            sketch.lines(Paths.of_rows([ends]), "ink", 3)
            sketch.dots(ends.mean(axis=0)[None], "ink", 7)


def _segments(sketch: Sketch, frame: PlanFrame, traced: Traced) -> None:
    triangles, is_bridge = traced.union.triangles, np.zeros(len(traced.segments), bool)
    if triangles is not None and traced.union.kind == "bridged":
        is_bridge = triangles[traced.round.origins] < 0
    _draw_directed(sketch, frame, traced.segments[~is_bridge], "traced", 1.5)
    _draw_directed(sketch, frame, traced.segments[is_bridge], "bridge", 3)


def _cells(sketch: Sketch, frame: PlanFrame, traced: Traced) -> None:
    assert traced.round.cells is not None
    boxes, loads = traced.trace.to_mm(traced.round.cells.boxes), traced.round.cells.loads
    is_seen = ((boxes[:, 1] > frame.box[0]) & (boxes[:, 0] < frame.box[1])).all(axis=1)
    boxes, loads = boxes[is_seen], loads[is_seen]
    corners = boxes[:, _CORNERS, range(2)]
    classes = np.searchsorted(list(_LOADS.values()), loads, "right") - 1
    for number, colour in enumerate(_LOADS):
        triangles = corners[classes == number][:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3, 2)
        sketch.faces(np.pad(triangles, ((0, 0), (0, 0), (0, 1))), colour)
    sides = np.ptp(boxes, axis=1).min(axis=1) / frame.mm_per_pixel
    sketch.lines(Paths.of_rows(corners[sides > 2]).closed(), "sheet_edge", 0.6)
    # Segments that would paint the cells over are left out.
    if _marks_on(frame, traced.segments)[2].clip(0).sum() / frame.mm_per_pixel < np.prod(frame.size) / 4:
        sketch.lines(Paths.of_rows(traced.segments), "traced", 1)
    is_numbered = (loads > 0) & ((sides >= _LEAST_NUMBERED_CELL) | (loads == loads.max(initial=0)))
    middles, loads = boxes[is_numbered].clip(*frame.box).mean(axis=1), loads[is_numbered]
    for at in _thinned(frame, middles, _LEAST_NUMBERED_CELL, loads):
        sketch.figures.append((middles[at], f"{loads[at]:,}"))


def _events(sketch: Sketch, frame: PlanFrame, traced: Traced) -> None:
    events = traced.round.events
    assert events is not None
    points, crosses = traced.trace.to_mm(events.points), events.crossings > 0
    sketch.lines(Paths.of_rows(traced.segments), "traced", 1)
    sketch.dots(points[~crosses], "touch", 7)
    sketch.dots(points[crosses & ~events.rounded], "crossing", 8)
    sketch.dots(points[crosses & events.rounded], "rounded", 8)


def _stretches(sketch: Sketch, frame: PlanFrame, traced: Traced) -> None:
    stretches = traced.round.stretches
    assert stretches is not None
    ends = traced.trace.to_mm(stretches.ends)
    _draw_directed(sketch, frame, ends, "traced", 1.5)
    places, along, lengths = _marks_on(frame, ends)
    lefts = along[:, ::-1] * [-1, 1] * _NUMBER_OFFSET * frame.mm_per_pixel
    for at in _thinned(frame, places, _NUMBER_SPACING, lengths):
        sketch.figures.append((places[at] + lefts[at], str(stretches.left[at])))
        sketch.figures.append((places[at] - lefts[at], str(stretches.right[at])))


def _pieces(sketch: Sketch, frame: PlanFrame, traced: Traced) -> None:
    stretches, pieces, to_mm = traced.round.stretches, traced.round.pieces, traced.trace.to_mm
    assert stretches is not None and pieces is not None
    sketch.lines(Paths.of_rows(to_mm(stretches.ends[~stretches.kept])), "dropped", 1.25)
    _draw_directed(sketch, frame, to_mm(pieces), "kept", 2)


def _rings(sketch: Sketch, frame: PlanFrame, traced: Traced) -> None:
    if rings := [traced.trace.to_mm(ring) for ring in traced.union.rings or ()]:
        sketch.fill(rings_of(rings), "gpu")
        edges = np.concatenate([np.stack([ring, np.roll(ring, -1, axis=0)], axis=1) for ring in rings])
        _draw_directed(sketch, frame, edges, "ink", 1.25)


_DRAWN = {
    "segments": _segments,
    "cells": _cells,
    "events": _events,
    "stretches": _stretches,
    "pieces": _pieces,
    "rings": _rings,
}


def _draw_directed(sketch: Sketch, frame: PlanFrame, segments: Array, colour: str, width: float) -> None:
    sketch.lines(Paths.of_rows(segments), colour, width)
    places, along, lengths = _marks_on(frame, segments)
    chosen = _thinned(frame, places, _ARROW_SPACING, lengths)
    tips, back = places[chosen], along[chosen] * _ARROW * frame.mm_per_pixel
    aside = back[:, ::-1] * [0.6, -0.6]
    sketch.lines(
        Paths.of_rows(np.stack([tips - back + aside, tips, tips - back - aside], axis=1)), colour, width
    )


def _marks_on(frame: PlanFrame, segments: Array) -> tuple[Array, Array, Array]:
    """For each segment: the middle of its part that is in view, its direction, and that part's length."""
    starts, steps = segments[:, 0], segments[:, 1] - segments[:, 0]
    at_sides = (frame.box[:, None] - starts) / np.where(steps == 0, 1e-30, steps)
    enters, leaves = at_sides.min(axis=0).max(axis=1).clip(0, 1), at_sides.max(axis=0).min(axis=1).clip(0, 1)
    lengths = np.hypot(*steps.T)
    return (
        starts + steps * (enters + leaves)[:, None] / 2,
        steps / lengths[:, None],
        lengths * (leaves - enters),
    )


def _thinned(frame: PlanFrame, points: Array, pixels: float, worths: NDArray[np.number]) -> list[int]:
    """The worthiest point in each square of the view, the worthiest of all first."""
    seen = np.flatnonzero(((points >= frame.box[0]) & (points <= frame.box[1])).all(axis=1) & (worths > 0))
    seen = seen[np.argsort(-worths[seen], kind="stable")]
    squares = ((points[seen] - frame.box[0]) // (pixels * frame.mm_per_pixel)) @ [1, frame.size[0]]
    chosen: list[int] = seen[np.sort(np.unique(squares, return_index=True)[1])].tolist()
    return chosen
