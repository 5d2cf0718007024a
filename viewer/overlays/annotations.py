"""Lines over the part: the scene's own, faults of the mesh and of the cut, selections and the measure."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from viewer.geometry.paths import Paths, corner_brackets
from viewer.overlays.base import Frame, Overlay, PlanFrame
from viewer.rendering.sketch import Sketch

_SHORTEST_LINE_PIXELS = 4
_MOST_CHAINS = _MOST_NOTES = 200
# A chain that is not this many times as long as the line between its ends would enclose next to nothing.
_LEAST_DETOUR = 1.2
_DASHES, _HATCHES = 9, 4
_LEAST_REGION_PIXELS = 28


class SceneLines(Overlay):
    """`Scene.lines`, which lets a feature be drawn without an overlay of its own."""

    def draw(self, sketch: Sketch, frame: Frame) -> None:
        for lines in frame.scene.lines:
            if isinstance(frame, PlanFrame):
                flat = lines.within(*frame.layer_heights)[..., :2]
                # From above, an upright segment has no length, so it gets a dot.
                lengths = np.linalg.norm(flat[:, 1] - flat[:, 0], axis=1)
                is_short = lengths < _SHORTEST_LINE_PIXELS * frame.mm_per_pixel
                sketch.lines(Paths.of_rows(flat[~is_short]), lines.colour, 2, lines.legend)
                sketch.dots(flat[is_short].mean(axis=1), lines.colour, 8, lines.legend)
            else:
                sketch.lines(lines.paths, lines.colour, 2, lines.legend)


class FaultMarks(Overlay):
    def draw(self, sketch: Sketch, frame: Frame) -> None:
        if not frame.scene.display.mesh_faults:
            return
        for kind, shapes in frame.scene.mesh_faults.items():
            if kind == "degenerate_faces":
                sketch.dots(shapes.mean(axis=1), kind, 8)
            elif kind == "flipped_faces":
                sketch.faces(shapes, kind)
            else:
                sketch.lines(Paths.of_rows(shapes), kind, 2.5)


class SelectedBox(Overlay):
    def draw(self, sketch: Sketch, frame: Frame) -> None:
        if frame.scene.selected_boxes is not None:
            sketch.lines(corner_brackets(frame.scene.selected_boxes), "ink", 1)


class SectionFrame(Overlay):
    def draw(self, sketch: Sketch, frame: Frame) -> None:
        if frame.scene.display.section:
            corners = frame.scene.section_plane.frame(frame.scene.surface.bounds)
            sketch.lines(Paths.of_rows([corners]).closed(), "ghost", 1.25)
            sketch.dots((corners + np.roll(corners, 1, axis=0)) / 2, "ink", 11)


class MeasureLine(Overlay):
    def draw(self, sketch: Sketch, frame: Frame) -> None:
        if (measure := frame.scene.measure) is not None:
            ends = np.array(measure.ends)
            sketch.lines(Paths.of_rows([ends]), "background", 4)
            sketch.lines(Paths.of_rows([ends]), "ink", 1.5)
            sketch.dots(ends, "ink", 8)
            sketch.notes.insert(0, (ends.mean(axis=0), str(measure)))


class FallbackMarks(Overlay):
    def draw(self, sketch: Sketch, frame: Frame) -> None:
        if (fallback := frame.scene.layer.fallback) is None:
            return
        least = _LEAST_REGION_PIXELS * frame.mm_per_pixel
        sketch.lines(Paths.of_rows(_hatched(fallback.boxes[:_MOST_CHAINS], least)), "at_fault", 1.25)
        if fallback.spot and fallback.amount is not None and fallback.limit is not None:
            # The inspector says what was counted. A longer note would not fit a narrow view.
            sketch.note(np.array(fallback.spot), f"{fallback.amount:,} (limit {fallback.limit:,})")
        gaps = _open_gaps(fallback.open_chains)
        # Dashed, so that a gap left open is not taken for a bridge.
        dashes = np.linspace(gaps[:, 0], gaps[:, 1], 2 * _DASHES, axis=1).reshape(-1, 2, 2)
        sketch.lines(Paths.of_rows(dashes), "open_chain", 1.25)
        sketch.lines(Paths.open(fallback.open_chains), "open_chain", 3)
        sketch.lines(Paths.of_rows(fallback.bridges), "bridge", 4)
        sketch.lines(Paths.of_rows(fallback.mesh_edges), "mesh_edge", 3)
        sketch.dots(fallback.places, "open_end" if fallback.kind == "open" else "place", 9)
        if fallback.kind == "open" and fallback.spot:
            sketch.dots(np.array([fallback.spot]), "place", 9)
        for name, segments in (("open gap", gaps), ("gap", fallback.bridges)):
            lengths = np.linalg.norm(segments[:, 1] - segments[:, 0], axis=1)
            for n in np.argsort(-lengths)[:_MOST_NOTES]:
                if lengths[n]:
                    sketch.note(segments[n].mean(axis=0), f"{name} {_length_text(lengths[n])}")


def _hatched(boxes: NDArray[np.float64], least: float) -> NDArray[np.float64]:
    """(n, 2, 2): the sides of each box and diagonals across it. No box is drawn smaller than `least`."""
    steps = np.arange(1, 2 * _HATCHES) / _HATCHES
    diagonals = np.stack(
        [np.c_[steps.clip(0, 1), (steps - 1).clip(0)], np.c_[(steps - 1).clip(0), steps.clip(0, 1)]], 1
    )
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    unit = np.concatenate([np.stack([corners, np.roll(corners, 1, axis=0)], 1), diagonals]) - 0.5
    sizes = np.maximum(np.ptp(boxes, axis=1), least)
    return (boxes.mean(axis=1)[:, None, None] + unit * sizes[:, None, None]).reshape(-1, 2, 2)


def _open_gaps(chains: Sequence[NDArray[np.float64]]) -> NDArray[np.float64]:
    """(n, 2, 2): from each open end to the nearest other end, which may be that of its own bent chain."""
    if not chains:
        return np.empty((0, 2, 2))
    ends = np.array([(chain[0], chain[-1]) for chain in chains]).reshape(-1, 2)
    pairs = set()
    for number, chain in enumerate(chains[:_MOST_CHAINS]):
        length = np.hypot(*np.diff(chain, axis=0).T).sum()
        may_close = len(chains) == 1 or length > _LEAST_DETOUR * np.hypot(*(chain[-1] - chain[0]))
        own = [2 * number, 2 * number + 1]
        for end in own:
            distances = np.hypot(*(ends - ends[end]).T)
            distances[end if may_close else own] = np.inf
            nearest = int(distances.argmin())
            pairs.add((min(end, nearest), max(end, nearest)))
    return ends[np.array(sorted(pairs))]


def _length_text(mm: float) -> str:
    return f"{mm:.2f} mm" if mm >= 0.1 else f"{mm * 1000:.3g} µm"
