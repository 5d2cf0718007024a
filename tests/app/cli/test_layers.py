"""Uneven layers in the summary, the report and every export."""

import csv
import re
import struct
import zipfile
from pathlib import Path

import pytest
from PIL import Image

from tests.app.parts import save
from tests.app.readers.range_files import two_plates_with_ranges
from tests.shapes import loft, rectangle

UNEVEN = "wedge.stl --height-range 0-0.2:0.1 --height-range 0.2-0.8:0.3"
THICKNESSES, TOPS = [0.1, 0.1, 0.3, 0.3], [0.1, 0.2, 0.5, 0.8]


@pytest.fixture(autouse=True)
def wedge(folder_with_part):
    save(loft(rectangle(0, 0, 10, 10), rectangle(0, 0, 9.4, 10), 0, 0.8), "wedge.stl")


def test_the_summary_and_the_report_compare_with_even_layers(slice_on_cpu):
    line = "wedge.stl --adaptive 0.066 --min-layer-height 0.01 --height-range 0.4-0.8:0.2"
    summary = " ".join(slice_on_cpu(line).out.split())
    assert "Layers 6 of 0.07 to 0.2 mm, 77.60 mm³" in summary
    assert (
        "Adaptive: 6 layers, worst step 0.12 mm Even 1 mm: 1 layer, worst step 0.6 mm Even 0.2 mm: 4"
        in summary
    )
    report = slice_on_cpu(f"{UNEVEN} --json").report
    assert [layer["thickness"] for layer in report["layers"]] == THICKNESSES
    assert report["stairs"]["own"] == pytest.approx({"layers": 4, "layer_height": 0.3, "worst_step": 0.18})
    assert "stairs" not in slice_on_cpu("wedge.stl --json").report


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--height-range 2:0.1", "LOW-HIGH:MM"),
        ("--height-range 2-1:0.1", "end above its start"),
        ("--min-layer-height 0.1", "needs --adaptive"),
        ("--adaptive 0.1 --min-layer-height 2", "more than the layer height"),
    ],
)
def test_bad_options_are_refused(slice_on_cpu, options, message):
    assert message in slice_on_cpu(f"wedge.stl {options}").refusal


def test_the_note_gives_the_options_for_a_project_s_ranges(layerscope):
    Path("two.3mf").write_bytes(two_plates_with_ranges())
    line = "slice two.3mf --engine cpu --json --plate"
    (note,) = layerscope(f"{line} 1").report["warnings"]
    report = layerscope(f"{line} 1 {note.partition(', add ')[2][:-1]}").report
    assert [layer["thickness"] for layer in report["layers"]] == [0.5] * 2 + [0.25] * 4 + [0.5] * 4
    assert "range" not in layerscope(f"{line} 2").report["warnings"][0]


def numbers(pattern, text):
    return [float(number) for number in re.findall(pattern, text)]


def test_formats_with_heights_give_each_layer_its_own(slice_on_cpu):
    for output in ("a.cli", "b.cli --format cli-binary", "a.svg --format slic3r-svg", "a.3mf", "a.csv"):
        assert slice_on_cpu(f"{UNEVEN} --json -o {output}").report["warnings"] == []
    assert numbers(r"\$\$LAYER/(.*)", Path("a.cli").read_text()) == TOPS
    assert all(struct.pack("<Hf", 127, top) in Path("b.cli").read_bytes() for top in TOPS)
    assert numbers('slic3r:z="(.*?)"', Path("a.svg").read_text()) == TOPS
    with zipfile.ZipFile("a.3mf") as package:
        model = package.read("3D/3dmodel.model").decode()
    assert numbers('ztop="(.*?)"', model) == TOPS and "fullres" in model
    assert [
        float(row["thickness"]) for row in csv.DictReader(Path("a.csv").read_text().splitlines())
    ] == THICKNESSES


def test_formats_for_one_thickness_warn(slice_on_cpu):
    for output in ("a.png --pixel-size 1", "a.svg", "a.dxf"):
        (warning,) = slice_on_cpu(f"{UNEVEN} --json -o {output}").report["warnings"]
        assert "0.1 to 0.3 mm thick" in warning
    assert numbers('data-thickness="(.*?)"', Path("a.svg").read_text()) == THICKNESSES
    with Image.open("a/layer-0003.png") as mask:
        assert mask.text["layerscope:thickness"] == "0.3"
    assert slice_on_cpu(f"{UNEVEN} --json -o b.dxf --layers 3-4").report["warnings"] == []
