import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from app.kit import KitOptions
from app.projects import read_project


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def test_the_summary_tells_of_the_kit(slice_on_cpu):
    outcome = slice_on_cpu("part.stl --sheet 100x50 --pins 2")
    assert (outcome.status, outcome.err) == (0, "")
    assert re.search(r"Kit +4 pieces, 342 mm of cut", outcome.out)
    assert re.search(r"Sheets +1 sheet of 100 × 50 mm, 15% used", outcome.out)
    assert re.search(r"Dowels +2 of 2 mm diameter: 2 × 3 mm", outcome.out)
    assert re.search(r"Lids +Piece 4: glued on", outcome.out)
    assert names(".") == ["part.stl"]


def test_dowels_that_run_through_are_listed_and_a_project_keeps_that_choice(slice_on_cpu):
    def lids_and_ends(flags):
        report = slice_on_cpu(f"{flags} --json").report
        lids = [one["number"] for one in report["kit"]["pieces"] if one["lid"]]
        return lids, [one["piece"] for one in report["problems"] if one["kind"] == "exposed_dowel"]

    slice_on_cpu("part.stl --sheet 100x50 --pins 2 --no-hide-ends -o a.layerscope")
    assert lids_and_ends("a.layerscope") == ([], [4, 4])
    assert lids_and_ends("a.layerscope --hide-ends") == ([4], [])


def test_sheets_of_another_format_are_named_and_stay(slice_on_cpu):
    slice_on_cpu("part.stl --sheet 32x22 -o kit.svg")
    before = {path: path.read_bytes() for path in Path("kit").glob("*.svg")}
    outcome = slice_on_cpu("part.stl --sheet 100x50 -o kit.dxf")
    assert "4 files from an earlier export, left in place: sheet-01.svg to sheet-04.svg." in outcome.err
    assert outcome.status == 0 and before == {path: path.read_bytes() for path in Path("kit").glob("*.svg")}
    assert "Cut sheet-01.dxf. Any other sheet" in Path("kit/assembly.html").read_text()


def test_the_report_tells_of_the_kit_and_its_problems(slice_on_cpu):
    report = slice_on_cpu("part.stl --sheet 32x22 --pins 9 --json -o report.json").report
    kit = report["kit"]
    assert (kit["sheets"], kit["dowels"], kit["misfits"], kit["cut_length"]) == (4, [], [], 4 * 76)
    assert kit["used"] == pytest.approx(184 / (32 * 22), abs=1e-6)
    assert [(one["number"], one["layer"], one["sheet"]) for one in kit["pieces"]] == [
        (index + 1, index, index + 1) for index in range(4)
    ]
    assert sorted(one["piece"] for one in report["problems"] if one["kind"] == "no_pin") == [1, 2, 3, 4]
    written = json.loads(Path("report.json").read_text())
    assert (written["kit"], written["problems"]) == (kit, report["problems"])
    assert "kit" not in slice_on_cpu("part.stl --json").report


def test_every_engine_writes_the_same_sheets(layerscope):
    for engine in ("gpu", "hybrid", "cpu"):
        line = f"slice part.stl --layer-height 1 --engine {engine} --sheet 100x50 --kerf 0.2 --pins 2 --json"
        report = layerscope(f"{line} -o {engine}.svg").report
        assert {layer["source"] for layer in report["layers"]} == {"cpu" if engine == "cpu" else "gpu"}
        assert names(engine) == ["assembly.html", "sheet-01.svg"]
        assert Path(engine, "sheet-01.svg").read_text() == Path("gpu/sheet-01.svg").read_text()


def test_a_piece_that_fits_no_sheet_is_refused_with_a_scale_that_works(slice_on_cpu):
    line = "part.stl --sheet 40x40 --kerf 0.2"
    refusal = slice_on_cpu(f"{line} --scale 2 -o kit.svg").refusal
    assert "Pieces 1-8 fit no sheet of 40 × 40 mm" in refusal
    assert refusal.endswith("at a scale of 1.49 in place of 2. Use --scale 1.49.")
    assert names(".") == ["part.stl"]
    report = slice_on_cpu(f"{line} --scale 2 --json").report
    assert (report["kit"]["misfits"], report["kit"]["fitting_scale"]) == ([*range(1, 9)], 1.49)
    assert report["warnings"][0] in refusal
    assert slice_on_cpu(f"{line} --scale 1.49 -o kit.svg").status == 0
    assert slice_on_cpu(f"{line} --scale 1.5 -o kit.svg").status == 2


