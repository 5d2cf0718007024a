"""The application as a whole process."""

import json
import os
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image, ImageGrab

from app.problems.kinds import HOLE, KINDS
from tests.pictures import matches
from viewer.scene.palette import DARK

COMMAND = [sys.executable, "-m", "app"]
HEADLESS = dict.fromkeys(("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
INSPECTOR = (1000, 0, 1280, 720)
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs X11, and XDG_CONFIG_HOME to be obeyed")


def environment(**changes):
    return {name: value for name, value in (os.environ | HEADLESS | changes).items() if value is not None}


def run(*arguments, **changes):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        env=environment(**changes),
        capture_output=True,
        text=True,
        timeout=240,
    )


def test_a_screenshot_needs_no_display_and_saves_no_settings(frame, tmp_path):
    settings = tmp_path / "settings"
    done = run(frame, "--scale", 2, "--screenshot", tmp_path / "window.png", XDG_CONFIG_HOME=str(settings))
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    pixels = np.array(Image.open(tmp_path / "window.png"))
    assert pixels.shape[:2] == (1000, 1600) and matches(pixels, DARK["gpu"]).sum() > 3000
    assert not (settings / "layerscope").exists()


def test_a_screenshot_of_a_bad_file_is_one_message_and_no_picture(tmp_path):
    (tmp_path / "page.stl").write_text("<html></html>")
    done = run(tmp_path / "page.stl", "--engine", "cpu", "--screenshot", tmp_path / "window.png")
    assert done.returncode == 2 and "page.stl" in done.stderr and "Traceback" not in done.stderr
    assert not (tmp_path / "window.png").exists()


@linux_only
def test_with_no_driver_at_all_it_says_what_to_install(frame, tmp_path):
    nothing = str(tmp_path / "no-driver.json")
    hidden = dict.fromkeys(("VK_ICD_FILENAMES", "VK_DRIVER_FILES", "__EGL_VENDOR_LIBRARY_FILENAMES"), nothing)
    done = run(frame, "--screenshot", tmp_path / "window.png", **hidden)
    assert done.returncode == 1 and "mesa-vulkan-drivers" in done.stderr and "Traceback" not in done.stderr


@pytest.fixture
def display():
    assert shutil.which("Xvfb") and shutil.which("xdotool"), "install xvfb and xdotool"
    # By default it resets after each xdotool that was its only client, and drops a window that is connecting.
    command = ["Xvfb", "-noreset", "-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


@linux_only
def test_a_journey_in_a_real_x_window(display, tmp_path):
    variables = environment(DISPLAY=display, XDG_CONFIG_HOME=str(tmp_path))

    def xdotool(*arguments):
        return subprocess.run(
            ["xdotool", *arguments], env=variables, check=True, capture_output=True, text=True, timeout=120
        ).stdout

    def wait_for(colour, enough, box=None):
        deadline = time.monotonic() + 120
        while not enough(matches(np.array(ImageGrab.grab(box, xdisplay=display)), DARK[colour], 4).sum()):
            assert time.monotonic() < deadline and application.poll() is None, colour
            time.sleep(0.2)

    application = subprocess.Popen(
        [*COMMAND, "--layer-height", "1"], env=variables, stderr=subprocess.PIPE, text=True
    )
    try:
        window = xdotool("search", "--sync", "--onlyvisible", "--name", "Sample rotor").split()[0]
        wait_for("bridged", lambda count: count > 2000)
        xdotool("windowfocus", "--sync", window, "key", "Home")
        wait_for("gpu", lambda count: count > 15_000)
        wait_for("bridge", lambda count: count == 0)
        # Problems are listed after the layers are shown, and until then N has nowhere to go.
        wait_for(KINDS[HOLE].colour, lambda count: count > 0, INSPECTOR)
        xdotool("key", "n")
        wait_for("bridge", lambda count: count > 200)
        xdotool("key", "b", "key", "ctrl+q")
        errors = application.communicate(timeout=60)[1]
    finally:
        application.kill()
        application.communicate()
    assert application.returncode == 0 and "Traceback" not in errors, errors
    assert json.loads((tmp_path / "layerscope" / "window.json").read_text())["display"]["layer_below"]
