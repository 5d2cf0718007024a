import numpy as np
from PySide6.QtCore import Qt

from app.projects import project_of, write_project
from app.ui.descriptions import problems_hint
from app.ui.dialogs.export_form import formats_for
from tests.app.readers.print_files import patched, written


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


def test_the_window_promises_nothing_that_it_has_not_done_or_cannot_do(launch, tmp_path):
    user = launch(path := written(tmp_path, "goo"))
    window, document = user.window, user.document
    document.edit.change_checks(kinds=frozenset({"overloaded"}))
    user.settle()
    assert not document.problems.table and "The check for traps" in problems_hint(document)
    assert "background" in window.views.layer.scale_bar.styleSheet()

    window.export()
    assert window.export_dialog.chosen_format.is_for_cutter and not window.export_dialog.make_kit.isVisible()
    window.export_dialog.reject()

    document.edit.change_checks(kinds=frozenset())
    window.files.open([patched(path, path.stat().st_size - 16, "B", 7)])
    user.settle()
    assert document.result.is_first_layer and problems_hint(document).startswith("Not checked")
    assert window.status.text.text() == "Only the first layer was read."
    assert (window.last_timing.time.text(), window.last_timing.stages.text()) == ("", "")
    window.export()
    assert window.export_dialog.layers.currentText() == "All 8 layers"
    window.export_dialog.reject()


def test_adding_one_to_an_emptied_project_leaves_that_project(launch, frame, tmp_path):
    write_project(project_of([frame]).with_settings(offset=0.5), path := tmp_path / "plate.layerscope")
    user = launch(path)
    files = user.window.files
    user.document.edit.remove_part(user.document.project.parts[0].key)
    files.save()
    user.settle()
    files.add([written(tmp_path, "goo")])
    user.settle()
    assert user.document.project.print_file and (files.workspace.path, files.workspace.modified) == (
        None,
        False,
    )
