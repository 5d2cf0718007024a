from dataclasses import replace

import pytest

from app.document.base.events import Change
from app.document.edits.defaults import own_choices
from app.kit import KitOptions
from app.printers import load_printer
from app.writers import ExportOptions
from gpu_pipeline import InputError, Settings
from tests.app.parts import save
from tests.app.readers.print_files import lopsided, patched, printer_for, written


@pytest.fixture
def model(tmp_path):
    return save(lopsided(), tmp_path / "model.stl")


@pytest.fixture
def goo(tmp_path):
    return written(tmp_path, "goo")


def test_the_first_layer_comes_alone_and_is_not_checked(document, goo):
    document.edit.change_checks(kinds=frozenset({"islands"}))
    seen = []
    document.events.listen(
        Change.RESULT | Change.FINDINGS,
        lambda: document.result and seen.append((len(document.result.stack), bool(document.steps.checks))),
    )
    document.load(goo)
    assert list(dict.fromkeys(seen)) == [(1, False), (8, False), (8, True)]
    assert (document.stale, len(document.runs.recent), document.cursor.index) == (False, 1, 4)
    assert [row[0] for row in document.listed()] == ["Island"]
    assert (document.problems.cures_of(0), document.problems.most_cures) == ((), 0)


def open_and_cancel(document, path):
    document.edit.open([path])
    while not (document.result and document.result.is_first_layer):
        document.mail.get(timeout=120)()
    document.cancel()
    document.settle()


@pytest.mark.parametrize("command", ["keep", "file", "engines"])
def test_a_command_that_needs_every_layer_reads_those_that_a_cancel_left(document, goo, model, command):
    document.edit.change_settings(engine="gpu")
    open_and_cancel(document, goo)
    comparing = document.comparing
    {
        "keep": comparing.keep_shown,
        "file": lambda: comparing.with_file(model, None),
        "engines": comparing.with_other_engine,
    }[command]()
    document.settle()
    assert (len(document.result.stack), len(document.runs.baseline.stack), document.stale) == (8, 8, False)
    assert comparing.shows_baseline if command == "keep" else comparing.found


def test_cancelled_after_the_first_layer_it_is_stale_and_an_export_is_still_whole(document, goo, tmp_path):
    open_and_cancel(document, goo)
    assert (len(document.result.stack), document.stale) == (1, True)
    document.exporting.start(tmp_path / "layers.csv", ExportOptions())
    document.settle()
    assert len((tmp_path / "layers.csv").read_text().splitlines()) == 9
    document.slice_again()
    document.settle()
    assert (len(document.result.stack), document.stale) == (8, False)


def test_a_damaged_layer_is_named_and_what_is_shown_is_stale(document, goo):
    document.load(patched(goo, goo.stat().st_size - 16, "B", 7))
    assert "part.goo: Layer 8 is damaged" in document.notices.texts("error")[0]
    assert document.stale


def test_the_users_settings_and_printer_wait_for_the_next_model(document, goo, model):
    document.load(model)
    document.edit.change("Printer", None, lambda project: project.with_printer(load_printer("sl1")))
    document.edit.change_settings(offset=0.5)
    document.settle()
    own, volume = own_choices(document.project), document.result.stack.volume
    for _ in range(2):
        document.load(goo)
        assert (document.project.printer, document.result.stack.settings.offset) == (None, 0)
        assert own_choices(document.project) == own
    document.edit.undo()
    document.edit.undo()
    document.settle()
    assert document.result.stack.volume == volume
    document.edit.redo()
    document.load(model)
    assert (document.project.printer.name, document.result.stack.volume) == ("sl1", volume)


def test_edits_are_refused_and_change_nothing(document, goo, model):
    key, edit = document.load(goo), document.edit
    before = document.project
    for attempt, words in (
        (lambda: edit.change_part(key, scale=2.0), "cannot be moved"),
        (lambda: edit.change_settings(hollow=1.0), "hollow does not apply"),
        (lambda: document.load(model, add=True), "opens alone"),
        (lambda: document.load(model, goo), "opens alone"),
    ):
        attempt()
        assert (document.project, words in document.notices.texts("error")[0]) == (before, True)
    document.transform.select_all()
    assert edit.selection == ()


