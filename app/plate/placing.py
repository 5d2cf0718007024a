"""Where a part is; the same part moved, turned, scaled or mirrored; and parts laid side by side.

Boxes, shifts and turns are upright: in millimetres on the plate, with the slicing `axis` as z.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count, permutations
from typing import Any
from weakref import WeakKeyDictionary, ref

import numpy as np
from numpy.typing import ArrayLike, NDArray

from app.plate.model import ModelObject
from app.plate.part import Part, Placed, Triple
from gpu_pipeline import CancelToken, Mesh, toolkit

Array = NDArray[np.float64]

# Far below any grid step, and far above the noise of a few products.
_DECIMALS = 9
_ROWS_AT_ONCE, _BOXES_AT_ONCE = 1 << 15, 256
_ABOVE_DIAGONAL = np.triu_indices(3, 1)
TOUCHING_MM = 0.01
ON_BED_MM = 1e-6
"""A part whose lowest point is this close to the bed stands on it."""
GAP_MM = 5.0
"""Between models that are laid side by side."""
_used_vertices: WeakKeyDictionary[ModelObject, list[NDArray[Any]]] = WeakKeyDictionary()


def upright(axis: str) -> Array:
    """The rotation from the plate's axes."""
    return np.array(toolkit.AXIS_ROTATIONS[axis], float)


def upright_box(box: Array, axis: str) -> Array:
    return np.sort(box @ upright(axis).T, axis=0)


def box_of(placed: Placed, axis: str) -> Array:
    """(2, 3): the lowest and the highest corner."""
    return _reach(placed, axis, 0) + np.array([0, 0, placed.lift])


def foot_of(placed: Placed, axis: str) -> float:
    """The height of its lowest point, without its lift."""
    return float(_reach(placed, axis, 2)[0, 0])


def middle_of(placed: Placed, axis: str) -> Array:
    """The point about which it is turned and scaled."""
    middle = placed.source.bounds.mean(axis=0) * placed.part.factor + placed.part.position
    return upright(axis) @ (middle + placed.lift * placed.up)


def own_size(placed: Placed) -> Array:
    """Along its own axes."""
    return np.ptp(placed.source.bounds, axis=0) * placed.part.factor * np.abs(placed.part.stretch)


def own_axes(part: Part) -> NDArray[np.intp]:
    """For each axis of the plate, the part's own that lies nearest to it."""
    orders = np.array(list(permutations(range(3))))
    return orders[np.abs(part.turn)[range(3), orders].sum(axis=1).argmax()]


def moved(placed: Placed, shift: ArrayLike, axis: str) -> Placed:
    return _changed(placed, position=_tidy(placed.part.position + np.asarray(shift) @ upright(axis)))


def resting(placed: Placed, height: float, axis: str) -> Placed:
    return moved(placed, (0, 0, height - foot_of(placed, axis)), axis)


def sunk_as_it_lies(placed: Placed, bed: float, axis: str) -> Placed:
    """Whatever of it is below the bed is now there on purpose."""
    depth = round(bed - foot_of(placed, axis), _DECIMALS)
    return _changed(placed, sink=depth if depth > ON_BED_MM else 0.0)


def turned(placed: Placed, turn: Array, axis: str) -> Placed:
    """By a 3×3 rotation, about its middle."""
    frame = upright(axis)
    return _changed(placed, rotation=angles_of(frame.T @ turn @ frame @ placed.part.turn))


def spin(degrees: float) -> Array:
    """The upright rotation about the vertical."""
    return Part(0, None, rotation=(0.0, 0.0, degrees)).turn


def scaled(placed: Placed, scale: float) -> Placed:
    """To a new `scale`, about its middle."""
    new = _changed(placed, scale=float(f"{scale:.12g}"))
    return moved(new, middle_of(placed, "z") - middle_of(new, "z"), "z")


def stretched(placed: Placed, own_axis: int, factor: float) -> Placed:
    x, y, z = (
        float(f"{old * factor:.12g}") if number == own_axis else old
        for number, old in enumerate(placed.part.stretch)
    )
    return _changed(placed, stretch=(x, y, z))


def mirrored(placed: Placed, plate_axis: int) -> Placed:
    """In the plane through its middle.

    With M the mirror of the plate and N that of one of its own axes, M R H S = (M R N)(N H N)(N S) for its
    rotation R, shear H and stretch S. M R N is a rotation again. The nearest own axis changes it least.
    """
    own_axis = int(own_axes(placed.part)[plate_axis])
    of_plate, of_part = (np.where(np.arange(3) == number, -1, 1) for number in (plate_axis, own_axis))
    turn = of_plate[:, None] * placed.part.turn * of_part
    shear = np.outer(of_part, of_part)[_ABOVE_DIAGONAL] * placed.part.shear
    return _changed(stretched(placed, own_axis, -1), rotation=angles_of(turn), shear=_tidy(shear))


