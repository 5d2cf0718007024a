"""Draws fills, lines and dots in the order they are asked for, reusing pygfx objects between pictures."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
import pygfx as gfx
import wgpu
from numpy.typing import NDArray

from viewer.corners import Corners, line_corners, local_corners
from viewer.palette import DARK, Palette
from viewer.paths import Paths
from viewer.ring_shading import RingShading, RingSheet
from viewer.rings import Rings
from viewer.section import HalfPlane
from viewer.shading import Shaded, Shading

# One queue for everything, so that only the order of the calls counts.
QUEUE = 3000
# Fills use stencil-then-cover, with the picture's alpha as the stencil. Each triangle of a fan inverts the
# alpha, which leaves it zero inside the rings. A rectangle then paints only there, and resets the alpha.
_FLIP = {"color_src": "zero", "color_dst": "one", "alpha_src": "one-minus-dst-alpha", "alpha_dst": "zero"}
_COVER = {
    "color_src": "one-minus-dst-alpha",
    "color_dst": "dst-alpha",
    "alpha_src": "one",
    "alpha_dst": "zero",
}
_OVER = {
    "color_src": "src-alpha",
    "color_dst": "one-minus-src-alpha",
    "alpha_src": "zero",
    "alpha_dst": "one",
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

    All rings are at the last such height. While `kept` is set, only that side of a section is drawn.
    """

    def __init__(self) -> None:
        self.root = gfx.Scene()
        self._pools: dict[str, list[gfx.WorldObject]] = defaultdict(list)
        self._taken: Counter[str] = Counter()
        self._sheet = RingSheet()
        self.begin(DARK, np.zeros(3))

    def begin(
        self, palette: Palette, origin: NDArray[np.float64], reach: NDArray[np.float64] | None = None
    ) -> None:
        """`origin` is subtracted from all points. 2D paths are clipped to `reach` around it, in float64."""
        self.palette = palette
        self.colours_used: set[str] = set()
        self.z = 0.0
        self.kept: HalfPlane | None = None
        self.origin = origin
        self._reach = None if reach is None else (origin[:2] - reach, origin[:2] + reach)
        self._clamped: dict[Rings, Rings] = {}
        self._sheet.clear()
        self._taken.clear()
        self._flat("backdrop", _REPLACE, _WHOLE_PICTURE, palette["background"])

    def finish(self) -> None:
        self._sheet.send(self.z)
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

    def fill(self, rings: Rings, colour: str) -> None:
        """Under the even-odd rule."""
        if len(rings):
            self._rings("flip", _FLIP, rings, colour="#ffffff")
            self._rings("cover", _COVER, rings, colour=self._use(colour))

    def stroke(self, rings: Rings, colour: str, width: float) -> None:
        if len(rings):
            self._rings("stroke", _OVER, rings, colour=self._use(colour), width=width)

    def faces(self, triangles: NDArray[np.float64], colour: str) -> None:
        if len(triangles):
            self._flat("faces", _REPLACE, self._local(triangles.reshape(-1, 3)), self._use(colour))

    def lines(self, paths: Paths, colour: str, width: float) -> None:
        if not len(paths):
            return
        line = self.take("line", _new_line)
        update(line.material, color=self._use(colour), thickness=width)
        if self._reach is not None:
            paths = Paths(paths.points[:, :2], paths.offsets).clamped(*self._reach)
        upload(line, line_corners(paths, self.origin, self.z))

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
        shaded.show(0, len(corners))
        upload(shaded, corners)

    def _use(self, colour: str) -> str:
        self.colours_used.add(colour)
        return self.palette[colour]

    def _rings(self, style: str, blend: dict[str, str], rings: Rings, **uniforms: str | float) -> None:
        if self._reach is not None:
            if rings not in self._clamped:
                self._clamped[rings] = rings.clamped(*self._reach)
            rings = self._clamped[rings]
        shaded = self.take(
            style, lambda: Shaded(RingShading(style, alpha_config={"method": "blended", **blend}, **_ON_TOP))
        )
        shaded.material.set(**uniforms)
        self._sheet.show(shaded, rings, self.origin)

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
