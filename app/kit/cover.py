"""Where the end of a dowel is out of sight: against a piece, in a sealed cavity, or on the table."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from shapely import Geometry, Polygon

from app.kit.blanks import TOLERANCE, Blank, Joint, Tick, areas_in, simplified
from app.kit.drilling import Point, Rod
from app.kit.indexed import IndexedArea, grown
from app.kit.pin_rooms import OFFSET_SLACK, Room
from gpu_pipeline import CancelToken, toolkit

# In mm²: a smaller opening is rounding.
_LEAST_OPENING = 1e-6


class Cover:
    """A pin, which is a dowel's share of one joint, is hidden if the layers beyond both pieces cover it.

    Where the dowel goes on, they do, since each hole has its wall. So a dowel is hidden when all its pins
    are, and each joint can be judged alone.
    """

    def __init__(self, blanks: Sequence[Blank], diameter: float, cancel: CancelToken) -> None:
        self._radius, self._lowest = diameter / 2, blanks[0].layer if blanks else 0
        layers: defaultdict[int, list[Blank]] = defaultdict(list)
        for blank in blanks:
            layers[blank.layer].append(blank)
        sealed, self._layers = _sealed_voids(layers, cancel), {}
        for layer, here in layers.items():
            cancel.raise_if_cancelled()
            shapes = [blank.shape for blank in here]
            area = (
                shapely.union_all(shapes + sealed[layer]) if layer in sealed else shapely.MultiPolygon(shapes)
            )
            self._layers[layer] = IndexedArea(area)
        self._nothing = IndexedArea(Polygon())

    def bare_ends(self, joint: Joint, points: ArrayLike) -> NDArray[np.int64]:
        """For each point, how many ends would show of a dowel there that went through this joint alone."""
        below, above = self.shows(joint.lower.layer - 1, points), self.shows(joint.upper.layer + 1, points)
        return below.astype(np.int64) + above

    def shows(self, layer: int, points: ArrayLike) -> NDArray[np.bool_]:
        """Whether this layer fails to cover an end at each point."""
        if layer not in self._layers:
            return np.full(np.size(points) // 2, layer >= self._lowest)
        return ~self._layers[layer].holds(points, self._radius - TOLERANCE)

    def exposed(self, rod: Rod) -> Iterator[tuple[Blank, int]]:
        """The piece of each end that shows, and the layer that it faces."""
        for blank, step in (rod.blanks[0], -1), (rod.blanks[-1], 1):
            if self.shows(blank.layer + step, rod.point)[0]:
                yield blank, blank.layer + step

    def bare_area(self, layer: int, point: Point) -> float:
        end = shapely.Point(point).buffer(self._radius, quad_segs=64)
        return float(end.difference(self._layers.get(layer, self._nothing).around(end.bounds)).area)

    def rooms_within(self, joint: Joint, room: Room) -> list[Room]:
        """The parts of the room in which a pin is covered: on both sides, from below, and from above."""
        below, above = (self._hiding(layer, room) for layer in (joint.lower.layer - 1, joint.upper.layer + 1))
        return [
            Room(shapely.MultiPolygon(areas_in(one))) for one in (below.intersection(above), below, above)
        ]

    def _hiding(self, layer: int, room: Room) -> Geometry:
        if layer not in self._layers:
            return room.area if layer < self._lowest else Polygon()
        inset = self._radius * OFFSET_SLACK + 2 * TOLERANCE
        box = grown(room.box, 2 * inset)
        near = self._layers[layer].around(box).intersection(shapely.box(*box))
        inner = simplified(shapely.MultiPolygon(areas_in(near)), TOLERANCE).buffer(-inset, quad_segs=12)
        return shapely.MultiPolygon(areas_in(room.area.intersection(inner)))


def _sealed_voids(layers: dict[int, list[Blank]], cancel: CancelToken) -> dict[int, list[Polygon]]:
    """By layer, the holes that belong to a sealed cavity."""
    voids = {layer: _voids(here, cancel.raise_if_cancelled) for layer, here in layers.items()}
    # The voids are numbered from 1, layer after layer, and 0 is the open air.
    starts = dict(zip(voids, np.cumsum([1, *map(len, voids.values())]).tolist(), strict=False))
    links = [(0, 0)]
    for layer, here in voids.items():
        for beyond in (layer - 1, layer + 1) if here else ():
            outlines = shapely.STRtree([Polygon(blank.shape.exterior) for blank in layers.get(beyond, ())])
            others = shapely.STRtree(voids.get(beyond, []))
            for number, void in enumerate(here, starts[layer]):
                cancel.raise_if_cancelled()
                shut = shapely.union_all(outlines.geometries[outlines.query(void)])
                if void.difference(shut).area > _LEAST_OPENING:
                    links.append((0, number))
                elif len(near := others.query(void)):
                    areas = shapely.area(shapely.intersection(void, others.geometries[near]))
                    links += [(number, starts[beyond] + other) for other in near[areas > _LEAST_OPENING]]
    ends, other_ends = np.array(links).T
    roots = toolkit.components(1 + sum(map(len, voids.values())), ends, other_ends, cancel)
    return {
        layer: sealed
        for layer, here in voids.items()
        if (sealed := [void for number, void in enumerate(here, starts[layer]) if roots[number]])
    }


def _voids(blanks: list[Blank], tick: Tick) -> list[Polygon]:
    """The holes of a layer's pieces, less the pieces that stand in them."""
    if not (holes := [Polygon(ring) for blank in blanks for ring in blank.shape.interiors]):
        return []
    outlines, voids = shapely.STRtree([Polygon(blank.shape.exterior) for blank in blanks]), []
    for hole in holes:
        tick()
        inside = outlines.geometries[outlines.query(hole, "covers")]
        voids.append(hole.difference(shapely.union_all(inside)) if len(inside) else hole)
    return voids
