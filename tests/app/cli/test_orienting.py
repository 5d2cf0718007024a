from pathlib import Path

import pytest
from trimesh.transformations import translation_matrix

from tests.app.orienting.parts import stool, turned, written
from tests.app.readers import files
from tests.shapes import box


def areas(report):
    return [layer["area"] for layer in report["layers"]]


def test_the_summary_says_what_was_turned(slice_on_cpu):
    written(stool(), "stool.stl")
    written(box((30, 0, 4), (40, 10, 6)), "tile.stl")
    lines = [" ".join(line.split()) for line in slice_on_cpu("stool.stl tile.stl --orient").out.splitlines()]
    assert lines[1:4] == [
        "Oriented stool.stl: turned 180° about X",
        "0 mm² of overhang, 0 islands, 320 mm² on the bed, 10.0 mm high (in layers of 1 mm)",
        "tile.stl: not turned, and dropped 4 mm to the bed",
    ]


def test_units_scale_and_axis_are_those_of_the_slice(slice_on_cpu):
    written(turned(stool(), [[0.05, 0, 0], [0, 0.05, 0], [0, 0, 0.05]]), "small.stl")
    written(box((3, 1, 0), (3.5, 1.1, 0.5)), "tile.stl")
    report = slice_on_cpu("small.stl tile.stl --orient --units cm --scale 2 --axis y --json").report
    assert areas(report) == pytest.approx([420] * 2 + [16] * 8, abs=0.01)
    assert report["warnings"] == []


def test_models_that_would_meet_are_moved_apart(slice_on_cpu):
    written(box((0, 0, 0), (4, 3, 20)), "post.stl")
    written(box((0, 0, 0), (4, 3, 20)).transformed(translation_matrix([0, 6, 0])), "next.stl")
    report = slice_on_cpu("post.stl next.stl --orient --json").report
    assert areas(report) == pytest.approx([160] * 3)
    assert "side by side" in report["warnings"][0]


def test_models_that_overlap_and_stay_as_they_are_stay_united(slice_on_cpu):
    written(box((0, 0, 0), (10, 10, 2)), "a.stl")
    written(box((5, 0, 0), (15, 10, 2)), "b.stl")
    report = slice_on_cpu("a.stl b.stl --orient --json").report
    assert (areas(report), report["warnings"]) == ([150, 150], [])


def test_a_model_that_no_orientation_helps_is_named(slice_on_cpu):
    written(box((0, 0, 0), (0.1, 0.1, 0.1)), "speck.stl")
    assert "speck.stl: The model is too thin" in slice_on_cpu("part.stl speck.stl --orient").refusal


def test_each_object_of_a_project_is_turned_on_its_own(slice_on_cpu):
    plate = {"post": files.box((4, 3, 20)), "tile": files.box((10, 10, 1), (50, 0, 0))}
    Path("two.3mf").write_bytes(files.bambu_plates(plate))
    report = slice_on_cpu("two.3mf --orient --json").report
    assert (areas(report), report["warnings"]) == (pytest.approx([180, 80, 80]), [])


def test_a_saved_project_keeps_the_turn(slice_on_cpu):
    written(stool(), "stool.stl")
    assert slice_on_cpu("stool.stl --orient -o stool.layerscope").status == 0
    assert areas(slice_on_cpu("stool.layerscope --json").report)[0] == 320
    assert "not turned" in slice_on_cpu("stool.layerscope --orient").out


def test_a_model_is_not_turned_out_of_the_printers_volume(slice_on_cpu):
    Path("low.toml").write_text('format = "goo"\npixels = [400, 400]\nsize = [40, 40, 10]')
    written(box((0, 0, 0), (30, 20, 4)), "slab.stl")
    assert len(slice_on_cpu("slab.stl --orient --printer mars-5 --json").report["layers"]) > 10
    assert slice_on_cpu("slab.stl --orient --printer low.toml --json").report["printer"]["fits"]
