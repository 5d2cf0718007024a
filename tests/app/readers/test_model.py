"""What holds for every format."""

import os
import subprocess
import sys

import numpy as np
import pytest
import trimesh

from app.readers import read_model
from gpu_pipeline import CancelledError, CancelToken, InputError
from tests.app.readers import files
from tests.app.readers.files import BOX_VOLUME, POLYGON_WRITERS, WRITERS, box, volume

every_format = pytest.mark.parametrize("name", WRITERS)


@every_format
def test_a_clean_file_reads_without_a_word_under_any_name(read, name):
    vertices, faces = box(corner=(-3, 4, 5))
    model = read(f"деталь 模型 é {name.upper()}", WRITERS[name](vertices, faces))
    assert model.solid.vertices[model.solid.faces] == pytest.approx(vertices[faces], abs=1e-5)
    assert model.warnings == ()
    assert model.declares_units == name.endswith((".3mf", ".amf", ".glb", ".gltf"))


@pytest.mark.parametrize("extension", ["stl", "obj", "ply", "off", "3mf"])
def test_files_written_by_trimesh(tmp_path, extension):
    ball = trimesh.creation.icosphere(4, radius=20)
    ball.visual.vertex_colors = (200, 10, 10, 255)
    ball.export(path := tmp_path / f"ball.{extension}")
    mesh = read_model(path).solid
    assert np.allclose(mesh.vertices[mesh.faces], ball.triangles, atol=1e-5)


@every_format
def test_a_large_file_reads_exactly_with_rising_progress(read, name):
    vertices, faces = files.many_boxes(2500)
    fractions = []
    mesh = read(name, WRITERS[name](vertices, faces), progress=fractions.append).solid
    assert np.allclose(mesh.vertices[mesh.faces], vertices[faces], rtol=1e-6, atol=0)
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0, 1)


@every_format
def test_cancelling_stops_the_read(read, name):
    cancel = CancelToken()
    with pytest.raises(CancelledError):
        read(name, WRITERS[name](*box()), progress=lambda _: cancel.cancel(), cancel=cancel)


@pytest.mark.parametrize("name", [*POLYGON_WRITERS, "model.3mf"])
def test_far_coordinates_keep_their_precision(read, name):
    mesh = read(name, WRITERS[name](*box((10.3, 10, 10), (10_000_000.3, 0, 0)))).solid
    assert np.ptp(mesh.bounds[:, 0]) == pytest.approx(10.3, abs=1e-6)


@pytest.mark.parametrize("name", [name for name in WRITERS if "stl" not in name])
@pytest.mark.parametrize("index", [99, -30])
def test_a_missing_vertex_is_refused(refusal, name, index):
    vertices, faces = box()
    faces[5, 1] = index
    assert "vertex" in refusal(name, WRITERS[name](vertices, faces))


@pytest.mark.parametrize("name", [name for name in WRITERS if name != "model.obj"])
def test_a_file_cut_off_anywhere_is_never_silently_partial(read, name):
    content = WRITERS[name](*box())
    for length in range(len(content)):
        try:
            model = read(name, content[:length])
        except InputError:
            continue
        assert model.warnings or (len(model.solid.faces), volume(model.solid)) == (12, BOX_VOLUME), length


@every_format
def test_an_interrupted_download_is_named(refusal, name):
    content = WRITERS[name](*box())
    length = content.index(b"vertex", 600) + 9 if name == "text.stl" else len(content) - 13
    assert any(word in refusal(name, content[:length]) for word in ("cut off", "incomplete", "needs three"))


@every_format
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (bytes(684), "only zeros"),
        (b"\n<!DOCTYPE html><html><body>" + b"Sign in to download. " * 20, "web page"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n", "Git LFS"),
        (b"\x1f\x8b\x08\x00" + bytes(range(256)), "compressed archive"),
    ],
)
def test_what_is_no_model_is_named(refusal, name, content, cause):
    assert cause in refusal(name, content)


