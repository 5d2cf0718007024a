import threading
from itertools import combinations

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication, QLabel

from app.job import findings
from app.ui.views.rulers import ticks
from app.ui.widgets import theme
from tests.pictures import block, matches, save, without_right_wall
from viewer.scene.palette import DARK, LIGHT
from viewer.views.base import BaseView
from viewer.views.plan_views import LayerView

Key = Qt.Key


def pixel(area, point):
    return QPoint(*area.camera.to_pixels(point, area.view_size).round().astype(int).tolist())


def test_picking_measuring_and_zooming_in_the_layer(launch, frame):
    user = launch(frame)
    area, facts = user.window.views.layer, user.window.inspector.layer
    user.press(Key.Key_Home)
    user.click(area, pixel(area, (2, 10)))
    assert facts["Region"].startswith("400.00 mm², 1 hole")
    assert (facts["Area"], facts["Perimeter"], facts["Rings"]) == (
        "416.00 mm²",
        "176.00 mm",
        "2 outers, 1 hole",
    )
    assert matches(user.look(area), DARK["cpu_picked"]).sum() > 5000
    user.click(area, pixel(area, (20, 10)))
    assert facts["Region"] == ""

    user.press(Key.Key_M)
    user.drag(area, pixel(area, (7, 8)) + QPoint(2, 2), pixel(area, (11, 12)) + QPoint(1, -2))
    assert facts["Distance"].startswith("5.657 mm")
    user.click(area, pixel(area, (2.5, 10)))
    assert (facts["Wall"], facts["Distance"]) == ("5.000 mm", "")
    for click in (pixel(area, (0, 8)) - QPoint(3, 0), pixel(area, (5, 10)) + QPoint(4, 0)):
        user.click(area, click)
    assert facts["Across"] == "5.000 mm"
    user.document.edit.change_settings(offset=-0.1), user.settle()
    assert facts["Across"] == "4.800 mm"
    user.document.edit.undo(), user.settle()
    user.click(area, pixel(area, (-4, -1)))
    user.drag(area, pixel(area, (7, 8)), pixel(area, (11, 12)))
    assert facts["Distance"].startswith("5.657 mm")
    user.qtbot.mouseMove(area, pixel(area, (11.5, 12)))
    assert user.window.status.position.text().startswith("x 11.")

    corner = pixel(area, (25, 15))
    point = area.camera.to_mm((corner.x(), corner.y()), area.view_size)
    buttons, phase = Qt.MouseButton.NoButton, Qt.ScrollPhase.NoScrollPhase
    wheel = QWheelEvent(
        QPointF(corner), QPointF(), QPoint(), QPoint(0, 1200), buttons, Qt.KeyboardModifier(0), phase, False
    )
    scale = area.camera.mm_per_pixel(area.view_size)
    QApplication.sendEvent(area, wheel)
    assert area.camera.mm_per_pixel(area.view_size) < scale / 9 and pixel(area, point) == corner
    assert float(user.window.status.position.text().split()[1]) == pytest.approx(point[0], abs=0.005)
    user.settle()
    length = float(area.scale_bar.text().removesuffix(" mm"))
    assert area.scale_bar.width() == pytest.approx(length / area.camera.mm_per_pixel(area.view_size), abs=1)


def test_orbiting_panning_standard_views_and_fit(launch, frame):
    user = launch(frame)
    area = user.window.views.model
    first, camera = user.look(area), area.camera
    user.drag(area, QPoint(100, 100), QPoint(180, 120))
    user.drag(area, QPoint(100, 100), QPoint(120, 90), Qt.MouseButton.RightButton)
    assert area.camera.azimuth != camera.azimuth and area.camera.target != camera.target
    assert (user.look(area) != first).any()
    user.press(Key.Key_0)
    user.press(Key.Key_F)
    assert (user.look(area) == first).all()


def test_a_reload_keeps_the_cameras_and_the_height(launch, frame):
    user = launch(frame)
    views = user.window.views
    user.drag(views.layer, QPoint(100, 100), QPoint(130, 120))
    user.type_into(user.window.scrubber.number, "3")
    cameras = (views.model.camera, views.layer.camera)
    save(frame, block((0, 0, 0), (10, 10, 30)))
    user.wait_until(lambda: len(user.stack) == 30)
    assert (views.model.camera, views.layer.camera, user.document.cursor.index) == (*cameras, 2)


