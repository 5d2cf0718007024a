import json
import threading
from dataclasses import replace

import numpy as np
import pytest

from app import kit as kits
from app.document.kit.editing import FIRST_OPTIONS
from app.document.preferences import Preferences
from app.document.storage.preference_keeper import PreferenceKeeper
from app.document.storage.workspace import Workspace
from app.kit import KitOptions
from app.kit.nesting import nest, reused_layout
from app.kit.picking import piece_along
from app.plate.view import View
from app.projects import project_of, read_project, write_project
from app.projects.overrides import Overrides
from app.projects.recovery import RecoveryCopy
from gpu_pipeline import CancelToken, InputError
from tests.app.projects.plates import rewrite
from tests.app.projects.test_format import MANUAL
from tests.pictures import block, save
from viewer.geometry.rays import Ray
from viewer.geometry.section import HalfPlane


@pytest.fixture
def steps(tmp_path):
    """At 3 mm: two plates of 40 × 30, and on them two of 20 × 30."""
    return save(tmp_path / "steps.stl", block((0, 0, 0), (40, 30, 6)), block((0, 0, 6), (20, 30, 12)))


@pytest.fixture
def cutting(document, steps):
    """With pins and no sheet, which is quick."""
    document.load(steps)
    document.edit.change_settings(layer_height=3.0)
    document.kit_edit.remembered = KitOptions(pins=3)
    document.kit_edit.switch(True)
    document.settle()
    return document


def test_a_kit_takes_a_usual_thickness_in_place_of_the_default_and_in_one_step(document, steps):
    document.edit.restore_defaults()
    document.kit_edit.switch(True)
    assert (document.project.kit, document.project.plate_settings.layer_height) == (FIRST_OPTIONS, 3)
    document.edit.undo()
    assert (document.project.kit, document.project.plate_settings.layer_height) == (None, 0.2)
    document.edit.change_settings(layer_height=4.0)
    document.kit_edit.switch(True)
    assert document.project.plate_settings.layer_height == 4


def test_a_bad_option_is_refused_and_changes_nothing(cutting):
    before = cutting.project
    cutting.kit_edit.change("kerf", 5.0)
    assert "wider than the kerf" in cutting.notices.texts("error")[0]
    assert cutting.project == before and cutting.kit.made


def test_too_many_pieces_wait_for_a_yes(cutting):
    cutting.kit._most_pieces = 5
    cutting.edit.change_settings(layer_height=1.0)
    cutting.settle()
    assert (cutting.kit.made, cutting.kit.too_many) == (None, 12)
    dict(cutting.notices)["kit"].offer[1]()
    cutting.settle()
    assert len(cutting.kit.made.kit.pieces) == 12 and "kit" not in dict(cutting.notices)


def test_a_new_layout_keeps_the_kit_and_any_change_drops_the_sheets_at_once(cutting):
    cutting.kit_edit.change("sheet", (100, 100))
    cutting.settle()
    pieces = cutting.kit.made.kit.pieces
    cutting.kit_edit.change("sheet", (200, 100))
    cutting.settle()
    assert cutting.kit.nested.sheets.kit.pieces is pieces
    cutting.edit.change_settings(layer_height=6.0)
    assert (cutting.kit.made, cutting.kit.nested) == (None, None)
    cutting.cancel()
    cutting.settle()
    assert cutting.stale and cutting.kit.nested is None and not cutting.kit.is_unfinished


def test_a_slice_does_not_wait_for_a_kit_that_hangs(cutting, monkeypatch):
    began, go_on, real = threading.Event(), threading.Event(), kits.make_kit

    def held(*given, **options):
        began.set()
        go_on.wait(120)
        return real(*given, **options)

    monkeypatch.setattr("app.kit.making.make_kit", held)
    cutting.kit_edit.change("kerf", 0.2)
    began.wait(120)
    cutting.edit.change_settings(layer_height=6.0)
    while cutting.slicing.running:
        cutting.mail.get(timeout=120)()
    assert len(cutting.result.stack) == 2 and cutting.kit_selection.shown is None
    go_on.set()
    cutting.settle()
    assert len(cutting.kit.made.kit.pieces) == 2


