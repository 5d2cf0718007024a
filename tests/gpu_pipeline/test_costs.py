"""Each layer says how it was made, and what its union took."""

import pickle
from itertools import combinations

import numpy as np
import pytest

from benchmarks.soups import random_soups, soup_mesh
from gpu_pipeline import Assembly, Mesh, Settings
from tests.gpu_pipeline.exact import FILLS, Arrangement, edges_of
from tests.gpu_pipeline.expectations import made_by
from tests.gpu_pipeline.soups import slice_soups, soup_settings
from tests.shapes import box, rectangle, without_faces

SOUPS = random_soups(7, 24, ["slivers", "lattice", "voxels"])
MILLIMETRE = Settings(layer_height=1)


def crossings_of(edges):
    def straddles(edge, other):
        (x0, y0), (x1, y1) = edge
        first, second = ((x1 - x0) * (y - y0) - (y1 - y0) * (x - x0) for x, y in other)
        return first * second < 0

    return sum(straddles(a, b) and straddles(b, a) for a, b in combinations(edges, 2))


@pytest.fixture(scope="module")
def expected():
    edges = [edges_of(soup) for soup in SOUPS]
    return {
        "segments": [len(one) for one in edges],
        "crossings": [crossings_of(one) for one in edges],
        "rounds": [1 + Arrangement(one).settled(FILLS["nonzero"])[1] for one in edges],
    }


def costs_of(stack):
    return {name: values.tolist() for name, values in stack.costs.items()}


@pytest.mark.parametrize("batch_segments", [None, 200])
def test_costs_are_those_of_brute_force(tuned, engine, expected, batch_segments):
    stack = made_by(engine, slice_soups(tuned(batch_segments=batch_segments), SOUPS, engine=engine))
    assert max(expected["rounds"]) > 2
    assert costs_of(stack) == ({"segments": expected["segments"]} if engine == "cpu" else expected)


def test_meshes_that_are_cut_apart_add_up_and_later_steps_do_not_count(slicer, expected):
    model = Assembly([soup_mesh(SOUPS)], negatives=[soup_mesh(SOUPS[::-1])])
    costs = costs_of(made_by("gpu", slicer.slice(model, soup_settings(SOUPS, offset=2))))
    for name, combine in (("segments", np.add), ("crossings", np.add), ("rounds", np.maximum)):
        assert costs[name] == combine(expected[name], expected[name][::-1]).tolist()


def test_an_unsettled_layer_keeps_what_the_gpu_counted(tuned, expected):
    stack = slice_soups(tuned(settling_rounds=1), SOUPS)
    assert stack.fallbacks
    assert costs_of(stack) == expected | {"rounds": np.minimum(expected["rounds"], 2).tolist()}


@pytest.fixture
def mixed(tuned):
    """Layers that are plain, open, crowded, both, and empty, and a last plain one."""
    torn = [without_faces(box((5, 0, z), (7, 2, z + 1)), 0, 4) for z in (1, 3)]
    piles = [box((0, 0, 2), (1, 1, 4))] * 200
    slicer = tuned(most_tests=200_000)
    return slicer, Mesh.joined([box((0, 0, 0), (4, 3, 1)), *torn, *piles, box((0, 0, 5), (4, 3, 6))])


@pytest.mark.parametrize("engine", ["gpu", "hybrid"])
def test_what_the_gpu_never_counted_is_unknown(mixed, engine):
    slicer, mesh = mixed
    assert costs_of(slicer.slice(mesh, Settings(layer_height=1, engine=engine))) == {
        "segments": [8, 7, 1600, 1607, 0, 8],
        "crossings": [0, 0, -1, -1, 0, 0],
        "rounds": [1, 1, 1, 1, 0, 1],
    }


def test_states_follow_their_layers_through_operations(mixed):
    slicer, mesh = mixed
    stack = slicer.slice(mesh, MILLIMETRE)
    plain = slicer.slice(box((0, 0, 0), (9, 1, 6)), MILLIMETRE)
    results = [
        stack,
        slicer.slice(mesh, Settings(layer_height=1, engine="hybrid")),
        slicer.slice(mesh, Settings(layer_height=1, offset=0.1, closing=0.1)),
        slicer.slice(Assembly([box((0, 0, 0), (9, 9, 6))], negatives=[mesh]), MILLIMETRE),
        slicer.offset(stack, 0.2),
        slicer.union(plain, stack),
        pickle.loads(pickle.dumps(stack)),
    ]
    for result in results:
        assert result.states.tolist() == [0, 1, 2, 2, 0, 0]
        assert [layer.state for layer in result] == ["gpu", "bridged", "cpu", "cpu", "gpu", "gpu"]
        assert [layer.source for layer in result] == ["gpu", "cpu", "cpu", "cpu", "gpu", "gpu"]
    assert slicer.slice(mesh, Settings(layer_height=1, engine="cpu")).states.tolist() == [2] * 6


def test_states_put_no_open_layer_into_words(slicer, monkeypatch):
    monkeypatch.setattr("gpu_pipeline.cpu.gaps.account.GapAccount._fallback", lambda *_: pytest.fail("made"))
    stack = slicer.slice(without_faces(box((0, 0, 0), (4, 3, 2)), 0, 4), Settings(layer_height=1, offset=0.1))
    assert stack.states.tolist() == [1, 1]


def test_only_a_slice_has_costs_and_a_pickle_keeps_them(slicer):
    stack = slice_soups(slicer, [[rectangle(0, 0, 10, 10), rectangle(5, 5, 15, 15)]], check=True)
    assert costs_of(pickle.loads(pickle.dumps(stack))) == {"segments": [8], "crossings": [2], "rounds": [1]}
    assert not any(one.costs for one in (slicer.offset(stack, 1), *stack.checks.values()))
