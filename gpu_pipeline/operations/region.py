"""What operations pass to each other: layers that may still be on the device, and their flags."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.batching.costs import Costs
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.model.drains import DrilledHole, Fill
from gpu_pipeline.model.findings import Fallback, Places, deferred, is_redone, loses_contour, size_of
from gpu_pipeline.model.supports import Supports


@dataclass(frozen=True, eq=False)
class Region:
    rings: RingSet
    fallbacks: Mapping[int, Fallback] = field(default_factory=dict)
    costs: Costs | None = None
    """The costs of the union that made the region. `flagged_as` drops them."""
    places: Places | None = None
    """Set by a check whose places cannot be told from its rings. `flagged_as` drops them."""

    def flagged_as(self, *sources: Region) -> Region:
        """This region with its sources' flags too, since a layer made from a flagged one stays flagged."""
        fallbacks: dict[int, Fallback] = {}
        for region in (*sources, self):
            for index, fallback in region.fallbacks.items():
                fallbacks[index] = _merged(fallbacks[index], fallback) if index in fallbacks else fallback
        return Region(self.rings, fallbacks)


class SupportedLayers(NamedTuple):
    account: Supports
    parts: Region
    supports: Region


@dataclass(frozen=True, eq=False)
class Draft:
    """A stack of layers in the making, with the account of its hollowing, draining and supports."""

    region: Region
    grid: Grid
    z: NDArray[np.float64]
    boundaries: NDArray[np.float64]
    cavity: RingSet | None = None
    hollowed_volume: float = 0.0
    drilled: tuple[DrilledHole, ...] = ()
    filled: tuple[Fill, ...] = ()
    left_solid: tuple[Fill, ...] = ()
    supported: SupportedLayers | None = None
    warnings: tuple[str, ...] = ()


def compared_with_below(found: Region, region: Region, on_plate: int) -> Region:
    """An open layer makes a false island above it, so the flag passes up, unless that layer has its own."""
    low_confidence = {
        index + 1: low_confidence_from(below, "Compared with the layer below, which is flagged.")
        for index, below in region.fallbacks.items()
        if on_plate < index + 1 < region.rings.layer_count and index + 1 not in region.fallbacks
    }
    return found.flagged_as(region, Region(found.rings, low_confidence))


def low_confidence_from(neighbour: Fallback, why: str) -> Fallback:
    """The flag of a layer whose result depends on a flagged neighbour."""
    make = partial(_low_confidence, neighbour, why)
    return deferred(neighbour.kind, make, size_of(neighbour), False, is_redone(neighbour))


def _low_confidence(neighbour: Fallback, why: str) -> Fallback:
    return Fallback(
        neighbour.kind,
        f"{why} {neighbour.reason}",
        neighbour.places,
        measure=neighbour.measure,
        amount=neighbour.amount,
        limit=neighbour.limit,
        boxes=neighbour.boxes,
        spot=neighbour.spot,
    )


def _merged(first: Fallback, second: Fallback) -> Fallback:
    if first is second:
        return first
    size, loses = size_of(first) + size_of(second), loses_contour(first) or loses_contour(second)
    return deferred(
        first.kind, partial(_both, first, second), size, loses, is_redone(first) or is_redone(second)
    )


def _both(first: Fallback, second: Fallback) -> Fallback:
    cause, other = (second, first) if second.measure and not first.measure else (first, second)
    return Fallback(
        first.kind,
        first.reason if second.reason in first.reason else f"{first.reason} {second.reason}",
        np.concatenate([cause.places, other.places]),
        np.concatenate([first.bridges, second.bridges]),
        first.open_chains + second.open_chains,
        np.concatenate([first.mesh_edges, second.mesh_edges]),
        (*first.inner_chains, *(len(first.open_chains) + number for number in second.inner_chains)),
        cause.measure,
        cause.amount,
        cause.limit,
        np.concatenate([cause.boxes, other.boxes]),
        cause.spot,
    )
