"""Bad input and input past a limit are refused by name, before the memory is taken."""

import tracemalloc
from contextlib import contextmanager

import numpy as np
import pytest

from gpu_pipeline import Assembly, InputError, Mesh, Settings
from tests.gpu_pipeline.expectations import made_by
from tests.shapes import box, circle, prism, rectangle

CUBE = box((0, 0, 0), (10, 10, 10))
POSITIVE = ["layer_height", "first_layer_height", "resolution", "scale", "min_wall"]
NOT_NEGATIVE = ["max_gap", "closing", "overhang_angle"]


@contextmanager
def refused_cheaply(words):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=words):
            yield
        assert tracemalloc.get_traced_memory()[1] < 32 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("names", "values"),
    [
        (POSITIVE, [0, -0.0]),
        (POSITIVE + NOT_NEGATIVE, [-1, -1e-300]),
        ([*POSITIVE, *NOT_NEGATIVE, "offset"], [np.nan, np.inf, -np.inf, "0.2", [1]]),
        (["overhang_angle"], [90, 120]),
        (["engine", "fill", "units", "axis"], ["", "furlong", None, 3]),
    ],
)
def test_bad_settings(names, values):
    for name in names:
        for value in values:
            with pytest.raises(InputError, match=name.replace("_", " ")):
                Settings(**{name: value})


@pytest.mark.parametrize("heights", [[], [2, 1], [1, 1], [1, np.nan], [np.inf], ["1"], [[1, 2]], 5], ids=str)
def test_bad_heights(heights):
    with pytest.raises(InputError, match="height"):
        Settings(heights=heights)


def test_numpy_numbers_are_numbers(slicer):
    settings = Settings(layer_height=np.float32(2.5), scale=np.int64(2), resolution=np.float64(0.01))
    assert made_by("gpu", slicer.slice(CUBE, settings)).areas.tolist() == [400] * 8


@pytest.mark.parametrize(
    ("vertices", "faces", "words"),
    [
        (CUBE.vertices, [], "no triangles"),
        ([], CUBE.faces, "0 vertices"),
        (CUBE.vertices, [(0, 1, 8)], "index 8"),
        (CUBE.vertices, [(0, 1, -1)], "index -1"),
        (CUBE.vertices, [(0, 1, 1 << 32)], "index 4294967296"),
        (CUBE.vertices, [(0, 1, 2, 3)], "faces .* three columns"),
        (CUBE.vertices, [(0, 1, 2), (0, 1)], "faces .* three columns"),
        (CUBE.vertices, [(0, 1, 2.5)], "faces must be integers"),
        (CUBE.vertices[:, :2], CUBE.faces, "vertices .* three columns"),
        ([("a", "b", "c")], [(0, 0, 0)], "vertices must be real numbers"),
        ([(0, 0, 0), (1, 0, 0), (0, np.nan, 1)], [(0, 1, 2)], "not finite"),
        ([(0, 0, 0), (1, 0, 0), (0, np.inf, 1)], [(0, 1, 2)], "not finite"),
    ],
)
def test_bad_meshes(vertices, faces, words):
    with pytest.raises(InputError, match=words):
        Mesh(vertices, faces)


def test_an_assembly_of_nothing_but_negatives():
    with pytest.raises(InputError, match="nothing to slice"):
        Assembly([], [CUBE])


def test_too_many_triangles(slicer):
    limit = "limit of 50,000,000 triangles"
    with refused_cheaply(limit):
        Mesh(CUBE.vertices, np.broadcast_to([0, 1, 2], (50_000_001, 3)))
    copies = [Mesh(CUBE.vertices, np.tile(CUBE.faces, (5000, 1)))] * 834
    with refused_cheaply(limit):
        Mesh.joined(copies)
    with refused_cheaply(limit):
        slicer.slice(Assembly(copies[:1], copies[1:]))


@pytest.mark.parametrize(
    "settings",
    [{"layer_height": 1e-6}, {"layer_height": 5e-324}, {"scale": 1e200}, {"heights": range(100_001)}],
    ids=str,
)
def test_too_many_layers(slicer, settings):
    with refused_cheaply("limit of 100,000 layers"):
        slicer.slice(CUBE, Settings(**settings))


def test_an_enormous_count_is_given_briefly(slicer):
    with pytest.raises(InputError, match=r"^1\.00e\+201 layers is past"):
        slicer.slice(CUBE, Settings(layer_height=1e-200))


def test_the_last_layer_within_the_limit_and_the_first_past_it(slicer):
    def posts(top):
        return Mesh.joined([box((0, 0, 0), (1, 1, 1)), box((0, 0, top - 1), (2, 2, top))])

    stack = made_by("gpu", slicer.slice(posts(100_000), Settings(layer_height=1)))
    assert (len(stack), stack[-1].area, stack.volume) == (100_000, 4, 5)
    with refused_cheaply("100,001 layers"):
        slicer.slice(posts(100_001), Settings(layer_height=1))


def test_too_many_segments(slicer, engine):
    slicer.warm_up(Settings(engine=engine))
    with refused_cheaply("limit of 400,000,000 cut segments"):
        slicer.slice(prism(circle(50, 30_000), 0, 100), Settings(layer_height=0.001, engine=engine))
    assert made_by(engine, slicer.slice(CUBE, Settings(engine=engine)))[0].area == 100


@pytest.mark.parametrize("settings", [{"scale": 1e308}, {"offset": 1e308}, {"closing": 1e308}], ids=str)
def test_a_size_past_all_numbers(slicer, settings):
    with pytest.raises(InputError, match="too large"):
        slicer.slice(CUBE, Settings(**settings))


@pytest.mark.parametrize(
    "rings",
    [[[(0, 0), (1, 1)]], [[(0, 0, 0)] * 3], [[(0, 0), (1,), (2, 2)]], [[(0, 0), (1, 0), (np.nan, 1)]], "ab"],
)
def test_bad_polygons(slicer, rings):
    with pytest.raises(InputError, match="polygon"):
        slicer.region(rings)


def test_bad_operations(slicer):
    stack, square = slicer.slice(CUBE), slicer.region([rectangle(0, 0, 1, 1)])
    for work, words in [
        (lambda: slicer.union(stack, square), "same cut heights"),
        (lambda: slicer.union(stack, slicer.slice(CUBE, Settings(resolution=0.01))), "same resolution"),
        (lambda: slicer.union(square, slicer.region([rectangle(2e5, 0, 2e5 + 1, 1)])), "grid steps"),
        (lambda: slicer.offset(square, 1e5), "grid steps"),
        (lambda: slicer.offset(square, np.nan), "offset"),
        (lambda: slicer.closing(square, -1), "closing"),
        (lambda: slicer.check(stack, "spelling"), "check must be one of islands"),
        (lambda: slicer.check(stack, "thin_walls", min_wall=0), "min wall"),
        (lambda: slicer.check(stack, "overhangs", overhang_angle=90), "overhang angle"),
    ]:
        with pytest.raises(InputError, match=words):
            work()
