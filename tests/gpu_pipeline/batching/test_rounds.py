"""A batch takes one round trip, unless it needs more than was recorded for it."""

import numpy as np
import pytest

from benchmarks.soups import random_soups
from gpu_pipeline import Mesh, Settings
from gpu_pipeline.operations.mesh_outlines import MeshOutlines
from tests.gpu_pipeline.exact import FILLS, Arrangement, edges_of, exact_rings
from tests.gpu_pipeline.expectations import as_bytes, made_by, shapes_of
from tests.gpu_pipeline.internals import transfers
from tests.gpu_pipeline.soups import slice_soups
from tests.shapes import circle, loft, prism, rectangle

CONE = loft(circle(5, 64), circle(2, 64), 0, 4)


@pytest.mark.parametrize(("rounds", "trips"), [(0, 1), (1, 1), (2, 2), (3, 2), (4, 3)])
def test_the_trips_for_a_layer_that_needs_so_many_rounds(slicer, monkeypatch, rounds, trips):
    soups = random_soups(1, 400, ["slivers", "voxels"])
    soup = next(one for one in soups if Arrangement(edges_of(one)).settled(FILLS["nonzero"])[1] == rounds)
    slicer.warm_up()
    moved = transfers(monkeypatch)
    assert shapes_of(made_by("gpu", slice_soups(slicer, [soup]))) == [exact_rings(soup)]
    assert moved["trips"] == trips


def test_far_more_points_than_segments(slicer, monkeypatch):
    bars = [rectangle(0, 2 * n, 80, 2 * n + 1) for n in range(40)]
    grid = [*bars, *(bar[::-1, ::-1] for bar in bars)]
    for _ in range(2):
        stack = made_by("gpu", slice_soups(slicer, [grid]))
        assert (stack[0].area, stack[0].holes) == (2 * 40 * 80 - 40 * 40, 39 * 39)


def test_more_points_than_the_batch_before_led_one_to_expect(tuned, monkeypatch):
    steps = np.arange(2000)
    straight = np.r_[np.c_[steps, 0 * steps], [(2000, 9), (0, 9)]]
    toothed = np.r_[np.c_[steps, steps % 2], [(2000, 9), (0, 9)]]
    slicer, moved = tuned(batch_segments=4100), transfers(monkeypatch)
    stack = made_by("gpu", slice_soups(slicer, [[straight], [toothed]]))
    assert [len(layer.rings[0]) for layer in stack] == [4, 2002]
    # The survey, two batches, and the second's rings once more.
    assert moved["trips"] == 4


@pytest.mark.parametrize("guess", [0, 100, 2560, 9000, 1 << 40])
def test_a_wrong_guess_of_a_cuts_size_changes_nothing(tuned, monkeypatch, guess):
    expected = tuned().slice(CONE, Settings(layer_height=0.02))
    monkeypatch.setattr(MeshOutlines, "_guess_segments", lambda _: guess)
    stack = made_by("gpu", tuned(batch_segments=5000).slice(CONE, Settings(layer_height=0.02)))
    assert (as_bytes(stack), dict(stack.counts)) == (as_bytes(expected), dict(expected.counts))


def test_commands_encoded_ahead_serve_other_meshes_rightly(slicer):
    for side in (1, 2, 3, 300, 4, 5, 6):
        mesh = Mesh.joined([prism(rectangle(2 * n, 0, 2 * n + 1, side), 0, 1) for n in range(side)])
        assert made_by("gpu", slicer.slice(mesh)).areas.tolist() == [side**2] * 5
