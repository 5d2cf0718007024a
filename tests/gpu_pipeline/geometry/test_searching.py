"""The searches of boxes and edges, against trying every pair."""

import numpy as np
import pytest

from gpu_pipeline.geometry.box_tree import meeting
from gpu_pipeline.geometry.edges import RingEdges
from gpu_pipeline.geometry.proximity import edges_near
from gpu_pipeline.geometry.rings import Rings


def random_extents(random, count):
    layers, lows = random.integers(1, 4, count), random.integers(-200, 200, (2, count))
    return [(layers, layers), *((low, low + random.integers(0, 30, count)) for low in lows)]


def all_meetings(boxes, others):
    sides = [(a[0][:, None] <= b[1]) & (b[0] <= a[1][:, None]) for a, b in zip(boxes, others, strict=True)]
    return np.argwhere(np.all(sides, axis=0))


@pytest.mark.parametrize("counts", [(0, 5), (1, 1), (4, 17), (3000, 700)])
def test_boxes_that_meet(counts):
    random = np.random.default_rng(1)
    boxes, others = (random_extents(random, count) for count in counts)
    found = [pair for part in meeting(boxes, others, lambda: None) for pair in np.transpose(part).tolist()]
    assert sorted(found) == all_meetings(boxes, others).tolist()


@pytest.mark.parametrize("count", [0, 3, 40])
def test_cropping_keeps_every_edge_that_meets_a_box_and_invents_none(count):
    random = np.random.default_rng(1)
    walks = [random.integers(-9, 10, (size, 2)).cumsum(axis=0) for size in (3, 16, 17, 32, 400)]
    layers = [Rings.of_loops([walk + random.integers(-99, 99, 2) for walk in walks]) for _ in range(4)]
    rings, boxes = Rings.stacked([*layers[:2], Rings.empty(1), *layers[2:]]), random_extents(random, count)
    every, kept = RingEdges.of(rings, np.arange(rings.ring_count)), edges_near(rings, boxes, lambda: None)
    known, found = (list(zip(one.layers, one.starts, one.ends, strict=True)) for one in (every, kept))
    assert {known[edge] for _, edge in all_meetings(boxes, every.extents())} <= set(found) <= set(known)
    assert len(found) < len(known) / 2
