"""Read back by lib3mf, the 3MF Consortium's own library, in its strict mode."""

import tracemalloc
import zipfile

import numpy as np
import pytest
import trimesh

from app.writers import ExportOptions, export, three_mf_mesh
from gpu_pipeline import Assembly, InputError, Mesh, Settings, Slicer
from tests.app.parts import prism, rectangle, without_wall
from tests.app.writers.bracket import RINGS, bracket, canonical
from tests.shapes import box, circle, inside_out, loft, tetrahedron, without_faces

lib3mf = pytest.importorskip("lib3mf", reason="lib3mf has no wheel for Linux on Arm")


@pytest.fixture
def read():
    models = []  # An object is valid only while its model lives.

    def read_only_object(path):
        models.append(model := lib3mf.get_wrapper().CreateModel())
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


def cube(low, high):
    return box([low] * 3, [high] * 3)


def hollow():
    return Mesh.joined([cube(0, 10), inside_out(cube(2, 8))])


def volumes_of(part):
    """Of each body, rising. One that faces inward has a negative volume."""
    vertices = [vertex.Coordinates[:] for vertex in part.GetVertices()]
    faces = [triangle.Indices[:] for triangle in part.GetTriangleIndices()]
    bodies = trimesh.Trimesh(vertices, faces, process=False).split(only_watertight=False, repair=False)
    return sorted(round(body.volume) for body in bodies)


@pytest.fixture
def written(sliced, tmp_path, read):
    """Whether the mesh is marked as good as the layers, and the volumes of its bodies."""

    def written(model, stack=None):
        path = export(sliced(model) if stack is None else stack, tmp_path / "part.3mf", model=model).path
        part = read(path)
        is_full = part.GetSlicesMeshResolution() == lib3mf.SlicesMeshResolution.Fullres
        with zipfile.ZipFile(path) as package:
            assert (b'requiredextensions="s"' in package.read("3D/3dmodel.model")) != is_full
        return is_full, volumes_of(part)

    return written


MIRROR = np.diag([-1, 1, 1, 1])
REPAIRABLE = {
    "inside out": (inside_out(cube(0, 10)), [1000]),
    "a cavity": (hollow(), [-216, 1000]),
    "inside out with a cavity": (inside_out(hollow()), [-216, 1000]),
    "inside out beside a cavity": (Mesh.joined([hollow(), inside_out(cube(20, 23))]), [-216, 27, 1000]),
    "inside out within a cavity": (Mesh.joined([hollow(), inside_out(cube(4, 6))]), [-216, 8, 1000]),
    "inside out beside a through hole": (
        Mesh.joined([cube(0, 10), inside_out(box((2, 2, 0), (4, 4, 10))), inside_out(cube(20, 23))]),
        [-40, 27, 1000],
    ),
    "inside out within the box of another": (
        Mesh.joined([tetrahedron([(0, 0, 0), (12, 0, 0), (0, 12, 0), (0, 0, 12)]), inside_out(cube(8, 10))]),
        [8, 288],
    ),
    "overlapping and inside out": (inside_out(Mesh.joined([cube(0, 4), cube(2, 8)])), [64, 216]),
    "an inside-out mesh within another": (Assembly([cube(0, 10), inside_out(cube(2, 8))]), [216, 1000]),
    "a mesh that fills a cavity": (Assembly([hollow(), cube(1, 9)]), [-216, 512, 1000]),
    "mirrored": (hollow().transformed(MIRROR), [-216, 1000]),
    "mirrored without turning": (Mesh(hollow().vertices * [-1, 1, 1], hollow().faces), [-216, 1000]),
}


@pytest.mark.parametrize(("model", "volumes"), REPAIRABLE.values(), ids=REPAIRABLE)
def test_inside_out_bodies_are_turned_and_cavities_stay(written, sliced, model, volumes):
    assert written(model) == (True, volumes)
    assert written(model, sliced(model, offset=0.5)) == (False, volumes)


@pytest.mark.parametrize("axis", "xyz")
def test_no_axis_turns_the_mesh_inside_out(written, sliced, axis):
    assert written(hollow(), sliced(hollow(), axis=axis, scale=2)) == (True, [-1728, 8000])


def test_a_mesh_that_no_turning_can_make_right_is_a_stand_in(written):
    bow_tie = np.array([(0, 0), (20, 0), (5, 9), (15, 9)])
    assert not written(loft(bow_tie, bow_tie, 0, 4))[0]
    assert not written(Mesh.joined([cube(0, 10), inside_out(cube(7, 13))]))[0]


def test_a_hole_that_no_layer_meets_makes_the_mesh_a_stand_in(written, sliced):
    lidless = without_faces(cube(0, 10), 11)
    assert not sliced(lidless).fallbacks and not written(lidless)[0]


