import hashlib
import json
import shutil
from dataclasses import asdict, fields, replace
from pathlib import Path

import numpy as np
import pytest

from app.plate.export_options import ExportChoices
from app.plate.layer_heights import LayerHeights, ObjectRanges
from app.plate.loaded_file import shape_file
from app.plate.model import ModelObject
from app.plate.part import SHAPES, Part
from app.plate.project import SavedProject
from app.printers import load_printer
from app.projects import read_project, write_project
from app.readers import Model, read_model
from app.readers.saved import manifest
from app.writers import ExportOptions
from gpu_pipeline import Assembly, InputError, Settings
from tests.app.projects.plates import VIEW, members, rewrite, rings, sliced, with_sample

RELEASED = Path(__file__).with_name("version-1.layerscope")
MANUAL = (Path(__file__).parents[3] / "docs" / "reference" / "project-format.md").read_text(encoding="utf-8")
# Each setting, other than its default. Those in one row do not contradict each other.
SETTINGS = [
    {"layer_height": 0.3, "first_layer_height": 0.1, "axis": "x", "fill": "evenodd", "offset": -0.1},
    {"closing": 0.2, "engine": "hybrid", "max_gap": 2.0, "resolution": 0.001, "heights": (0.1, 0.7)},
    {"overhang_angle": 30.0, "min_wall": 0.8, "boundaries": (0.0, 0.1, 0.4)},
    {"adaptive": 0.05, "min_layer_height": 0.04, "height_ranges": ((1.0, 2.0, 0.1), (2.0, 3.0, 0.3))},
    {"hollow": 2.0, "drain": 3.0, "fill_traps": True, "holes": (((1, 2, 3), (0, 0, 1), 2.0),)},
    {"cures": (((1, 2, 3), "fill"), ((3, 2, 1), "drain", 2.0)), "close_holes": True},
    {"supports": "heavy", "elevation": 3.0, "raft": False, "tips": (((1, 2, 3), 0.6, "add"),)},
    {"elephant_foot": 0.2, "shrinkage": 1.5, "shrinkage_z": 0.0},
]


def names(kind):
    return set(getattr(kind, "__struct_fields__", None) or (one.name for one in fields(kind)))


def placements(saved):
    return [replace(part, key=0, opening=0, path=part.path and Path(part.path.name)) for part in saved.parts]


def arrays(file):
    meshes = Assembly([one.solid for one in file.objects.values()]).meshes(negatives=True)
    return [
        (
            type(mesh),
            mesh.vertices.dtype,
            mesh.vertices.tobytes(),
            mesh.faces.tobytes(),
            [*vars(mesh).get("offsets", [])],
        )
        for mesh in meshes
    ]


def test_it_opens_whole_with_no_word_about_files_that_are_gone(saved, tmp_path):
    saved = with_sample(saved)
    write_project(saved, tmp_path / "p.layerscope")
    shutil.rmtree(tmp_path / "models")
    again = read_project(tmp_path / "p.layerscope")
    assert placements(again) == placements(saved) and not again.remarks
    assert [part.name for part in again.listed] == [part.name for part in saved.listed]
    assert (again.settings, again.checks) == (saved.settings, saved.checks)
    assert (again.export, again.view, again.repair) == (saved.export, saved.view, True)
    for old, new in zip(saved.files.values(), again.files.values(), strict=True):
        assert arrays(new) == arrays(old) and replace(new.model, path=old.model.path) == old.model
    assert rings(sliced(again)) == rings(sliced(saved))
    warnings = again.as_model(turn_shells=True).warnings
    assert warnings == saved.as_model(turn_shells=True).warnings
    assert all(word in " ".join(warnings) for word in ("Flipped 1 face", "Filled", "inside-out"))


@pytest.mark.parametrize("given", SETTINGS)
def test_every_setting_comes_back(saved, tmp_path, given):
    saved = SavedProject(saved.parts, files=saved.files).with_settings(**given, adapter="3")
    write_project(saved, tmp_path / "p.layerscope")
    read = read_project(tmp_path / "p.layerscope")
    undrilled = read.with_parts(*(replace(part, holes=(), cures=()) for part in read.parts))
    # With no printer, supports are stored but not made.
    assert undrilled.settings == replace(Settings(**given), adapter=None, supports="none", tips=())
    assert read.plate_settings == replace(saved.plate_settings, adapter=None)


def test_given_layer_heights_overrule_stored_boundaries_and_the_other_way_round(saved):
    fixed = saved.with_settings(adaptive=0.1).with_settings(boundaries=[0, 1, 3]).settings
    assert (fixed.boundaries, fixed.adaptive, fixed.first_layer_height) == ((0, 1, 3), None, None)
    assert saved.with_settings(boundaries=[0, 1]).with_settings(layer_height=0.3).settings.boundaries is None


def test_a_slicer_s_ranges_come_back(saved, tmp_path):
    path, file = next(iter(saved.files.items()))
    heights = LayerHeights(None, objects=(ObjectRanges(1, ((1.0, 2.0, 0.1),)),))
    file = replace(file, model=replace(file.model, layer_heights=heights))
    write_project(replace(saved, files={**saved.files, path: file}), project := tmp_path / "p.layerscope")
    assert read_project(project).files[path].model.layer_heights == heights
    rewrite(
        project, lambda stored, _: stored["sources"][0]["layer_heights"].update(objects=[[1, [[2, 1, 0]]]])
    )
    with pytest.raises(InputError, match="damaged"):
        read_project(project)