def test_a_project_keeps_the_kits_options(slice_on_cpu):
    flags = "--sheet 100x50 --kerf 0.2 --pins 2 --margin 3 --gap 1 --no-marks --leave-out-small"
    assert slice_on_cpu(f"part.stl {flags} -o a.layerscope").status == 0
    assert read_project("a.layerscope").kit == KitOptions(
        sheet=(100, 50), kerf=0.2, pins=2, margin=3, gap=1, marks=False, leave_out_small=True
    )
    slice_on_cpu("a.layerscope --kerf 0.1 -o stored.svg")
    slice_on_cpu(f"part.stl {flags} --kerf 0.1 -o typed.svg")
    assert Path("stored/sheet-01.svg").read_text() == Path("typed/sheet-01.svg").read_text()
    assert "#0000ff" not in Path("stored/sheet-01.svg").read_text()

    slice_on_cpu("a.layerscope --tile 2 -o stored.svg")
    slice_on_cpu("part.stl --kerf 0.2 --pins 2 --tile 2 -o typed.svg")
    assert Path("stored.svg").read_text() == Path("typed.svg").read_text()
    assert "kit" not in slice_on_cpu("a.layerscope --json -o layers.csv").report


def test_a_kerf_of_zero_changes_no_byte(slice_on_cpu):
    slice_on_cpu("part.stl --tile 2 -o plain.svg")
    slice_on_cpu("part.stl --tile 2 --kerf 0 -o zero.svg")
    assert Path("plain.svg").read_bytes() == Path("zero.svg").read_bytes()


def test_zips_and_ranges(slice_on_cpu):
    report = slice_on_cpu("part.stl --sheet 100x50 --layers 2-3 --format dxf -o kit.zip --json").report
    assert [one["number"] for one in report["kit"]["pieces"]] == [2, 3]
    assert b"sheet-01.dxf" in Path("kit.zip").read_bytes()


def test_the_default_layer_height_gets_a_hint(layerscope):
    assert "--layer-height" in layerscope("slice part.stl --engine cpu --kerf 0.1").err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--sheet 300", "such as 300x200"),
        ("--sheet 0x200", "width"),
        ("--no-hide-ends", "needs --pins"),
        ("--sheet 10x200", "leaves nothing"),
        ("--kerf -1", "kerf"),
        ("--pins nan", "pins"),
        ("--gap 1", "--gap needs --sheet"),
        ("--kerf 0.1 --no-marks", "--no-marks needs --sheet"),
        ("--sheet 300x200 --tile 0 -o a.svg", "--tile and --per-layer do not apply"),
        ("--kerf 0.1 -o a.png", "--kerf does not apply to the png format"),
        ("--sheet 300x200 --layers 9 -o a.svg", "no layer 9"),
        ("--base-layer -o a.svg", "--base-layer does not apply"),
    ],
)
def test_refusals(slice_on_cpu, flags, cause):
    assert cause in slice_on_cpu(f"part.stl {flags}").refusal
    assert names(".") == ["part.stl"]


def test_the_base_layer_is_asked_for_and_kept_in_a_project(slice_on_cpu):
    slice_on_cpu("part.stl -o plain.cli")
    slice_on_cpu("part.stl --base-layer -o a.layerscope")
    slice_on_cpu("a.layerscope -o based.cli")
    plain, based = (
        re.findall(r"\$\$LAYER/(.*)", Path(f"{one}.cli").read_text()) for one in ("plain", "based")
    )
    assert based == ["0.0", *plain]


def test_nothing_of_the_kit_is_imported_unless_it_is_asked_for(pytestconfig):
    program = "import sys, app.cli.slicing; print('shapely' in sys.modules)"
    assert (
        subprocess.check_output([sys.executable, "-c", program], cwd=pytestconfig.rootpath).strip()
        == b"False"
    )


@pytest.mark.parametrize("size", ["99.5X50", "99.5×50.", "99.5*50", "99.5mmx50MM"])
def test_a_sheets_size_is_read_as_people_type_it(slice_on_cpu, size):
    assert "1 sheet of 99.5 × 50 mm" in slice_on_cpu(f"part.stl --layers 1 --sheet {size} -o kit.zip").out
