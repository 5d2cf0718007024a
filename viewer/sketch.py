"""Draws fills, lines and dots in the order they are asked for, reusing pygfx objects between pictures."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
import pygfx as gfx
from numpy.typing import NDArray

from viewer.palette import DARK, Palette
from viewer.paths import Paths
from viewer.shading import Shaded, Shading

# One queue for everything, so that only the order of the calls counts.
QUEUE = 3000
# A fill needs no triangulation. Its fan flips the picture's alpha, which leaves the inside at zero.
# A cover then paints only there, and puts the alpha back.
_FLIP = {"color_src": "zero", "color_dst": "one", "alpha_src": "one-minus-dst-alpha", "alpha_dst": "zero"}
_COVER = {
    "color_src": "one-minus-dst-alpha",
    "color_dst": "dst-alpha",
    "alpha_src": "one",
    "alpha_dst": "zero",
}
_COVER_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)]) * 1.1 - 0.05
_REPLACE = {"color_src": "one", "color_dst": "zero", "alpha_src": "one", "alpha_dst": "zero"}
_WHOLE_PICTURE = np.array([(-1, -1, 0), (3, -1, 0), (-1, 3, 0)], np.float32)
_ON_TOP = {"render_queue": QUEUE, "depth_test": False, "depth_write": False}


class Sketch:
    """Colours are names in the palette. Plane points are drawn at the height `z`."""

    def __init__(self) -> None:
        self.root = gfx.Scene()
        self._pools: dict[str, list[gfx.WorldObject]] = defaultdict(list)
        self._taken: Counter[str] = Counter()
        self.begin(DARK, np.zeros(3))

    def begin(
        self, palette: Palette, origin: NDArray[np.float64], reach: NDArray[np.float64] | None = None
    ) -> None:
        """`origin` is taken from all points. Plane paths are cut off `reach` from it, in float64."""
        self.palette = palette
        self.colours_used: set[str] = set()
        self.z = 0.0
        self._origin, self._reach = origin, reach
        self._taken.clear()
        self._flat("backdrop", _REPLACE, _WHOLE_PICTURE, palette["background"])

    def finish(self) -> None:
        for kind, pool in self._pools.items():
            for number, item in enumerate(pool):
                item.visible = number < self._taken[kind]

    def take(self, kind: str, make: Callable[[], gfx.WorldObject]) -> Any:
        """The next object of this kind, to be drawn after all taken before it."""
        pool = self._pools[kind]
        if self._taken[kind] == len(pool):
            pool.append(make())
            self.root.add(pool[-1])
        item = pool[self._taken[kind]]
        self._taken[kind] += 1
        item.render_order = self._taken.total()
        return item

    def fill(self, paths: Paths, colour: str) -> None:
        """Level, closed paths under the even-odd rule."""
        if not len(paths):
            return
        paths = self._within_reach(paths)
        points = self._local(paths.points)
        self._flat("flip", _FLIP, points.take(paths.fan.ravel(), axis=0), "#ffffff")
        columns = points.T.copy()
        low, high = columns.min(axis=1), columns.max(axis=1)
        cover = np.tile(low, (len(_COVER_CORNERS), 1))
        cover[:, :2] += _COVER_CORNERS * (high - low)[:2]
        self._flat("cover", _COVER, cover, self._use(colour))

    def faces(self, triangles: NDArray[np.float64], colour: str) -> None:
        if len(triangles):
            self._flat("faces", _REPLACE, self._local(triangles.reshape(-1, 3)), self._use(colour))

    def lines(self, paths: Paths, colour: str, width: float) -> None:
        if not len(paths):
            return
        paths = self._within_reach(paths)
        line = self.take("line", _new_line)
        _restyle(line, color=self._use(colour), thickness=width)
        _upload(line, np.insert(self._local(paths.points), paths.offsets[1:], np.nan, axis=0))

    def dots(self, points: NDArray[np.float64], colour: str, size: float) -> None:
        if not len(points):
            return
        dots = self.take("dots", _new_dots)
        _restyle(dots, color=self._use(colour), size=size, edge_color=self.palette["background"])
        _upload(dots, self._local(points))

    def _flat(self, kind: str, blend: dict[str, str], corners: NDArray[np.float32], colour: str) -> None:
        style = "backdrop" if kind == "backdrop" else "flat"
        shaded = self.take(
            kind, lambda: Shaded(Shading(style, alpha_config={"method": "blended", **blend}, **_ON_TOP))
        )
        shaded.material.set(colour=colour)
        shaded.run = (0, len(corners))
        _upload(shaded, corners)

    def _use(self, colour: str) -> str:
        self.colours_used.add(colour)
        return self.palette[colour]

    def _within_reach(self, paths: Paths) -> Paths:
        if self._reach is None:
            return paths
        centre = self._origin[:2]
        return Paths(paths.points[:, :2], paths.offsets).clamped(centre - self._reach, centre + self._reach)

    def _local(self, points: NDArray[np.float64]) -> NDArray[np.float32]:
        local = np.full((len(points), 3), self.z, np.float32)
        for axis in range(points.shape[1]):
            local[:, axis] = points[:, axis] - self._origin[axis]
        return local


def _new_line() -> gfx.Line:
    return gfx.Line(_no_points(), gfx.LineMaterial(aa=True, alpha_mode="blend", **_ON_TOP))


def _new_dots() -> gfx.Points:
    return gfx.Points(
        _no_points(), gfx.PointsMarkerMaterial(aa=True, edge_width=1.5, alpha_mode="blend", **_ON_TOP)
    )


def _no_points() -> gfx.Geometry:
    return gfx.Geometry(positions=np.zeros((1, 3), np.float32))


def _restyle(item: gfx.WorldObject, **style: str | float) -> None:
    """Each change is an upload, and a picture's time goes mostly to such calls."""
    if getattr(item, "sketch_style", None) != style:
        item.sketch_style = style
        for name, value in style.items():
            setattr(item.material, name, value)


def _upload(item: gfx.WorldObject, points: NDArray[np.float32]) -> None:
    buffer = item.geometry.positions
    if buffer.draw_range[1] == len(points) and buffer.data[: len(points)].tobytes() == points.tobytes():
        return
    if len(points) > buffer.nitems:
        buffer = item.geometry.positions = gfx.Buffer(np.zeros((len(points) * 2, 3), np.float32))
    buffer.data[: len(points)] = points
    buffer.update_range(0, len(points))
    buffer.draw_range = (0, len(points))