def test_each_field_is_stored_or_left_out_on_purpose():
    """A new field belongs in the manifest and in docs/reference/project-format.md, or else in these lists."""
    assert names(Settings) == {
        "adapter",
        "units",
        "scale",
        "bed",
        "check",
        "check_kinds",
        "resin",
        "pixel",
        "keep_free",
        "support_area",
        "foot_layers",
    }.union(*SETTINGS)
    # The first three follow from the model that a part is listed under, and the plate from its object.
    assert names(Part) == {"path", "shape", "opening", "plate", "key"} | names(manifest.StoredPart)
    assert names(ExportOptions) == {"layers", "printer", "screen_middle", "kit"} | names(ExportChoices) - {
        "zipped"
    }
    stored = {
        "parts",
        "plate_settings",
        "checks",
        "plates",
        "printer",
        "kit",
        "height_before_kit",
        "bed",
        "screens",
        "repair",
        "export",
        "view",
    }
    assert names(SavedProject) == stored | {"files", "path", "remarks", "superseded", "defaults"}
    assert names(Model) == {"path", "solid", "looks_y_up", "reproducer", "print_file"} | names(
        manifest.Source
    ) - {
        "name",
        "link",
        "repaired",
    }
    assert names(LayerHeights) == {"layer_height", "first_layer_height", "varies", "objects"}
    # The stance has become the plate's by the time that a project is saved.
    assert names(ModelObject) == names(manifest.StoredObject) | {"stance"}


def test_the_manual_names_every_field(path):
    def keys(value):
        if isinstance(value, dict):
            yield from value
        for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
            yield from keys(inner)

    assert not {key for key in keys(json.loads(members(path)[manifest.NAME])) if f"`{key}`" not in MANUAL}


def test_the_arrays_are_as_the_manual_says(path, saved):
    contents = members(path)
    mesh = json.loads(contents[manifest.NAME])["meshes"][0]
    first = saved.files[saved.parts[0].path].model.solid
    assert (mesh["precision"], mesh["faces"]) == ("float32", 11)
    assert np.frombuffer(contents["meshes/0.vertices"], "<f4").tolist() == first.vertices.ravel().tolist()
    assert np.frombuffer(contents["meshes/0.faces"], "<u4").tolist() == first.faces.ravel().tolist()


def test_a_file_of_version_1_opens_as_it_was_saved():
    """Never write this file again: it stands for those that users have."""
    saved = read_project(RELEASED)
    shown = ["holed.stl", "holed.stl (2)", "b", "Object 1", "inverted.3mf", "Cylinder", "Box"]
    assert [part.name for part in saved.shown] == shown
    given = {"layer_height": 0.5, "first_layer_height": 0.3, "offset": 0.1, "overhang_angle": 30}
    assert saved.settings == Settings(engine="cpu", check_kinds=["overhangs", "empty"], **given)
    assert (saved.view, saved.checks.kinds) == (VIEW, {"overhangs", "empty"})
    assert (saved.export.format, saved.export.zipped, saved.export.image_size) == ("png", True, (300, 400))
    first, copy = saved.parts[:2]
    assert (first.rotation, first.stretch, copy.factor, copy.position[0]) == (
        (0, 0, 33),
        (-1, 0.5, 1),
        0.5,
        -20,
    )
    # Both copies, b, the carved object, the 3MF of two objects, and the box.
    area = 50.5 + 50.5 / 4 + 36 + 60 + 81 + 16
    assert sliced(saved.with_settings(offset=0.0))[0].area == pytest.approx(area, abs=0.01)


def test_the_shapes_that_projects_name_never_change():
    meshes = [shape_file(shape).model.solid for shape in SHAPES]
    corners = np.concatenate([mesh.vertices[mesh.faces] for mesh in meshes]).round(9) + 0.0
    assert hashlib.sha256(corners.tobytes()).hexdigest()[:16] == "34bd5b40581e0fc2"


@pytest.mark.parametrize(
    "change",
    [
        lambda stored: stored.update(version=3, meshes="anything"),
        lambda stored: stored.update(supports={"tip": 0.3}),
        lambda stored: stored.update(printer=asdict(load_printer("mars-5")) | {"turned": True}),
        lambda stored: stored["settings"].update(infill=2.0),
        lambda stored: stored["settings"].update(kerf=0),
        lambda stored: stored["models"][0]["parts"][1].update(drains=[[0, 0, 0]]),
        lambda stored: stored["checks"]["kinds"].append("warping"),
    ],
)
def test_what_a_newer_release_has_used_is_refused(path, change):
    rewrite(path, lambda stored, _: change(stored))
    with pytest.raises(InputError, match=r"plate\.layerscope: It was saved by a newer Layerscope.*Update"):
        read_project(path)


def test_what_a_newer_release_has_not_used_or_changes_no_layer_is_passed_over(path, saved):
    def change(stored, contents):
        stored["settings"].update(infill=None, raft=False)
        stored["models"][0]["parts"][0].update(drains=[])
        stored["view"].update(lamp=3)
        stored["export"].update(format="ctb", sheet=[300, 200])
        contents["thumbnail.png"] = b"picture"

    rewrite(path, change)
    assert rings(sliced(read_project(path))) == rings(sliced(saved))


def test_read_model_takes_a_project(path, saved):
    model = read_model(path)
    assert model.declares_units and model.path == path and model.solid == saved.as_model().solid
    assert model.mended(fill_holes=False).solid == saved.as_model(turn_shells=True).solid != model.solid
    assert read_model(path, plate=1).solid == saved.on_plate(1).as_model().solid != model.solid
    with pytest.raises(InputError, match=r"plate\.layerscope: There is no plate 3"):
        read_model(path, plate=3)
