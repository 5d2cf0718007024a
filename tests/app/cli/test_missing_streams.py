"""A process with no standard output or error."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

SLICE = ["slice", "--engine", "cpu", "--layer-height", "1", "--json"]
closes_streams = pytest.mark.skipif(sys.platform == "win32", reason="needs a shell that closes streams")


def run_with(redirections, *arguments):
    command = ["sh", "-c", f'exec "$@" {redirections}', "sh", sys.executable, "-m", "app", *SLICE, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


@closes_streams
def test_with_no_standard_error_the_report_is_printed():
    done = run_with("2>&-", "part.stl")
    assert (done.returncode, len(json.loads(done.stdout)["layers"])) == (0, 4)


@closes_streams
def test_with_no_standard_error_a_refusal_stays_out_of_the_report():
    done = run_with("2>&- <&-", "missing.stl")
    assert (done.returncode, done.stdout) == (2, "")


def test_under_pythonw_the_export_is_written(layerscope, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", None)
        patch.setattr(sys, "stderr", None)
        status = layerscope(f"{' '.join(SLICE)} part.stl -o part.json").status
        sys.stdout.close(), sys.stderr.close()
    assert (status, len(json.loads(Path("part.json").read_text())["layers"])) == (0, 4)
