"""From a stack to a kit."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import shapely
from shapely import Polygon

from app.kit.blanks import Blank, blanks_of, join
from app.kit.cover import Cover
from app.kit.drilling import Clearance, Drilling, Rod
from app.kit.faults import KitFaults, cautions, is_small, thin_parts, uncut
from app.kit.lids import Lids, still_lids, stop_short
from app.kit.marks import marks_of
from app.kit.parts import Dowel, Kit, Piece
from app.kit.pin_applying import AppliedEdits, apply_edits
from app.kit.pin_hiding import Hider
from app.kit.pin_placing import Placer
from app.kit.pin_rooms import rooms_of
from app.plate.kit_options import KitOptions, Spot
from app.problems import kinds
from gpu_pipeline import CancelToken, LayerStack, Progress

T = TypeVar("T")
# The share of the work that is done when the shapes are read, and when the pins are placed.
_READ, _PINNED = 0.1, 0.5
# In mm: how far the sides of a pin's hole lie inside its circle.
_ROUNDNESS = 0.002
_FEWEST_SIDES = 24


def make_kit(
    stack: LayerStack,
    options: KitOptions,
    *,
    progress: Progress | None = None,
    cancel: CancelToken | None = None,
) -> Kit:
    """The work is done on the CPU, whatever the engine. Resin supports and their raft are left out."""
    stack = stack.part_layers or stack
    cancel, report = cancel or CancelToken(), progress or (lambda _: None)
    tick = cancel.raise_if_cancelled

    def steps(items: Sequence[T], start: float, stop: float) -> Iterator[T]:
        for done, item in enumerate(items):
            tick()
            report(start + (stop - start) * done / len(items))
            yield item

    every = blanks_of(stack, steps(range(len(stack)), 0, _READ), cancel)
    left_out = dict.fromkeys(one for one in every if options.leave_out_small and is_small(one, options))
    blanks = [blank for blank in every if blank not in left_out]
    joints, box, faults = join(blanks, stack.resolution, tick), _box_of(stack), KitFaults(stack, cancel)
    faults.add_loose(blanks, joints)

    drilling, applied, lids = None, AppliedEdits(), Lids()
    if options.pins is not None:
        drilling, cover = Drilling(Clearance.of(options)), Cover(blanks, options.pins, cancel)
        rooms = rooms_of(blanks, joints, drilling.clearance, tick)
        crowded = Placer(drilling, rooms, tick).place()
        if options.hide_ends:
            crowded = Hider(drilling, rooms, cover, tick).place()
            lids = stop_short(drilling, blanks, cover, cancel)
        applied = apply_edits(drilling, blanks, options, box, stack.boundaries, tick)
        lids = still_lids(drilling, lids)
        # Without marks, nothing shows where a lid goes.
        faults.add_unpinned(blanks, joints, drilling, crowded, lids if options.marks else {})
        faults.add_exposed(drilling, cover, options.pins)
        for layer, spot in applied.lost:
            faults.add_lost_pin(layer, spot, options.pins)

    pieces = tuple(
        _piece(stack, blank, drilling.in_blank(blank) if drilling else [], blank in lids, options, faults)
        for blank in steps(blanks, _PINNED, 1)
    )
    kit = Kit(
        options=options,
        pieces=pieces,
        dowels=_dowels(stack, drilling.rods if drilling else []),
        left_out=tuple((blank.layer, blank.shape) for blank in left_out),
        problems=faults.table(),
        warnings=tuple(cautions(stack, pieces, len(left_out))),
        boundaries=stack.boundaries,
        box=box,
        added_at=applied.added,
        suppressed=_dowels(stack, applied.suppressed),
    )
    report(1.0)
    return kit


def _piece(
    stack: LayerStack, blank: Blank, rods: Iterable[Rod], is_lid: bool, options: KitOptions, faults: KitFaults
) -> Piece:
    path, pins = beam_path(blank.shape, options.kerf), tuple(sorted(rod.point for rod in rods))
    if is_small(blank, options):
        faults.add(kinds.SMALL_PIECE, blank)
    else:
        faults.add(kinds.THIN_PIECE, blank, thin_parts(blank, options.least_width))
    faults.add(kinds.NARROW_SLOT, blank, uncut(blank.shape, path, options.kerf))
    diameter = options.pins or 0.0
    label, guide = marks_of(blank, pins, diameter) if options.marks else ((), ())
    return Piece(
        number=blank.number,
        layer=blank.layer,
        ring=blank.ring,
        thickness=float(stack.thicknesses[blank.layer]),
        shape=blank.shape,
        cut=with_pin_holes(path, pins, diameter - options.kerf),
        pins=pins,
        is_lid=is_lid,
        label=label,
        label_beside=options.marks and not label,
        guide=guide,
        below=tuple(joint.lower.number for joint in blank.below),
        above=tuple(joint.upper.number for joint in blank.above),
    )


def _dowels(stack: LayerStack, rods: Iterable[Rod]) -> tuple[Dowel, ...]:
    """The dowels, in the order in which assembly needs them."""
    dowels = []
    for rod in sorted(rods, key=lambda rod: (rod.blanks[0].number, rod.point)):
        first, last = rod.blanks[0].layer, rod.blanks[-1].layer
        dowels.append(
            Dowel(
                x=rod.point[0],
                y=rod.point[1],
                first=first,
                last=last,
                length=round(float(stack.boundaries[last + 1] - stack.boundaries[first]), 6),
                pieces=tuple(blank.number for blank in rod.blanks),
                added=rod.added,
            )
        )
    return tuple(dowels)


def _box_of(stack: LayerStack) -> tuple[Spot, Spot]:
    """The model's box. Unlike the box of its layers, it is the same for every layer height."""
    low = np.append(stack.to_mm(np.zeros(2)), stack.boundaries[0])
    (left, front, bottom), (right, back, top) = np.round([low, low + stack.size], 6).tolist()
    return (left, front, bottom), (right, back, top)


def beam_path(shape: Polygon, kerf: float) -> Polygon:
    """The path that leaves a piece at its true size. The beam rolls round outer corners, which stay sharp."""
    return shapely.orient_polygons(shape.buffer(kerf / 2, quad_segs=8)) if kerf else shape


def with_pin_holes(path: Polygon, centres: Sequence[tuple[float, float]], diameter: float) -> Polygon:
    """`diameter` is that of the beam's path around a hole, so the kerf is already taken off."""
    if not centres:
        return path
    quarter = math.ceil(max(_FEWEST_SIDES, math.pi * math.sqrt(diameter / 4 / _ROUNDNESS)) / 4)
    angles = np.linspace(0, -2 * math.pi, 4 * quarter, endpoint=False)
    circle = diameter / 2 * np.c_[np.cos(angles), np.sin(angles)]
    return Polygon(path.exterior, [*path.interiors, *(circle + centre for centre in centres)])
