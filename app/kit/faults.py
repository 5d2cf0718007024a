"""What will go wrong when a kit is cut or put together, as rows of the table of problems and as warnings."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import shapely
from shapely import Polygon

from app.kit.blanks import TOLERANCE, Blank, Joint, areas_in, groups_of
from app.kit.cover import Cover
from app.kit.drilling import Drilling
from app.kit.lids import Lids
from app.kit.parts import Piece
from app.plate.kit_options import KitOptions, Spot
from app.problems import ProblemTable, kinds
from app.problems.flags import is_flagged, layers_left_open, widest_gaps
from app.wording import counted, named_layers
from gpu_pipeline import CancelToken, LayerStack

# Every sharp corner is too thin at its tip. It counts as a fin when it is this many least widths long.
_FIN_LENGTH = 5
# Every inner corner keeps a fillet. It is a slot when it is this many kerfs deep, as in a notch under 24°.
_SLOT_DEPTH = 3
# As a share of the kerf: allows for arcs being drawn as chords.
_SLACK = 0.05


def is_small(blank: Blank, options: KitOptions) -> bool:
    return bool(2 * shapely.minimum_bounding_radius(blank.shape) < options.least_size)


def thin_parts(blank: Blank, width: float) -> list[Polygon]:
    """What is narrower than `width`: the whole piece, or necks that would break and fins that would burn."""
    radius = width / 2 - 2 * TOLERANCE
    if radius <= 0:
        return []
    core = blank.sketch.buffer(-radius, quad_segs=4)
    if core.is_empty:
        return [blank.shape]
    cores = areas_in(core)
    rest = areas_in(blank.sketch.difference(core.buffer(1.05 * radius + TOLERANCE, quad_segs=4)))
    fins = [part for part in rest if part.length > 2 * _FIN_LENGTH * width]
    return areas_in(shapely.union_all([*fins, *_necks(blank.sketch, cores, rest, width)]))


def _necks(shape: Polygon, cores: list[Polygon], rest: list[Polygon], width: float) -> list[Polygon]:
    """The places where shrinking the piece to its `cores` split it, or opened one of its holes."""
    if len(cores) == 1 and len(cores[0].interiors) == len(shape.interiors):
        return []
    rings = shapely.get_rings(shape)
    near = shapely.STRtree(rings).query(rings, "dwithin", width - 4 * TOLERANCE)
    walls = [shapely.shortest_line(rings[one], rings[other]) for one, other in near.T if one < other]
    necks = [shape.intersection(wall.centroid.buffer(width / 2)) for wall in walls]
    if len(cores) > 1:
        # A blob that is hardly wider than its neck is the end of a fin.
        bodies = [core for core in cores if core.length > 2 * width]
        tree = shapely.STRtree(bodies)
        necks += [part for part in rest if len(tree.query(part, "dwithin", 0.6 * width)) > 1]
        pairs = tree.query(np.array(bodies, object), "dwithin", 1.2 * width).T
        lines = [shapely.shortest_line(bodies[one], bodies[other]) for one, other in pairs if one < other]
        necks += [shape.intersection(line.centroid.buffer(width / 2)) for line in lines]
    return necks


class KitFaults:
    """Collects a kit's rows for the table of problems."""

    def __init__(self, stack: LayerStack, cancel: CancelToken) -> None:
        self._stack, self._cancel = stack, cancel
        self._rows: defaultdict[str, list[object]] = defaultdict(list)

    def table(self) -> ProblemTable:
        columns = {name: np.array(values) for name, values in self._rows.items()}
        table = ProblemTable.of(columns.pop("kinds", np.empty(0, np.int64)), **columns)
        # What a piece touches depends on the layers next to it.
        table = replace(table, in_doubt=is_flagged(self._stack, table.firsts - 1, table.lasts + 1))
        return table.rows(table.report_order())

    def add(self, kind: str, blank: Blank, parts: Sequence[Polygon] | None = None) -> None:
        """`parts` are what is at fault, if not the whole piece."""
        if parts := [blank.shape] if parts is None else parts:
            worst = max(parts, key=lambda part: round(part.area, 6))
            self._add(kind, blank.layer, blank.layer, sum(part.area for part in parts), worst, blank.number)

    def add_loose(self, blanks: Sequence[Blank], joints: Sequence[Joint]) -> None:
        """Pieces that touch nothing, and groups that do not stand on the same level as the largest."""
        if not blanks or blanks[0].layer == blanks[-1].layer:
            return
        groups = defaultdict(list)
        for blank, root in zip(blanks, groups_of(blanks, joints, self._cancel), strict=True):
            groups[root].append(blank)
        largest = max(groups.values(), key=lambda group: sum(blank.shape.area for blank in group))
        for group in groups.values():
            if len(group) == 1 or group[0].layer != largest[0].layer:
                area, first = sum(blank.shape.area for blank in group), group[0]
                self._add(kinds.LOOSE_PIECE, first.layer, group[-1].layer, area, first.shape, first.number)

    def add_unpinned(
        self,
        blanks: Sequence[Blank],
        joints: Sequence[Joint],
        drilling: Drilling,
        crowded: Mapping[Joint, int],
        lids: Lids,
    ) -> None:
        """Pieces with no pin, joints between parts that no pin holds together, and `crowded` joints.

        `lids` count as pinned.
        """
        for blank in blanks:
            if (blank.below or blank.above) and not drilling.in_blank(blank) and blank not in lids:
                self.add(kinds.NO_PIN, blank)
        glued = {joint for held in lids.values() for joint in held}
        roots = groups_of(
            blanks, [one for one in joints if one in glued or drilling.in_joint(one)], self._cancel
        )
        for joint in joints:
            lower, upper = joint.lower, joint.upper
            if joint in glued or not all(one in lids or drilling.in_blank(one) for one in (lower, upper)):
                continue
            are_apart = roots[lower.number - 1] != roots[upper.number - 1]
            if are_apart or len(drilling.in_joint(joint)) < crowded.get(joint, 0):
                kind = kinds.UNPINNED_JOINT if are_apart else kinds.CROWDED_JOINT
                self.add(kind, upper, areas_in(lower.indexed.overlap(upper.indexed)))

    def add_exposed(self, drilling: Drilling, cover: Cover, diameter: float) -> None:
        """Each end of a dowel that shows. Its place is the end's centre, on the face of its piece."""
        for rod in drilling.rods:
            self._cancel.raise_if_cancelled()
            for blank, beyond in cover.exposed(rod):
                layer, end = blank.layer, shapely.Point(rod.point).buffer(diameter / 2)
                place = *rod.point, float(self._stack.boundaries[max(layer, beyond)])
                area = cover.bare_area(beyond, rod.point)
                self._add(kinds.EXPOSED_DOWEL, layer, layer, area, end, blank.number, place)

    def add_lost_pin(self, layer: int, spot: Spot, diameter: float) -> None:
        self._add(kinds.LOST_PIN, layer, layer, diameter, shapely.Point(spot[:2]).buffer(diameter / 2), 0)

    def _add(
        self,
        kind: str,
        first: int,
        last: int,
        amount: float,
        worst: Polygon,
        piece: int,
        place: Spot | None = None,
    ) -> None:
        self._cancel.raise_if_cancelled()
        row = {
            "kinds": kinds.number_of(kind),
            "firsts": first,
            "lasts": last,
            "worsts": first,
            "amounts": amount,
            "places": place or (*worst.point_on_surface().coords[0], self._stack.z[first]),
            "boxes": worst.bounds,
            "pieces": piece,
        }
        for name, value in row.items():
            self._rows[name].append(value)


