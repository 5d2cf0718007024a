import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from app.plate.marks import mouths_of
from app.plate.view import View
from app.printers import load_printer
from app.projects import read_project, write_project
from gpu_pipeline import Mesh, Slicer
from tests.app.orienting.parts import written
from tests.pictures import block, save
from tests.shapes import box, inside_out

Key, CONTROL = Qt.Key, Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def user(launch, tmp_path):
    """With two cubes of 20 mm, hollowed to 3 mm, and the checks for traps and cups on."""
    cubes = [save(tmp_path / f"{x}.stl", block((x, 0, 5), (x + 20, 20, 25))) for x in (0, 40)]
    user = launch(*cubes, layer_height=0.5)
    settings = user.window.settings
    user.choose_job("resin")
    user.type_into(settings.fields["hollow"], "3")
    user.document.edit.change_checks(kinds=frozenset({"traps", "cups"}))
    user.window.views.fill_with("model")
    user.settle()
    return user


def kinds(user):
    user.settle()
    return sorted(cells[0] for cells in user.problems)


def click_on(user, point):
    area = user.window.views.model
    user.click(area, QPoint(*area.camera.to_pixels(point, area.view_size).round().astype(int).tolist()))
    user.settle()


def click_cure(user, column):
    table = user.window.inspector.problems.table
    user.click(table.viewport(), table.visualRect(table.model().index(0, column)).center())


def test_a_click_drills_a_hole_that_goes_with_its_part_and_another_removes_it(user, tmp_path):
    panel, document = user.window.settings.draining, user.document
    assert kinds(user) == ["Trap", "Trap"]
    saved = 16000 - user.stack.volume
    assert panel.saving.text() == f"Hollowing saves {saved / 1000:.1f} ml, or {saved / 16000:.0%}."
    user.type_into(panel.diameter, "4")
    user.press(Key.Key_J, CONTROL)
    user.settle()
    click_on(user, (50, 0, 12))
    (hole,) = user.stack.drilled
    assert hole.diameter == 4 and np.delete(hole.inner_end, 1) == pytest.approx([50, 12], abs=0.2)
    # Below the hole, the cavity is still a cup.
    assert kinds(user) == ["Cup", "Trap"] and panel.marks.text() == "1 hole"

    document.transform.set_rotation(document.project.parts[1].key, (0.0, 0.0, 90.0))
    assert kinds(user) == ["Cup", "Trap"]
    assert user.stack.drilled[0].outer_end[0] >= 60
    write_project(user.window.files.workspace.snapshot(View()), tmp_path / "drilled.layerscope")
    saved = read_project(tmp_path / "drilled.layerscope")
    with Slicer() as slicer:
        assert np.array_equal(slicer.slice(saved.as_model().solid, saved.settings).points, user.stack.points)

    user.press(Key.Key_Z, CONTROL)
    user.settle()
    click_on(user, (50.5, 0, 12))
    assert kinds(user) == ["Trap", "Trap"] and not user.stack.drilled
    user.press(Key.Key_Z, CONTROL)
    assert kinds(user) == ["Cup", "Trap"]


def test_a_hole_that_meets_no_cavity_is_marked_and_can_be_clicked_away(user):
    panel, area = user.window.settings.draining, user.window.views.model
    user.press(Key.Key_J, CONTROL)
    user.settle()
    click_on(user, (50, 0, 1.5))
    assert not user.stack.drilled and "1 hole could not be drilled." in panel.saving.text()
    x, y = area.camera.to_pixels((50, 0, 1.5), area.view_size).round().astype(int).tolist()
    colour = area.grab().toImage().pixelColor(x, y)
    assert colour.red() > 2 * colour.blue() and colour.red() > 2 * colour.green()
    click_on(user, (50, 0, 1.5))
    assert user.document.draining.counts == (0, 0) and not user.document.notices.texts("warning")


def test_each_trap_has_its_cures_beside_it(user):
    hollowed = user.stack.volume
    click_cure(user, 3)
    assert kinds(user) == ["Trap"] and user.stack.volume == pytest.approx(8000 + hollowed / 2, rel=1e-3)
    click_cure(user, 4)
    assert kinds(user) == [] and {hole.source for hole in user.stack.drilled} == {"cures"}
    assert sorted(part.cures[0][1] for part in user.document.project.parts) == ["drain", "fill"]
    user.click(user.window.settings.draining.clear)
    assert kinds(user) == ["Trap", "Trap"]
    user.press(Key.Key_Z, CONTROL)
    assert kinds(user) == []


def test_a_cure_outlasts_a_thicker_wall(user):
    click_cure(user, 4)
    assert kinds(user) == ["Trap"]
    user.type_into(user.window.settings.fields["hollow"], "5")
    assert kinds(user) == ["Trap"] and len(user.stack.drilled) == 1


def test_a_hole_that_was_placed_automatically_says_how_to_remove_it(user):
    user.type_into(user.window.settings.fields["drain"], "3")
    assert kinds(user) == []
    result = user.document.result
    user.document.draining.remove(result, mouths_of(result.stack)[0])
    assert "placed by Drain holes" in user.window.notices.text.text()


def test_what_was_drilled_is_listed_and_leads_to_its_layer(user):
    panel = user.window.settings.draining
    assert not panel.list_button.isEnabled()
    user.type_into(user.window.settings.fields["drain"], "3")
    user.settle()
    panel.listing.aboutToShow.emit()
    title, first, _ = (action for action in panel.listing.actions() if action.text())
    assert panel.list_button.isVisible() and title.text() == "Drilled: 2 holes"
    assert first.text().startswith("3 mm wide, from (")
    first.trigger()
    assert user.stack.z[user.document.cursor.index] == pytest.approx(
        user.stack.drilled[0].outer_end[2], abs=0.3
    )


def test_filling_traps_takes_those_that_the_printer_lists(launch, tmp_path):
    voids = box((3, 3, 3), (9, 9, 6)), box((5, 5, 6), (5.003, 8, 9))
    cracked = Mesh.joined([box((0, 0, 0), (12, 12, 9)), *map(inside_out, voids)])
    user = launch(written(cracked, tmp_path / "cracked.stl"), layer_height=0.5, fill_traps=True)
    assert not user.stack.filled
    user.document.printing.choose(load_printer("mars-5"))
    user.settle()
    assert user.stack.volume == pytest.approx(12 * 12 * 9, abs=0.1)
