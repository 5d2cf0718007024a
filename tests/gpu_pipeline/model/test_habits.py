"""The results fit what Python programs already use."""

import copy
import pickle

import numpy as np
import pytest
import shapely
import trimesh

from benchmarks.soups import random_soups, soup_mesh
from gpu_pipeline import Assembly, InputError, Mesh, Settings
from tests.gpu_pipeline.expectations import as_bytes, made_by
from tests.gpu_pipeline.soups import pixels, slice_soups, soup_settings
from tests.shapes import box, inside_out, rectangle, without_faces

TUBE = Mesh.joined([box((0, 0, 0), (6, 6, 2)), inside_out(box((2, 2, 0), (4, 4, 2)))])


def test_a_trimesh_is_sliced_as_it_is(tuned, engine):
    slicer, settings = tuned(cache_bytes=1 << 20), Settings(engine=engine, layer_height=1)
    part, drill = trimesh.creation.box((4, 3, 2)), trimesh.creation.box((1, 1, 9))
    assert made_by(engine, slicer.slice(part, settings)).areas.tolist() == [12, 12]
    assert slicer.slice(part, settings).reused
    assert slicer.slice(Assembly([part], [drill]), settings).areas.tolist() == [11, 11]
    part.vertices[:, 0] *= 2
    assert slicer.slice(part, settings).areas.tolist() == [24, 24]


@pytest.mark.parametrize(
    ("given", "words"),
    [(trimesh.Scene(trimesh.creation.box()), "A Scene cannot be sliced"), (trimesh.Trimesh(), "empty")],
)
def test_what_trimesh_has_that_is_no_mesh(slicer, given, words):
    with pytest.raises(InputError, match=words):
        slicer.slice(given)


@pytest.mark.parametrize("copied", [lambda stack: pickle.loads(pickle.dumps(stack)), copy.deepcopy])
@pytest.mark.parametrize("is_nested", [False, True])
def test_a_stack_survives_pickling_whole(slicer, engine, copied, is_nested):
    model = Assembly([TUBE, without_faces(box((9, 0, 1), (12, 3, 2)), 0, 4)])
    sliced = slicer.slice(model, Settings(engine=engine, layer_height=1, check=True))
    for stack in (sliced, slicer.offset(sliced, 0.1), slicer.region([rectangle(0, 0, 1, 1)])):
        nesting = stack.nesting if is_nested else None
        twin = copied(stack)
        assert as_bytes(twin) == as_bytes(stack)
        for name in ("settings", "timings", "counts", "size", "volume", "engine", "warnings", "derived"):
            assert getattr(twin, name) == getattr(stack, name)
        assert [layer.reason for layer in twin] == [layer.reason for layer in stack]
        assert {kind: as_bytes(one) for kind, one in twin.checks.items()} == {
            kind: as_bytes(one) for kind, one in stack.checks.items()
        }
        assert np.array_equal(twin.cut_segments(0), stack.cut_segments(0))
        assert twin.nesting.engine == (nesting.engine if nesting else "cpu")
        assert np.array_equal(twin.nesting.parents, stack.nesting.parents)
        assert not any(array.flags.writeable for array in (twin.points, twin.z, twin.nesting.parents))
        assert slicer.union(twin, stack).volume == stack.volume


def test_a_layer_and_a_polygon_are_shapes(slicer):
    stack = slicer.slice(Assembly([TUBE, box((9, 0, 0), (10, 1, 1))]), Settings(heights=[0.5, 5]))
    tube = shapely.box(0, 0, 6, 6) - shapely.box(2, 2, 4, 4)
    assert shapely.geometry.shape(stack[0]).equals(tube | shapely.box(9, 0, 10, 1))
    assert shapely.geometry.shape(max(stack[0].polygons, key=lambda one: one.area)).equals(tube)
    assert shapely.geometry.shape(stack[1]).is_empty


def test_shapes_are_valid_even_where_holes_touch_their_outer_and_each_other(slicer, engine):
    pictures = np.random.default_rng(1).random((20, 9, 9)) < 0.7
    stack = slice_soups(slicer, [pixels(picture) for picture in pictures], engine=engine)
    assert any(len(np.unique(ring, axis=0)) < len(ring) for layer in stack for ring in layer.rings)
    for layer, picture in zip(stack, pictures, strict=True):
        shape = shapely.geometry.shape(layer)
        assert shape.is_valid, shapely.is_valid_reason(shape)
        assert shape.equals(shapely.union_all([shapely.Polygon(square) for square in pixels(picture)]))


def test_shapes_are_valid_where_a_corner_touches_the_middle_of_an_edge(slicer, engine):
    frame = [
        rectangle(0, 0, 5, 1),
        rectangle(4, 0, 5, 4),
        rectangle(0, 3, 5, 4),
        np.array([(1, 1), (2, 3), (0, 3)]),
    ]
    soups = [frame, *random_soups(3, 150, ["lattice", "voxels"])]
    stack = slicer.slice(
        soup_mesh(soups).transformed(np.diag([0.1, 0.1, 1, 1])),
        soup_settings(soups, resolution=0.1, engine=engine),
    )
    for layer in stack:
        for part in (layer, *layer.polygons):
            shape = shapely.geometry.shape(pickle.loads(pickle.dumps(part)) if layer.index == 0 else part)
            assert shape.is_valid, (layer, shapely.is_valid_reason(shape))
            assert shape.area == pytest.approx(part.area)
