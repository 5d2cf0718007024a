"""Layerscope's own projects. Those of slicers are in test_projects.py."""

import io
import subprocess
import sys
from pathlib import Path

import pytest
import trimesh
from PIL import Image

from app.projects import project_of, read_project, write_project
from tests.app.parts import prism, rectangle, save
from tests.app.projects.plates import full_plate, members, sliced


@pytest.fixture
def plate(tmp_path):
    write_project(saved := full_plate(tmp_path / "models"), "plate.layerscope")
    return saved


def test_a_project_written_from_models_slices_as_they_do_once_they_are_gone(layerscope, slice_on_cpu):
    save(prism(rectangle(0, 0, 20, 10), 4, 5), "lid.stl")
    options = "part.stl lid.stl --units cm --scale 0.2 --offset 0.1 --axis y --check --min-wall 9"
    direct = slice_on_cpu(f"{options} --json").report
    assert "Wrote" in slice_on_cpu(f"{options} -o p.layerscope").out
    Path("part.stl").unlink()
    again = layerscope("slice p.layerscope --json").report
    assert direct["problems"] and again["engine"] == "cpu"
    assert all(again[name] == direct[name] for name in ("layers", "problems", "warnings", "size"))


def test_stored_settings_and_checks_hold_unless_others_are_typed(layerscope, plate):
    report = layerscope("slice plate.layerscope --json").report
    assert [layer["area"] for layer in report["layers"]] == sliced(plate).areas.tolist()
    assert "overhang_area" in report["layers"][0] and "islands" not in report["layers"][0]
    typed = layerscope("slice plate.layerscope --json --layer-height 1 --check --scale 2 --plate 1").report
    assert [layer["thickness"] for layer in typed["layers"][:2]] == pytest.approx([0.3, 1])
    assert "islands" in typed["layers"][0]
    assert typed["size"] == pytest.approx([2 * side for side in sliced(plate.on_plate(1)).size])
    assert "--units in was ignored" in layerscope("slice plate.layerscope --units in --min-wall 1").err


def test_a_project_is_written_from_a_project_and_a_model(layerscope, plate):
    line = "slice part.stl plate.layerscope --closing 0.2 --pixel-size 0.25 -o plate.layerscope"
    assert layerscope(line).status == 0
    again = read_project("plate.layerscope")
    assert [part.name for part in again.parts] == [*(part.name for part in plate.parts), "part.stl"]
    assert (again.settings.closing, again.settings.offset, again.view) == (0.2, 0.1, plate.view)
    assert (again.export.pixel_size, again.export.image_size) == (0.25, (300, 400))


def test_stored_export_options_fill_in_for_their_format(layerscope, plate):
    assert layerscope("slice plate.layerscope -o masks.zip --layers 1").status == 0
    assert Image.open(io.BytesIO(members("masks.zip")["layer-0001.png"])).size == (300, 400)
    assert layerscope("slice plate.layerscope -o one.png --layers 1 --image-size 500x500").status == 0
    assert Image.open("one.png").size == (500, 500)
    assert layerscope("slice plate.layerscope -o all.svg").status == 0 and Path("all.svg").is_file()


def test_a_changed_file_is_followed_with_a_warning(layerscope, slice_on_cpu):
    slice_on_cpu("part.stl -o p.layerscope")
    save(prism(rectangle(0, 0, 3, 3), 0, 2), "part.stl")
    report = layerscope("slice p.layerscope --json").report
    assert report["volume"] == 18 and "part.stl has changed since" in report["warnings"][0]


def test_a_stored_mesh_is_replaced_only_when_that_is_asked(layerscope, slice_on_cpu):
    def volume(options):
        return layerscope(f"slice p.layerscope --json {options}").report["volume"]

    stored = slice_on_cpu("part.stl -o p.layerscope --json").report["volume"]
    save(prism(rectangle(0, 0, 3, 3), 0, 2), "part.stl")
    saving = layerscope("slice p.layerscope -o p.layerscope --json").report
    assert saving["volume"] == stored and "--meshes files" in saving["warnings"][-1]
    assert (volume("--meshes stored"), volume("")) == (stored, 18)
    assert layerscope("repair p.layerscope --meshes stored -o stored.stl").status == 0
    assert trimesh.load_mesh("stored.stl").volume == pytest.approx(stored)
    assert (
        "takes the stored mesh's place" in layerscope("slice p.layerscope --meshes files -o p.layerscope").err
    )
    assert volume("--meshes stored") == 18
    for line in ("slice part.stl", "slice part.stl -o q.layerscope", "repair part.stl -o q.stl"):
        assert "--meshes is for a project" in layerscope(f"{line} --meshes files").refusal


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"layer_height": 0.3, "adaptive": 0.1}, None),
        ({"hollow": 2.0, "drain": 3.0}, "the hollowing of 2 mm and the drain holes of 3 mm"),
        (
            {"holes": [((0, 0, 0), (0, 0, 1), 2.0)], "fill_traps": True},
            "1 hole placed by hand and the filling",
        ),
        ({"cures": [((0, 0, 0), "fill")], "offset": -0.1}, "1 cure for a trap or cup and the offset of -0.1"),
        ({"closing": 0.2, "fill": "evenodd", "axis": "y"}, "0.2 mm, the fill rule evenodd and the turn"),
    ],
)
def test_repair_names_what_only_a_project_s_layers_have(layerscope, settings, words):
    write_project(project_of(["part.stl"]).with_settings(**settings), "p.layerscope")
    said = layerscope("repair p.layerscope -o mesh.stl").err
    assert words in said if words else not said


def test_repair_takes_a_project_even_one_with_repair_off(layerscope, plate):
    assert "Turned" not in layerscope("slice plate.layerscope --no-repair -o plate.layerscope").err
    assert "Turned 1 inside-out shell" in layerscope("repair plate.layerscope -o whole.stl").out
    assert trimesh.load_mesh("whole.stl").bounds[1, 0] == 52


def test_refusals_write_nothing(layerscope, slice_on_cpu, plate):
    assert "the model itself" in layerscope("slice plate.layerscope -o models/carved.3mf").refusal
    assert "--layers does not apply" in slice_on_cpu("part.stl -o p.layerscope --layers 2").refusal
    assert "no folder" in slice_on_cpu("part.stl -o none/p.layerscope").refusal
    assert "limit" in layerscope("slice part.stl --engine cpu --layer-height 1e-7 -o p.layerscope").refusal
    assert not Path("p.layerscope").exists()
    Path("p.layerscope").write_bytes(b"PK\x03\x04")
    assert "p.layerscope: The file is cut off" in layerscope("slice p.layerscope").refusal


def test_a_plain_slice_imports_nothing_slow_and_none_needs_the_window(plate):
    script = """
import sys
from app.cli import main
assert main(["slice", "part.stl", "--engine", "cpu"]) == 0
assert not {"scipy.spatial", "shapely", "trimesh"} & {*sys.modules}
assert main(["slice", "plate.layerscope", "-o", "again.layerscope"]) == 0
assert not {"PySide6", "pygfx", "rendercanvas"} & {*sys.modules}
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
