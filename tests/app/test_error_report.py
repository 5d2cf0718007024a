"""What an unexpected error leaves behind, from the command and from the window."""

import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from app import error_report
from app.error_report import leave_report, report_path, traceback_of
from gpu_pipeline import adapters
from tests.pictures import block, save


def run(fault, *arguments):
    program = f"{fault}\nfrom app.cli import _status_of\nsys.exit(_status_of(sys.argv[1:], may_exit=True))"
    command = [sys.executable, "-c", f"import sys\n{program}", *map(str, arguments), "--engine", "cpu"]
    return subprocess.run(command, capture_output=True, text=True, timeout=240)


def test_the_command_names_a_report_with_versions_adapter_and_traceback(tmp_path):
    model = save(tmp_path / "secret.stl", block((0, 0, 0), (71.25, 8, 8)))
    fault = """from gpu_pipeline.operations import policy
def fail(_): raise ValueError(f"Bad corner {(71.25, 8)} in {sys.argv[2]}")
policy._task_runs = fail"""
    done = run(fault, "slice", model)
    assert done.returncode == 1 and str(report_path()) in done.stderr and "Traceback" not in done.stderr
    report = report_path().read_text()
    wanted = f"Layerscope {version('layerscope')}", f"wgpu {version('wgpu')}", adapters()[0].name, "in _cpu"
    assert all(words in report for words in (*wanted, "ValueError: Bad corner"))
    assert "secret" not in report and "71.25" not in report


def test_an_error_in_the_windows_own_thread_is_shown_and_reported(tmp_path):
    fault = "from app.ui.views.model_area import ModelArea; ModelArea.start_over = None"
    done = run(fault, "--layer-height", 4, "--screenshot", tmp_path / "window.png")
    assert done.returncode != 0 and str(report_path()) in done.stderr
    assert "in _frame_new_result" in report_path().read_text()


@pytest.mark.parametrize(
    "value",
    ["/clients/Big Acme/implant.stl", r"C:\Big Acme\implant", "'Acme implant'", "implant.stl", [71.25]],
)
def test_a_report_has_the_cause_but_no_names_or_numbers(value):
    cause, error = KeyError("Acme"), ValueError(f"It can't read {value}")
    cause.__cause__, error.__cause__ = error, cause
    text = traceback_of(error)
    assert text.startswith("KeyError") and "ValueError: It can't read" in text
    assert not any(word in text for word in ("Acme", "implant", "71", "25"))


def test_the_first_report_is_kept_and_lacks_the_home_folder(monkeypatch):
    monkeypatch.setattr(error_report, "_adapters", str)
    leave_report(f'File "{Path.home() / "first.py"}"')
    leave_report("second")
    assert report_path().read_text().endswith(f'File "{Path("~", "first.py")}"\n')


def test_a_report_that_cannot_be_written_says_so(monkeypatch):
    monkeypatch.setattr(error_report, "_adapters", str)
    report_path().mkdir(parents=True)
    assert leave_report("trouble").startswith("No report could be written")