def carried(negative: Placed, before: Placed, after: Placed) -> Part:
    """The negative, lying in its owner `after` a change just as it did `before`."""
    negative, before, after = negative.unlifted, before.unlifted, after.unlifted
    part, change = negative.part, after.matrix - before.matrix
    if not change[:3, :3].any():
        return moved(negative, change[:3, 3], "z").part if change.any() else part
    wanted, middle = (
        after.matrix @ np.linalg.solve(before.matrix, negative.matrix),
        negative.source.bounds.mean(0),
    )
    # QR splits any matrix into a rotation and a triangular rest, which is a shear times a stretch.
    turn, rest = np.linalg.qr(wanted[:3, :3] / part.factor)
    signs = np.sign(rest.diagonal() * part.stretch)
    signs[0] *= np.sign(np.linalg.det(turn * signs))
    turn, rest = turn * signs, signs[:, None] * rest
    x, y, z = (float(f"{one:.12g}") for one in rest.diagonal())
    return replace(
        part,
        rotation=angles_of(turn),
        shear=_tidy((rest / rest.diagonal())[_ABOVE_DIAGONAL]),
        stretch=(x, y, z),
        position=_tidy(wanted[:3] @ np.append(middle, 1) - middle * part.factor),
    )


def with_origin_of(before: Placed, after: Placed) -> Part:
    """The part `after`, with its file's origin where it was `before`.

    A part is turned about its middle, which another mesh has elsewhere.
    """
    shift = before.unlifted.matrix[:3, 3] - after.unlifted.matrix[:3, 3]
    return replace(after.part, position=_tidy(after.part.position + shift)) if shift.any() else after.part


def box_around(parts: Iterable[Placed], axis: str) -> Array:
    boxes = np.array([box_of(placed, axis) for placed in parts])
    return np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])


def gaps_between(boxes: Array, others: Array) -> Array:
    """(n, m), for (n, 2, 3) and (m, 2, 3) boxes. A gap is negative where two overlap."""
    gaps: Array = np.maximum(boxes[:, None, 0] - others[:, 1], others[:, 0] - boxes[:, None, 1]).max(axis=2)
    return gaps


def pairs_within(boxes: Array, gap: float) -> NDArray[np.intp]:
    """(n, 2): the numbers of each two boxes that are less than `gap` apart."""
    pairs = [np.empty((0, 2), np.intp)]
    for rows in toolkit.chunks(len(boxes), _BOXES_AT_ONCE):
        pairs.append(np.argwhere(gaps_between(boxes[rows], boxes) < gap) + np.array([rows.start, 0]))
    return np.concatenate(pairs)


def rigid_groups(bodies: Iterable[Placed]) -> list[list[Placed]]:
    """The user's groups, and the objects of one file that still lie as it has them. Others are alone."""
    groups: dict[object, list[Placed]] = {}
    for placed in bodies:
        part = placed.part
        key: object = part.key
        if part.group is not None:
            key = "group", part.group
        elif part.object_name and not part.sink:
            matrix = placed.unlifted.matrix if _is_turned(part) else None
            pose = (part.factor, part.position) if matrix is None else matrix.round(6).tobytes()
            key = part.opening, part.plate, part.copy, pose
        groups.setdefault(key, []).append(placed)
    return list(groups.values())


def assemblies(bodies: Iterable[Placed], axis: str) -> list[set[int]]:
    """The keys of bodies that lie over each other just as their files have them, such as box and lid."""
    groups, poses = rigid_groups(bodies), defaultdict[object, int](count().__next__)
    firsts = [group[0].part for group in groups]
    pose = np.array([poses[one.key if one.sink or _is_turned(one) else one.position] for one in firsts])
    plans = np.array([box_around(group, axis)[:, :2] for group in groups]).reshape(-1, 2, 2)
    pairs = pairs_within(plans, 0)
    a, b = pairs[pose[pairs[:, 0]] == pose[pairs[:, 1]]].T
    joined: dict[int, set[int]] = defaultdict(set)
    for number, group in zip(toolkit.components(len(groups), a, b, CancelToken()), groups, strict=True):
        joined[number] |= {placed.part.key for placed in group}
    return list(joined.values())


def _is_turned(part: Part) -> bool:
    return (part.rotation, part.stretch, part.shear) != (Part.rotation, Part.stretch, Part.shear)


