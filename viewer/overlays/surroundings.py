"""What surrounds the part: the grids, and a printer's volume with whatever reaches outside it."""

import math
from functools import lru_cache
from itertools import product
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import LayerStack, toolkit
from viewer.geometry.cameras import decade_above
from viewer.geometry.paths import Paths
from viewer.overlays.base import Frame, Overlay, PlanFrame
from viewer.rendering.sketch import Sketch
from viewer.scene import Scene
from viewer.scene.build_volume import BuildVolume, filled_heights, flat_bounds

_LEAST_PIXELS_BETWEEN_LINES = 12
_FEWEST_PLATE_CELLS = 30
_MOST_LAYERS, _MOST_EDGES = 120, 60_000


class PlanGrid(Overlay):
    """A grid that fills the view, with a spacing that follows the zoom."""

    def draw(self, sketch: Sketch, frame: PlanFrame) -> None:
        step = max(
            decade_above(frame.mm_per_pixel * _LEAST_PIXELS_BETWEEN_LINES), frame.scene.stack.resolution
        )
        _draw_grid(sketch, frame.box, step, major=10)


class PlateGrid(Overlay):
    """A grid under the part, a little larger than it."""

    def draw(self, sketch: Sketch, frame: Frame) -> None:
        low, high = frame.scene.surface.bounds[:, :2]
        widest = max(float((high - low).max()), frame.scene.stack.resolution)
        block = decade_above(widest / _FEWEST_PLATE_CELLS)
        blocks = np.array([np.floor((low - widest / 12) / block), np.ceil((high + widest / 12) / block)])
        _draw_grid(sketch, blocks * block, block / 2, major=2)


def _draw_grid(sketch: Sketch, box: NDArray[np.float64], step: float, major: int) -> None:
    """Lines at each multiple of `step` in the box, every `major`th of them stronger."""
    for colour, spacing in (("grid", step), ("grid_major", step * major)):
        sketch.lines(_lines(*box.ravel().tolist(), spacing), colour, 1)


@lru_cache(maxsize=4)
def _lines(left: float, bottom: float, right: float, top: float, spacing: float) -> Paths:
    xs, ys = (
        np.arange(math.ceil(start / spacing - 1e-6), math.floor(stop / spacing + 1e-6) + 1) * spacing
        for start, stop in ((left, right), (bottom, top))
    )
    lines = np.tile([(left, bottom, 0), (right, top, 0)], (len(xs) + len(ys), 1, 1))
    lines[: len(xs), :, 0], lines[len(xs) :, :, 1] = xs[:, None], ys[:, None]
    return Paths.of_rows(lines)


class _PlacedVolume:
    def __init__(self, volume: BuildVolume, stack: LayerStack) -> None:
        self.volume = volume
        box = volume.box_around(stack)
        needed = np.c_[flat_bounds(stack), filled_heights(stack)]
        is_beyond = (needed - box) * [[-1], [1]] > np.array([0.5, 0.5, 1]) * stack.resolution
        corners = np.array(list(product((0, 1), repeat=3)))
        edges = np.array([(one, one + step) for one in corners for step in np.eye(3, dtype=int)[one == 0]])
        # An edge is crossed if it borders a face that the part goes through.
        on_face = (edges[:, 0] == edges[:, 1]) & is_beyond[edges[:, 0], np.arange(3)]
        is_crossed, lines = on_face.any(axis=1), box[edges, np.arange(3)]
        self.clear, self.crossed = Paths.of_rows(lines[~is_crossed]), Paths.of_rows(lines[is_crossed])
        self.outside = Paths.of_rows(_outside(stack, box) if is_beyond.any() else np.empty((0, 2, 3)))


_PLACED: WeakKeyDictionary[LayerStack, _PlacedVolume] = WeakKeyDictionary()


class VolumeFrame(Overlay):
    """The volume's edges, less those that `Oversize` draws."""

    def prepare(self, frame: Frame) -> None:
        _placed(frame.scene)

    def draw(self, sketch: Sketch, frame: Frame) -> None:
        if placed := _placed(frame.scene):
            sketch.lines(placed.clear, "volume", 1.25)


class ScreenFrame(Overlay):
    """The edge of the printer's screen, from above."""

    def draw(self, sketch: Sketch, frame: Frame) -> None:
        if volume := frame.scene.build_volume:
            (left, front, _), (right, back, _) = volume.box_around(frame.scene.stack)
            corners = [(left, front), (right, front), (right, back), (left, back)]
            sketch.lines(Paths.of_rows([corners]).closed(), "volume", 1.25)


class Oversize(Overlay):
    """The edges of the faces that the part goes through, and its outlines beyond them."""

    def draw(self, sketch: Sketch, frame: Frame) -> None:
        if placed := _placed(frame.scene):
            sketch.lines(placed.crossed, "outside", 2)
            sketch.lines(placed.outside, "outside", 1.5)


def _placed(scene: Scene) -> _PlacedVolume | None:
    """The scene's volume as lines. It is kept while the stack lives, since a large one makes it slow."""
    if scene.build_volume is None:
        return None
    placed = _PLACED.get(scene.stack)
    if placed is None or placed.volume != scene.build_volume:
        placed = _PLACED[scene.stack] = _PlacedVolume(scene.build_volume, scene.stack)
    return placed


def _outside(stack: LayerStack, box: NDArray[np.float64]) -> NDArray[np.float64]:
    """(n, 2, 3): the parts of the outlines that are outside the box, in a sample of the layers."""
    count = int(np.clip(len(stack) * 4 * _MOST_EDGES / max(len(stack.points), 1), 2, _MOST_LAYERS))
    parts = [np.empty((0, 2, 3))]
    for index in np.unique(np.linspace(0, len(stack) - 1, count).round().astype(int)).tolist():
        offsets = stack.ring_offsets[stack.layer_offsets[index] : stack.layer_offsets[index + 1] + 1]
        flat = stack.to_mm(stack.points[offsets[0] : offsets[-1]])
        starts = np.c_[flat, np.full(len(flat), stack.boundaries[index + 1])]
        steps = starts[toolkit.cyclic_next(offsets - offsets[0])] - starts
        # Along each edge from 0 to 1, where it enters the box and where it leaves.
        margin = [[-stack.resolution], [stack.resolution]]
        at_faces = ((box + margin)[:, None] - starts) / np.where(steps == 0, 1e-30, steps)
        enters = at_faces.min(axis=0).max(axis=1).clip(0, 1)
        leaves = at_faces.max(axis=0).min(axis=1).clip(0, 1)
        misses = enters >= leaves
        enters[misses] = leaves[misses] = 1
        for ends in (np.c_[0 * enters, enters], np.c_[leaves, 0 * leaves + 1]):
            kept = ends[:, 0] < ends[:, 1]
            parts.append(starts[kept, None] + ends[kept, :, None] * steps[kept, None])
    edges = np.concatenate(parts)
    return edges[:: 1 + len(edges) // _MOST_EDGES]