def cautions(stack: LayerStack, pieces: Sequence[Piece], left_out: int) -> Iterator[str]:
    """What whoever cuts the kit must be told, though no single piece is at fault."""
    fallbacks = stack.fallbacks
    if left_open := layers_left_open(fallbacks):
        yield (
            f"The kit may lack pieces, or parts of them: a contour stayed open in {named_layers(left_open)}. "
            "Mend the mesh before you cut."
        )
    if gaps := {index: gap for index, gap in widest_gaps(fallbacks).items() if gap > TOLERANCE}:
        yield (
            f"The kit's outlines are partly guessed in {named_layers(gaps)}, where gaps in the mesh of up to "
            f"{max(gaps.values()):.3g} mm were bridged. Look at them before you cut."
        )
    if left_out:
        yield f"The kit leaves out {counted(left_out, 'small piece')}."
    if not pieces:
        yield "The kit has no pieces."
        return
    filled = {piece.layer for piece in pieces}
    if empty := sorted(set(range(min(filled), max(filled))) - filled):
        yield f"The kit has no piece in {named_layers(empty)}, so nothing holds what is above."
    thicknesses = sorted({round(piece.thickness, 3) for piece in pieces})
    if len(thicknesses) > 1:
        yield (
            f"The kit's pieces have {len(thicknesses)} thicknesses, from {thicknesses[0]:g} to "
            f"{thicknesses[-1]:g} mm. Cut from one material, the stack and its dowels would not be true."
        )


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
        # A short, narrow gap has split a hole in two, or closed a bay into a hole.
        slots = sorted(kept, key=lambda one: one.area)[-1:]
    return slots
