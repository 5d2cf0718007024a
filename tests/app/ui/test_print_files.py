import numpy as np
from PySide6.QtCore import Qt

from app.ui.dialogs.export_form import formats_for
from tests.app.readers.print_files import written


def test_a_printer_file_is_dropped_on_a_model_and_looked_into(launch, frame, tmp_path):
    user = launch(frame)
    window, commands = user.window, user.window.commands
    user.choose_job("resin")
    window.files.take_dropped([written(tmp_path, "pwmx")])
    user.settle()
    panel = window.settings.print_file
    assert (panel.facts["Printer"], panel.facts["Exposure"]) == ("Small <b>", "2.5 s")
    assert panel.preview.isVisible() and not panel.preview.pixmap().isNull()
    assert not window.settings.fields["layer_height"].isVisible() and window.reminders.texts == []
    assert not any(
        one.isEnabled() for one in commands.named("save", "stages", "drill", "kit", "box", "kit_job")
    )
    assert formats_for(user.document.project).keys().isdisjoint({"stl", "3mf", "pwmx"})
    user.press(Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
    assert not (window.placement.isVisible() or window.files.workspace.modified)

    user.tick(window.settings.checks["islands"])
    user.settle()
    assert [row[0] for row in user.problems] == ["Island"]

    # The file's 16 greys are those of the picture, on a slanted edge.
    area = window.views.layer
    area.frame(np.array([[0.5, -1.2, 0], [1.5, -0.2, 0]]))
    greys = user.look(area)[..., :3].reshape(-1, 3)
    greys = np.unique(greys[(greys == greys[:, :1]).all(axis=1), 0], return_counts=True)
    assert "The file's pixels" in [text for *_, text in area.picture.notes]
    assert len(common := greys[0][greys[1] > 500]) > 3 and (common % 17 == 0).all()

    window.files.take_dropped([frame])
    user.settle()
    assert (window.jobs.name, panel.isVisible(), user.document.project.print_file) == ("resin", False, None)
    assert all(one.isEnabled() for one in commands.named("save", "stages", "drill", "kit", "box", "kit_job"))
    assert not commands["explode"].isEnabled()
