"""Run in a process whose engine has the added rows. Uses the window twice, and prints what it showed."""

import json
import sys
import time
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLabel

from app.projects.overrides import Overrides
from app.ui.main import open_window, start_application


def settle(window):
    while not window.settled:
        QApplication.processEvents()
        time.sleep(0.005)


model, saved_at = map(Path, sys.argv[1:])
start_application(only_a_picture=True)
window = open_window([model], Overrides({"engine": "cpu", "layer_height": 1.0}), saved_at)
window.show()
panel = window.settings
for fold in panel.folds.values():
    fold.setChecked(True)
panel.fields["dwell"].setValue(2.5)
panel.fields["finish"].setCurrentIndex(1)
panel.fields["mirror"].click()
panel.fields["core_depth"].setValue(4)
panel.checks["cores"].click()
settle(window)
rows = window.inspector.problems.table.model()
shown = {
    "labels": [label.text() for label in panel.findChildren(QLabel) if label.isVisible()],
    "boxes": [panel.fields[name].text() for name in ("dwell", "core_depth")],
    "tick": [panel.checks["cores"].text(), panel.checks["cores"].isVisible()],
    "reminder": " ".join(window.reminders.texts),
    "problems": [rows.index(0, column).data() for column in range(3)],
    "tip": rows.index(0, 0).data(Qt.ItemDataRole.ToolTipRole),
    "flagged": window.inspector.layer["Flagged"],
    "drawn": ["cores" in area.picture.legend for area in (window.views.layer, window.views.model)],
    "legend": window.views.legend.text(),
}
window.close()

again = open_window([model], Overrides({"engine": "cpu"}), saved_at)
fields = again.settings.fields
shown["next run"] = [
    *(fields[name].value() for name in ("dwell", "finish", "core_depth")),
    fields["mirror"].isChecked(),
    again.settings.checks["cores"].isChecked(),
]
again.close()
print(json.dumps(shown))
