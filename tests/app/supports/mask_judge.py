"""Judges a supported print from its pixels alone. It uses nothing of the generator, not even its numbers."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

RIM = 0.45
VOXEL = 0.1
"""The pixel and the layer height, in mm."""
TIPS_AND_REACHES = {"light": (0.3, 3.0), "medium": (0.4, 2.0), "heavy": (0.5, 1.5)}
LOAD_PER_SQUARED_TIP = 11.5 / 0.4**2
REACH_SLACK, CLEARANCE, TIP_LENGTH = 0.3, 0.5, 3.0
LEAST_ISLAND, LEAST_VOID, LEAST_STANCE = 0.05, 0.01, 0.2
CROSS, SQUARE, CUBE = ndimage.generate_binary_structure(2, 1), np.ones((3, 3), bool), np.ones((3, 3, 3), bool)


class Fault(NamedTuple):
    kind: str
    amount: float
    places: np.ndarray
    """(n, 3): all the voxels that it is about, in mm."""


class Contact(NamedTuple):
    voxels: np.ndarray
    """(n, 3): the layer, row and column of the support's voxels that touch the part."""
    holds: bool
    """Whether the support comes from below. If not, it stands on the part."""


def clusters(voxels):
    """Splits a list of voxels into those that hang together."""
    groups = DisjointSet(range(len(voxels)))
    for pair in KDTree(voxels).query_pairs(1, p=np.inf):
        groups.merge(*pair)
    return [voxels[sorted(one)] for one in groups.subsets()]


