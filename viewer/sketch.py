"""Draws fills, lines and dots in the order they are asked for, reusing pygfx objects between pictures."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
import pygfx as gfx
import wgpu
from numpy.typing import NDArray

from viewer.corners import Corners, PathCorners, local_corners
from viewer.palette import DARK, Palette
from viewer.paths import Paths
from viewer.section import HalfPlane
from viewer.shading import Shaded, Shading

# One queue for everything, so that only the order of the calls counts.
QUEUE = 3000
# Fills use stencil-then-cover, with the picture's alpha as the stencil. Each triangle of a fan inverts the
# alpha, which leaves it zero inside the paths. A rectangle then paints only there, and resets the alpha.
_FLIP = {"color_src": "zero", "color_dst": "one", "alpha_src": "one-minus-dst-alpha", "alpha_dst": "zero"}
_COVER = {
    "color_src": "one-minus-dst-alpha",
    "color_dst": "dst-alpha",
    "alpha_src": "one",
    "alpha_dst": "zero",
}
_REPLACE = {"color_src": "one", "color_dst": "zero", "alpha_src": "one", "alpha_dst": "zero"}
_WHOLE_PICTURE = np.array([(-1, -1, 0), (3, -1, 0), (-1, 3, 0)], np.float32)
_ON_TOP = {"render_queue": QUEUE, "depth_test": False, "depth_write": False}


def update(target: Any, **values: object) -> None:
    """Sets only the attributes that have changed, because pygfx is slow to track each assignment."""
    known = vars(target).setdefault("sketch_values", {})
    for name, value in values.items():
        if known.get(name) != value:
            known[name] = value
            setattr(target, name, value)


class Sketch:
    """Colours are names in the palette. 2D points are drawn at the height `z`.

    While `kept` is set, only that side of a section is drawn.
    """

    def __init__(self) -> None:
        self.root = gfx.Scene()
        self._pools: dict[str, list[gfx.WorldObject]] = defaultdict(list)
        self._taken: Counter[str] = Counter()
        self.begin(DARK, np.zeros(3))

    def begin(
        self, palette: Palette, origin: NDArray[np.float64], reach: NDArray[np.float64] | None = None
    ) -> None:
        """`origin` is subtracted from all points. 2D paths are clipped to `reach` around it, in float64."""
        self.palette = palette
        self.colours_used: set[str] = set()
        self.z = 0.0
        self.kept: HalfPlane | None = None
        self.origin, self._reach = origin, reach
        self._taken.clear()
        self._flat("backdrop", _REPLACE, _WHOLE_PICTURE, palette["background"])

    def finish(self) -> None:
        for kind, pool in self._pools.items():
            for number, item in enumerate(pool):
                update(item, visible=number < self._taken[kind])

    def take(self, kind: str, make: Callable[[], gfx.WorldObject]) -> Any:
        """The next object of this kind, to be drawn after all taken before it."""
        # A material is compiled for its number of clipping planes, so clipped objects have their own pool.
        kind = kind if self.kept is None else f"{kind}, clipped"
        pool = self._pools[kind]
        if self._taken[kind] == len(pool):
            pool.append(make())
            self.root.add(pool[-1])
        item = pool[self._taken[kind]]
        self._taken[kind] += 1
        update(item, render_order=self._taken.total())
        if self.kept is not None:
            update(item.material, clipping_planes=[self.plane_of(self.kept)])
        return item

    def plane_of(self, kept: HalfPlane | None) -> tuple[float, ...]:
        """As pygfx has it: what is drawn has a·x + b·y + c·z ≥ d."""
        if kept is None:
            return 0, 0, 0, -1
        return -kept.x, -kept.y, 0, float(kept.normal @ self.origin[:2]) - kept.limit

    def fill(self, paths: Paths, colour: str) -> None:
        """Horizontal, closed paths under the even-odd rule."""
        if not len(paths):
            return
        corners = self._corners(paths)
        self._flat("flip", _FLIP, corners.fan, "#ffffff")
        self._flat("cover", _COVER, corners.cover, self._use(colour))

    def faces(self, triangles: NDArray[np.float64], colour: str) -> None:
        if len(triangles):
            self._flat("faces", _REPLACE, self._local(triangles.reshape(-1, 3)), self._use(colour))

    def lines(self, paths: Paths, colour: str, width: float) -> None:
        if not len(paths):
            return
        line = self.take("line", _new_line)
        update(line.material, color=self._use(colour), thickness=width)
        upload(line, self._corners(paths).line)

    def dots(self, points: NDArray[np.float64], colour: str, size: float) -> None:
        if not len(points):
            return
        dots = self.take("dots", _new_dots)
        update(dots.material, color=self._use(colour), size=size, edge_color=self.palette["background"])
        upload(dots, self._local(points))

    def _flat(self, kind: str, blend: dict[str, str], corners: Corners, colour: str) -> None:
        style = "backdrop" if kind == "backdrop" else "flat"
        shaded = self.take(
            kind, lambda: Shaded(Shading(style, alpha_config={"method": "blended", **blend}, **_ON_TOP))
        )
        shaded.material.set(colour=colour)
        update(shaded, run=(0, len(corners)))
        upload(shaded, corners)

    def _use(self, colour: str) -> str:
        self.colours_used.add(colour)
        return self.palette[colour]

    def _corners(self, paths: Paths) -> PathCorners:
        if self._reach is not None:
            centre = self.origin[:2]
            paths = Paths(paths.points[:, :2], paths.offsets).clamped(
                centre - self._reach, centre + self._reach
            )
        return PathCorners.of(paths, self.origin, self.z)

    def _local(self, points: NDArray[np.float64]) -> Corners:
        return local_corners(points, self.origin, self.z)


def _new_line() -> gfx.Line:
    return gfx.Line(_no_points(), gfx.LineMaterial(aa=True, alpha_mode="blend", **_ON_TOP))


def _new_dots() -> gfx.Points:
    return gfx.Points(
        _no_points(), gfx.PointsMarkerMaterial(aa=True, edge_width=1.5, alpha_mode="blend", **_ON_TOP)
    )


def _no_points() -> gfx.Geometry:
    return gfx.Geometry(positions=np.zeros((1, 3), np.float32))


def upload(item: gfx.WorldObject, corners: Corners) -> None:
    if getattr(item, "sketch_corners", None) is corners:
        return
    item.sketch_corners, buffer = corners, item.geometry.positions
    if buffer.data is not None or len(corners) > buffer.nitems:
        # A buffer with no copy on the host.
        room = 2 * len(corners)
        buffer = item.geometry.positions = gfx.Buffer(
            nitems=room, nbytes=room * corners[0].nbytes, format="3xf4", usage=wgpu.BufferUsage.COPY_DST
        )
    buffer.send_data(0, corners)
    update(buffer, draw_range=(0, len(corners)))