def drawn_pins(document):
    return {(rod.x, rod.y, rod.first, rod.last) for rod in document.kit_selection.scene().drawing.dowels}


def test_quick_edits_of_pins_show_at_once_as_they_will_be_and_each_is_a_step(cutting):
    automatic, edit = drawn_pins(cutting), cutting.kit_edit
    gone = min(automatic)
    edit.remove_pin(0, gone[:2])
    edit.add_pin(3, (10, 15))
    edit.add_pin(0, (35, 5))
    edit.move_pin(0, (35, 5), (35, 15))
    edit.add_pin(0, (35, 16))
    assert "too near another pin" in cutting.notices.texts("warning")[0]
    expected = automatic - {gone} | {(10, 15, 0, 3), (35, 15, 0, 1)}
    assert cutting.kit.made is None and drawn_pins(cutting) == expected
    cutting.settle()
    assert cutting.kit.made and drawn_pins(cutting) == expected
    for _ in range(4):
        cutting.edit.undo()
    assert cutting.kit.made is None and drawn_pins(cutting) == automatic


def test_pins_of_another_size_are_neither_drawn_nor_edited_until_they_are_placed(cutting):
    cutting.kit_edit.change("pins", 5.0)
    cutting.kit_edit.add_pin(0, (35, 5))
    assert not drawn_pins(cutting) and not cutting.project.kit.added_pins
    assert cutting.notices.texts("warning") == ["Pins can be changed once the kit is made."]


def paths_of(sheets):
    return [(*path[:2], path.points.round(6).tolist()) for sheet in sheets for path in sheet.paths]


def test_an_edit_of_pins_nests_nothing_and_gives_the_sheets_that_nesting_would(
    cutting, tmp_path, monkeypatch
):
    # The crumb has its number beside it.
    cutting.load(save(tmp_path / "crumb.stl", block((0, 0, 0), (40, 30, 6)), block((0, 0, 6), (2, 2, 9))))
    cutting.kit_edit.switch(True)
    cutting.kit_edit.change("sheet", (100, 80))
    cutting.settle()
    before = cutting.kit.nested
    with monkeypatch.context() as patched:
        patched.setattr("app.kit.nesting.nest", None)
        cutting.kit_edit.add_pin(0, (30, 5))
        assert (cutting.kit.nested, cutting.kit.outdated) == (None, before)
        cutting.settle()
    sheets = cutting.kit.nested.sheets
    assert sheets.options == cutting.project.kit and sheets.kit.pieces[2].label_beside
    assert paths_of(before.sheets) != paths_of(sheets) == paths_of(nest(sheets.kit))


@pytest.mark.parametrize("change", ["number beside", "outline", "room in a hole", "gap"])
def test_a_layout_is_not_kept_when_nesting_might_give_another(cutting, change):
    cutting.kit_edit.change("sheet", (100, 80))
    cutting.settle()
    sheets, kit = cutting.kit.nested.sheets, cutting.kit.nested.sheets.kit
    first, *rest = kit.pieces
    changed = {
        "number beside": {"pieces": (replace(first, label_beside=True), *rest)},
        "outline": {"pieces": (replace(first, shape=first.shape.buffer(-1)), *rest)},
        "room in a hole": {"options": replace(kit.options, pins=45)},
        "gap": {"options": replace(kit.options, gap=1)},
    }[change]
    assert reused_layout(sheets, kit, CancelToken())
    assert reused_layout(sheets, replace(kit, **changed), CancelToken()) is None


