"""What run.py does on every system: keeping its environment, and waiting for the command that it starts."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import run

# The child interrupts both processes, as a terminal does, and then takes its time to tidy up.
INTERRUPTED_CHILD = """
import ctypes, os, signal, time
try:
    if os.name == "nt":
        ctypes.windll.kernel32.GenerateConsoleCtrlEvent(signal.CTRL_C_EVENT, 0)
    else:
        os.killpg(0, signal.SIGINT)
    for _ in range(600):
        time.sleep(0.1)
except KeyboardInterrupt:
    time.sleep(1)
    print("tidy")
    raise SystemExit(7)
"""
AS_ON_WINDOWS = """
import signal, sys, run
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.platform = "win32"
run.hand_over([sys.executable, "-c", sys.argv[1]])
"""


@pytest.fixture
def clone(tmp_path):
    shutil.copy(run.__file__, tmp_path)
    (tmp_path / "pyproject.toml").touch()
    return tmp_path


def install(clone):
    """Returns how often pip would have been run."""
    commands = []
    install_project = runpy.run_path(str(clone / "run.py"))["install_project"]
    install_project.__globals__.update(has_pip=lambda _: True, succeeds=lambda one: not commands.append(one))
    install_project("")
    return len(commands)


def test_the_environment_is_kept_and_filled_again_only_when_the_project_changes(clone):
    assert install(clone) == 1
    (added := clone / ".venv" / "added by the user").touch()
    assert install(clone) == 0
    (clone / "pyproject.toml").write_text("# changed")
    assert install(clone) == 1 and added.exists()


def test_on_windows_the_environment_is_known_by_its_python_exe(clone, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        python = runpy.run_path(str(clone / "run.py"))["PYTHON"]
    assert Path(python).parts[-3:] == (".venv", "Scripts", "python.exe")


def test_after_ctrl_c_it_waits_for_its_child_and_passes_on_the_status():
    apart = {"creationflags": subprocess.CREATE_NO_WINDOW} if os.name == "nt" else {"start_new_session": True}
    command = [sys.executable, "-c", AS_ON_WINDOWS, INTERRUPTED_CHILD]
    done = subprocess.run(command, cwd=Path(run.__file__).parent, capture_output=True, text=True, **apart)
    assert (done.returncode, done.stdout, done.stderr) == (7, "tidy\n", "")


def test_with_no_standard_error_its_messages_stay_out_of_standard_output(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stderr", None)
    run.say("Installing")
    assert capsys.readouterr().out == ""