def test_each_check_is_drawn_marked_and_listed(launch, tmp_path):
    shapes = [
        block((0, 0, 0), (10, 10, 2)),
        block((5, 0, 2), (16, 10, 4)),
        block((20, 0, 2), (24, 4, 4)),
        block((6, 9, 2), (6.3, 15, 4)),
        block((0, 0, 6), (10, 10, 7)),
    ]
    user = launch(save(tmp_path / "faults.stl", *shapes))
    window = user.window
    for kind, listed in {
        "islands": ("Island", "16 mm²", "3"),
        "overhangs": ("Overhang", "50 mm²", "3"),
        "thin_walls": ("Thin wall", "2.9 mm²", "3–4"),
        "added": None,
        "removed": None,
        "empty": ("Empty", "2 layers", "5–6"),
    }.items():
        user.tick(window.settings.checks[kind])
        user.settle()
        if listed:
            user.click_problem(user.problems.index(listed))
        else:
            assert user.problems == []
        assert user.document.cursor.index == (4 if kind == "empty" else 2)
        assert matches(user.look(window.scrubber.graph), DARK[kind], 2).sum() > 50, kind
        assert kind == "empty" or matches(user.look(window.views.layer), DARK[kind], 2).sum() > 200, kind
        user.tick(window.settings.checks[kind])
        user.settle()
        assert user.problems == []


def test_the_theme_reaches_the_widgets_and_the_pictures(launch, frame):
    user = launch(frame)
    timings = user.open_chart()
    for name, palette in (("light", LIGHT), ("dark", DARK)):
        user.window.commands[name].trigger()
        assert matches(user.look(user.window.views.model), palette["background"], 2).mean() > 0.3
        for widget in (user.window, user.window.scrubber.graph, timings.tree, timings.table):
            assert (user.look(widget)[..., :3].mean() > 128) == (name == "light")
        assert matches(user.look(timings.tree), theme.current().base, 2).mean() > 0.5


def test_the_old_picture_is_marked_stale_until_the_new_result_is_drawn(launch, frame, monkeypatch):
    user, go_on, draw = launch(frame), threading.Event(), LayerView.draw
    area = user.window.views.layer
    monkeypatch.setattr(LayerView, "draw", lambda *given, **how: go_on.wait(300) and draw(*given, **how))
    user.type_into(user.window.settings.fields["layer_height"], "2")
    user.wait_until(lambda: len(user.stack) == 4)
    marked = area.stale_badge.isVisible()
    go_on.set()
    user.settle()
    assert marked and not area.stale_badge.isVisible()


def test_the_mesh_report_waits_for_the_first_pictures(launch, frame, monkeypatch):
    drawn, views, inspect, draw = [], [], findings.inspect_mesh, BaseView.draw
    monkeypatch.setattr(
        BaseView, "draw", lambda view, *given, **how: (draw(view, *given, **how), drawn.append(view))[0]
    )

    def noting_what_is_drawn(*given):
        views.extend(drawn)
        return inspect(*given)

    monkeypatch.setattr(findings, "inspect_mesh", noting_what_is_drawn)
    launch(frame)
    assert len(set(views)) == 2


def test_no_text_of_the_inspector_is_cut_off_or_covered(launch, tmp_path):
    shapes = [block((0, 0, 0), (10, 10, 2)), without_right_wall(block((20, 0, 2), (24, 0.3, 4)))]
    user = launch(save(tmp_path / "faults.stl", *shapes), engine="gpu", check=True)
    inspector = user.window.inspector

    def assert_all_is_readable():
        user.look(user.window)
        labels = [label for label in inspector.findChildren(QLabel) if label.isVisible()]
        boxes = [one.visibleRegion().translated(one.mapTo(inspector, QPoint())) for one in labels]
        assert not any(one.intersects(other) for one, other in combinations(boxes, 2))
        for label in labels:
            assert label.height() >= max(label.heightForWidth(label.width()), label.fontMetrics().height())

    user.press(Key.Key_Home)
    user.press(Key.Key_K, Qt.KeyboardModifier.ControlModifier)
    assert_all_is_readable()
    user.press(Key.Key_N)
    assert_all_is_readable()
    assert inspector.layer["Flagged"].count("\n") == 4
    user.press(Key.Key_Delete)
    assert_all_is_readable()
    assert inspector.title.text() == "No layer"


def test_the_mesh_and_the_contours_take_each_other_s_place(launch, frame):
    user, modes = launch(frame), []
    for key in (Key.Key_T, Key.Key_S, Key.Key_C, Key.Key_C):
        user.press(key)
        modes.append(
            [name for name in ("mesh", "contours", "section") if user.window.commands[name].isChecked()]
        )
    assert modes == [["mesh"], ["mesh", "section"], ["contours", "section"], ["section"]]


def test_a_ruler_has_round_numbers_at_their_places():
    assert ticks(-25, 25, 200) == [(20, "-20"), (100, "0"), (180, "20")]
    assert [text for _, text in ticks(0.9995, 1.0025, 200)] == ["1.000", "1.001", "1.002"]
