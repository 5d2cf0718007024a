"""Finding a hole, filling it, and saving the mesh."""

import trimesh
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QLineEdit

from tests.pictures import block, save, without_right_wall

Key = Qt.Key


def test_holes_are_stepped_through_filled_and_opened_again_by_undo(launch, tmp_path):
    low, high = block((0, 0, 0), (20, 20, 3)), block((0, 0, 5), (20, 12, 8))
    user = launch(
        save(tmp_path / "holed.stl", without_right_wall(low), without_right_wall(high)), engine="gpu"
    )
    inspector, visited = user.window.inspector, []
    for key in (Key.Key_N, Key.Key_N, Key.Key_P):
        user.press(key)
        visited.append(user.document.cursor.index)
    assert (visited, len(user.stack.fallbacks)) == ([1, 6, 1], 6)

    user.click(inspector.problems.fill_holes)
    user.settle()
    assert (user.stack.engine, len(user.stack.fallbacks), user.stack.volume) == ("gpu", 0, 1920)
    assert user.document.notices.texts("success") == ["Filled 2 holes with 4 triangles."]
    user.window.commands["select_all"].trigger()
    assert user.window.placement.fill_holes.isChecked() and not inspector.problems.fill_holes.isVisible()
    assert inspector.mesh["Open edges"] == "0"

    user.press(Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    user.settle()
    assert (len(user.stack.fallbacks), list(user.document.notices)) == (6, [])
    assert inspector.problems.fill_holes.isVisible()


def test_a_post_that_lacks_a_band_is_named_and_then_joined(launch, tmp_path):
    low, high = block((0, 0, 0), (10, 10, 3)), block((0, 0, 5), (10, 10, 8))
    low.update_faces(low.face_normals[:, 2] < 0.5)
    high.update_faces(high.face_normals[:, 2] > -0.5)
    user = launch(save(tmp_path / "post.stl", low, high))
    (warning,) = user.document.notices.texts("warning")
    assert "In layers 4-5" in warning and "at (5, 5, 4)" in warning
    user.click(user.window.inspector.problems.fill_holes)
    user.settle()
    (warning,) = user.document.notices.texts("warning")
    assert user.stack.volume == 800 and "Joined 1 pair" in warning and "at (5, 5, 4)" in warning


def test_bridge_gaps_is_automatic_until_a_limit_is_typed(launch, tmp_path):
    user = launch(save(tmp_path / "holed.stl", without_right_wall(block((0, 0, 0), (20, 20, 3)))))
    box, volumes = user.window.settings.fields["max_gap"], []
    box.stepUp()
    user.settle()
    assert (user.stack.settings.max_gap, user.stack.volume) == (None, 1200)
    for text in ("10", "11", "20", "0", "auto"):
        user.type_into(box, text)
        user.settle()
        volumes.append(user.stack.volume)
    assert (volumes, user.stack.settings.max_gap) == ([0, 0, 1200, 0, 1200], None)


def test_an_inside_out_body_is_turned_unless_repair_is_off(launch, tmp_path):
    inward = block((10, 10, 0), (30, 30, 2))
    inward.invert()
    user = launch(save(tmp_path / "two.stl", block((0, 0, 0), (20, 20, 2)), inward))
    assert user.stack.volume == 1400
    assert user.document.notices.texts("warning") == ["Turned 1 inside-out shell over."]
    user.document.edit.set_repair(False)
    user.settle()
    (warning,) = user.document.notices.texts("warning")
    assert user.stack.volume == 1200 and "sliced as it is" in warning


def test_the_mended_mesh_is_saved_beside_the_model(launch, tmp_path):
    user = launch(save(tmp_path / "holed.stl", without_right_wall(block((0, 0, 0), (20, 20, 3)))))
    user.window.commands["save_mesh"].trigger()
    dialog = user.window.findChild(QFileDialog)
    user.qtbot.keyClick(dialog.findChild(QLineEdit), Key.Key_Return)
    user.settle()
    written = trimesh.load_mesh(tmp_path / "holed-mended.stl")
    assert (written.is_volume, written.volume) == (True, 1200)
    (told,) = user.document.notices.texts("success")
    assert "Filled 1 hole" in told and "No faults are left" in told

    edit = user.document.edit
    edit.change_settings(hollow=1.0)
    edit.change_part(edit.selected.key, holes=(((5.0, 5.0, 0.0), (0.0, 0.0, 1.0), 2.0),))
    user.document.exporting.save_mesh(tmp_path / "holed-mended.stl")
    user.settle()
    told = dict(user.document.notices)["export", tmp_path / "holed-mended.stl"]
    assert told.level == "warning" and "without the hollowing of 1 mm and 1 hole placed by hand" in told.text
