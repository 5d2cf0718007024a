"""A reproducer goes through its file, and gives the layer that it was taken from."""

import json
from dataclasses import replace

import numpy as np
import pytest

from app.job import run
from app.projects import project_of
from app.readers.reproducer import MAX_BYTES, read_reproducer
from app.writers.reproducer import write_reproducer
from gpu_pipeline import Assembly, InputError, Mesh, Settings, Slicer, toolkit
from tests.gpu_pipeline.internals import started_devices, tuned_slicer
from tests.gpu_pipeline.remade import BAR, COARSE, CONE, FALLBACKS, PILE, PLATES, TORN, bytes_of
from tests.shapes import rectangle

ENGINES = ("gpu", "hybrid", "cpu")


@pytest.fixture(scope="module")
def slicer():
    with Slicer() as slicer:
        yield slicer


@pytest.fixture
def path(tmp_path):
    return tmp_path / "case.layercase"


def through_file(slicer, stack, index, path):
    write_reproducer(slicer.reproducer(stack, index), path)
    return read_reproducer(path)


def replayed(slicer, reproducer, engine):
    stack = slicer.replay(reproducer, replace(reproducer.settings, engine=engine))
    assert (len(stack), stack.engine) == (1, engine)
    return stack[0]


def assert_same(again, layer):
    assert bytes_of(again) == bytes_of(layer)
    assert [ring.tolist() for ring in again.rings] == [ring.tolist() for ring in layer.rings]
    assert (again.state, again.reason, again.thickness) == (layer.state, layer.reason, layer.thickness)
    for name in ("kind", "places", "bridges", "boxes", "inner_chains", "measure") if layer.fallback else ():
        assert np.array_equal(getattr(again.fallback, name), getattr(layer.fallback, name)), name


@pytest.mark.parametrize("name", PLATES)
def test_the_same_bytes_under_each_engine(slicer, path, name):
    groups, kinds = PLATES[name]
    stacks = {engine: slicer.slice_groups(groups, replace(COARSE, engine=engine)) for engine in ENGINES}
    reproducer = through_file(slicer, stacks["gpu"], 2, path)
    for engine, stack in stacks.items():
        assert_same(replayed(slicer, reproducer, engine), stack[2])
    again = slicer.replay(reproducer)
    assert (reproducer.outcome.engine, toolkit.Outcome.of(again[0])) == ("gpu", reproducer.outcome)
    assert {name: costs[0] for name, costs in again.costs.items()} == {
        name: costs[2] for name, costs in stacks["gpu"].costs.items()
    }
    trace = slicer.trace(again, 0)
    assert (trace.is_layer, [union.kind for union in trace.unions]) == (True, kinds)


@pytest.mark.parametrize("name", [*FALLBACKS, "open and crowded"])
def test_the_same_fallback(monkeypatch, path, name):
    both = {"most_tests": 20_000}, Mesh.joined([PILE, TORN]), Settings(heights=[1]), "open"
    tuning, mesh, settings, kind, *_ = FALLBACKS.get(name, both)
    started_devices(monkeypatch)
    with tuned_slicer(**tuning) as slicer:
        stack = slicer.slice(mesh, settings)
        reproducer = through_file(slicer, stack, 0, path)
        assert (reproducer.outcome.state, reproducer.outcome.fallback) == ("cpu", kind)
        for engine in ("gpu", "hybrid"):
            assert (
                toolkit.Outcome.of(again := replayed(slicer, reproducer, engine))[1:]
                == reproducer.outcome[1:]
            )
            first = stack[0].fallback
            assert (again.fallback.measure, again.fallback.limit) == (first.measure, first.limit)
            # A replay has no mesh to cut, so it needs other amounts of memory.
            assert again.reason == first.reason or first.kind == "capacity"
        assert bytes_of(replayed(slicer, reproducer, "cpu")) == bytes_of(stack[0])


