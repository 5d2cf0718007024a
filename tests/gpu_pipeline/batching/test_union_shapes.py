"""A union whose points stay on the device measures its rings in the same trip."""

import numpy as np
import pytest
import trimesh

from benchmarks.soups import random_soups
from gpu_pipeline import Mesh, Settings
from gpu_pipeline.batching import union
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.operations.measuring import shapes_of
from gpu_pipeline.operations.ring_outlines import RingOutlines
from tests.gpu_pipeline.internals import transfers


@pytest.mark.parametrize("has_room", [True, False])
@pytest.mark.parametrize("batch_segments", [200, 1 << 16])
def test_boxes_and_areas(tuned, monkeypatch, batch_segments, has_room):
    if not has_room:
        monkeypatch.setattr(union, "_SPARE_SHAPES", 0)
        monkeypatch.setattr(union, "_POINTS_PER_SHAPE", 1 << 10)
        monkeypatch.setattr(union, "_MOST_RISE_OF_SHAPES", 0.01)
    soups = random_soups(2, 12, ["lattice", "voxels", "slivers"])
    loops = RingSet.of(Rings.stacked([Rings.empty(1), *map(Rings.of_loops, soups)]))
    slicer, call = tuned(batch_segments=batch_segments), Call("test", Settings(), None, None)

    def check():
        rings, failures = union.unite_on_device(call, RingOutlines([loops]), "nonzero", fetch=False)
        moved = transfers(monkeypatch)
        boxes, doubled_areas = shapes_of(call, rings)
        assert (failures, moved["trips"] == 0) == ({}, has_room)
        each = np.split(on_host(call, rings).points.astype(object), rings.ring_offsets[1:-1])
        assert len(each) > 12
        assert boxes.tolist() == [[ring.min(axis=0).tolist(), ring.max(axis=0).tolist()] for ring in each]
        shoelaces = [x @ np.roll(y, -1) - y @ np.roll(x, -1) for x, y in map(np.transpose, each)]
        assert doubled_areas.tolist() == shoelaces

    slicer._run(call, check)


def test_a_slice_after_a_check_spares_the_next_check_a_trip(slicer, monkeypatch):
    monkeypatch.setattr("gpu_pipeline.operations.measuring._FEW_POINTS", 0)
    ball, moved, trips, found = trimesh.creation.icosphere(2, 5), transfers(monkeypatch), [], []
    for is_warm_up in (True, False, False):
        slicer.clear_cache()
        stack = slicer.slice(Mesh(ball.vertices, ball.faces), Settings(layer_height=1))
        before = moved["trips"]
        found.append(slicer.check(stack, "overhangs"))
        trips.append(moved["trips"] - before)
        if is_warm_up:
            slicer.slice(Mesh(ball.vertices, ball.faces), Settings(layer_height=2))
    assert trips[2] == trips[1] - 1 and (stack.engine, stack.fallbacks) == ("gpu", {})
    assert len(found[1].points) and np.array_equal(found[1].points, found[2].points)
