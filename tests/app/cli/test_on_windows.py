"""What only Windows has: pythonw, a console's Ctrl-C, and files that are locked while they are open."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import run
from tests.systems import windows_only

pytestmark = windows_only
LAUNCHER = f"""
import runpy, sys
runpy.run_path({run.__file__!a})["hand_over"]([sys.executable, "-m", "app", *sys.argv[1:]])
"""
# It has a console of its own, in which it presses Ctrl-C once the command has begun to write.
INTERRUPTER = """
import ctypes, glob, signal, subprocess, sys, time
signal.signal(signal.SIGINT, lambda *_: None)
process = subprocess.Popen([sys.executable, "-c", *sys.argv[1:]])
while not glob.glob(".layerscope-*/*") and process.poll() is None:
    time.sleep(0.05)
ctypes.windll.kernel32.GenerateConsoleCtrlEvent(signal.CTRL_C_EVENT, 0)
sys.exit(process.wait())
"""


def names_here():
    return sorted(path.name for path in Path().iterdir())


def without_a_console(arguments):
    pythonw = Path(sys.executable).with_name("pythonw.exe")
    command = [pythonw, "-m", "app", *arguments.split()]
    return subprocess.run(command, creationflags=subprocess.DETACHED_PROCESS, timeout=300).returncode


@pytest.mark.parametrize("engine", ["gpu", "cpu"])
def test_pythonw_writes_the_export(engine):
    assert without_a_console(f"slice part.stl --engine {engine} -o part.json") == 0
    report = json.loads(Path("part.json").read_text(encoding="utf-8"))
    assert (report["engine"], len(report["layers"])) == (engine, 20)


def test_pythonw_refuses_bad_input_with_its_status():
    assert without_a_console("slice missing.stl") == 2


def test_ctrl_c_through_the_launcher_and_the_supervisor_leaves_only_the_old_file():
    Path("masks.zip").write_text("old")
    arguments = "slice part.stl --layer-height 0.01 -o masks.zip --pixel-size 0.002"
    command = [sys.executable, "-c", INTERRUPTER, LAUNCHER, *arguments.split()]
    done = subprocess.run(
        command, creationflags=subprocess.CREATE_NO_WINDOW, capture_output=True, text=True, timeout=300
    )
    assert (done.returncode, done.stdout) == (130, "")
    assert done.stderr.endswith("layerscope: Interrupted.\n") and "Traceback" not in done.stderr
    assert (names_here(), Path("masks.zip").read_text()) == (["masks.zip", "part.stl"], "old")


def test_a_file_that_another_program_has_open_is_refused_and_kept(slice_on_cpu):
    Path("part.csv").write_text("old")
    with Path("part.csv").open():
        assert "Cannot write part.csv" in slice_on_cpu("part.stl -o part.csv").refusal
    assert (names_here(), Path("part.csv").read_text()) == (["part.csv", "part.stl"], "old")


def test_a_file_that_is_marked_read_only_is_refused(slice_on_cpu):
    Path("part.csv").touch()
    Path("part.csv").chmod(0o444)
    assert "it is read-only" in slice_on_cpu("part.stl -o part.csv").refusal
