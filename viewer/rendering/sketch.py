"""Draws fills, lines and dots in the order they are asked for, reusing pygfx objects between pictures."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pygfx as gfx
import wgpu
from numpy.typing import NDArray

from viewer.geometry.paths import DrawnRings, Paths
from viewer.geometry.section import HalfPlane
from viewer.rendering.ring_shading import RingRecords, RingShading
from viewer.rendering.shading import QUEUE, Shaded, Shading, Uniforms, matrix_uniforms
from viewer.scene.palette import DARK, Palette
from viewer.scene.surface import HeightSorted, Posed

Corners = NDArray[np.float32]

# Fills use stencil-then-cover, with the picture's alpha as the stencil. Each triangle of a fan inverts the
# alpha, which leaves it zero inside the rings. A rectangle then paints only there, and resets the alpha.
_BLEND_FACTORS = ("color_src", "color_dst", "alpha_src", "alpha_dst")
_BLENDS = {
    "flip": ("zero", "one", "one-minus-dst-alpha", "zero"),
    "cover": ("one-minus-dst-alpha", "dst-alpha", "one", "zero"),
    "stroke": ("src-alpha", "one-minus-src-alpha", "zero", "one"),
    "flat": ("one", "zero", "one", "zero"),
    "backdrop": ("one", "zero", "one", "zero"),
}
_WHOLE_PICTURE = np.array([(-1, -1, 0), (3, -1, 0), (-1, 3, 0)], np.float32)
_ON_TOP = {"render_queue": QUEUE, "depth_test": False, "depth_write": False}


class Pick(NamedTuple):
    """What a shader wrote to one sample of the pick target. Its lowest 20 bits are the object's id."""

    value: int
    column: int
    row: int


def update(target: Any, **values: object) -> None:
    """Sets only the attributes that have changed, because pygfx is slow to track each assignment."""
    known = vars(target).setdefault("sketch_values", {})
    for name, value in values.items():
        if known.get(name) != value:
            known[name] = value
            setattr(target, name, value)


class Sketch:
    """Colours are names in the palette. 2D points are drawn at the height `z`.

    All rings are drawn at the `z` that is set last. While `kept` is set, only that half is drawn.
    """

    def __init__(self) -> None:
        self.root = gfx.Scene()
        self._pools: dict[str, list[gfx.WorldObject]] = defaultdict(list)
        self._taken: Counter[str] = Counter()
        self._records = RingRecords()
        self._buffers: WeakKeyDictionary[HeightSorted, gfx.Buffer] = WeakKeyDictionary()
        self.begin(DARK, np.zeros(3))

    def begin(
        self, palette: Palette, origin: NDArray[np.float64], reach: NDArray[np.float64] | None = None
    ) -> None:
        """`origin` is subtracted from all points. 2D paths are clipped to `reach` around it, in float64."""
        self.palette = palette
        self.colours_used: set[str] = set()
        self.own_legends: list[tuple[str, str]] = []
        self.notes: list[tuple[NDArray[np.float64], str]] = []
        self.figures: list[tuple[NDArray[np.float64], str]] = []
        """Short texts that stand right on their 2D points, where a note would have a leader."""
        self.pickers: dict[int, Callable[[Pick], int]] = {}
        """By the id of a pygfx object: gives the row of the problem that a pick on it shows."""
        self.z = 0.0
        self.kept: HalfPlane | None = None
        self.origin = origin
        self._reach = None if reach is None else (origin[:2] - reach, origin[:2] + reach)
        self._clamped: dict[DrawnRings, DrawnRings] = {}
        self._records.clear()
        self._taken.clear()
        upload(self._shaded(Shading, "backdrop", colour=palette["background"]), _WHOLE_PICTURE)

    def finish(self) -> None:
        self._records.send(self.z)
        for kind, pool in self._pools.items():
            for number, item in enumerate(pool):
                update(item, visible=number < self._taken[kind])

    def take(self, kind: str, make: Callable[[], gfx.WorldObject], *, clipped: bool = True) -> Any:
        """The next object of this kind, to be drawn after all taken before it."""
        clipped = clipped and self.kept is not None
        # A material is compiled for its number of clipping planes, so clipped objects have their own pool.
        kind = f"{kind}, clipped" if clipped else kind
        pool = self._pools[kind]
        if self._taken[kind] == len(pool):
            pool.append(make())
            self.root.add(pool[-1])
        item = pool[self._taken[kind]]
        self._taken[kind] += 1
        update(item, render_order=self._taken.total())
        if clipped:
            update(item.material, clipping_planes=[self.plane_of(self.kept)])
        return item

    def plane_of(self, kept: HalfPlane | None) -> tuple[float, ...]:
        """A clipping plane (a, b, c, d) for pygfx, which draws where a·x + b·y + c·z ≥ d."""
        if kept is None:
            return 0, 0, 0, -1
        return -kept.x, -kept.y, 0, float(kept.normal @ self.origin[:2]) - kept.limit

    def fill(self, rings: DrawnRings, colour: str) -> None:
        """Fills by the even-odd rule."""
        if len(rings):
            self._rings("flip", rings, colour="#ffffff")
            self._rings("cover", rings, colour=self.use(colour))

    def stroke(self, rings: DrawnRings, colour: str, width: float) -> None:
        if len(rings):
            self._rings("stroke", rings, colour=self.use(colour), width=width)

    def faces(self, triangles: NDArray[np.float64], colour: str) -> None:
        if len(triangles):
            corners = local_corners(triangles.reshape(-1, 3), self.origin, 0)
            upload(self._shaded(Shading, "flat", colour=self.use(colour)), corners)

    def lines(self, paths: Paths, colour: str, width: float, legend: str | None = None) -> None:
        if not len(paths):
            return
        line = self.take("line", _new_line)
        update(line.material, color=self.use(colour, legend), thickness=width)
        if self._reach is not None:
            paths = Paths(paths.points[:, :2], paths.offsets).clamped(*self._reach)
        upload(line, _line_corners(paths, self.origin, self.z))

    def dots(self, points: NDArray[np.float64], colour: str, size: float, legend: str | None = None) -> None:
        if not len(points):
            return
        dots = self.take("dots", _new_dots)
        update(
            dots.material, color=self.use(colour, legend), size=size, edge_color=self.palette["background"]
        )
        upload(dots, local_corners(points, self.origin, self.z))

    def band(self, shaded: Shaded, posed: Posed, low: float, high: float, **uniforms: Any) -> None:
        """Has `shaded` draw the shapes between two heights. Their corners stay on the device."""
        shaded.material.set(low=low, high=high, **matrix_uniforms(posed.rows), **uniforms)
        if len(shapes := posed.shapes):
            if shapes not in self._buffers:
                self._buffers[shapes] = gfx.Buffer(shapes.corners)
            if shaded.geometry.positions is not self._buffers[shapes]:
                shaded.geometry.positions = self._buffers[shapes]
        shaded.show(*shapes.between(low, high) if posed.rows is None else (0, len(shapes.corners)))

    def note(self, point: NDArray[np.float64], text: str) -> None:
        """Asks for a text at a 2D point, unless the section removes it."""
        if self.kept is None or self.kept.holds(point):
            self.notes.append((np.append(point, self.z), text))

    def use(self, colour: str, legend: str | None = None) -> str:
        """Looks a colour up, and has the legend list it: as `legend`, or else by its usual meaning."""
        if legend is None:
            self.colours_used.add(colour)
        else:
            self.own_legends.append((colour, legend))
        return self.palette[colour]

    def _shaded(self, material: type[Uniforms], style: str, **uniforms: str | float) -> Shaded:
        def make() -> Shaded:
            blend = dict(zip(_BLEND_FACTORS, _BLENDS[style], strict=True), method="blended")
            return Shaded(material(style, alpha_config=blend, **_ON_TOP))

        shaded: Shaded = self.take(style, make)
        shaded.material.set(**uniforms)
        return shaded

    def _rings(self, style: str, rings: DrawnRings, **uniforms: str | float) -> None:
        if self._reach is not None:
            if rings not in self._clamped:
                self._clamped[rings] = rings.clamped(*self._reach)
            rings = self._clamped[rings]
        self._records.show(self._shaded(RingShading, style, **uniforms), rings, self.origin)


