"""Several parts at once, in the window's document."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from trimesh.creation import cone

from app.document.tools.dragging import Drag
from app.document.tools.part_settings import MIXED
from app.plate.following import Follower
from app.plate.model import ModelObject, OwnSettings
from app.plate.project import SavedProject
from app.projects import read_project, write_project
from tests.app.arranging.plates import cube, islands, least_gap, opened, printer, stl
from tests.app.readers.files import box
from viewer.gizmos.motions import Scale, Shift, Turn


@pytest.fixture
def keys(window):
    window.load(*(cube(f"{name}.stl", 10, (20 * at, 0, 0)) for at, name in enumerate("abc")))
    return [part.key for part in window.project.parts]


def boxes(window):
    window.settle()
    return [window.result.boxes[part.key].ravel().round(6).tolist() for part in window.project.bodies]


def test_nothing_is_selected_after_opening_or_adding(window, keys):
    assert (window.edit.selection, window.edit.selected) == ((), None)
    for add in (True, False):
        window.transform.select_all()
        window.load(cube("next.stl"), add=add)
        assert (window.edit.selection, window.edit.holds_selection) == ((), False)
    assert window.edit.selected.name == "next.stl"


def test_the_selection_is_dragged_copied_hidden_and_removed_together_each_in_one_step(window, keys):
    start = window.project
    window.transform.select(keys[::2], hold=True)
    drag = Drag(window.transform, window.edit, keys[2])
    drag.follow(Shift(0, 15, 0))
    drag.finish()
    assert [one[:2] for one in boxes(window)] == [[0, 15], [20, 0], [40, 15]]
    window.transform.duplicate(keys[0])
    assert [part.name for part in window.edit.selected_parts] == ["a.stl (2)", "c.stl (2)"]
    assert sorted(one[0] for one in boxes(window)) == [0, 20, 40, 55, 95]
    window.transform.show(window.edit.selected.key, False)
    assert len(boxes(window)) == 3
    window.edit.remove_part(window.edit.selected.key)
    assert len(window.project.parts) == 3 and window.edit.selection == ()
    for _ in range(4):
        window.edit.undo()
    assert window.project == start


def test_a_tilt_lands_each_part_but_keeps_a_group_whole(window, keys):
    def tilted():
        drag = Drag(window.transform, window.edit, keys[0])
        drag.follow(Turn(1, 90))
        drag.finish()
        feet = [one[2] for one in boxes(window)]
        window.edit.undo()
        return feet

    window.transform.select(keys[:2])
    assert tilted() == [0, 0, 0]
    window.transform.group()
    assert tilted() == [20, 0, 0]


def test_scaling_and_mirroring_are_about_the_common_middle(window, keys):
    window.transform.select(keys[:2])
    drag = Drag(window.transform, window.edit, keys[0])
    drag.follow(Scale(0.5, None))
    drag.finish()
    small = [[7.5, 2.5, 0, 12.5, 7.5, 5], [17.5, 2.5, 0, 22.5, 7.5, 5]]
    assert boxes(window)[:2] == small
    window.transform.mirror(keys[0], 0)
    assert boxes(window)[:2] == small[::-1]


def test_a_sunk_group_keeps_its_shape(window):
    window.load(cube("box.stl", 10), stl("lid.stl", box((12, 12, 2), (-1, -1, 10))))
    window.transform.select_all()
    window.transform.group()
    window.transform.set_height(window.edit.selected.key, -3.0)
    window.arranging.copy(window.edit.selected.key, 2)
    window.settle()
    assert window.result.stack.areas.tolist() == [200] * 7 + [288] * 2


def test_clicks_reach_a_group_then_its_part_then_what_lies_behind(window, keys):
    window.transform.select(keys[:2])
    window.transform.group()
    window.transform.hold(None)
    seen = []
    for _ in range(4):
        window.transform.click([keys[0], keys[2]], toggles=False)
        seen.append(sorted(window.edit.selection))
    assert seen == [keys[:2], keys[:1], keys[2:], keys[:2]]
    window.transform.click([keys[2]], toggles=True)
    window.transform.click([keys[1]], toggles=True)
    assert window.edit.selection == (keys[2],)


@pytest.mark.parametrize("seed", range(3))
def test_a_negative_that_cuts_several_parts_stays_in_each_whatever_moves(window, keys, seed):
    rod = window.load(stl("rod.stl", box((38, 2, 2), (-4, 4, 4))), add=True)
    window.edit.change_part(rod, negative=True)
    if seed:
        window.transform.turn(keys[1], Rotation.create_group("O").as_matrix()[5 * seed])
    window.arranging.arrange()
    window.settle()
    assert window.result.stack.volume == pytest.approx(3000 - 2 * 40)
    assert sorted(part.owner for part in window.project.parts if part.negative) == keys[:2]


def test_a_setting_is_for_the_selected_parts_or_else_for_the_plate(window, keys):
    settings = window.part_settings

    def holes():
        window.settle()
        return [
            len(one.interiors) for one in sorted(islands(window.result.stack, 5), key=lambda one: one.bounds)
        ]

    window.transform.select(keys[1:2])
    settings.change("hollow", 2.0)
    assert (holes(), settings.scope, settings.has_own) == ([0, 1, 0], "b.stl", True)
    window.transform.select(keys[:2])
    assert (settings.value("hollow"), settings.scope) == (MIXED, "2 parts")
    window.transform.select([])
    assert (settings.value("hollow"), settings.scope) == (MIXED, "All parts")
    settings.change("hollow", 3.0)
    window.transform.select(keys[2:])
    settings.change("hollow", None)
    assert (holes(), [part.hollow for part in window.project.parts]) == ([1, 1, 0], [None, None, 0])
    window.transform.select_all()
    settings.change("hollow", 1.0)
    assert (window.project.plate_settings.hollow, settings.has_own, holes()) == (1, False, [1, 1, 1])


def test_duplicates_find_room_on_the_screen(window):
    key = window.load(cube())
    window.printing.choose(printer())
    window.edit.change_settings(layer_height=1.0)
    for _ in range(5):
        window.transform.duplicate(key)
    window.settle()
    assert window.printing.refusal is None and least_gap(islands(window.result.stack)) >= 5


def test_a_part_that_is_moved_off_the_screen_is_offered_to_be_arranged(window):
    key = window.load(cube())
    window.printing.choose(printer())
    window.edit.change_settings(layer_height=1.0)
    window.transform.set_position(key, 0, 35.0)
    window.settle()
    notice = dict(iter(window.notices))["printer fit"]
    assert "5 mm beyond the right edge" in notice.text
    notice.offer[1]()
    window.settle()
    assert "printer fit" not in window.notices and boxes(window)[0][0] == 0


def test_what_has_no_room_is_offered_to_be_hidden(window):
    key = window.load(cube())
    window.printing.choose(printer())
    window.edit.change_settings(layer_height=1.0)
    window.arranging.copy(key, 8)
    window.settle()
    label, hide = dict(iter(window.notices))["printer fit"].offer
    hide()
    window.settle()
    assert (label, window.result.stack[0].outers, window.printing.refusal) == ("Hide 2 parts", 6, None)


def test_each_hollow_part_without_a_hole_is_warned_of(window, keys):
    window.part_settings.change("hollow", 2.0)
    window.transform.select(keys[:2])
    window.part_settings.change("drain", 2.0)
    window.settle()
    notice = dict(iter(window.notices))["sealed"]
    assert notice.text.startswith("c.stl is hollow and has no hole yet")
    notice.offer[1]()
    window.settle()
    assert "sealed" not in window.notices and len(window.result.stack.drilled) == 3


def test_the_error_of_a_model_in_metres_has_the_offer_that_mends_it(window):
    window.load(cube(side=0.02))
    dict(iter(window.notices))["slice"].offer[1]()
    window.settle()
    assert window.result.stack.size == pytest.approx((20, 20, 20)) and not list(window.notices)


def test_a_model_that_looks_y_up_is_offered_to_be_stood_up(window):
    standing = cone(10, 30, sections=24)
    window.load(stl("cone.stl", (standing.vertices[:, [1, 2, 0]], standing.faces)))
    ((_, notice),) = window.notices
    assert notice.text == "cone.stl seems to lie on its side, with Y as up."
    notice.offer[1]()
    window.settle()
    assert (np.diff(window.result.stack.areas) < 0).all() and len(window.result.stack) == 30
    assert not list(window.notices)


def test_a_file_s_own_settings_follow_a_reload_unless_the_user_changed_them():
    def with_own(file, **own):
        objects = (ModelObject("cube", file.model.solid, own=OwnSettings(**own)),)
        return replace(file, model=replace(file.model, objects=objects))

    plain, path = opened(cube()), Path("cube.stl").absolute()
    holes = [((0.0, 5.0, z), (1.0, 0.0, 0.0), 2.0) for z in (4.0, 8.0, 12.0)]
    old = with_own(plain.files[path], hollow=2.0, fill="evenodd", holes=(holes[0],))
    project = SavedProject.of_file(path, old)
    project = project.with_parts(replace(project.parts[0], fill="positive", holes=tuple(holes[:2])))
    write_project(project, "own.layerscope")
    stored = read_project("own.layerscope", follow=False)
    new, path = with_own(old, hollow=3.0, holes=(holes[2],)), stored.parts[0].path
    (part,) = Follower(path, stored.files[path], new, iter([]))(stored).parts
    assert (part.hollow, part.fill, part.holes) == (3, "positive", (holes[2], holes[1]))
