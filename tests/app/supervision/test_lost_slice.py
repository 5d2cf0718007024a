"""The command line, on a driver that really loses its device."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from app.cli import main, may_lose_a_device

SLICE = ["slice", "part.stl", "--layer-height", "1"]


def run(environment, *arguments):
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)


def test_the_script_ends_with_the_cpus_report_and_the_reason(driver):
    Path("app.py").write_text("raise SystemExit('This is not Layerscope.')")
    script = "import sys; from app.cli import main; sys.exit(main())"
    done = run(driver.losing("slicer", "wait"), "-P", "-c", script, *SLICE, "--json")
    assert (driver.lost, done.returncode, done.stderr) == (["slicer"], 0, "")
    report = json.loads(done.stdout)
    assert (report["engine"], report["volume"]) == ("cpu", pytest.approx(736))
    assert "device was lost" in report["reason"]
    assert {(layer["source"], layer["reason"]) for layer in report["layers"]} == {("cpu", report["reason"])}


def test_a_loss_while_exporting_leaves_one_whole_file(driver):
    arguments = [*SLICE, "--pixel-size", "0.5", "-o"]
    Path("masks.zip").write_text("old")
    done = run(driver.losing("slicer", "submit", when=".layerscope-*"), "-m", "app", *arguments, "masks.zip")
    assert (driver.lost, done.returncode, done.stderr) == (["slicer"], 0, "")
    assert done.stdout.count("Wrote") == done.stdout.count("device was lost") == 1
    assert sorted(path.name for path in Path().iterdir()) == ["masks.zip", "part.stl"]
    assert main([*arguments, "on the cpu.zip", "--engine", "cpu"]) == 0
    assert Path("masks.zip").read_bytes() == Path("on the cpu.zip").read_bytes()


@pytest.mark.parametrize(
    ("line", "is_supervised"),
    [
        ("slice a.stl", True),
        ("slice a.stl --engine cpu", False),
        ("slice --engine=cpu a.stl", False),
        ("slice a.stl --engine cpu --engine gpu", True),
        ("slice -- --engine cpu", True),
        ("a.stl --engine cpu", True),
        ("", True),
        ("devices", True),
        ("repair a.stl -o b.stl", False),
        ("slice --help", False),
    ],
)
def test_only_what_may_use_a_device_pays_for_a_supervisor(line, is_supervised):
    assert may_lose_a_device(line.split()) == is_supervised


def test_what_has_no_supervisor_needs_no_device(monkeypatch):
    monkeypatch.setattr("gpu_pipeline.service.device_keeper.choose_adapter", pytest.fail)
    assert main(["repair", "part.stl", "-o", "mended.3mf"]) == 0
    assert main([*SLICE, "--engine", "cpu", "--check", "-o", "part.3mf"]) == 0
