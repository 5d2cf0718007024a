"""The three jobs: what each shows, what leads to it, and how much room it leaves to the views."""

import json
import shutil
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from app.document.preferences import Preferences
from app.printers import load_printer
from app.printers.catalogue import PrinterOverrides
from app.projects import write_project
from app.projects.merging import project_of
from app.projects.overrides import Overrides
from app.ui.main import open_window
from app.ui.panels.jobs import JOBS, PRINT_FILE_JOB
from tests.app.ui.dialogs.test_export import choose
from tests.app.ui.measures import bare_icons, controls, is_in_sight, picture_share, place
from tests.pictures import block, save

Key, CONTROL = Qt.Key, Qt.KeyboardModifier.ControlModifier
LEAST_SHARE = 0.54


@pytest.fixture
def cubes(tmp_path):
    return [save(tmp_path / f"a&{n}.stl", block((10 * n, 0, 0), (10 * n + 8, 8, 8))) for n in range(9)]


def places(user):
    user.settle()
    user.look(user.window)
    return {widget: place(widget).topLeft() for widget in controls(user.window)}


def moved(user, before):
    return [one for one, corner in places(user).items() if before.get(one, corner) != corner]


def test_the_first_screen_is_calm_and_choosing_a_job_changes_no_layer(launch):
    user = launch()
    window, project, result = user.window, user.document.project, user.document.result
    fields = window.settings.fields
    assert len(controls(window)) <= 36 and len(bare_icons(window)) <= 4
    seen = window.models.list, fields["layer_height"], window.scrubber.slider, window.last_timing.time
    assert all(map(is_in_sight, (*seen, window.inspector.title))) and not window.placement.isVisible()
    shown = []
    for key in (Key.Key_2, Key.Key_3, Key.Key_1):
        user.press(key, CONTROL)
        user.settle()
        own = fields["hollow"], window.settings.checks["traps"], window.settings.kit.switch
        shown.append([window.jobs.name, *map(is_in_sight, own)])
        assert picture_share(window) > LEAST_SHARE and not fields["fill"].isVisible()
        assert all(window.settings.folds[name].isVisible() for name in ("more", "uneven", "engine"))
    assert shown == [["resin", True, True, False], ["kit", False, False, True], ["inspect", *[False] * 3]]
    assert window.preferences.job == "inspect"
    assert user.document.project is project and user.document.result is result

    in_menus = {action for menu in window.commands.bar.findChildren(QMenu) for action in menu.actions()}
    buttons = (one for one in controls(window) if hasattr(one, "defaultAction") and one.defaultAction())
    assert {button.defaultAction() for button in buttons} <= in_menus
    assert {name for job in (*JOBS.values(), PRINT_FILE_JOB) for name in (*job.sections, *job.folds)} == {
        *window.settings.sections
    }


def test_a_kit_is_one_click_away_and_is_named_in_the_other_jobs(launch, frame):
    user = launch(frame, layer_height=0.2)
    window, kit = user.window, user.window.settings.kit
    user.choose_job("kit")
    before = {one: corner for one, corner in places(user).items() if window.settings.isAncestorOf(one)}
    assert kit.switch.text() == "Make a kit of 3 mm sheets" and user.document.project.kit is None
    assert window.reminders.texts == ["Layers of 0.2 mm"]
    user.click(kit.switch)
    user.type_into(kit.boxes["pins"], "2")
    assert not moved(user, before) and len(user.stack) == 3
    assert window.views.sheets.isVisible() and picture_share(window) > LEAST_SHARE
    assert is_in_sight(kit.account)

    user.choose_job("inspect")
    assert window.reminders.texts == ["Kit of 3 mm"] and not window.views.sheets.isVisible()
    user.click(window.reminders.buttons[0])
    assert (window.jobs.name, window.reminders.texts, user.document.project.kit.pins) == ("kit", [], 2)


