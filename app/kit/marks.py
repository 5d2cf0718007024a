"""What is engraved on a piece: its number, and the outline of what lies on it."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
import shapely
from HersheyFonts import HersheyFonts
from numpy.typing import NDArray
from shapely import Geometry

from app.kit.blanks import Blank, areas_in, points_along, simplified
from app.kit.drilling import Point
from app.kit.parts import Stroke

# All in mm. The beam blurs digits below the least height.
LEAST_HEIGHT = 2.5
_HEIGHTS = 5.0, 4.0, 3.0, LEAST_HEIGHT
_AROUND_NUMBER = 0.4
_BESIDE_CUT = 0.2
_SHORTEST_GUIDE = 1.0
_ROUGHNESS = 0.05

_TURNS = np.exp(1j * np.radians([0, 90, *(sign * angle for angle in range(15, 90, 15) for sign in (1, -1))]))
_CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
_MOST_CENTRES = 60
# An offset of many parts takes time with the square of their number, and a base may carry thousands.
_MOST_PARTS = 50
# A piece may lie any way up on the table. These digits are still digits when turned half round.
_TURNED = {"0": "0", "1": "1", "6": "9", "8": "8", "9": "6"}
_UNDERLINE_DROP = 0.2


def marks_of(
    blank: Blank, pins: Sequence[Point], diameter: float
) -> tuple[tuple[Stroke, ...], tuple[Stroke, ...]]:
    """The strokes of the piece's number, which are none if it fits nowhere, and those of its guide."""
    holes = shapely.buffer(shapely.points(np.reshape(pins, (-1, 2))), diameter / 2, quad_segs=8)
    face = blank.sketch.difference(shapely.MultiPolygon(list(holes)))
    cover = shapely.union_all([joint.upper.sketch for joint in blank.above])
    # The guide runs between the hidden part and the rest, so a number in either is clear of it.
    label = _number_in(face.intersection(cover), blank.number)
    label = label or _number_in(face.difference(cover), blank.number)
    return label, _guide(face, cover)


def _guide(face: Geometry, cover: Geometry) -> tuple[Stroke, ...]:
    """Where the two outlines run together the edge is the guide, and nothing is engraved."""
    if cover.is_empty:
        return ()
    clipped = shapely.get_parts(cover.boundary.intersection(face.buffer(-_BESIDE_CUT, quad_segs=4)))
    lines = shapely.line_merge(shapely.MultiLineString([one for one in clipped if one.length]))
    return tuple(
        shapely.get_coordinates(one) for one in shapely.get_parts(lines) if one.length >= _SHORTEST_GUIDE
    )


def _number_in(area: Geometry, number: int) -> tuple[Stroke, ...]:
    parts = [part for part in areas_in(area) if part.area > LEAST_HEIGHT**2 / 2]
    if not parts:
        return ()
    if len(parts) > _MOST_PARTS:
        parts = sorted(parts, key=lambda part: -round(part.area, 3))[:_MOST_PARTS]
    area = simplified(shapely.MultiPolygon(parts), _ROUGHNESS)
    # A fine search for the widest spot is slow, above all in a ring, where every spot is equally wide.
    radius = shapely.maximum_inscribed_circle(area, max(0.2, area.length / 500))
    middle = complex(*radius.coords[0])
    shapely.prepare(area)
    for height in _HEIGHTS:
        turns = _TURNS if height == LEAST_HEIGHT else _TURNS[:1]
        if placed := _placed(area, number, height, np.array([middle]), turns):
            return placed
    # The widest spot may be too short where a narrower strip is long enough.
    inner = area.buffer(-_half_size(number, LEAST_HEIGHT).min() - 2 * _ROUGHNESS, quad_segs=2)
    if inner.is_empty:
        return ()
    centres = points_along(inner, _MOST_CENTRES).view(np.complex128).ravel()
    return _placed(area, number, LEAST_HEIGHT, centres, _TURNS)


def _placed(
    area: Geometry, number: int, height: float, centres: NDArray[np.complex128], turns: NDArray[np.complex128]
) -> tuple[Stroke, ...]:
    """The number at the first turn and centre at which it fits. Points are complex numbers here."""
    corners = (_CORNERS * _half_size(number, height)) @ [1, 1j]
    boxes = _as_points(centres[:, None] + turns[:, None, None] * corners)
    # Corners are far quicker to test than boxes, and rule out most.
    fits = shapely.intersects_xy(area, boxes[..., 0], boxes[..., 1]).all(axis=-1)
    for turn, centre in np.argwhere(fits):
        if area.contains(shapely.Polygon(boxes[turn, centre])):
            strokes = number_strokes(number, height)
            return tuple(_as_points(centres[centre] + turns[turn] * (one @ [1, 1j])) for one in strokes)
    return ()


@lru_cache(maxsize=len(_HEIGHTS))
def _half_size(number: int, height: float) -> NDArray[np.float64]:
    """Half the width and height of the box that the number needs."""
    return np.asarray(np.concatenate(number_strokes(number, height)).max(axis=0) + _AROUND_NUMBER)


def _as_points(numbers: NDArray[np.complex128]) -> NDArray[np.float64]:
    return np.stack([numbers.real, numbers.imag], axis=-1)


def number_strokes(number: int, height: float = LEAST_HEIGHT) -> tuple[Stroke, ...]:
    """Digits of this height, with the middle of their box at the origin.

    A number that reads as another when it is upside down is underlined.
    """
    return tuple(stroke * height for stroke in _unit_strokes(str(number)))


@cache
def _unit_strokes(digits: str) -> tuple[Stroke, ...]:
    strokes = [np.array(stroke, float) for stroke in _font().strokes_for_text(digits)]
    low, high = _corners(strokes)
    strokes = [(stroke - low) / (high - low)[1] for stroke in strokes]
    if set(digits) <= _TURNED.keys() and "".join(_TURNED[one] for one in reversed(digits)) != digits:
        strokes.append(np.array([[0, -_UNDERLINE_DROP], [_corners(strokes)[1, 0], -_UNDERLINE_DROP]]))
    middle = _corners(strokes).mean(axis=0)
    return tuple(stroke - middle for stroke in strokes)


def _corners(strokes: list[Stroke]) -> Stroke:
    points = np.concatenate(strokes)
    return np.array([points.min(axis=0), points.max(axis=0)])


@cache
def _font() -> HersheyFonts:
    font = HersheyFonts(load_default_font="futural")
    font.normalize_rendering(1.0)  # It also turns y upward.
    return font
