"""Ends a dowel that would show one piece sooner, if that piece can be glued on by its guide instead."""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain, compress

import numpy as np
import shapely

from app.kit.blanks import Blank, Joint, groups_of
from app.kit.cover import Cover
from app.kit.drilling import Drilling, Rod, points_of
from app.kit.indexed import grown
from gpu_pipeline import CancelToken

# In mm: edges so close together can be lined up by touch.
_FLUSH = 0.3
# As a share of the smaller piece's outline. A shorter guide leaves a piece free to slide along it.
_LEAST_GUIDE = 0.25
# A tip may be a lid on a lid. With no limit, a thin limb that leans would lose every pin.
_MOST_LIDS_DEEP = 2

Lids = dict[Blank, list[Joint]]
"""The pieces that are glued on over the ends of dowels, each with the joints that gave up their pins."""


def stop_short(drilling: Drilling, blanks: Sequence[Blank], cover: Cover, cancel: CancelToken) -> Lids:
    """Shortens the dowels that show. Only a lid loses its last pin, so other pieces stay pinned."""
    bared = set()
    for joint in _pinned(drilling, (joint for blank in blanks for joint in blank.above)):
        cancel.raise_if_cancelled()
        rods = drilling.in_joint(joint)
        showing = list(compress(rods, cover.bare_ends(joint, points_of(rods))))
        if showing and _is_guided(joint):
            if len(showing) < len(rods):
                _unpin(drilling, joint, showing)
            else:
                bared.add(joint)
    lids: Lids = {}
    for _ in range(_MOST_LIDS_DEEP):
        lids |= (outermost := _lids(drilling, blanks, bared, cancel))
        for joint in chain.from_iterable(outermost.values()):
            _unpin(drilling, joint, list(drilling.in_joint(joint)))
    return lids


def still_lids(drilling: Drilling, lids: Lids) -> Lids:
    """The lids that remain after the user's edits, which may pin a lid or unpin what it is glued to."""
    kept: Lids = {}
    for lid, joints in reversed(lids.items()):
        is_held = all(one in kept or drilling.in_blank(one) for one in _holders(lid, joints))
        if is_held and not drilling.in_blank(lid):
            kept[lid] = joints
    return kept


def _unpin(drilling: Drilling, joint: Joint, rods: Iterable[Rod]) -> None:
    for rod in rods:
        drilling.take(rod)
        for rest in rod.without(joint):
            drilling.put(rest)


def _holders(lid: Blank, joints: Iterable[Joint]) -> list[Blank]:
    return [joint.lower if joint.upper is lid else joint.upper for joint in joints]


def _pinned(drilling: Drilling, joints: Iterable[Joint]) -> list[Joint]:
    return [joint for joint in joints if drilling.in_joint(joint)]


def _is_guided(joint: Joint) -> bool:
    """Whether enough of the upper outline is engraved on the lower piece, or is flush with its edge."""
    smaller = min(joint.lower, joint.upper, key=lambda blank: blank.outline_length)
    box = grown(smaller.bounds, 2 * _FLUSH)
    lower, upper = (
        shapely.clip_by_rect(blank.indexed.around(box), *grown(box, margin))
        for blank, margin in ((joint.lower, 0), (joint.upper, 2 * _FLUSH))
    )
    guide = upper.boundary.intersection(lower.buffer(_FLUSH, quad_segs=2))
    return bool(guide.length >= _LEAST_GUIDE * smaller.outline_length)


def _lids(drilling: Drilling, blanks: Sequence[Blank], bared: Collection[Joint], cancel: CancelToken) -> Lids:
    """A lid is pinned on one side only, in joints that are all `bared`, to pieces that other pins hold."""
    ends: Lids = {}
    for blank in reversed(blanks):
        cancel.raise_if_cancelled()
        below, above = _pinned(drilling, blank.below), _pinned(drilling, blank.above)
        is_end = bool(below) != bool(above) and all(joint in bared for joint in below + above)
        if is_end and not any(other in ends for other in _holders(blank, below + above)):
            ends[blank] = below + above
    joints = _pinned(drilling, (joint for blank in blanks for joint in blank.above))
    inner = [joint for joint in joints if joint.lower not in ends and joint.upper not in ends]
    held = {blank for joint in inner for blank in (joint.lower, joint.upper)}
    groups, lids = groups_of(blanks, inner, cancel), Lids()
    for blank, joints in ends.items():
        holders = _holders(blank, joints)
        first, *others = {groups[one.number - 1] for one in holders}
        if others:
            # A piece across posts that no other pins hold together keeps its pins, and so joins them.
            groups[np.isin(groups, others)] = first
        elif held.issuperset(holders):
            lids[blank] = joints
    return lids