def test_pins_by_hand_go_with_their_models_but_the_next_kit_has_the_options(cutting, steps):
    cutting.kit_edit.add_pin(0, (35, 5))
    cutting.load(steps)
    assert cutting.project.kit is None
    cutting.kit_edit.switch(True)
    assert cutting.project.kit == KitOptions(pins=3)


def test_a_piece_that_fits_no_sheet_is_named_with_a_scale_that_works(cutting):
    cutting.kit_edit.change("sheet", (42, 41))
    cutting.settle()
    refusal = cutting.kit.nested.refusal
    assert refusal.startswith("Pieces 1") and refusal in cutting.notices.texts("warning")
    assert cutting.listed() == [(f"Oversized piece {number}", "1,200 mm²", str(number)) for number in (1, 2)]
    cutting.edit.change_part(
        cutting.project.parts[0].key, scale=float(refusal.split("scaled by ")[1].rstrip("."))
    )
    cutting.settle()
    assert cutting.kit.nested.refusal is None and refusal not in cutting.notices.texts("warning")
    assert not cutting.listed()


def test_a_line_of_sight_meets_the_first_piece_that_is_drawn(cutting):
    made = cutting.kit.made

    def number(origin, direction, spread=0, layers=range(4), kept=None):
        ray = Ray(np.array(origin, float), np.array(direction, float))
        piece = piece_along(ray, made.kit, made.drawing.heights(spread), layers, kept)
        return piece and piece.number

    down, west = (0, 0, -1), (-1, 0, 0)
    assert [number((x, 9, 99), down) for x in (10, 30, 50)] == [4, 2, None]
    assert number((10, 9, 99), down, layers=range(3)) == 3
    assert number((10, 9, 99), down, kept=HalfPlane(1, 0, 5)) is None
    assert number((60, 9, 44), (-1, 0, -1), kept=HalfPlane(1, 0, 18)) == 1
    # Fully apart, the gaps are half of the 40 mm.
    assert [number((99, 9, z), west, spread=1) for z in (1, 13, 24, 70)] == [1, None, 2, 4]


def test_a_kit_is_unsaved_work_and_is_in_the_recovery_copy(document, steps, tmp_path):
    work = Workspace(document, PreferenceKeeper(document, Preferences()), lambda: None)
    document.load(steps)
    work.note_models(1, added=False)
    document.kit_edit.remembered = KitOptions(pins=3)
    document.kit_edit.switch(True)
    document.settle()
    document.kit_edit.add_pin(0, (35, 5))
    copy = RecoveryCopy(tmp_path / "copy")
    copy.write(work.snapshot(View()), "steps", None, CancelToken())
    assert work.modified and document.project.kit.added_pins
    assert copy.read(CancelToken()).kit == document.project.kit


def test_a_project_keeps_the_options_under_typed_ones_and_refuses_strange_ones(steps, tmp_path):
    stored, path = KitOptions(sheet=(300, 200), kerf=0.2), tmp_path / "kit.layerscope"
    write_project(project_of([steps]).with_kit(stored), path)
    assert read_project(path).kit == stored
    assert not [name for name in vars(stored) if f"`{name}`" not in MANUAL]
    assert Overrides(kit={"pins": 4}).open([path]).kit == replace(stored, pins=4)
    rewrite(path, lambda manifest, _: manifest["kit"].update(tabs=2))
    with pytest.raises(InputError, match=r"newer.*tabs"):
        read_project(path)
    rewrite(path, lambda manifest, _: manifest.update(kit={"kerf": -1}))
    with pytest.raises(InputError, match=r"damaged.*kerf"):
        read_project(path)


def test_the_options_are_remembered_and_bad_ones_are_named(tmp_path):
    path, options = tmp_path / "window.json", KitOptions(sheet=(600, 400), kerf=0.15)
    Preferences(kit=options).save(path)
    assert Preferences.load(path).kit == options
    path.write_text(json.dumps({"version": 1, "kit": {"kerf": -1}}))
    with pytest.raises(InputError, match="kerf"):
        Preferences.load(path)