def angles_of(turn: Array) -> Triple:
    """`Part.rotation` for a 3×3 rotation: the smaller of the two sets of angles that give it."""
    # Not scipy's, which takes a millisecond of each step of a drag. With R = Rz Ry Rx, the first column gives
    # z and y, and the middle row of Rzᵀ R gives x. At ±90° about y, any z will do.
    (a, b, c), (d, e, f), (g, _, _) = turn.tolist()
    about_z = math.atan2(d, a) if math.hypot(a, d) > 1e-10 else 0.0
    sin, cos = math.sin(about_z), math.cos(about_z)
    about_x, about_y = math.atan2(sin * c - cos * f, cos * e - sin * b), math.atan2(-g, math.hypot(a, d))
    x, y, z = map(math.degrees, (about_x, about_y, about_z))
    both = np.array([[x, y, z], [x + 180, 180 - y, z + 180]]).round(_DECIMALS)
    both = 180 - (180 - both) % 360
    return _tidy(both[np.abs(both).sum(axis=1).round(3).argmin()])


def _changed(placed: Placed, **fields: Any) -> Placed:
    return replace(placed, part=replace(placed.part, **fields))


def _tidy(numbers: Array) -> Triple:
    x, y, z = (numbers.round(_DECIMALS) + 0.0).tolist()
    return x, y, z


def _reach(placed: Placed, axis: str, first: int) -> Array:
    """(2, n): its least and greatest upright coordinates, from the `first` of the three on."""
    part = placed.part
    pose = part.factor, part.rotation, part.stretch, part.shear
    return _unmoved_reach(ref(placed.source), pose, axis, first) + upright(axis)[first:] @ part.position


@lru_cache(maxsize=1 << 15)
def _unmoved_reach(
    held: ref[ModelObject], pose: tuple[float, Triple, Triple, Triple], axis: str, first: int
) -> Array:
    """Cached, since it visits every vertex of a turned part, and each edit asks where every part stands."""
    source, (scale, rotation, stretch, shear) = held(), pose
    assert source is not None
    unmoved = Part(0, None, scale=scale, rotation=rotation, stretch=stretch, shear=shear)
    rows = upright(axis)[first:] @ unmoved.matrix(source.bounds.mean(axis=0))[:3]
    # Along the part's own axes, its bounds are enough.
    is_square = (np.count_nonzero(rows[:, :3], axis=1) == 1).all()
    ends = []
    for points in [source.bounds] if is_square else _vertices_of(source):
        for chunk in toolkit.chunks(len(points), _ROWS_AT_ONCE):
            along = rows[:, :3] @ points[chunk].T
            ends += [along.min(axis=1), along.max(axis=1)]
    return np.array([np.min(ends, axis=0), np.max(ends, axis=0)]) + rows[:, 3]


def _vertices_of(source: ModelObject) -> list[NDArray[Any]]:
    if source not in _used_vertices:
        _used_vertices[source] = [_used(mesh) for mesh in source.meshes]
    return _used_vertices[source]


def _used(mesh: Mesh) -> NDArray[Any]:
    """A stray vertex must not hold the part up."""
    is_used = toolkit.used_vertices(len(mesh.vertices), mesh.faces)
    return mesh.vertices if is_used.all() else mesh.vertices[is_used]


def side_by_side(boxes: Sequence[Array]) -> list[Array]:
    """How far to slide each upright (2, 3) box, so that all stand in rows. The first stays."""
    in_a_row, shifts = math.ceil(math.sqrt(len(boxes))), []
    left, y, _ = boxes[0][0]
    for first in range(0, len(boxes), in_a_row):
        row, x = boxes[first : first + in_a_row], left
        for low, high in row:
            # Whole millimetres, which are easier to read and change.
            shifts.append(np.append(np.round([x, y] - low[:2]), 0))
            x += high[0] - low[0] + GAP_MM
        y += max(np.ptp(box[:, 1]) for box in row) + GAP_MM
    return shifts


@dataclass(frozen=True)
class Floating:
    """Parts that stand neither on the bed nor on another part."""

    keys: tuple[int, ...]
    """The keys of parts that touch each other, and so must be dropped together. The lowest is first."""
    gap: float


def find_floating(
    boxes: Mapping[int, NDArray[np.float64]], bed: float, cancel: CancelToken
) -> list[Floating]:
    """Parts whose upright boxes meet count as touching. That is quick, and the island check is exact."""
    keys, corners = np.array(list(boxes)), np.array(list(boxes.values()))
    gaps = corners[:, 0, 2] - bed
    firsts, seconds = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for raised in np.flatnonzero(gaps >= TOUCHING_MM):
        cancel.raise_if_cancelled()
        seconds.append(np.flatnonzero(gaps_between(corners, corners[[raised]]) < TOUCHING_MM))
        firsts.append(np.full(len(seconds[-1]), raised))
    groups = toolkit.components(len(keys), np.concatenate(firsts), np.concatenate(seconds), cancel)
    members: dict[int, list[int]] = {}
    for number in np.argsort(gaps, kind="stable"):
        members.setdefault(groups[number], []).append(number)
    return [
        Floating(tuple(keys[group].tolist()), float(gaps[group[0]]))
        for group in members.values()
        if gaps[group[0]] >= TOUCHING_MM
    ]
