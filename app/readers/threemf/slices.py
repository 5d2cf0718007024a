"""The slice extension: the shape of an object whose mesh is only a stand-in."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from app.mending.faces import Array, RawMesh
from app.readers.archive import part_name
from app.readers.input_file import quoted
from app.readers.markup import XmlParser, numbers, tag_of
from app.readers.threemf.package import Package
from app.readers.triangles import require_triangles_within, stacked
from gpu_pipeline import CancelToken, InputError

# A point of a slice gives two triangles in the slab's wall, and about one in each of its faces.
_TRIANGLES_PER_POINT = 4
# manifold3d silently drops what is tiny beside its largest coordinate.
_FURTHEST = 1e8


@dataclass
class _Slice:
    top: float
    rings: list[Array] = field(default_factory=list)


class _StackParser(XmlParser):
    """Keeps one slice stack. `PartParser` passes over them all, since few files need theirs read."""

    def __init__(self, totals: Counter[str], stack_id: str) -> None:
        super().__init__(totals)
        self._stack_id, self._is_inside = stack_id, False
        self._coordinates: list[str] = []
        self._loops: list[list[str]] = []
        self.bottom: float | None = None
        """The height at which the stack starts. None unless the stack was found."""
        self.slices: list[_Slice] = []
        self.references: list[tuple[str, str]] = []
        """The part and the id of each stack that this one consists of."""

    def _feed(self, text: bytes) -> None:
        self._parse(text)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._require_shallow()
        self._open.append(None)
        tag = tag_of(name)
        if tag == "slicestack" and attributes.get("id", "").strip() == self._stack_id:
            self._is_inside, self.bottom = True, _number(attributes.get("zbottom", "0"))
        elif self._is_inside:
            try:
                self._take(tag, attributes)
            except KeyError as error:
                raise self._lacking(f"A {tag}", error) from None

    def _take(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "vertex":
            self._count("vertices", 1)
            self._coordinates += attributes["x"], attributes["y"]
        elif tag == "segment" and self._loops:
            self._count("triangles", _TRIANGLES_PER_POINT)
            self._loops[-1].append(attributes["v2"])
        elif tag == "polygon":
            self._count("triangles", _TRIANGLES_PER_POINT)
            self._loops.append([attributes["startv"]])
        elif tag == "slice":
            self._count("elements", 1)
            self.slices.append(_Slice(_number(attributes["ztop"])))
        elif tag == "sliceref":
            self._count("elements", 1)
            self.references.append((part_name(attributes["slicepath"]), attributes["slicestackid"].strip()))

    def _end(self, name: str) -> None:
        self._open.pop()
        tag = tag_of(name)
        self._is_inside &= tag != "slicestack"
        if self._is_inside and tag == "slice":
            points = numbers(self._coordinates, float).reshape(-1, 2)
            self.slices[-1].rings = [_ring(points, numbers(loop, int)) for loop in self._loops]
            self._coordinates, self._loops = [], []


def sliced_shape(package: Package, part: str, stack_id: str, cancel: CancelToken) -> RawMesh:
    """A slab for each slice, in the part's unit."""
    import manifold3d

    bottom, slices = _slices_of(package, part, stack_id)
    vertices, faces, first, count = [], [], 0, 0
    for one in slices:
        cancel.raise_if_cancelled()
        if one.top <= bottom:
            raise InputError(f"Its slices do not rise: one ends at {one.top:g}, after another at {bottom:g}.")
        slab = manifold3d.CrossSection.non_zero(one.rings).extrude(1).to_mesh64()
        corners = np.array(slab.vert_properties)
        # Neighbours must meet exactly, or a cut could fall between them.
        corners[:, 2] = np.where(corners[:, 2] > 0, one.top, bottom)
        vertices.append(corners)
        faces.append(np.asarray(slab.tri_verts, np.int64) + first)
        bottom, first, count = one.top, first + len(corners), count + len(faces[-1])
        require_triangles_within(count)
    return RawMesh(stacked(vertices, 3), stacked(faces, 3))


def _slices_of(package: Package, part: str, stack_id: str) -> tuple[float, list[_Slice]]:
    """The stack's bottom and its slices. The format allows references only one level deep."""
    totals: Counter[str] = Counter()

    def parsed(name: str, number: str) -> tuple[float, _StackParser]:
        package.parse(name, parser := _StackParser(totals, number))
        if parser.bottom is None:
            raise InputError(f"An object needs slice stack {quoted(number)}, which is not in {quoted(name)}.")
        return parser.bottom, parser

    bottom, stack = parsed(part, stack_id)
    for reference in stack.references:
        own_bottom, other = parsed(*reference)
        if own_bottom > (stack.slices[-1].top if stack.slices else bottom):
            stack.slices.append(_Slice(own_bottom))
        stack.slices += other.slices
    return bottom, stack.slices


def _ring(points: Array, loop: Array) -> Array:
    if loop.min() < 0 or loop.max() >= len(points):
        raise InputError(f"A slice's polygon names a vertex that is not among its {len(points):,}.")
    if loop[0] != loop[-1]:
        raise InputError("A slice's polygon is open, so it bounds no material.")
    if not (np.abs(ring := points[loop[:-1]]) <= _FURTHEST).all():
        raise InputError(
            f"A slice has a coordinate that is not finite, or past the limit of {_FURTHEST:,.0f}."
        )
    return ring


def _number(spelling: str) -> float:
    if not np.isfinite(value := numbers([spelling], float)[0]):
        raise InputError(f"{quoted(spelling)} is not a valid height for a slice.")
    return float(value)
