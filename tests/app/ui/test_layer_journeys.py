"""From a flagged layer to its cause, its stages and its reproducer, by mouse and keyboard."""

import numpy as np
import trimesh
from PySide6.QtCore import QPoint, Qt

from benchmarks.soups import soup_mesh
from tests.app.parts import block_with_hole, save, without_wall
from tests.app.ui.shell.test_project_files import name_the_file
from tests.gpu_pipeline.crowds import SPOT, fan
from tests.pictures import matches
from tests.shapes import rectangle
from viewer.scene.palette import DARK

Key, SHIFT, CONTROL = Qt.Key, Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier


def pixel(area, point):
    return QPoint(*area.camera.to_pixels((*point, 0), area.view_size).round().astype(int).tolist())


def test_a_layer_that_fell_back_is_followed_to_its_cause_and_taken_away(launch, tmp_path):
    mesh = soup_mesh([[rectangle(0, -16, 20, -4), rectangle(12, -11, 25, 4)], fan(2100)])
    trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).export(path := tmp_path / "fan.stl")
    user = launch(path, engine="gpu")
    window, area, inspector = user.window, user.window.views.layer, user.window.inspector
    assert (user.stack.engine, user.stack.states.tolist()) == ("gpu", [0, 2])

    user.document.problems.show_only("gave_up")
    user.press(Key.Key_N)
    assert matches(user.look(area), DARK["at_fault"], 30).any() and inspector.states["cpu"].isVisible()
    ((x, y, text),) = area.picture.notes
    assert (
        text == "4,200 (limit 4,096)"
        and (QPoint(round(x), round(y)) - pixel(area, SPOT)).manhattanLength() < 3
    )

    user.press(Key.Key_K, CONTROL)
    user.settle()
    figures = inspector.comparison.figures
    assert (figures["This layer"], figures["CPU ÷ GPU"]) == ("Not compared: the CPU made both", "")
    assert figures["Fallback"].endswith("1 layer") and "baseline" not in area.picture.legend
    user.click(inspector.comparison.end)

    user.press(Key.Key_S, SHIFT)
    user.settle()
    for _ in range(4):
        user.press(Key.Key_Period)
    user.settle()
    assert inspector.stages.steps.currentText() == "Cells" and "at the cells" in inspector.stages.halt.text()
    assert area.picture.figures[0][2] == "4,200"
    user.click(inspector.stages.save)
    name_the_file(user, tmp_path / "case.layercase")
    user.settle()

    user.turn_to(window)
    window.commands["graph_crossings"].trigger()
    user.press(Key.Key_F)
    user.press(Key.Key_Down)
    user.settle()
    assert (inspector.layer["Cost"], inspector.stages.halt.isVisible()) == ("2 crossings", False)
    user.click(area, pixel(area, (25, 0)))
    user.settle()
    ends = [inspector.stages.segment[name].split(", ")[0] for name in ("From", "To")]
    assert (ends, inspector.stages.segment["Model"]) == (["25.0000"] * 2, "fan.stl")
    assert matches(user.look(window.views.model), DARK["picked"], 20).sum() > 20
    user.press(Key.Key_Period), user.press(Key.Key_Period)
    user.settle()
    assert {text for *_, text in area.picture.figures} == {"0", "1", "2"}

    again = launch(tmp_path / "case.layercase", quick=False)
    assert again.stack.states.tolist() == [2] and again.stack[0].fallback.amount == 4200
    assert (
        all(map(np.array_equal, again.stack[0].rings, user.stack[1].rings)) and again.stack[0].outers == 2100
    )
    facts = again.window.inspector.layer
    assert facts["Replay"] == "matches, byte for byte" and facts["Recorded"].startswith("layer 2,")
    again.document.edit.change_settings(offset=0.5)
    assert again.window.reminders.texts == []


def test_a_layer_that_lost_its_contour_does_not_pass_for_a_bridged_one(launch, tmp_path):
    path = save(without_wall(block_with_hole(), 0), tmp_path / "torn.stl")
    user = launch(path, engine="gpu", max_gap=0.1)
    states = user.window.inspector.states
    assert [name for name, label in states.items() if label.isVisible()] == ["left open"]
    assert states["left open"].text().startswith("Left open") and user.stack.engine == "gpu"


def test_a_comparison_goes_through_fewer_layers_and_more_from_the_top_one(launch, frame):
    user = launch(frame, check=True)
    user.document.comparing.keep_shown()
    for height in (0.5, 2.0, 0.25):
        user.document.cursor.go_to(len(user.stack) - 1)
        user.document.edit.change_settings(layer_height=height)
        user.settle()
        assert user.document.comparing.found.comparison.second is user.stack
        assert user.window.inspector.title.text().endswith(f" / {len(user.stack)}")
    assert user.document.notices.texts("error") == []
