import json

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from app.ui.widgets import theme
from tests.app.parts import prism, rectangle, save
from tests.app.readers.range_files import two_plates_with_ranges


def thicknesses(user):
    user.settle()
    return user.stack.thicknesses.tolist()


def undo(user):
    user.window.settings.ranges.add.setFocus()
    user.press(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)


def line_columns(user):
    """Where the thickness is drawn, in the rows of the graph that have it."""
    pixels = user.look(user.window.scrubber.graph)[:, 12:, :3].astype(int)
    is_line = (np.abs(pixels - QColor(theme.current().accent).getRgb()[:3]) < 8).all(axis=2)
    return is_line.argmax(axis=1)[is_line.any(axis=1)]


def test_ranges_are_added_from_the_slider_changed_removed_and_undone(launch, tmp_path):
    user = launch(save(prism(rectangle(0, 0, 10, 10), 0, 6), tmp_path / "block.stl"))
    panel, editor = user.window.settings, user.window.settings.ranges
    assert not (editor.isVisible() or panel.stairs.isVisible() or len(line_columns(user)))
    user.click(panel.folds["uneven"])
    user.document.cursor.go_to(2, 1)
    user.click(editor.add)
    assert thicknesses(user) == [1, 0.5, 0.5, 0.5, 0.5, 1, 1, 1]
    assert panel.stairs.rows == [["These", "8", "0 mm"], ["Even 1 mm", "6", "0 mm"]]
    assert (*user.window.reminders.texts, user.window.inspector.layer["Thickness"]) == (
        "1 height range",
        "0.5 mm",
    )
    columns = line_columns(user)
    assert columns[10] == columns[-10] > 1.8 * columns[len(columns) * 2 // 3] > 0

    user.document.cursor.go_to(3, 2)
    user.click(editor.add)
    assert "have a range already" in user.document.notices.texts("info")[0]
    user.document.cursor.go_to(5, 0)
    user.click(editor.add)
    user.type_into(editor.boxes["Thickness"], "2")
    user.type_into(editor.boxes["To"], "5")
    assert thicknesses(user) == [1, 0.5, 0.5, 0.5, 0.5, 2, 1]
    user.type_into(editor.boxes["From"], "2")
    assert "overlap" in user.document.notices.texts("error")[0] and editor.boxes["From"].value() == 3
    editor.list.setCurrentRow(0)
    user.click(editor.remove)
    assert (thicknesses(user), editor.list.item(0).text()) == ([1, 1, 1, 2, 1], "2 mm from 3 to 5 mm")
    counts = []
    for _ in range(5):
        undo(user)
        counts.append(editor.list.count())
    assert (counts, thicknesses(user)) == ([2, 2, 2, 1, 0], [1] * 6)


def test_adaptive_is_remembered_with_a_reminder_but_ranges_are_not(launch, frame, tmp_path):
    saved_at = tmp_path / "window.json"
    user = launch(frame, saved_at=saved_at, height_ranges=[(0, 1, 0.5)])
    user.click(user.window.settings.folds["uneven"])
    user.type_into(user.window.settings.fields["adaptive"], "0.1")
    # More than the layer height that comes back when this run ends.
    user.type_into(user.window.settings.fields["min_layer_height"], "0.4")
    assert thicknesses(user)[:3] == [0.5, 0.5, 1]
    user.window.close()
    assert "height_ranges" not in json.loads(saved_at.read_text())["settings"]
    assert launch(frame, saved_at=saved_at).window.reminders.texts == ["Adaptive 0.1 mm"]


def test_a_project_s_ranges_are_offered_and_leave_with_it(launch, frame, tmp_path):
    (tmp_path / "two.3mf").write_bytes(two_plates_with_ranges())
    user = launch(tmp_path / "two.3mf")
    ((_, notice),) = user.document.notices
    assert "0.25 mm from 1 to 2 mm" in notice.text and "different ranges" not in notice.text
    notice.offer[1]()
    assert thicknesses(user) == [0.5] * 2 + [0.25] * 4 + [0.5] * 4
    user.window.files.open([frame])
    assert set(thicknesses(user)) == {1}
