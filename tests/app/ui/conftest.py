import logging

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from app.projects.overrides import Overrides
from app.ui.main import open_window, start_application
from tests.pictures import frame_and_post, save

QUICK = {"engine": "cpu", "layer_height": 1.0}


class User:
    """Works a window by mouse and keyboard, and looks at it."""

    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.document = qtbot, window, window.document
        self.draw_failures = []
        for area in (window.views.model, window.views.layer):
            area.shown.connect(lambda area=area: area.failure and self.draw_failures.append(area.failure))

    @property
    def stack(self):
        return self.document.result.stack

    @property
    def problems(self):
        rows = self.window.inspector.problems.table.model()
        return [tuple(rows.index(row, cell).data() for cell in range(3)) for row in range(rows.rowCount())]

    def choose_job(self, name):
        self.click(self.window.top.jobs[f"{name}_job"])

    def open_chart(self):
        self.press(Qt.Key.Key_T, Qt.KeyboardModifier.ControlModifier)
        self.settle()
        return self.window.timings

    def click_problem(self, position):
        table = self.window.inspector.problems.table
        table.scrollTo(index := table.model().index(position, 0))
        self.click(table.viewport(), table.visualRect(index).center())

    def wait_until(self, condition):
        """The limit only keeps a broken test from hanging."""
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=120_000)

    def settle(self):
        self.wait_until(lambda: self.window.settled or self._cut_pauses_short())

    def _cut_pauses_short(self):
        """A view that shows a draft pauses for more input. If nothing else is under way, none will come."""
        areas = [area for area in self.window.views._areas if not area.settled]
        if self.document.idle and not any(area.is_behind or area._drawing.tasks for area in areas):
            for timer in (area._settle for area in areas):
                if timer.isActive():
                    timer.stop()
                    timer.timeout.emit()

    def turn_to(self, window):
        """Windows become active through the event queue, and shortcuts go to the active one."""
        window.activateWindow()
        self.wait_until(lambda: QApplication.activeWindow() is window)

    def press(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        self.qtbot.keyClick(QApplication.focusWidget() or self.window, key, modifier)

    def type_into(self, box, text):
        self.reveal(box)
        box.setFocus()
        box.selectAll()
        self.qtbot.keyClicks(box, text)
        self.press(Qt.Key.Key_Return)

    def click(self, widget, position=None):
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=position or widget.rect().center())

    def reveal(self, field):
        """Opens the fold that a setting is in."""
        for section in self.window.settings.sections.values():
            if section.isAncestorOf(field) and not field.isVisible():
                section.unfold()
                QApplication.processEvents()

    def tick(self, box):
        self.reveal(box)
        self.click(box, QPoint(6, box.height() // 2))

    def drag(self, widget, start, end, button=Qt.MouseButton.LeftButton):
        self.qtbot.mousePress(widget, button, pos=start)
        self.qtbot.mouseMove(widget, end)
        self.qtbot.mouseRelease(widget, button, pos=end)

    def look(self, widget):
        self.settle()
        image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
        return np.array(image.constBits()).reshape(image.height(), image.width(), 4)


@pytest.fixture(scope="session")
def application(qapp):
    """Started once, since setting its style again takes half a second."""
    return start_application(only_a_picture=True)


@pytest.fixture
def launch(application, qtbot, caplog):
    """Any picture that failed to draw, and anything logged as an error, fails the test."""
    users = []

    def launch(*paths, saved_at=None, wait=True, quick=True, **given):
        window = open_window(paths, Overrides((QUICK if quick else {}) | given), saved_at)
        users.append(User(qtbot, window))
        if saved_at is None or not window.preferences.layout:
            window.resize(1280, 720)
        window.show()
        users[-1].turn_to(window)
        if wait:
            users[-1].settle()
        return users[-1]

    yield launch
    for user in users:
        user.document.cancel()
        user.window.close()
        user.window.deleteLater()
    assert not [failure for user in users for failure in user.draw_failures]
    assert not [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]


@pytest.fixture
def frame(tmp_path):
    return save(tmp_path / "frame.stl", *frame_and_post())