def test_one_part_of_nine_is_hollowed_with_all_in_sight_and_no_field_moving(launch, cubes):
    user = launch(*cubes)
    window, document, settings = user.window, user.document, user.window.settings
    keys, scope, wall = (
        [part.key for part in document.project.parts],
        settings.scopes[0],
        settings.fields["hollow"],
    )
    assert is_in_sight(window.arrange)
    user.choose_job("resin")
    before = places(user)
    choose(settings.printer.printer, "mars-5")
    document.transform.select(keys[:1])
    user.type_into(wall, "2")
    document.edit.change_settings(adaptive=0.3)
    document.edit.change_checks(kinds=frozenset({"traps", "islands"}))
    document.edit.change_part(keys[8], position=(200.0, 0.0, 0.0))
    assert not moved(user, before)
    assert document.printing.refusal and settings.stairs.isVisible() and window.notices.isVisible()
    first = settings.printer.printer, settings.printer.boxes["exposure"], settings.fields["layer_height"]
    assert all(map(is_in_sight, (*first, wall, settings.fields["drain"], window.placement)))
    assert picture_share(window) > LEAST_SHARE
    assert [part.hollow for part in document.project.parts] == [2, *[None] * 8]
    assert scope.text.text() == "a&0.stl" and scope.text.textFormat() == Qt.TextFormat.PlainText

    least = window.inspector.problems.least_area
    before = {least: place(least).topLeft()}
    user.type_into(least, "9999")
    assert not moved(user, before) and not user.problems and least.isVisible()

    document.edit.change_part(keys[0], fill="evenodd", close_holes=True)
    document.transform.select(keys[:2])
    fill, close = settings.fields["fill"], settings.fields["close_holes"]
    assert (scope.text.text(), wall.text(), fill.currentIndex()) == ("2 parts", "Mixed", -1)
    assert close.checkState() == Qt.CheckState.PartiallyChecked
    project = document.project
    user.type_into(wall, "Mixed")
    assert document.project is project
    user.type_into(wall, "0")
    user.tick(close)
    assert (wall.text(), close.checkState()) == ("Solid", Qt.CheckState.Checked)
    assert [(part.hollow, part.close_holes) for part in document.project.parts[:2]] == [(None, True)] * 2
    user.click(scope.use_plate)
    assert not any(part.own_settings for part in document.project.parts) and not scope.use_plate.isVisible()


def test_what_shapes_the_layers_out_of_sight_is_named_and_a_click_goes_there(launch, cubes):
    user = launch(*cubes[:2])
    window, document, reminders = user.window, user.document, user.window.reminders
    fields, key = window.settings.fields, document.project.parts[1].key
    document.edit.change_part(key, hollow=2.0)
    document.edit.change_settings(first_layer_height=0.5)
    user.choose_job("inspect")
    assert reminders.texts == ["First layer 0.5 mm", "Hollow 2 mm: a&1.stl"]
    user.click(reminders.buttons[0])
    user.wait_until(lambda: is_in_sight(fields["first_layer_height"]))
    assert window.jobs.name == "inspect" and fields["first_layer_height"].hasFocus()
    user.click(reminders.buttons[1])
    assert (window.jobs.name, document.edit.selection, fields["hollow"].text()) == ("resin", (key,), "2 mm")

    document.edit.change_settings(offset=0.1, closing=0.1, fill="evenodd", max_gap=1.0, resolution=0.001)
    named = [one.text() for one in (*reminders.buttons, *reminders.more.menu().actions()) if one.isVisible()]
    assert [text.replace("&&", "&") for text in named] == reminders.texts and is_in_sight(reminders.more)


def test_edits_undo_and_files_lead_to_their_job(launch, frame, tmp_path):
    user = launch(frame)
    window, document, edit = user.window, user.document, user.document.edit
    plain = project_of([frame]).with_settings(layer_height=2, engine="cpu")
    write_project(plain, tmp_path / "plain.layerscope")
    write_project(plain.with_settings(hollow=2), tmp_path / "hollow.layerscope")

    def after(start, act):
        window.jobs.choose(start)
        act()
        user.settle()
        return window.jobs.name

    assert after("inspect", lambda: document.printing.choose(load_printer("mars-5"))) == "resin"
    assert [after("inspect", step) for step in (edit.undo, edit.redo)] == ["resin", "resin"]
    assert after("inspect", lambda: edit.change_settings(offset=0.1)) == "inspect"
    assert after("inspect", lambda: window.files.open([frame])) == "inspect"
    assert after("inspect", window.commands["kit"].trigger) == "kit"
    assert after("inspect", edit.undo) == "kit"
    assert after("kit", lambda: window.files.open([tmp_path / "hollow.layerscope"])) == "resin"
    assert after("kit", lambda: window.files.open([tmp_path / "plain.layerscope"])) == "inspect"


@pytest.mark.parametrize(
    ("remembered", "typed", "job"),
    [
        ("inspect", {}, "inspect"),
        ("inspect", {"printer": PrinterOverrides.of("mars-5", {})}, "resin"),
        ("kit", {"settings": {"hollow": 2}}, "resin"),
        ("resin", {"kit": {"sheet": (300, 200)}}, "kit"),
        ("of a later release", {}, "resin"),
    ],
)
def test_flags_choose_the_job_for_one_run(application, frame, tmp_path, remembered, typed, job):
    Preferences(job=remembered, printer=load_printer("mars-5")).save(saved_at := tmp_path / "window.json")
    window = open_window([frame], Overrides(**typed), saved_at)
    name = window.jobs.name
    window.abandon()
    window.deleteLater()
    stored = json.loads(saved_at.read_text())
    assert (name, stored["job"], stored["version"]) == (job, remembered, 1)


def test_an_earlier_release_s_panels_do_not_cramp_the_views(launch, frame, tmp_path):
    released = Path(__file__).parents[2] / "projects/released/window-resin.json"
    user = launch(frame, saved_at=shutil.copy(released, tmp_path / "window.json"))
    user.window.resize(1280, 720)
    user.look(user.window)
    assert user.window.jobs.name == "resin" and picture_share(user.window) > LEAST_SHARE
