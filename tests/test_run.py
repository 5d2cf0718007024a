"""run.py against stand-ins for the system's programs, which only note how they were called."""

import os
import shutil
import sys

import pytest

import run
from app.cli import COMMANDS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="system packages are installed only on Linux")
PACKAGE_LIST = """\
installed libegl1,
installed libglib2.0-0t64,libglib2.0-0 (= 2.80.0), other
config-files xvfb,
"""


@pytest.fixture
def calls(tmp_path, monkeypatch):
    log = tmp_path / "log"
    log.touch()
    scripts = {"dpkg-query": f"printf '{PACKAGE_LIST}'"}
    scripts |= {name: f'echo {name} "$@" >>"{log}"' for name in ("apt-get", "sudo")}
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "env").symlink_to(shutil.which("env"))
    monkeypatch.setenv("PATH", str(tmp_path))
    return lambda: [line.split() for line in log.read_text().splitlines()]


@pytest.mark.parametrize(("user", "program"), [(0, "apt-get"), (1000, "sudo")])
def test_only_missing_packages_are_installed_and_named(calls, monkeypatch, capfd, user, program):
    monkeypatch.setattr(os, "geteuid", lambda: user)
    run.install_system_packages(["libegl1", "libglib2.0-0"])
    assert calls() == []
    run.install_system_packages(["libegl1", "xvfb", "xdotool"])
    update, install = calls()
    assert (update[0], update[-1]) == (program, "update")
    assert (install[0], install[-2:]) == (program, ["xdotool", "xvfb"]) and "libegl1" not in install
    assert capfd.readouterr() == ("", "run.py: Installing system packages: xdotool xvfb\n")


def test_without_sudo_it_gives_the_command_and_goes_on(calls, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    (tmp_path / "sudo").unlink()
    run.install_system_packages(["xvfb"])
    assert calls() == []
    assert "as root, run: apt-get install" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("display", "given", "passed"),
    [
        ("", "", "--screenshot layerscope.png"),
        ("", "part.stl --screenshot a.png", "part.stl --screenshot a.png"),
        *(("", f"{command} part.stl", f"{command} part.stl") for command in COMMANDS),
        (":0", "part.stl", "part.stl"),
        ("", "test -k docs", "-m pytest -k docs"),
    ],
)
def test_arguments_are_passed_on(calls, tmp_path, monkeypatch, display, given, passed):
    commands = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DISPLAY", display)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    monkeypatch.setattr(run, "install_project", lambda extras: None)
    monkeypatch.setattr(os, "execv", lambda _, command: sys.exit(commands.append(command[1:])))
    with pytest.raises(SystemExit):
        run.main(given.split())
    assert commands == [passed.split()]
