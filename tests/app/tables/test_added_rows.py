"""Adds rows to the two tables in a copy of the engine, changes nothing else, and uses the product."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gpu_pipeline
from tests.app.parts import prism, rectangle, save

ENGINE = Path(gpu_pipeline.__file__).parent
SETTING_ROWS = """\
    dwell: float = _row(
        1.0, Number(label="Dwell", help="100% rest", unit="s", below=60, reminder="Dwell {:g} s".format)
    )
    finish: str = _row("matt", Choice(label="Finish", help="Look", choices={"matt": "M", "gloss": "G"}))
    mirror: bool = _row(False, Switch(label="Mirror", help="Flip", section="engine"))
    core_depth: float = _row(1.0, Number(label="Core depth", help="How deep", section="checks"))

"""
CHECK_ROW = """\
    "cores": Check(
        lambda job, grid, region, z: shaping.offset(job, grid, region, -job.settings.core_depth),
        unions=1,
        report_field="core_area",
        limit="core_depth",
        label="Solid cores",
        legend="Core",
        help="What lies deep inside",
        colour_role="caution",
    ),
"""
SLICE = ("-m", "app", "slice", "block.stl", "--engine", "cpu", "--layer-height", "1")


def insert(path, before, text):
    source = path.read_text(encoding="utf-8")
    assert source.count(before) == 1
    path.write_text(source.replace(before, text + before), encoding="utf-8")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("added rows")
    copy = shutil.copytree(ENGINE, folder / ENGINE.name)
    insert(copy / "model/settings.py", "    def __post_init__", SETTING_ROWS)
    table = copy / "operations/check_table.py"
    insert(table, '    "added": Check(', CHECK_ROW)
    insert(table, "ColourRole = ", "from gpu_pipeline.operations import shaping\n")
    save(prism(rectangle(0, 0, 20, 10), 0, 2), folder / "block.stl")
    return folder


@pytest.fixture
def python(folder):
    def run(*arguments, status=0):
        paths = {"PYTHONPATH": os.pathsep.join([str(folder), str(ENGINE.parent)]), "PYTHONUTF8": "1"}
        command, env = [sys.executable, *arguments], os.environ | paths
        done = subprocess.run(
            command, cwd=folder, env=env, capture_output=True, encoding="utf-8", timeout=300
        )
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return run


def test_the_command_line_offers_and_validates_them(python):
    usage = " ".join(python(*SLICE, "--help").split())
    for text in (
        "--dwell S 100% rest (default 1.0)",
        "--finish {matt,gloss}",
        "--mirror, --no-mirror flip",
        "solid cores",
    ):
        assert text in usage
    assert "The dwell must be under 60 s, not 60.0." in python(*SLICE, "--dwell", "60", status=2)
    assert "--core-depth need --check" in python(*SLICE, "--core-depth", "2", status=2)


def test_the_check_is_in_the_summary_the_report_and_the_exports(python, folder):
    summary = python(*SLICE, "--check", "-o", "layers.csv")
    assert "Solid cores  288.00 mm² in layers 1-2" in summary
    with (folder / "layers.csv").open() as stream:
        assert [float(row["core_area"]) for row in csv.DictReader(stream)] == [18 * 8] * 2
    printed = python(*SLICE, "--check", "--core-depth", "2", "--json", "-o", "layers.json")
    for report in (printed, (folder / "layers.json").read_text()):
        assert [layer["core_area"] for layer in json.loads(report)["layers"]] == [16 * 6] * 2


def test_the_window_shows_uses_and_remembers_them(python, folder):
    shown = json.loads(python(Path(__file__).with_name("session.py"), "block.stl", "window.json"))
    assert {"Dwell", "Finish", "Mirror"} < set(shown.pop("labels"))
    assert "Core" in shown.pop("legend")
    assert shown == {
        "boxes": ["2.5 s", "4 mm"],
        "tick": ["Solid cores", True],
        "reminder": "Dwell 2.5 s",
        "problems": ["Core", "48 mm²", "1–2"],
        "tip": "The check flags 48 mm² in layers 1–2; the worst is layer 1.",
        "flagged": "Core: 24.00 mm²",
        "drawn": [True, True],
        "next run": [2.5, "gloss", 4, True, True],
    }
    saved = json.loads((folder / "window.json").read_text())
    assert saved["settings"].items() >= {"dwell": 2.5, "finish": "gloss", "mirror": True}.items()
    assert saved["checks"].items() >= {"kinds": ["cores"], "core_depth": 4}.items()
