"""The path of a beam that leaves a piece at its true size, and what such a beam cannot cut."""

import math
from collections.abc import Sequence

import numpy as np
import shapely
from shapely import Polygon

from app.kit.blanks import areas_in

# In mm: how far the sides of a pin's hole lie inside its circle.
_ROUNDNESS = 0.002
_FEWEST_SIDES = 24
# Every inner corner keeps a fillet. It is a slot when it is this many kerfs deep, as in a notch under 24°.
_SLOT_DEPTH = 3
# The share of the kerf that covers the chords of arcs.
_SLACK = 0.05


def beam_path(shape: Polygon, kerf: float) -> Polygon:
    """The beam rolls round outer corners, so they stay sharp."""
    return shapely.orient_polygons(shape.buffer(kerf / 2, quad_segs=8)) if kerf else shape


def with_pin_holes(path: Polygon, centres: Sequence[tuple[float, float]], diameter: float) -> Polygon:
    """`diameter` is that of the beam's path."""
    if not centres:
        return path
    quarter = math.ceil(max(_FEWEST_SIDES, math.pi * math.sqrt(diameter / 4 / _ROUNDNESS)) / 4)
    angles = np.linspace(0, -2 * math.pi, 4 * quarter, endpoint=False)
    circle = diameter / 2 * np.c_[np.cos(angles), np.sin(angles)]
    return Polygon(path.exterior, [*path.interiors, *(circle + centre for centre in centres)])


def uncut(shape: Polygon, path: Polygon, kerf: float) -> list[Polygon]:
    """The holes and slots that stay filled, because the beam does not fit into them."""
    if not kerf:
        return []
    kept = areas_in(path.buffer(-kerf * (0.5 + _SLACK), quad_segs=8).difference(shape))
    slots = [one for one in kept if one.length > 2 * _SLOT_DEPTH * kerf]
    if len(path.interiors) != len(shape.interiors) or slots:
        closed = [Polygon(hole) for hole in shape.interiors if path.covers(Polygon(hole))]
        slots = areas_in(shapely.union_all([*slots, *closed]))
    if not slots and len(path.interiors) > len(shape.interiors):
        # A short narrows parts a hole in two, or turns a bay into a hole.
        slots = sorted(kept, key=lambda one: one.area)[-1:]
    return slots