def test_a_turned_and_scaled_model_and_a_region(slicer, path):
    far = Assembly([CONE, BAR]).transformed([[1, 0, 0, -1e4], [0, 1, 0, 7.3], [0, 0, 1, 3], [0, 0, 0, 1]])
    turned = slicer.slice(far, Settings(layer_height=3, axis="y", scale=2.5, resolution=0.003, closing=0.2))
    region = slicer.region([rectangle(0, 0, 9, 9), rectangle(4, 4, 20, 6)], Settings(fill="evenodd"))
    for layer in (turned[4], region[0]):
        assert_same(slicer.replay(through_file(slicer, layer.stack, layer.index, path))[0], layer)


def test_a_hollowed_layer_is_recorded_as_it_was_before(slicer, path):
    hollow = slicer.slice(CONE, replace(COARSE, hollow=0.5))
    reproducer = through_file(slicer, hollow, 1, path)
    assert (hollow[1].holes, reproducer.left_out) == (1, ("hollowing",))
    assert reproducer.outcome == toolkit.Outcome.of(slicer.slice(CONE, COARSE)[1])


def test_an_empty_layer_makes_none(slicer):
    with pytest.raises(InputError, match="no segments"):
        slicer.reproducer(slicer.slice(CONE, Settings(heights=[1, 9], engine="cpu")), 1)


@pytest.fixture
def stored(slicer, path):
    stack = slicer.slice(Assembly([BAR], [TORN]), replace(COARSE, engine="cpu"))
    write_reproducer(slicer.reproducer(stack, 1), path)
    return json.loads(path.read_text())


def operation(kind, *inputs):
    return {"kind": kind, "inputs": inputs, "group": 0, "negative": False}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"format": "other"}, "not a reproducer"),
        ({"version": 2}, "version 2"),
        ({"layerscope": "\x1b[2J"}, "damaged"),
        ({"origin": [1 << 70, 0]}, "damaged"),
        ({"groups": []}, "each of its groups"),
        ({"groups": [{"fill": "some"}]}, "fill"),
        ({"groups": [{"hollow": 1}]}, "damaged"),
        ({"operations": [operation("union", 0, 1)]}, "lacks inputs"),
        ({"operations": [operation("cut", 0), operation("cut", 1), operation("union", 1, 1)]}, "twice"),
        ({"cuts": [{"segments": []}] * 2}, "no segments"),
        ({"cuts": [{"segments": [[0, 0, 1, 1]]}] * 2}, "closed contours"),
        ({"cuts": [{"segments": [[0, 0, 1 << 30, 0], [1 << 30, 0, 0, 0]]}] * 2}, "grid steps"),
        ({"cuts": [{"segments": [[0, 0, 1]]}] * 2}, "damaged"),
    ],
)
def test_a_damaged_file_is_refused(slicer, stored, path, change, words):
    path.write_text(json.dumps(stored | change))
    with pytest.raises(InputError, match=words):
        run(project_of([path]), slicer=slicer)


def test_a_file_that_is_cut_off_or_huge(stored, path):
    path.write_text(json.dumps(stored)[:-9])
    with pytest.raises(InputError, match=r"case\.layercase: It is damaged"):
        read_reproducer(path)
    with path.open("wb") as stream:
        stream.truncate(MAX_BYTES + 1)
    with pytest.raises(InputError, match="past the limit of 32 MiB"):
        read_reproducer(path)


def test_a_changed_byte_gives_a_layer_or_an_error(slicer, stored, path):
    random, whole, outcomes = np.random.default_rng(5), path.read_bytes(), set()
    for _ in range(200):
        text = bytearray(whole)
        text[random.integers(len(text))] = random.choice(list(b'0123456789-e.,"[]\xff'))
        path.write_bytes(text)
        try:
            outcomes.add(len(slicer.replay(read_reproducer(path))))
        except InputError:
            outcomes.add("refused")
    assert outcomes == {1, "refused"}
