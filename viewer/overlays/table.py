"""Which views draw each overlay, and in what order."""

from functools import cache

from viewer.overlays import (
    annotations,
    kit,
    layer,
    layer_fill,
    part,
    problems,
    stages,
    supports,
    surroundings,
)
from viewer.overlays.base import Overlay

# The views, as bits. EXPLODED is the 3D view while it shows a kit exploded, and TRACED the layer view
# while it shows a stage.
LAYER, MODEL, EXPLODED, SHEETS, TRACED = 1, 2, 4, 8, 16
# The stages, from back to front. The section clips all but the first and the last.
BEHIND, SOLID, ON_CUT, IN_FRONT, ON_TOP = range(5)

# An overlay, its views and its stage. The rows of a stage are drawn from the top down.
OVERLAYS: list[tuple[type[Overlay], int, int]] = [
    (surroundings.PlanGrid, LAYER | TRACED, BEHIND),
    (surroundings.PlateGrid, MODEL | EXPLODED, BEHIND),
    (surroundings.VolumeFrame, MODEL, BEHIND),
    (surroundings.ScreenFrame, LAYER, BEHIND),
    (layer_fill.LayerFill, LAYER, SOLID),
    (stages.StageOfLayer, TRACED, SOLID),
    (part.SolidPart, MODEL, SOLID),
    (supports.SolidSupports, MODEL, SOLID),
    (supports.FreeFaces, MODEL, SOLID),
    (supports.EditedTips, MODEL, SOLID),
    (kit.DowelEnds, MODEL, SOLID),
    (part.GhostBelow, MODEL, SOLID),
    (kit.ExplodedKit, EXPLODED, SOLID),
    (kit.KitSheets, SHEETS, SOLID),
    (layer.PickedRegion, LAYER | MODEL, ON_CUT),
    (kit.KitMarks, LAYER | MODEL, ON_CUT),
    (layer.LayerBelow, LAYER, ON_CUT),
    (layer.CurrentOutline, LAYER | MODEL, ON_CUT),
    (layer.FlaggedRegions, LAYER | MODEL, ON_CUT),
    (layer.BaselineOutline, LAYER | MODEL, ON_CUT),
    (part.GhostAbove, MODEL, IN_FRONT),
    (supports.GhostSupports, MODEL, IN_FRONT),
    (problems.ProblemRegions, MODEL, IN_FRONT),
    (problems.ProblemLines, MODEL, IN_FRONT),
    (annotations.FaultMarks, MODEL, IN_FRONT),
    (layer.RawCut, LAYER, IN_FRONT),
    (layer.RingPoints, LAYER, IN_FRONT),
    (problems.SelectedProblemLines, LAYER, IN_FRONT),
    (layer.FlaggedSpecks, LAYER | MODEL, IN_FRONT),
    (annotations.FallbackMarks, LAYER | TRACED | MODEL, IN_FRONT),
    (annotations.SceneLines, LAYER | MODEL, ON_TOP),
    (surroundings.Oversize, MODEL, ON_TOP),
    (annotations.SelectedBox, MODEL, ON_TOP),
    (stages.PickedTriangle, MODEL, ON_TOP),
    (annotations.SectionFrame, MODEL, ON_TOP),
    (problems.SelectedProblem, MODEL, ON_TOP),
    (annotations.MeasureLine, LAYER | TRACED, ON_TOP),
]


@cache
def overlays_of(view: int, *, from_below: bool = False) -> list[tuple[type[Overlay], bool]]:
    """A view's overlays in the order of drawing, each with whether the section clips it."""
    # What is drawn on the cut has no depth test, so from below it must come before the solid.
    stages = BEHIND, *((ON_CUT, SOLID) if from_below else (SOLID, ON_CUT)), IN_FRONT, ON_TOP
    rows = sorted(OVERLAYS, key=lambda row: stages.index(row[2]))
    return [(kind, BEHIND < stage < ON_TOP) for kind, views, stage in rows if views & view]