def test_it_follows_its_file(document, goo):
    document.load(goo)
    left = document.result.stack[0].rings[0]
    patched(goo, 195_318, "?", False)
    document.notice_changes()
    assert sorted(document.result.stack[0].rings[0][:, 0]) == pytest.approx(sorted(-left[:, 0]))


@pytest.mark.parametrize("shows_print", [True, False])
def test_comparing_moves_the_baseline_onto_what_is_shown(document, goo, model, shows_print):
    document.edit.change_settings(layer_height=1 if shows_print else 0.25)
    document.load(goo if shows_print else model)
    document.comparing.with_file(model if shows_print else goo, document.edit.selected)
    document.settle()
    comparison = document.comparing.found.comparison
    assert (len(comparison.differences), len(comparison.first), comparison.tolerance) == (0, 8, 0.1)
    assert comparison.second is document.result.stack


def test_a_remembered_view_of_the_mesh_shows_the_layers(document, goo):
    document.load(goo)
    document.view.display = replace(document.view.display, mesh=True)
    scene = document.view.scene(None)
    assert not scene.display.mesh
    assert scene.surface.bounds.ravel().tolist() == pytest.approx([-6, -4, 0, 6, 4, 2], abs=0.05)


def test_one_written_beside_a_kit_allows_for_shrinkage(document, model, tmp_path):
    document.load(model)
    document.edit.change("Printer", None, lambda project: project.with_printer(printer_for("sl1")))
    document.edit.change_settings(layer_height=0.25, shrinkage=10)
    document.settle()
    enlarged = document.result.stack.volume
    document.edit.change("Kit", None, lambda project: project.with_kit(KitOptions(sheet=(100, 100))))
    document.edit.change_settings(layer_height=0.25)
    document.settle()
    assert document.result.stack.volume < 0.8 * enlarged
    document.printing.examine(None, antialias=True)
    document.exporting.start(tmp_path / "print.sl1", ExportOptions())
    document.settle()
    assert document.printing.export_layout and document.printing.hazards is not None
    document.load(tmp_path / "print.sl1")
    assert document.result.stack.volume == pytest.approx(enlarged, rel=0.03)


def test_one_that_was_looked_at_can_be_exported_again(document, model, tmp_path):
    path = tmp_path / "print.sl1"
    document.load(model)
    document.edit.change("Printer", None, lambda project: project.with_printer(printer_for("sl1")))
    for height in (0.25, 0.5):
        document.edit.change_settings(layer_height=height)
        document.exporting.start(path, ExportOptions())
        document.settle()
        assert document.notices.texts("error") == []
        document.load(path)
        assert len(document.result.stack) == 2 / height
        with pytest.raises(InputError, match="open model"):
            document.exporting.require_other_than_models(path)
        document.load(model)


def test_the_engine_and_checks_chosen_for_one_stay_for_the_next(document, goo, model, tmp_path):
    document.load(goo)
    document.edit.change_settings(resolution=0.001)
    document.edit.change_checks(kinds=frozenset({"islands"}))
    document.load(written(tmp_path, "ctb"))
    assert (document.result.stack.resolution, list(document.steps.checks)) == (0.001, ["islands"])
    document.load(model)
    assert document.project.plate_settings.resolution == Settings.resolution


def test_only_the_checks_that_the_user_ticks_for_it_are_remembered(document, goo):
    document.edit.change_checks(kinds=frozenset({"islands", "overhangs"}))
    document.load(goo)
    shown = document.project.checks.kinds
    assert "traps" in shown and "overhangs" not in shown
    document.edit.change_checks(kinds=shown - {"islands"} | {"thin_walls"}, min_wall=0.7)
    own = own_choices(document.project).checks
    assert (own.kinds, own.limits["min_wall"]) == ({"overhangs", "thin_walls"}, 0.7)
