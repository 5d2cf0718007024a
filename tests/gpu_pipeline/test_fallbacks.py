"""A layer that the GPU cannot finish is redone alone, and says why and where."""

import numpy as np
import pytest

from benchmarks.soups import random_soups
from gpu_pipeline import Mesh, Settings
from tests.gpu_pipeline import clipper
from tests.gpu_pipeline.exact import FILLS, Arrangement, canonical, edges_of, exact_rings
from tests.gpu_pipeline.expectations import assert_regions, grid_rings, made_by, shapes_of
from tests.gpu_pipeline.internals import before_each_run
from tests.gpu_pipeline.sabotage import last_write
from tests.gpu_pipeline.soups import slice_soups
from tests.shapes import box, circle, rectangle, without_faces

pytestmark = pytest.mark.usefixtures("repeated_soups")

PLAIN = [rectangle(0, 0, 10, 10), rectangle(5, 5, 15, 15)]


@pytest.fixture(params=["gpu", "hybrid"])
def engine(request):
    return request.param


def middle_layer_falls_back(slicer, engine, soup, kind, rings):
    stack = slice_soups(slicer, [PLAIN, PLAIN, soup, PLAIN, PLAIN], engine=engine)
    assert (stack.engine, stack.reason) == (engine, None)
    assert [layer.source for layer in stack] == ["gpu", "gpu", "cpu", "gpu", "gpu"]
    assert (stack[2].fallback.kind, stack[1].reason) == (kind, None)
    plain = exact_rings(PLAIN)
    assert shapes_of(stack) == [plain, plain, canonical(rings), plain, plain]
    return stack[2]


def test_open(slicer):
    torn = without_faces(box((0, 0, 1), (4, 3, 2)), 0, 4)
    mesh = Mesh.joined([box((0, 0, 0), (4, 3, 1)), torn, box((0, 0, 2), (4, 3, 3))])
    stack = slicer.slice(mesh, Settings(layer_height=1))
    assert (stack.engine, stack.areas.tolist()) == ("gpu", [12] * 3)
    assert [layer.source for layer in stack] == ["gpu", "cpu", "gpu"]
    assert (stack[1].fallback.kind, stack[1].reason) == ("open", "Open contour: a gap of 4 mm was bridged.")
    assert stack[1].fallback.places.tolist() == [[0, 0], [4, 0]]


def test_budget_of_a_batch(tuned, engine):
    pile = [rectangle(100, 200, 110, 210)] * 200
    layer = middle_layer_falls_back(tuned(most_tests=20_000), engine, pile, "budget", pile[:1])
    assert "work budget" in layer.reason
    assert np.abs(layer.fallback.places - (105, 205)).max() <= 5


def test_a_cell_with_more_segments_than_a_kernel_may_loop_over(slicer, engine):
    pile = [rectangle(0, 0, 3, 3)] * 4200
    middle_layer_falls_back(slicer, engine, pile, "budget", pile[:1])


def test_layers_that_pass_the_budget_only_together_stay_on_the_gpu(tuned, engine):
    pile = [rectangle(0, 0, 10, 10)] * 20
    stack = made_by(engine, slice_soups(tuned(most_tests=40_000), [pile] * 40, engine=engine))
    assert stack.areas.tolist() == [100] * 40


def test_capacity(tuned, engine):
    ring = np.rint(circle(5e8, 10_000)).astype(int)
    slicer = tuned(device_bytes=1 << 20)
    assert "device memory" in middle_layer_falls_back(slicer, engine, [ring], "capacity", [ring]).reason


@pytest.mark.parametrize("rounds", [0, 1, 2])
def test_unsettled(tuned, engine, rounds):
    soups = random_soups(1, 30, ["slivers", "lattice"])
    exact = [Arrangement(edges_of(soup)).settled(FILLS["nonzero"]) for soup in soups]
    stack = slice_soups(tuned(settling_rounds=rounds), soups, engine=engine)
    unsettled = {index: "unsettled" for index, (_, needed) in enumerate(exact) if needed > rounds}
    assert 0 < len(unsettled) < len(soups)
    assert {index: fallback.kind for index, fallback in stack.fallbacks.items()} == unsettled
    assert_regions(stack)
    for soup, (rings, _), layer in zip(soups, exact, stack, strict=True):
        slack = 2 * clipper.length(soup) if layer.fallback else 0
        assert clipper.area_between(grid_rings(layer), rings) <= slack
        if layer.fallback:
            assert np.min(np.concatenate(soup)) <= layer.fallback.places.min()


def test_self_check(slicer, engine, monkeypatch):
    """The end of a piece is moved, so its layer's output no longer closes."""

    def spoil(_, recording):
        if site := last_write(recording, "pieces", 1, "end"):
            site.spoil(recording, "one more")

    before_each_run(monkeypatch, spoil)
    stack = slice_soups(slicer, [PLAIN] * 3, engine=engine)
    assert shapes_of(stack) == [exact_rings(PLAIN)] * 3
    assert [layer.source for layer in stack] == ["cpu", "gpu", "gpu"]
    assert (stack[0].fallback.kind, len(stack[0].fallback.places)) == ("self-check", 1)


def test_a_layer_that_is_open_and_crowded_keeps_its_bridges_and_both_reasons(tuned, engine):
    pile = [box((0, 0, 0), (1, 1, 1))] * 200
    mesh = Mesh.joined([*pile, without_faces(box((5, 0, 0), (7, 2, 1)), 0, 4)])
    layer = tuned(most_tests=20_000).slice(mesh, Settings(layer_height=1, engine=engine))[0]
    assert (layer.area, len(layer.fallback.bridges)) == (5, 1)
    assert "bridged" in layer.reason
    assert "work budget" in layer.reason


def test_a_flag_follows_its_layer_through_operations(slicer):
    mesh = Mesh.joined([box((0, 0, 0), (4, 3, 1)), without_faces(box((0, 0, 1), (4, 3, 2)), 0, 4)])
    stack = slicer.slice(mesh, Settings(layer_height=1, offset=0.1, closing=0.1, check=True))
    for result in (stack, slicer.union(stack, stack), *stack.checks.values()):
        assert [layer.source for layer in result] == ["gpu", "cpu"]
        assert result[1].fallback.bridges.shape == (1, 2, 2)
