"""What passes to the next model and the next run, and what stays with its project or its kit."""

import json
import pickle
from dataclasses import fields, replace

import pytest
from PySide6.QtCore import Qt

from app.document.preferences import Preferences
from app.kit import KitOptions
from app.plate.export_options import ExportChoices
from app.plate.settings import Checks
from app.plate.view import View
from app.printers import load_printer
from app.projects import project_of, read_project, write_project
from app.projects.overrides import Overrides
from app.readers.saved import manifest
from app.supervision import link
from app.ui.main import open_window
from app.ui.shell import resume
from gpu_pipeline import Settings
from tests.app.ui.shell.test_project_files import answer, name_the_file
from tests.pictures import block, save
from viewer.scene import Display

OWN = Preferences(Settings(engine="cpu", layer_height=1.0, closing=0.01), Checks(frozenset({"islands"})))
ITS_SETTINGS = {
    **{"layer_height": 2.0, "first_layer_height": 0.5, "adaptive": 0.5, "min_layer_height": 1.5},
    **{"height_ranges": ((2.0, 4.0, 2.0),), "axis": "x", "fill": "evenodd", "offset": 0.3, "closing": 0.2},
    **{"hollow": 9.0, "drain": 3.0, "fill_traps": True, "holes": (((0, 0, 0), (1, 0, 0), 1.0),)},
    **{"cures": (((1, 1, 1), "fill"),), "engine": "hybrid", "max_gap": 2.0, "resolution": 0.001},
    **{"close_holes": True, "elevation": 3.0, "raft": False},
    **{"elephant_foot": 0.1, "shrinkage": 1.0, "shrinkage_z": 2.0},
}


@pytest.fixture
def cube(tmp_path):
    return save(tmp_path / "cube.stl", block((0, 0, 0), (6, 6, 6)))


@pytest.fixture
def stored(tmp_path):
    OWN.save(path := tmp_path / "settings" / "window.json")
    return path


@pytest.fixture
def project(cube):
    """All that it can hold differs from the user's own."""
    saved = project_of([cube], repair=False).with_settings(**ITS_SETTINGS, min_wall=2.0, overhang_angle=10.0)
    saved = saved.with_printer(load_printer("mars-5").with_settings(exposure=9.0))
    display = {one.name: not one.default for one in fields(Display)}
    view = View(display=display, least_area=7.0, one_layer=True)
    saved = replace(saved.with_kit(KitOptions(kerf=0.3)), export=ExportChoices(format="png"), view=view)
    write_project(saved, path := cube.with_suffix(".layerscope"))
    return path


def choices_in(path):
    return {key: one for key, one in json.loads(path.read_text()).items() if key not in ("recent", "layout")}


def state_of(document):
    return (
        replace(document.project, parts=(), plates={}),
        *(
            document.view.display,
            document.problems.least_area,
            document.cursor.one_layer,
            document.files.repair,
        ),
        *(document.exporting.choices, document.printing.tuned, document.kit_edit.remembered),
    )


def test_the_project_here_sets_all_that_can_be_set():
    # Those exclude the uneven layers that it has.
    assert {*ITS_SETTINGS, "heights", "boundaries", "supports", "tips"} == {*manifest.SETTINGS}
    assert all(getattr(OWN.settings, name) != value for name, value in ITS_SETTINGS.items())


