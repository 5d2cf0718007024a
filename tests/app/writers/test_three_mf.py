"""Read back by lib3mf, the 3MF Consortium's own library, in its strict mode."""

import numpy as np
import pytest

from app.writers import ExportOptions, export
from gpu_pipeline import Assembly, InputError, Mesh
from tests.app.parts import prism, rectangle, without_wall
from tests.app.writers.bracket import RINGS, bracket, canonical

lib3mf = pytest.importorskip("lib3mf", reason="lib3mf has no wheel for Linux on Arm")


@pytest.fixture
def read():
    model = lib3mf.get_wrapper().CreateModel()

    def read_only_object(path):
        reader = model.QueryReader("3mf")
        reader.SetStrictModeActive(True)
        reader.ReadFromFile(str(path))
        assert reader.GetWarningCount() == 0
        assert model.GetUnit() == lib3mf.ModelUnit.MilliMeter
        objects = model.GetMeshObjects()
        assert objects.Count() == model.GetBuildItems().Count() == 1 and objects.MoveNext()
        return objects.GetCurrentMeshObject()

    return read_only_object


def slices_of(part):
    stack = part.GetSliceStack()
    return [stack.GetSlice(index) for index in range(stack.GetSliceCount())]


def rings_of(one_slice):
    points = np.array([vertex.Coordinates[:] for vertex in one_slice.GetVertices()])
    for number in range(one_slice.GetPolygonCount()):
        *indices, last = one_slice.GetPolygonIndices(number)
        assert last == indices[0]
        yield points[indices]


def corners_of(part):
    vertices = np.array([vertex.Coordinates[:] for vertex in part.GetVertices()])
    return [vertices.min(axis=0).tolist(), vertices.max(axis=0).tolist()]


def test_slices_and_mesh_read_back(stack, tmp_path, read):
    part = read(export(stack, tmp_path / "part.3mf", model=bracket()).path)
    assert [one.GetZTop() for one in slices_of(part)] == [1, 2, 3, 4]
    assert [canonical(rings_of(one)) for one in slices_of(part)] == list(map(canonical, RINGS))
    assert corners_of(part) == [[100, -40, 0], [130, -20, 4]]
    assert part.GetSlicesMeshResolution() == lib3mf.SlicesMeshResolution.Fullres


def test_the_mesh_is_welded_and_placed_as_it_was_sliced(sliced, tmp_path, read):
    box = prism(rectangle(0, 5, 1, 7), 0, 3)
    corners = box.vertices[np.concatenate([box.faces, [[0, 0, 1]]])].reshape(-1, 3)
    soup = Mesh(corners, np.arange(len(corners)).reshape(-1, 3))
    part = read(export(sliced(soup, units="cm", axis="y"), tmp_path / "box.3mf", model=soup).path)
    assert (part.GetVertexCount(), part.GetTriangleCount()) == (8, 12)
    assert part.IsManifoldAndOriented()
    assert corners_of(part) == [[0, -30, 0], [10, 0, 20]]
    assert canonical(rings_of(slices_of(part)[0])) == canonical([rectangle(0, -30, 10, 0)])


def test_a_range_starts_at_its_own_bottom(stack, tmp_path, read):
    part = read(export(stack, tmp_path / "part.3mf", ExportOptions(layers=range(3, 4)), model=bracket()).path)
    assert (part.GetSliceStack().GetBottomZ(), [one.GetZTop() for one in slices_of(part)]) == (3, [4])
    assert part.GetSlicesMeshResolution() == lib3mf.SlicesMeshResolution.Lowres


def test_a_negative_is_not_written_as_material(sliced, tmp_path, read):
    model = Assembly([prism(rectangle(0, 0, 9, 9), 0, 1)], [prism(rectangle(5, -5, 20, 20), -1, 2)])
    part = read(export(sliced(model), tmp_path / "cut.3mf", model=model).path)
    assert corners_of(part) == [[0, 0, 0], [9, 9, 1]]
    assert canonical(rings_of(slices_of(part)[0])) == canonical([rectangle(0, 0, 5, 9)])
    assert part.GetSlicesMeshResolution() == lib3mf.SlicesMeshResolution.Lowres


def test_models_that_touch_stay_manifold(sliced, tmp_path, read):
    model = Assembly([prism(rectangle(0, 0, 9, 9), 0, 1), prism(rectangle(9, 0, 18, 9), 0, 1)])
    assert read(export(sliced(model), tmp_path / "both.3mf", model=model).path).IsManifoldAndOriented()


def test_an_open_mesh_does_not_stand_in_for_its_bridged_layers(sliced, tmp_path, read):
    model = without_wall(prism(rectangle(0, 0, 9, 9), 0, 1), 9)
    part = read(export(sliced(model), tmp_path / "open.3mf", model=model).path)
    assert part.GetSlicesMeshResolution() == lib3mf.SlicesMeshResolution.Lowres


def test_the_model_is_needed(stack, tmp_path):
    with pytest.raises(InputError, match="needs the model"):
        export(stack, tmp_path / "part.3mf")
