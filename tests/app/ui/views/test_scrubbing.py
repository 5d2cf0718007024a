import numpy as np
from PySide6.QtCore import QPoint, Qt

from gpu_pipeline import toolkit
from tests.pictures import block, bluish, greenish, matches, orangish, save, without_right_wall
from viewer.scene.palette import DARK

Key, SHIFT = Qt.Key, Qt.KeyboardModifier.ShiftModifier


def test_the_sample_shows_gpu_and_fallback_layers_and_leads_to_its_hole(launch):
    user = launch(engine="gpu")
    window, cursor = user.window, user.document.cursor
    assert user.stack.engine == "gpu" and "GPU engine" in window.last_timing.engine.text()
    user.type_into(window.scrubber.number, "35")
    assert (cursor.index, window.inspector.title.text()) == (34, "Layer 35 / 44")
    assert matches(user.look(window.views.layer), DARK["gpu"]).sum() > 2000
    assert not matches(user.look(window.views.layer), DARK["bridged"]).any()
    solid = user.look(window.views.model)
    assert bluish(solid).sum() > greenish(solid).sum() > 200 > orangish(solid).sum()

    whole = window.views.layer.camera
    user.press(Key.Key_N)
    section = user.look(window.views.layer)
    assert cursor.index == 23 and window.views.layer.camera.width < whole.width / 3
    assert matches(section, DARK["bridged"]).sum() > 2000 and matches(section, DARK["bridge"]).sum() > 50
    state = window.inspector.states["bridged"]
    assert state.isVisible() and user.stack[23].reason.split() == state.text().split()[2:-4]
    assert [text for *_, text in window.views.layer.picture.notes] == ["gap 3.77 mm"]
    assert "Bridged" in window.views.legend.text()
    assert window.inspector.mesh["Open edges"] == "14"
    user.press(Key.Key_E)
    assert matches(user.look(window.views.model), DARK["open_edges"], 30).any()

    user.press(Key.Key_K, Qt.KeyboardModifier.ControlModifier)
    section = user.look(window.views.layer)
    assert "baseline" in window.views.layer.picture.legend
    compared = window.inspector.comparison
    assert compared.figures["CPU ÷ GPU"] and compared.state.text().startswith("No difference.")
    user.open_chart()
    assert [window.timings.table.item(row, 3).text() for row in range(3)] == ["GPU+CPU", "CPU", "GPU+CPU"]


def test_the_layer_keys_work_whatever_has_the_focus(launch, frame):
    user = launch(frame, layer_height=0.25)
    window, cursor = user.window, user.document.cursor
    before = user.document.project
    for widget in (
        window.views.model,
        window.settings.fields["layer_height"],
        window.settings.fields["fill"],
        window.settings.checks["islands"],
        window.models.list,
        window.inspector.problems.table,
        window.scrubber.slider,
        window.scrubber.number,
    ):
        user.reveal(widget)
        widget.setFocus()
        visited = []
        for key in (Key.Key_Home, Key.Key_Up, (Key.Key_Up, SHIFT), Key.Key_PageUp, Key.Key_End):
            user.press(*key) if isinstance(key, tuple) else user.press(key)
            visited.append(cursor.index)
        for key in (Key.Key_Down, (Key.Key_Down, SHIFT), Key.Key_PageDown):
            user.press(*key) if isinstance(key, tuple) else user.press(key)
            visited.append(cursor.index)
        assert visited == [0, 1, 6, 16, 31, 30, 25, 15], widget
    assert user.document.project == before


def test_both_handles_one_layer_mode_a_typed_height_and_play(launch, frame):
    user = launch(frame)
    scrubber, cursor = user.window.scrubber, user.document.cursor
    height = scrubber.slider.height()
    user.type_into(scrubber.height_box, "6,4")
    assert (cursor.index, scrubber.height_box.text()) == (6, "6.5 mm")
    user.drag(scrubber.slider, QPoint(11, height - 5), QPoint(11, height * 3 // 4 - 4))
    assert (cursor.bottom, cursor.index) == (2, 6)
    user.press(Key.Key_L)
    user.drag(scrubber.slider, QPoint(11, height // 8), QPoint(11, height // 2 - 4))
    assert (cursor.bottom, cursor.index, scrubber.slider.value()) == (3, 3, (4,))
    user.press(Key.Key_L)
    assert scrubber.slider.value() == (2, 4)
    user.press(Key.Key_Space)
    user.wait_until(lambda: not user.window.commands["play"].isChecked())
    assert cursor.index == 7


def test_one_fallback_layer_in_ten_thousand_is_marked_and_can_be_clicked(launch, tmp_path):
    low, high = 7.778, 7.78
    shapes = [
        block((0, 0, 0), (8, 8, low)),
        without_right_wall(block((0, 0, low), (8, 8, high))),
        block((0, 0, high), (8, 8, 20)),
    ]
    user = launch(save(tmp_path / "tower.stl", *shapes), engine="gpu", layer_height=0.002)
    assert (len(user.stack), list(user.stack.fallbacks)) == (10_000, [3889])
    graph = user.window.scrubber.graph
    rows = np.flatnonzero(matches(user.look(graph), DARK["bridged"]).any(axis=1))
    assert 1 <= len(rows) <= 3
    assert abs(rows.mean() - (5 + (graph.height() - 10) * (1 - 0.3889))) < 2
    user.click(graph.viewport(), QPoint(4, int(rows[0]) + 2))
    assert user.document.cursor.index == 3889


def test_the_last_strip_is_in_sight_with_every_check_and_a_comparison(launch, frame):
    user = launch(frame, quick=False, engine="cpu", layer_height=1.0)
    user.document.comparing.keep_shown()
    user.document.edit.change_checks(kinds=frozenset(toolkit.ALL_CHECKS))
    user.document.edit.change_settings(offset=0.5), user.settle()
    assert len(user.document.problems.strips) > 13
    assert matches(user.look(user.window.scrubber.graph), DARK["only_second"], 2).sum() > 200
