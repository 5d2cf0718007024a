"""The window, on a driver that really loses its devices."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

from app.cli import main

# Every process of the run imports this. It notes what a window shows, and makes an edit that loses a device.
USER = """
import json, os, sys

def play():
    from pathlib import Path
    from PySide6.QtCore import QTimer
    from app.supervision import link
    from app.ui.shell.window import Window

    def look(window):
        document = window.document
        if not (document.result and window.settled):
            return QTimer.singleShot(50, lambda: look(window))
        seen = dict(
            title=window.windowTitle(),
            modified=window.isWindowModified(),
            parts=len(document.project.parts),
            reason=document.result.stack.reason,
            notices=document.notices.texts("warning") + document.notices.texts("error"),
            failure=window.views.model.failure,
        )
        Path("seeing").write_text(json.dumps(seen))
        Path("seeing").replace(f"seen {link.earlier.losses}")
        if link.earlier.losses:
            os.environ.update(LOSE_DEVICE="view", LOSE_IN="buffer")
        Path("armed").touch()
        if not seen["failure"]:
            # On a busy machine the slicer could otherwise reach its device before the edit is over.
            with document.slicer._lock.take():
                window.commands["duplicate"].trigger()

    if link.earlier.losses == 1:
        Path("armed").unlink(missing_ok=True)
    show = Window.show
    Window.show = lambda window: show(window) or look(window)

def on_import(event, details, waiting=[True]):
    if event == "import" and details[0] == "app.ui.main" and waiting and waiting.pop():
        play()

sys.addaudithook(on_import)
"""


def windows_seen(environment, *arguments):
    """Until one has no pictures. Ctrl-C then ends it."""
    Path("user").mkdir()
    Path("user/sitecustomize.py").write_text(USER)
    environment = environment | {"PYTHONPATH": f"user:{environment['PYTHONPATH']}"}
    command, seen = [sys.executable, "-m", "app", *arguments], []
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            deadline = time.monotonic() + 300
            while not (seen and seen[-1]["failure"]):
                assert time.monotonic() < deadline and process.poll() is None
                time.sleep(0.1)
                seen = [json.loads(file.read_text()) for file in sorted(Path().glob("seen *"))]
        finally:
            process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=60)[1]
    assert process.returncode == 130 and "unsaved work is kept" in errors, errors
    assert "panicked" not in errors and "Traceback" not in errors
    return seen


def test_a_project_outlives_the_slicers_device_and_then_the_views(driver):
    assert main(["slice", "part.stl", "--layer-height", "1", "-o", "plate.layerscope"]) == 0
    Path("part.stl").unlink()
    first, second, last = windows_seen(driver.losing("slicer", "submit", when="armed"), "plate.layerscope")
    # The views get one more try on a machine that has a software adapter beside its GPU.
    assert driver.lost in (["slicer", "view"], ["slicer", "view", "view"])
    assert all(window["title"].startswith("plate.layerscope") for window in (first, second, last))
    assert (first["parts"], first["modified"], first["reason"], first["notices"]) == (1, False, None, [])
    assert (second["parts"], second["modified"], second["failure"]) == (2, True, None)
    assert "device was lost," in second["notices"][0] and "device was lost" in second["reason"]
    assert (last["parts"], last["modified"]) == (3, True)
    assert "lost again" in last["notices"][0] and "You can still save" in last["failure"]
