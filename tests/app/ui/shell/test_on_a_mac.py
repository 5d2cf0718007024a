"""A Mac's keyboard, and a Metal device whose clock stands still."""

import json

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from gpu_pipeline.runtime.encoding import Timestamps


def test_backspace_edits_a_number_that_has_the_focus_and_otherwise_removes_the_model(launch, frame):
    user = launch(frame)
    box = user.window.settings.fields["offset"]
    user.reveal(box)
    box.setFocus()
    box.selectAll()
    user.qtbot.keyClicks(box, "07")
    user.press(Qt.Key.Key_Backspace)
    assert box.cleanText() == "0"
    for _ in range(3):
        user.press(Qt.Key.Key_Backspace)
    assert not user.window.welcome.isVisible()
    user.window.views.model.setFocus()
    user.press(Qt.Key.Key_Backspace)
    assert user.window.welcome.isVisible()


def test_a_device_clock_that_stands_still_gives_no_times_and_the_panel_says_so(launch, frame, monkeypatch):
    stage_times = Timestamps.stage_times
    monkeypatch.setattr(
        Timestamps,
        "stage_times",
        lambda self, passes, ticks, most_ms: stage_times(self, passes, np.zeros_like(ticks), most_ms),
    )
    user = launch(frame, engine="gpu")
    timings = user.open_chart()
    assert "no times for its kernels" in timings.summary.text()
    timings.copy_json()
    (report,) = json.loads(QApplication.clipboard().text())
    assert report["engine"] == "gpu" and set(report["timing_clocks"].values()) == {"wall"}
    assert ("Slice", "Cutting and uniting") in timings.tree.rows

    monkeypatch.setattr(Timestamps, "stage_times", stage_times)
    user.press(Qt.Key.Key_F5)
    user.settle()
    assert "no times" not in timings.summary.text() and ("Slice", "Uniting") in timings.tree.rows