def test_a_wrong_extension_is_named(refusal):
    assert "rename it to .3mf" in refusal("part.stl", files.threemf(*box()))
    assert "Rename it to .stl" in refusal("part.obj", files.text_stl(*box()))
    assert ".3mf, .amf, .glb" in refusal("part.blend", b"BLENDER")


def test_paths_that_are_not_files(tmp_path):
    with pytest.raises(InputError, match=r"No such file|cannot find|not found"):
        read_model(tmp_path / "absent.stl")
    (tmp_path / "folder.stl").mkdir()
    with pytest.raises(InputError, match="not a file"):
        read_model(tmp_path / "folder.stl")


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    (path := tmp_path / "sparse.obj").touch()
    os.truncate(path, (4 << 30) + 1)
    with pytest.raises(InputError, match="limit of 4 GiB"):
        read_model(path)


@pytest.mark.parametrize("name", [name for name in WRITERS if name.endswith(("obj", "off", "ply", "3mf"))])
def test_a_point_cloud_is_named(refusal, name):
    assert "point clouds" in refusal(name, WRITERS[name](box()[0], []))


@pytest.mark.parametrize("name", POLYGON_WRITERS)
@pytest.mark.parametrize(
    ("outline", "outline_area", "perimeter"),
    [
        ([(0, 0), (6, 0), (6, 6), (4, 6), (4, 2), (2, 2), (2, 6), (0, 6)], 28, 32),
        ([(0, 0), (12, 5), (24, 0), (12, 9)], 48, 56),
    ],
)
def test_concave_polygons_are_covered_once(read, name, outline, outline_area, perimeter):
    n = len(outline)
    vertices = np.array([(x, y, z) for z in (0, 10) for x, y in outline], float)
    walls = [(i, (i + 1) % n, (i + 1) % n + n, i + n) for i in range(n)]
    model = read(name, WRITERS[name](vertices, [range(n)[::-1], *walls, range(n, 2 * n)]))
    assert volume(model.solid) == pytest.approx(10 * outline_area)
    assert files.area(model.solid) == pytest.approx(2 * outline_area + 10 * perimeter)
    assert model.warnings == ()


@pytest.mark.parametrize("name", [name for name in POLYGON_WRITERS if name != "text.stl"])
@pytest.mark.parametrize("loose", [(0, 7), (3,), ()])
def test_a_loose_edge_written_as_a_face_is_left_out_aloud(read, refusal, name, loose):
    vertices, faces = box()
    model = read(name, WRITERS[name](vertices, [*faces[:6], loose, *files.CUBE_QUADS[3:]]))
    assert (len(model.solid.faces), volume(model.solid)) == (12, BOX_VOLUME)
    assert model.warnings == ("Left out faces with fewer than three corners, which cannot be sliced.",)
    assert "fewer than three corners" in refusal(name, WRITERS[name](vertices, [loose]))


@pytest.mark.parametrize("name", ["model.obj", "model.off", "text.ply"])
def test_a_cut_inside_the_last_number_is_said(read, name):
    content = WRITERS[name](*files.many_boxes(3))
    assert "may be incomplete" in read(name, content[:-2]).warnings[0]


@pytest.mark.parametrize(("side", "units"), [(0.15, "m"), (1.5, "in"), (15, None)])
def test_a_tiny_model_suggests_its_unit_unless_it_declares_one(read, side, units):
    assert read("part.stl", files.binary_stl(*box(side))).likely_units == units
    assert read("part.3mf", files.threemf(*box(side))).likely_units is None


def test_a_binary_stl_needs_no_heavy_import(tmp_path):
    (path := tmp_path / "part.stl").write_bytes(files.binary_stl(*files.turned(box(), 3)))
    script = (
        "import sys; from app.readers import read_model; from app.mesh_report import inspect_mesh;"
        "inspect_mesh(read_model(sys.argv[1]).solid); print({'trimesh', 'scipy', 'lxml'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True).strip() == "set()"
