"""The edges of some layers' rings, ready to be searched and measured on the host.

Points and directions are complex numbers, x + iy in grid steps. For two of them, `a.conj() * b` holds the dot
product as its real part and the cross product as its imaginary part.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import (
    Flags,
    Indices,
    cyclic_next,
    offsets_of,
    owners_of,
    ranges,
    run_offsets,
    split_by_weight,
)
from gpu_pipeline.arrays.threads import WORKERS, map_threads
from gpu_pipeline.geometry.box_tree import Extents, nearby_order
from gpu_pipeline.geometry.rings import Rings

Points = NDArray[np.complex128]
Result = TypeVar("Result")

HAIRLINE_STEPS = 6
"""What is no wider than this may be rounding alone. docs/design/derivations.md derives it."""

_POINTS_PER_RUN, _CROPPED_SHARE = 1 << 17, 16
# The work is many small numpy calls, so more threads only queue for the GIL.
_THREADS = min(WORKERS, 4)


@dataclass(frozen=True, eq=False)
class EdgeList:
    """Separate edges, in an order that suits `meeting`."""

    starts: Points
    ends: Points
    layers: Indices

    @cached_property
    def along(self) -> Points:
        return self.ends - self.starts

    @cached_property
    def lengths(self) -> NDArray[np.float64]:
        return np.sqrt(self.along.real**2 + self.along.imag**2)

    def extents(self) -> Extents:
        return extents_of(self.layers, self.starts, self.ends)

    def ways_to(self, edges: Indices, points: Points) -> Points:
        """From each point to the nearest point of its edge."""
        along, away = self.along[edges], points - self.starts[edges]
        return (away / along).real.clip(0, 1) * along - away

    def are_near(self, edges: Indices, points: Points, distances: Indices | int) -> Flags:
        """Whether each point is within its distance of its edge. With no division, a tie is exact."""
        along, away = self.along[edges], points - self.starts[edges]
        product, square = along.conj() * away, along.real**2 + along.imag**2
        away -= along * (product.real >= square)
        is_beside = (product.real > 0) & (product.real < square)
        return np.where(
            is_beside, product.imag**2 <= distances**2 * square, away.real**2 + away.imag**2 <= distances**2
        )


@dataclass(frozen=True, eq=False)
class RingEdges(EdgeList):
    """The edges of whole rings: polygon after polygon, and ring after ring."""

    ring_offsets: Indices
    polygon_offsets: Indices
    outers: Indices
    """For each polygon, the number of its outer among the rings that these were taken from."""
    sources: Indices
    """The number of each edge's first point among those rings."""

    @staticmethod
    def of(rings: Rings, chosen: Indices, outer_of: Indices | None = None) -> RingEdges:
        """Without `outer_of`, which has each ring's outer, every chosen ring is a polygon."""
        outers = chosen
        if outer_of is not None:
            chosen = chosen[np.argsort(outer_of[chosen], kind="stable")]
            outers = outer_of[chosen]
        order = nearby_order(rings.ring_layers[chosen], rings.points[rings.ring_offsets[outers]])
        chosen, outers = chosen[order], outers[order]
        firsts = rings.ring_offsets[chosen]
        sizes = rings.ring_offsets[chosen + 1] - firsts
        offsets, polygons = offsets_of(sizes), run_offsets(outers)
        sources = ranges(firsts, sizes)
        starts = as_points(rings.points.take(sources, axis=0))
        layers = np.repeat(rings.ring_layers[chosen], sizes)
        ends = starts[cyclic_next(offsets)]
        return RingEdges(starts, ends, layers, offsets, offsets[polygons], outers[polygons[:-1]], sources)

    def of_polygons(self, kept: Flags) -> RingEdges:
        sizes, firsts = np.diff(self.polygon_offsets)[kept], self.polygon_offsets[:-1][kept]
        ring_sizes = np.diff(self.ring_offsets)[kept[self.polygons[self.ring_offsets[:-1]]]]
        offsets, edges = (offsets_of(ring_sizes), offsets_of(sizes)), ranges(firsts, sizes)
        starts, ends, layers = self.starts[edges], self.ends[edges], self.layers[edges]
        return RingEdges(starts, ends, layers, *offsets, self.outers[kept], self.sources[edges])

    @cached_property
    def following(self) -> Indices:
        return cyclic_next(self.ring_offsets)

    @cached_property
    def polygons(self) -> Indices:
        return owners_of(self.polygon_offsets)

    def by_polygon(self, combine: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
        return combine.reduceat(values, self.polygon_offsets[:-1])


def as_points(pairs: NDArray[Any]) -> Points:
    return pairs.astype(float, order="C").view(complex)[:, 0]


def as_pairs(points: Points) -> NDArray[np.float64]:
    return np.stack([points.real, points.imag], axis=-1)


def extents_of(groups: Indices, starts: Points, ends: Points, margin: float = 0) -> Extents:
    """The boxes around segments. Boxes of different groups, such as layers, never meet."""
    sides, margin = ((starts.real, ends.real), (starts.imag, ends.imag)), math.ceil(margin)
    return [
        (groups, groups),
        *((np.floor(np.minimum(a, b)) - margin, np.ceil(np.maximum(a, b)) + margin) for a, b in sides),
    ]


def rings_in(rings: Rings, layers: range) -> Indices:
    return np.arange(rings.layer_offsets[layers.start], rings.layer_offsets[layers.stop])


def map_layers(
    work: Callable[[range], Result], *sets: Rings | Indices, cropped: Sequence[Rings] = ()
) -> list[Result]:
    """Does the work on threads, in runs of layers small enough to keep every numpy call short.

    A set may be given as the offsets of its points by layer. Of the `cropped` rings, the work uses only what
    lies near the others.
    """
    offsets = sum(rings.layer_point_offsets // _CROPPED_SHARE for rings in cropped)
    offsets += np.sum([one.layer_point_offsets if isinstance(one, Rings) else one for one in sets], axis=0)
    return map_threads(work, split_by_weight(offsets, _POINTS_PER_RUN, len(offsets)), _THREADS)
