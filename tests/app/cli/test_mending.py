"""Meshes with holes, or with shells that point the wrong way."""

from pathlib import Path

import pytest
import trimesh

from app.readers import read_model
from gpu_pipeline import Settings, Slicer, toolkit
from gpu_pipeline.model.settings import ENGINES
from tests.app.readers.files import (
    binary_stl,
    box,
    mesh_object,
    model_xml,
    package,
    threemf,
    together,
    turned,
)

CUBE, BESIDE, WITHIN = box((20, 20, 4)), box((20, 20, 4), (10, 10, 0)), box((10, 10, 2), (5, 5, 1))


def holed(shape):
    """Without one triangle of the wall that faces -y."""
    vertices, faces = shape
    wall = (vertices[faces, 1] == vertices[:, 1].min()).all(axis=1).argmax()
    return vertices, faces[[row for row in range(len(faces)) if row != wall]]


def areas(report):
    return [layer["area"] for layer in report["layers"]]


@pytest.fixture(params=ENGINES)
def sliced(layerscope, request):
    def slice_it(content, options="", name="model.stl"):
        Path(name).write_bytes(content)
        report = layerscope(f"slice {name} --engine {request.param} --layer-height 1 --json {options}").report
        assert report["engine"] == request.param
        return report

    return slice_it


def test_an_inside_out_body_is_turned_over_unless_directions_are_meant(sliced):
    content = binary_stl(*together(CUBE, turned(BESIDE)))
    report = sliced(content)
    assert (areas(report), report["warnings"]) == ([700] * 4, ["Turned 1 inside-out shell over."])
    report = sliced(content, "--no-repair")
    assert (areas(report), report["warnings"]) == ([600] * 4, [toolkit.INSIDE_OUT])
    report = sliced(content, "--fill positive")
    assert (areas(report), report["warnings"]) == ([300] * 4, [])


@pytest.mark.parametrize("way", [lambda shape: shape, turned], ids=["outward", "inside out"])
def test_a_true_cavity_is_kept(sliced, way):
    report = sliced(binary_stl(*way(together(CUBE, turned(WITHIN)))))
    assert (areas(report), len(report["warnings"])) == ([400, 300, 300, 400], int(way is turned))


def test_a_mesh_with_every_face_twice(sliced):
    content = binary_stl(*together(CUBE, turned(CUBE)))
    report = sliced(content)
    assert areas(report) == [400] * 4 and "every face twice" in report["warnings"][0]
    report = sliced(content, "--no-repair")
    assert areas(report) == [0] * 4 and toolkit.TWO_SIDED in report["warnings"]


def test_within_a_3mf_object_the_positive_rule_holds(sliced):
    report = sliced(threemf(*together(CUBE, turned(BESIDE))), name="model.3mf")
    assert areas(report) == [300] * 4 and "positive fill rule" in report["warnings"][0]


@pytest.mark.parametrize(("other", "area"), [(BESIDE, 700), (WITHIN, 400)])
def test_a_3mf_object_that_is_wholly_inside_out_is_turned_over(sliced, other, area):
    objects = mesh_object(1, CUBE) + mesh_object(2, turned(other))
    report = sliced(package(model_xml(objects, '<item objectid="1"/><item objectid="2"/>')), name="model.3mf")
    assert (areas(report), report["warnings"]) == ([area] * 4, ["Turned 1 inside-out shell over."])


def test_a_hole_is_listed_until_it_is_filled(sliced):
    report = sliced(binary_stl(*holed(CUBE)))
    (hole,) = report["problems"]
    assert (hole["kind"], hole["first"], hole["last"], areas(report)) == ("hole", 0, 3, [400] * 4)
    assert hole["amount"] == pytest.approx(24 + 416**0.5)
    report = sliced(binary_stl(*holed(CUBE)), "--fill-holes")
    assert (report["problems"], report["warnings"]) == ([], ["Filled 1 hole with 1 triangle."])
    assert ({layer["reason"] for layer in report["layers"]}, areas(report)) == ({None}, [400] * 4)