def test_nothing_of_a_project_reaches_another_project_a_model_or_the_next_run(start, project, cube, stored):
    before, user = choices_in(stored), start(cube, quick=False)
    document, window, own = user.document, user.window, state_of(user.document)
    window.files.open([project]), user.settle()
    assert all(mine != its for mine, its in zip(own[:6], state_of(document)[:6], strict=True))
    document.printing.change("lift", 9.0), document.kit_edit.change("gap", 9.0)
    document.edit.change_settings(offset=0.4)
    window.files.open([cube]), answer(user, "Discard"), user.settle()
    assert state_of(document) == own and user.stack.volume == pytest.approx(216, abs=0.01)
    assert document.files.loaded[cube].repaired and not window.files.workspace.modified

    document.edit.undo()
    assert document.project.plate_settings.offset == 0.4
    window.files.open([cube]), answer(user, "Discard"), user.settle()
    assert state_of(document) == own

    write_project(project_of([cube]).with_settings(engine="cpu"), plain := cube.with_name("plain.layerscope"))
    window.files.open([project]), user.settle(), window.files.open([plain]), user.settle()
    assert state_of(document)[1:] == own[1:]
    window.files.open([project]), user.settle()
    assert window.close() and choices_in(stored) == before


def test_hollowing_and_a_kit_go_with_their_models_however_the_next_comes(start, cube, stored):
    before, user = choices_in(stored), start(quick=False)
    document, window, edit = user.document, user.window, user.document.edit

    def remove_and_drop():
        edit.remove_part(document.project.parts[0].key), window.files.take_dropped([cube])

    for go_on in (
        lambda: window.files.take_dropped([cube]),
        lambda: (window.files.open([cube]), answer(user, "Discard")),
        lambda: (window.commands.menus["Open recent"].actions()[0].trigger(), answer(user, "Discard")),
        remove_and_drop,
    ):
        edit.change_settings(hollow=2.0, drain=1.0, fill_traps=True, supports="light", tips=[[(0, 0, 0)]])
        document.kit_edit.switch(True), edit.change_settings(layer_height=3.0)
        go_on(), user.settle()
        assert (document.project.plate_settings, document.project.kit) == (OWN.settings, None)
        assert user.stack.volume == pytest.approx(216, abs=0.01)
    document.kit_edit.switch(True), edit.change_settings(layer_height=3.0)
    window.close(), answer(user, "Discard")
    assert choices_in(stored) == before


def test_a_saved_project_takes_what_shapes_its_models_and_leaves_the_user_s_habits(start, cube, stored):
    user = start(cube, quick=False)
    document, window = user.document, user.window
    document.edit.change_settings(offset=0.5, axis="y", layer_height=2.0)
    user.press(Qt.Key.Key_S), user.press(Qt.Key.Key_B)
    window.files.save(), name_the_file(user, path := cube.with_suffix(".layerscope"))
    assert read_project(path).settings.offset == 0.5 and document.view.display.section
    document.edit.change_settings(layer_height=3.0), document.edit.undo(), document.edit.redo()
    window.close(), answer(user, "Discard")
    kept = Preferences.load(stored)
    assert (kept.settings, kept.display) == (replace(OWN.settings, layer_height=2), Display(layer_below=True))


@pytest.mark.parametrize("is_project", [False, True])
def test_a_window_that_resumes_knows_what_is_whose(start, cube, stored, monkeypatch, is_project):
    write_project(project_of([cube]).with_settings(engine="cpu"), path := cube.with_suffix(".layerscope"))
    user, told = start(path if is_project else cube, quick=False), {}
    monkeypatch.setattr(link, "tell", told.__setitem__)
    resume.keep_supervisor_told(user.window, is_to_be_placed=False)
    save(cube, block((0, 0, 0), (3, 3, 6)))
    user.wait_until(lambda: user.stack[0].area < 10)
    user.press(Qt.Key.Key_B), user.document.edit.change_settings(offset=0.5), user.settle()
    window = open_window([], Overrides(), stored, handover=pickle.loads(told["handover"]))
    try:
        user.wait_until(lambda: window.document.result and window.document.idle)
        assert window.document.result.stack.areas.tolist() == user.stack.areas.tolist()
        assert len(window.files.workspace.superseded) == is_project
    finally:
        window.abandon()
    kept = Preferences.load(stored)
    assert (kept.settings.offset, kept.display.layer_below) == ((0, False) if is_project else (0.5, True))
