import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from gpu_pipeline import Screen, Settings
from gpu_pipeline.geometry import rings
from gpu_pipeline.operations import masking
from gpu_pipeline.service.slicer_link import SlicerLink
from tests.shapes import rectangle

SPOTS = [rectangle(x, y, x + 1, y + 1) for x in range(0, 60, 2) for y in range(0, 60, 2)]


def first_mask(stack):
    return next(stack.masks(Screen(pixels=(64, 64), pitch=(2, 2)))).area


def first_area(stack):
    """Every export gives the volume."""
    return stack.areas[0]


@pytest.mark.parametrize("work", [first_mask, first_area])
def test_an_export_holds_nothing_for_each_ring_of_the_stack(slicer, monkeypatch, work):
    monkeypatch.setattr(masking, "_POINTS_PER_WINDOW", 1)
    monkeypatch.setattr(rings, "_POINTS_PER_CHUNK", 4 * len(SPOTS))
    monkeypatch.setattr(rings, "map_threads", lambda work, items: list(map(work, items)))
    one, count = slicer.region(SPOTS, Settings(engine="cpu")), 1000
    tall = rings.Rings.stacked([one._rings] * count)
    stream = SlicerLink(None, one.settings, one._grid, tall).masks
    stack = replace(one, _rings=tall, _make_masks=stream, z=np.arange(count) + 0.5)
    tracemalloc.start()
    try:
        assert work(stack) == pytest.approx(len(SPOTS), rel=0.01)
        assert tracemalloc.get_traced_memory()[1] < 4 * tall.ring_count
    finally:
        tracemalloc.stop()
