import json
import threading
from dataclasses import replace

import numpy as np
import pytest

from app import kit as kits
from app.document.kit import making
from app.document.kit.editing import FIRST_OPTIONS
from app.document.kit.picking import piece_along
from app.document.preferences import Preferences
from app.kit import KitOptions
from app.projects import project_of, read_project, write_project
from app.projects.gathering import Typed
from app.projects.manifest import View
from app.projects.recovery import RecoveryCopy
from app.projects.work import Work
from gpu_pipeline import CancelToken, InputError
from tests.app.projects.plates import rewrite
from tests.app.projects.test_format import MANUAL
from tests.pictures import block, save
from viewer.rays import Ray
from viewer.section import HalfPlane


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
    assert (document.project.kit, document.project.settings.layer_height) == (FIRST_OPTIONS, 3)
    document.edit.undo()
    assert (document.project.kit, document.project.settings.layer_height) == (None, 0.2)
    document.edit.change_settings(layer_height=4.0)
    document.kit_edit.switch(True)
    assert document.project.settings.layer_height == 4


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

    monkeypatch.setattr(making.kits, "make_kit", held, raising=False)
    cutting.kit_edit.change("kerf", 0.2)
    began.wait(120)
    cutting.edit.change_settings(layer_height=6.0)
    while cutting.slicing.running:
        cutting.mail.get(timeout=120)()
    assert len(cutting.result.stack) == 2 and cutting.kit_selection.shown is None
    go_on.set()
    cutting.settle()
    assert len(cutting.kit.made.kit.pieces) == 2


def test_quick_edits_of_pins_all_count_unless_an_undo_comes_between(cutting):
    count = len(cutting.kit.made.kit.dowels)
    for y in (5, 15, 25):
        cutting.kit_edit.add_pin(0, (35, y))
    cutting.settle()
    assert len(cutting.kit.made.kit.dowels) == count + 3
    for y in (5, 15):
        cutting.kit_edit.remove_pin(0, (35, y))
    cutting.edit.undo()
    cutting.settle()
    assert len(cutting.kit.made.kit.dowels) == count + 3


def test_pins_by_hand_go_with_their_models_but_the_kit_stays(cutting, steps):
    cutting.kit_edit.add_pin(0, (35, 5))
    cutting.load(steps)
    assert cutting.project.kit == KitOptions(pins=3)


def test_a_piece_that_fits_no_sheet_is_named_with_a_scale_that_works(cutting):
    cutting.kit_edit.change("sheet", (42, 41))
    cutting.settle()
    refusal = cutting.kit.nested.refusal
    assert refusal.startswith("Pieces 1") and refusal in cutting.notices.texts("warning")
    cutting.edit.change_part(
        cutting.project.parts[0].key, scale=float(refusal.split("Scale is ")[1].split()[0])
    )
    cutting.settle()
    assert cutting.kit.nested.refusal is None and refusal not in cutting.notices.texts("warning")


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
    work = Work(document, lambda: None)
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
    assert Typed(kit={"pins": 4}).project_of([path], None).kit == replace(stored, pins=4)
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