@pytest.mark.parametrize(
    "settings",
    [
        {"heights": [0.5, 9.5]},
        {"resolution": 0.5},
        {"closing": 4},
        {"close_holes": True},
        {"fill": "evenodd"},
    ],
    ids=str,
)
def test_settings_that_change_the_layers_make_the_mesh_a_stand_in(written, sliced, settings):
    assert not written(hollow(), sliced(hollow(), **settings))[0]


@pytest.mark.parametrize(
    "settings",
    [
        {"hollow": 0.5},
        {"drain": 1},
        {"fill_traps": True},
        {"holes": [((5, 5, 0), (0, 0, 1), 1)]},
        {"cures": [((5, 5, 5), "fill")]},
    ],
    ids=str,
)
def test_hollowing_drilling_and_filling_make_the_mesh_a_stand_in(written, sliced, settings):
    stack = sliced(hollow(), layer_height=0.25, **settings)
    assert stack.volume != pytest.approx(sliced(hollow(), layer_height=0.25).volume)
    assert not written(hollow(), stack)[0]


def test_only_a_slice_of_the_model_is_as_good_as_its_mesh(written):
    model, settings = cube(0, 10), Settings(engine="cpu", layer_height=10, check=True)
    with Slicer() as slicer:
        stack = slicer.slice(model, settings)
        others = [
            *(combine(stack, stack) for combine in (slicer.union, slicer.difference, slicer.intersection)),
            slicer.offset(stack, 1),
            slicer.closing(stack, 1),
            slicer.check(stack, "islands"),
            stack.checks["added"],
            slicer.region([rectangle(0, 0, 10, 10)], settings),
        ]
    assert written(model, stack)[0]
    assert [written(model, other)[0] for other in others] == [False] * len(others)


OTHER_MODELS = {
    "with fewer faces": cube(0, 10),
    "moved sideways": Mesh(np.add(hollow().vertices, [1, 0, 0]), hollow().faces),
    "moved up": Mesh(np.add(hollow().vertices, [0, 0, 1]), hollow().faces),
    "taller": Mesh.joined([box((0, 0, 0), (10, 10, 12)), inside_out(cube(2, 8))]),
    "with its cavity moved": Mesh.joined([cube(0, 10), inside_out(box((3, 2, 2), (9, 8, 8)))]),
}


@pytest.mark.parametrize("model", OTHER_MODELS.values(), ids=OTHER_MODELS)
def test_another_model_than_the_one_sliced_is_a_stand_in(written, sliced, model):
    assert not written(model, sliced(hollow()))[0]


def test_the_last_batch_of_layers_is_compared_too(written, sliced, monkeypatch):
    monkeypatch.setattr(three_mf_mesh, "_POINTS_PER_BATCH", 20)
    low, high = (Mesh.joined([cube(0, 10), box((1, 1, 10), (side, side, 11))]) for side in (3, 4))
    assert written(low)[0] and not written(high, sliced(low))[0]


@pytest.mark.usefixtures("small_batches")
def test_comparing_holds_only_one_batch_of_layers_in_memory(sliced, tmp_path, monkeypatch):
    monkeypatch.setattr(three_mf_mesh, "_POINTS_PER_BATCH", 2500)
    model = loft(circle(5, 500), circle(5, 500), 0, 60)

    def peak_bytes(stack):
        assert stack.volume > 0  # Computed once for the whole stack, which is not the export's doing.
        tracemalloc.start()
        try:
            export(stack, tmp_path / "rod.3mf", model=model)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    _, few, many = (peak_bytes(sliced(model, layer_height=height)) for height in (30, 6, 1))
    assert many < 1.5 * few


@pytest.mark.parametrize("engine", ["gpu", "cpu"])
def test_rounding_does_not_make_a_true_mesh_a_stand_in(written, engine):
    """The slopes are shallow, the bodies cross, and every cut lies halfway between two grid steps."""
    turns = [trimesh.transformations.rotation_matrix(angle, (0.01, 0.02, 1)) for angle in (0.3, 1.1)]
    model = Mesh.joined([box((-40, -30, 0), (40, 30, 1)).transformed(turn) for turn in turns])
    with Slicer() as slicer:
        stack = slicer.slice(model, Settings(engine=engine, layer_height=0.0101))
    assert stack.engine == engine and written(model, stack)[0]


def test_the_gpu_that_made_the_layers_also_judges_the_mesh(written, monkeypatch):
    monkeypatch.setattr(three_mf_mesh, "engine_for", lambda stack: stack.engine)
    judge, engines = three_mf_mesh._alike, set()
    monkeypatch.setattr(three_mf_mesh, "_alike", lambda a, b: engines.add(b.source) or judge(a, b))
    models = [hollow(), inside_out(hollow()), Mesh.joined([cube(0, 10), inside_out(cube(7, 13))])]
    with Slicer() as slicer:
        verdicts = [written(model, slicer.slice(model, Settings(layer_height=1)))[0] for model in models]
    assert (verdicts, engines) == ([True, True, False], {"gpu"})
