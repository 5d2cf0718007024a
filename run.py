#!/usr/bin/env python3
"""Sets up whatever is missing, then runs Layerscope or its tests. Needs only Python 3.11 or newer.

python3 run.py [arguments of layerscope]
python3 run.py test [arguments of pytest]
"""

import hashlib
import importlib.util
import os
import shlex
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path
from typing import NoReturn

OLDEST_PYTHON = (3, 11)
ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if sys.platform == "win32" else "bin")
# Before Python 3.12, `shutil.which` finds a full path only with its extension.
PYTHON = str(PROGRAMS / ("python.exe" if sys.platform == "win32" else "python"))
PICTURE = "layerscope.png"
# This file runs before the project is installed, so it cannot ask `app.cli`.
TEXT_COMMANDS = {"slice", "compare", "repair", "devices", "printers"}

# Debian's and Ubuntu's names for what no wheel brings along.
GPU_PACKAGES = "libvulkan1 mesa-vulkan-drivers"
QT_PACKAGES = "libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libxkbcommon0 fonts-dejavu-core"
X11_PACKAGES = (
    "libxkbcommon-x11-0 libx11-xcb1 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 "
    "libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-util1 libxcb-xkb1"
)
TEST_PACKAGES = "xvfb xauth xdotool gcc libc6-dev"


def main(arguments: "list[str]") -> NoReturn:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"run.py: Layerscope needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    testing = arguments[:1] == ["test"]
    asks_for_text = TEXT_COMMANDS & {*arguments[:1]} or {"-h", "--help", "--version"} & {*arguments}
    has_display = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))

    packages = [GPU_PACKAGES]
    if testing:
        packages += [QT_PACKAGES, X11_PACKAGES, TEST_PACKAGES]
    elif not asks_for_text:
        packages += [QT_PACKAGES, X11_PACKAGES] if has_display else [QT_PACKAGES]
    install_system_packages(" ".join(packages).split())
    install_project(extras="[dev]" if testing else "")

    if testing:
        os.chdir(ROOT)
        hand_over([PYTHON, "-m", "pytest", *arguments[1:]])
    if not (asks_for_text or has_display or any(word.startswith("--screenshot") for word in arguments)):
        say(f"There is no display, so a picture of the window goes to {Path(PICTURE).resolve()}")
        arguments = ["--screenshot", PICTURE, *arguments]
    hand_over([str(PROGRAMS / "layerscope"), *arguments])


def install_system_packages(wanted: "list[str]") -> None:
    """A failure is not the end: what is there may be enough, and Layerscope says so if it is not."""
    if not (shutil.which("apt-get") and shutil.which("dpkg-query")):
        return
    if not (missing := sorted(set(wanted) - installed_packages())):
        return
    say(f"Installing system packages: {' '.join(missing)}")
    apt = [*([] if os.geteuid() == 0 else ["sudo"]), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
    install = ["install", "--yes", "--no-install-recommends", "--no-remove", *missing]
    if shutil.which(apt[0]):
        # One broken source fails the update, though the packages may come from another.
        succeeds([*apt, "update"])
        if succeeds([*apt, *install]):
            return
    say(f"They could not be installed. Going on without; as root, run: {shlex.join(['apt-get', *install])}")


def installed_packages() -> "set[str]":
    """The installed packages and the names that they provide, since releases rename libraries."""
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package},${Provides}\n"]
    rows = (row.partition(" ") for row in subprocess.check_output(query, text=True).splitlines())
    names = ",".join(names for status, _, names in rows if status == "installed")
    return {name.split()[0] for name in names.split(",") if name.strip()}


def install_project(extras: str) -> None:
    """Does nothing when this folder was last installed with the same pyproject.toml."""
    record = ENVIRONMENT / f"installed{extras}.txt"
    state = hashlib.sha256(os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if shutil.which(PYTHON) and record.exists() and record.read_text() == state:
        return
    if not shutil.which(PYTHON):
        say(f"Making the environment {ENVIRONMENT}")
        venv.create(ENVIRONMENT, clear=True, symlinks=sys.platform != "win32")
    if not has_pip(PYTHON):
        install_pip()
    say(f"Installing Layerscope and its Python packages into {ENVIRONMENT}")
    if not succeeds([PYTHON, "-m", "pip", "--disable-pip-version-check", "install", "-e", f"{ROOT}{extras}"]):
        sys.exit("run.py: The Python packages could not be installed. pip gives the cause above.")
    for satisfied in {record, ENVIRONMENT / "installed.txt"}:
        satisfied.write_text(state)


def install_pip() -> None:
    if importlib.util.find_spec("ensurepip") is None:
        # Debian keeps ensurepip in a package of its own. Any other pip can do its job, without root.
        if has_pip(sys.executable) and succeeds(
            [sys.executable, "-m", "pip", "--python", PYTHON, "install", "pip"]
        ):
            return
        install_system_packages([f"python{sys.version_info.major}.{sys.version_info.minor}-venv"])
    if not succeeds([PYTHON, "-m", "ensurepip", "--default-pip"]):
        sys.exit(
            "run.py: This Python has neither ensurepip nor pip. Install one of them, and run this again."
        )


def has_pip(python: str) -> bool:
    return subprocess.run([python, "-m", "pip", "--version"], capture_output=True).returncode == 0


def succeeds(command: "list[str]") -> bool:
    # Standard output is kept for Layerscope's own, which may be JSON.
    return subprocess.run(command, stdout=sys.stderr).returncode == 0


def hand_over(command: "list[str]") -> NoReturn:
    if sys.platform == "win32":
        # There is no exec. The child gets Ctrl-C too, and `run` would kill it while it tidies up.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.run(command).returncode)
    os.execv(command[0], command)


def say(message: str) -> None:
    # Given None, `print` would write to standard output.
    if sys.stderr:
        print(f"run.py: {message}", file=sys.stderr, flush=True)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        sys.exit(f"run.py: {error}")