def upward_bodies(masks):
    """For each layer: its pieces' labels, and for each label the pieces so far that it is one body with."""
    bodies, below = DisjointSet(), np.zeros(masks.shape[1:], int)
    for index, mask in enumerate(masks):
        labels, count = ndimage.label(mask, SQUARE)
        for label in range(1, count + 1):
            bodies.add((index, label))
        both = mask & (below > 0)
        for link in np.unique(below[both] * (count + 1) + labels[both]).tolist():
            bodies.merge((index - 1, link // (count + 1)), (index, link % (count + 1)))
        yield labels, count, bodies
        below = labels


@dataclass(frozen=True, eq=False)
class Print:
    """The arrays are by layer, y and x, and have air on all sides but the plate's."""

    whole: np.ndarray
    part: np.ndarray
    solid: np.ndarray
    """The part before it was hollowed."""
    corner: tuple
    """The x and y of the arrays' first corner."""
    strength: str
    screen: tuple
    holes: tuple = ()
    """(end, end, diameter) of each."""

    def mm(self, voxels):
        return (voxels[:, ::-1] + 0.5) * VOXEL + (*self.corner, 0)

    def in_layer(self, index, mask):
        return self.mm(np.insert(np.argwhere(mask), 0, index, axis=1))

    @cached_property
    def supports(self):
        return self.whole & ~self.part

    @cached_property
    def near(self):
        """The supports' voxels that are within the clearance of the part, and their distances in voxels."""
        inner = self.part.copy()
        for axis in range(3):
            inner &= np.roll(self.part, 1, axis) & np.roll(self.part, -1, axis)
        voxels = np.argwhere(self.supports)
        limit = CLEARANCE / VOXEL - 0.01
        distances = KDTree(np.argwhere(self.part & ~inner)).query(voxels, distance_upper_bound=limit)[0]
        return voxels[distances < limit], distances[distances < limit]

    @cached_property
    def contacts(self):
        voxels, distances = self.near
        found = []
        for own in clusters(voxels[distances < 1.5]):
            under, over = (self.part[own[:, 0] + step, own[:, 1], own[:, 2]].sum() for step in (1, -1))
            found.append(Contact(own, under >= over))
        return found

    def is_inside(self, voxels):
        return self.solid[tuple(voxels.T)].any()

    def islands(self):
        on_plate = []
        for index, (labels, count, bodies) in enumerate(upward_bodies(self.whole)):
            on_plate = on_plate or [(index, label) for label in range(1, count + 1) if index == 0]
            held = {bodies[one] for one in on_plate}
            for label in range(1, count + 1):
                if bodies[index, label] not in held:
                    piece = labels == label
                    if (area := piece.sum() * VOXEL**2) >= LEAST_ISLAND:
                        yield Fault("island", area, self.in_layer(index, piece))

    def beyond_reach(self):
        """Firm material stands on a support, or grows from firm material at up to 45°."""
        reach = TIPS_AND_REACHES[self.strength][1] + REACH_SLACK
        tips = np.zeros_like(self.part)
        for contact in self.contacts:
            tips[tuple(contact.voxels.T)] |= contact.holds
        firm = self.part[0]
        for index in range(1, len(self.part)):
            layer = self.part[index]
            if not layer.any():
                continue
            # The two by turns make an octagon, which is nearly a circle.
            firm = ndimage.binary_dilation(firm, SQUARE if index % 2 else CROSS)
            firm = layer & (firm | ndimage.binary_dilation(tips[index - 1] | tips[index], SQUARE))
            new = layer & ~self.part[index - 1] & ~firm
            labels = ndimage.label(layer, SQUARE)[0] if new.any() else new
            for label in np.unique(labels[new]):
                own = labels == label
                # A piece with nothing firm hangs, by the layers below, from the nearest that has.
                holding = own & firm if (own & firm).any() else firm
                distances = ndimage.distance_transform_edt(~holding) * VOXEL * (own & new)
                if holding.any() and distances.max() > reach and own.sum() * VOXEL**2 >= LEAST_ISLAND:
                    yield Fault("reach", distances.max(), self.in_layer(index, distances > reach))

    def overloads(self):
        """Each layer of a body, as far as it has been printed, against the tips that hold it by then."""
        most = LOAD_PER_SQUARED_TIP * TIPS_AND_REACHES[self.strength][0] ** 2
        waiting, tips = [one.voxels for one in self.contacts if one.holds], []
        waiting = [one for one in waiting if not self.is_inside(one)]
        for index, (labels, count, bodies) in enumerate(upward_bodies(self.part)):
            for voxels in [one for one in waiting if one[:, 0].min() <= index + 1]:
                (_, top, left), (_, bottom, right) = voxels.min(axis=0) - 1, voxels.max(axis=0) + 2
                if label := labels[top:bottom, left:right].max():
                    tips.append((index, int(label)))
                    waiting = [one for one in waiting if one is not voxels]
            areas = np.bincount(labels.ravel(), minlength=count + 1) * VOXEL**2
            roots = [None, *(bodies[index, label] for label in range(1, count + 1))]
            for root in set(roots[1:]):
                own = np.array([one == root for one in roots])
                held = sum(bodies[tip] == root for tip in tips)
                if held and (load := areas[own].sum() / held) > most:
                    yield Fault("load", load, self.in_layer(index, own[labels]))

    @cached_property
    def bodies(self):
        """The labels of the part's bodies, and for each contact the one that it touches."""
        labels = ndimage.label(self.part)[0]
        boxes = [map(slice, one.voxels.min(axis=0) - 1, one.voxels.max(axis=0) + 2) for one in self.contacts]
        return labels, [labels[tuple(box)].max() for box in boxes]

    def stances(self):
        labels, touched = self.bodies
        for body in range(1, labels.max() + 1):
            own = [one for one, label in zip(self.contacts, touched, strict=True) if label == body]
            own = [one for one in own if one.holds and not self.is_inside(one.voxels)]
            points = np.reshape([one.voxels[:, 1:].mean(axis=0) for one in own], (-1, 2)) * VOXEL
            width = 0
            if len(points) >= 3:
                width = np.ptp(points @ np.linalg.svd(points - points.mean(axis=0))[2][1])
            if width < LEAST_STANCE and np.count_nonzero(labels == body) * VOXEL**3 > 1:
                yield Fault("stance", width, self.mm(np.argwhere(labels == body)))

    def welds(self):
        """A contact that is wider than a slanting tip can be, or a support from one body to another."""
        widest = 3 * TIPS_AND_REACHES[self.strength][0] + 4 * VOXEL
        for voxels, _ in self.contacts:
            width = np.linalg.norm(voxels[:, None] - voxels, axis=2).max() * VOXEL
            if width > widest and not self.is_inside(voxels):
                yield Fault("weld", width, self.mm(voxels))
        if len(set(touched := self.bodies[1])) > 1:
            labels = ndimage.label(self.supports, CUBE)[0]
            struts = [labels[tuple(one.voxels[0])] for one in self.contacts]
            for strut in set(struts) - set(np.unique(labels[0])):
                if len({body for body, own in zip(touched, struts, strict=True) if own == strut}) > 1:
                    yield Fault("weld", 0, self.mm(np.argwhere(labels == strut)))

    def grazes(self):
        """Support within the clearance that does not lead to a contact within a tip's length."""
        voxels, distances = self.near
        touching = set(map(tuple, voxels[distances < 1.5].tolist()))
        for own in clusters(voxels):
            ends = [one for one in own.tolist() if tuple(one) in touching]
            far = KDTree(ends).query(own)[0].max() * VOXEL if ends else np.inf
            if far > TIP_LENGTH and not self.is_inside(own):
                yield Fault("clearance", far, self.mm(own))

    def sealed(self):
        labels, count = ndimage.label(~self.whole)
        for label, box in enumerate(ndimage.find_objects(labels, count), 1):
            if label != labels[-1, 0, 0]:
                voxels = np.argwhere(labels[box] == label) + [one.start for one in box]
                if (volume := len(voxels) * VOXEL**3) >= LEAST_VOID:
                    yield Fault("sealed", volume, self.mm(voxels))

    def blocked_holes(self):
        """A tip may stand on the rim, where the hole leaves an island."""
        points = self.mm(np.argwhere(self.supports)) if self.holes else None
        for start, end, diameter in self.holes:
            axis = np.subtract(end, start)
            shares = (points - start) @ axis / (axis @ axis)
            across = np.linalg.norm(points - start - np.outer(shares, axis), axis=1)
            if (within := (shares >= 0) & (shares <= 1) & (across < diameter / 2 - RIM)).any():
                yield Fault("hole", within.sum() * VOXEL**3, points[within])

    def off_screen(self):
        points = self.in_layer(0, self.whole.any(axis=0))
        if (
            is_off := ((points[:, :2] < self.screen[0]) | (points[:, :2] > self.screen[1])).any(axis=1)
        ).any():
            yield Fault("screen", is_off.sum() * VOXEL**2, points[is_off])

    def faults(self):
        rules = self.islands, self.beyond_reach, self.overloads, self.stances, self.welds, self.grazes
        return [one for rule in (*rules, self.sealed, self.blocked_holes, self.off_screen) for one in rule()]