def _new_line() -> gfx.Line:
    return gfx.Line(no_points(), gfx.LineMaterial(aa=True, alpha_mode="blend", **_ON_TOP))


def _new_dots() -> gfx.Points:
    material = gfx.PointsMarkerMaterial(aa=True, edge_width=1.5, alpha_mode="blend", **_ON_TOP)
    return gfx.Points(no_points(), material)


def no_points() -> gfx.Geometry:
    return gfx.Geometry(positions=np.zeros((1, 3), np.float32))


def upload(item: gfx.WorldObject, corners: Corners) -> None:
    """Has `item` draw these corners. The same array is not sent twice."""
    if isinstance(item, Shaded):
        item.show(0, len(corners))
    if getattr(item, "sketch_corners", None) is corners:
        return
    item.sketch_corners, buffer = corners, item.geometry.positions
    if buffer.data is not None or len(corners) > buffer.nitems:
        # Made from a size and not from data, so that pygfx keeps no copy on the host.
        room = 2 * len(corners)
        buffer = item.geometry.positions = gfx.Buffer(
            nitems=room, nbytes=room * corners[0].nbytes, format="3xf4", usage=wgpu.BufferUsage.COPY_DST
        )
    buffer.send_data(0, corners)
    update(buffer, draw_range=(0, len(corners)))


_LINE_CORNERS: WeakKeyDictionary[Paths, tuple[tuple[float, ...], Corners]] = WeakKeyDictionary()


def local_corners(points: NDArray[np.float64], origin: NDArray[np.float64], z: float) -> Corners:
    """The points relative to `origin`. 2D points get the height `z`."""
    local = np.full((len(points), 3), z, np.float32)
    for axis in range(points.shape[1]):
        local[:, axis] = points[:, axis] - origin[axis]
    return local


def _line_corners(paths: Paths, origin: NDArray[np.float64], z: float) -> Corners:
    """The corners with NaN after each path, which breaks the line. They are kept while `paths` lives."""
    # 3D paths do not depend on `z`, so scrubbing does not send them again.
    place, kept = (*origin, z if paths.points.shape[1] == 2 else 0), _LINE_CORNERS.get(paths)
    if kept is None or kept[0] != place:
        closed = Paths(local_corners(paths.points, origin, z), paths.offsets).closed()
        closed.points[closed.offsets[1:] - 1] = np.nan
        kept = _LINE_CORNERS[paths] = place, closed.points
    return kept[1]
