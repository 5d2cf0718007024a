"""`layerscope compare`: its status, report, summary and refusals."""

import json
import subprocess
import sys

import pytest

from gpu_pipeline import Mesh
from tests.app.cli.test_process import WINE_NOISE
from tests.app.parts import block_with_hole, save
from tests.shapes import box, sheet


@pytest.fixture(autouse=True)
def revision(folder_with_part):
    """The part without its hole of 64 mm³, and shorter by a strip of 4 mm³. It floats above the bed."""
    save(box((0, 0, 5), (19.9, 10, 9)), "new.stl")


@pytest.fixture
def compare(layerscope):
    return lambda line: layerscope(f"compare --engine cpu --layer-height 1 {line}")


def test_equal_files_have_no_difference(compare):
    save(block_with_hole(), "part.obj")
    report = compare("part.stl part.obj --json").report
    assert (report["only_first"], report["only_second"], report["differences"]) == (0, 0, [])
    assert compare("part.stl part.obj").out.splitlines()[-1] == "Differences  none"


def test_the_report_has_volumes_areas_and_places(layerscope):
    outcome = layerscope("compare part.stl new.stl --layer-height 1 --json")
    report = json.loads(outcome.out)
    assert (outcome.status, outcome.err, report["engine"], report["tolerance"]) == (3, "", "gpu", 0.002)
    assert (report["only_first"], report["only_second"]) == (4, 64)
    areas, layers = {"only_first": 1, "only_second": 16}, {"first_layer": 1, "second_layer": 1}
    assert report["layers"][1] == {"index": 1, "z": 1.5, "thickness": 1, **areas, **layers}
    assert report["differences"] == [
        {"kind": "only_second", "first": 0, "last": 3, "worst": 0, "amount": 64, "place": [5, 5, 0.5]},
        {"kind": "only_first", "first": 0, "last": 3, "worst": 0, "amount": 4, "place": [19.95, 5, 0.5]},
    ]


def test_the_summary_lists_what_is_wider_than_the_tolerance(compare):
    outcome = compare("part.stl new.stl --tolerance 0.2")
    assert outcome.status == 3
    assert outcome.out.splitlines()[-3:] == [
        "Only in first   nothing",
        "Only in second  64.00 mm³ in 1 place",
        "Differences     Only in second, 64 mm³: from 0 to 4 mm high, at (5, 5, 0.5)",
    ]


def test_options_apply_to_both(compare):
    assert compare("part.stl new.stl --close-holes --tolerance 0.2").status == 0
    assert json.loads(compare("part.stl new.stl --scale 2 --sink 2 --json").out)["only_second"] == 64 * 6


def test_projects_keep_their_own_settings(layerscope):
    for name, flags in (("a", "--layer-height 2 --check"), ("b", "--layer-height 0.8 --close-holes")):
        assert layerscope(f"slice part.stl --engine cpu {flags} -o {name}.layerscope").status == 0
    report = json.loads(layerscope("compare a.layerscope b.layerscope --engine cpu --json").out)
    assert [layer["thickness"] for layer in report["layers"]] == [0.8, 0.8, 0.4, 0.4, 0.8, 0.8]
    assert (report["only_first"], report["only_second"]) == (0, pytest.approx(64))


def test_a_lost_contour_is_warned_of_even_with_no_difference(compare):
    save(Mesh.joined([block_with_hole(), sheet([(30, 0), (70, 0)], 0, 1)]), "torn.stl")
    outcome = compare("part.stl torn.stl")
    assert outcome.status == 0 and "The second lost a contour in layer 1" in outcome.err


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("part.stl", "SECOND"),
        ("part.stl new.stl new.stl", "two files"),
        ("part.stl gone.stl", "gone.stl"),
        ("part.stl gone.goo", "gone.goo"),
        ("part.stl new.stl --tolerance -1", "tolerance"),
        ("part.stl new.stl --check", "no option --check"),
        ("-o out.svg part.stl new.stl", "no option -o"),
        ("part.stl new.stl --kerf=0.2", "no option --kerf"),
        ("part.stl new.stl --meshes files", "for a project"),
        ("part.stl new.stl --layer-height 50", "part.stl: The model is too thin"),
    ],
)
def test_refusals(compare, line, words):
    assert words in compare(line).refusal


def test_the_status_passes_through_the_supervisor():
    done = subprocess.run(
        [sys.executable, "-m", "app", "compare", "part.stl", "new.stl"], capture_output=True, text=True
    )
    assert (done.returncode, WINE_NOISE.sub("", done.stderr)) == (3, "")