def test_the_summary_counts_bridged_layers_and_lost_contours(slice_on_cpu):
    Path("holed.stl").write_bytes(binary_stl(*holed(CUBE)))
    outcome = slice_on_cpu("holed.stl --max-gap 15")
    assert "3 layers; the widest gap is 12.5 mm" in outcome.out and "1 layer lost a contour" in outcome.out
    assert "stayed open" in outcome.err


def test_a_window_without_walls_is_named_and_filling_opens_it(sliced):
    washer = trimesh.creation.annulus(4, 10, 2)
    is_bore = (washer.triangles[..., :2] ** 2).sum(axis=2).max(axis=1) < 25
    content = binary_stl(washer.vertices, washer.faces[~is_bore])
    (warning,) = sliced(content)["warnings"]
    assert "In layers 1-2" in warning and "Fill the holes" in warning and "at (0, 0, 1)" in warning
    report = sliced(content, "--fill-holes")
    assert areas(report) == pytest.approx([washer.volume / 2] * 2, abs=0.01)
    assert "Joined 1 pair" in report["warnings"][1] and "at (0, 0, 0)" in report["warnings"][1]


@pytest.mark.parametrize(("limit", "closed"), [("0", 0), ("10", 2), ("11", 2), ("13", 3), ("auto", 4)])
def test_every_number_is_a_strict_limit_on_gaps(slice_on_cpu, limit, closed):
    Path("holed.stl").write_bytes(binary_stl(*holed(CUBE)))
    report = slice_on_cpu(f"holed.stl --max-gap {limit} --json").report
    assert sorted(areas(report)) == [0] * (4 - closed) + [400] * closed


def test_from_python_the_slice_warns_and_the_model_can_be_mended():
    Path("model.stl").write_bytes(binary_stl(*together(holed(CUBE), turned(BESIDE))))
    model, settings = read_model("model.stl", repair=False), Settings(layer_height=1)
    with Slicer() as slicer:
        bare, mended = (slicer.slice(one.solid, settings) for one in (model, model.mended()))
    assert (bare.volume, bare.warnings, len(bare.fallbacks)) == (2400, (toolkit.INSIDE_OUT,), 4)
    assert (mended.volume, mended.warnings, len(mended.fallbacks), mended.engine) == (2800, (), 0, "gpu")
    assert read_model("model.stl", fill_holes=True).warnings == ("Filled 1 hole with 1 triangle.",)
    with Slicer() as slicer:
        stack = slicer.slice(read_model("model.stl", fill_holes=True).solid, settings)
    assert (stack.volume, stack.warnings, len(stack.fallbacks)) == (
        2800,
        ("Turned 1 inside-out shell over.",),
        0,
    )


@pytest.mark.parametrize("extension", ["stl", "3mf", "obj", "PLY"])
def test_repair_writes_a_closed_mesh_in_millimetres(layerscope, extension):
    Path("broken.stl").write_bytes(binary_stl(*turned(holed(CUBE))))
    outcome = layerscope(f"repair broken.stl --units cm -o mended.{extension}")
    assert (outcome.status, outcome.err) == (0, "")
    assert all(words in outcome.out for words in ("Turned 1", "Filled 1 hole", "the mesh is closed"))
    written = trimesh.load_mesh(f"mended.{extension}")
    assert (written.is_volume, written.volume) == (True, pytest.approx(1600e3))


def test_repair_cuts_out_what_a_3mf_object_takes_away(layerscope):
    Path("broken.3mf").write_bytes(threemf(*together(CUBE, turned(BESIDE))))
    assert layerscope("repair broken.3mf -o mended.stl").status == 0
    assert trimesh.load_mesh("mended.stl").volume == pytest.approx(1200)


def test_repair_says_what_is_left(layerscope):
    Path("sheet.stl").write_bytes(binary_stl(CUBE[0], CUBE[1][:1]))
    assert "not closed. It has 3 open edges" in layerscope("repair sheet.stl -o out.stl").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("part.stl -o out.svg", "must end in .stl"),
        ("part.stl", "-o"),
        ("missing.stl -o out.stl", "missing.stl"),
    ],
)
def test_repair_refuses_bad_input_and_writes_nothing(layerscope, arguments, message):
    assert message in layerscope(f"repair {arguments}").refusal
    assert [path.name for path in Path().iterdir()] == ["part.stl"]
