from dataclasses import replace

import numpy as np
import pytest

from app.document.results.picking import hits_along
from app.document.tools.dragging import Drag
from app.printers import load_printer
from gpu_pipeline import toolkit
from tests.pictures import block, save
from viewer.geometry.rays import Ray
from viewer.gizmos.motions import Scale, Shift, Turn

LIFT = 6


@pytest.fixture
def slab(document, tmp_path):
    """The key of a slab of 12 × 8 × 3 mm on medium supports."""
    key = document.load(save(tmp_path / "slab.stl", block((0, 0, 0), (12, 8, 3))))
    document.edit.change_settings(layer_height=0.25)
    document.printing.choose(load_printer("mars-5"))
    document.part_settings.change("supports", "medium")
    document.settle()
    return key


def from_below(document, x, y):
    """The arguments for a click."""
    ray = Ray(np.array([x, y, -1.0]), np.array([0, 0, 1.0]))
    return document.result, hits_along(ray, document.result, lambda points: points[:, 2] > 0)[0], ray


def places(document, *, by_hand=False):
    document.settle()
    tips = document.result.stack.supports.tips
    return {
        (*np.round(one.point[:2], 2).tolist(), one.diameter)
        for one in tips
        if (one.position is not None) == by_hand
    }


def place_of(tip):
    return *np.round(tip.point[:2], 2).tolist(), tip.diameter


def test_each_edit_of_a_tip_is_one_step_and_leaves_the_other_tips(document, slab):
    tool, automatic = document.supporting, places(document)
    first, second = tool.tips[0], tool.tips[-1]
    tool.remove(first)
    # The edit shows before its slice has come.
    assert set(map(place_of, tool.tips)) == automatic - {place_of(first)} and document.stale
    assert places(document) == automatic - {place_of(first)}

    tool.select(second)
    tool.resize(0.7), tool.resize(0.8)
    assert places(document, by_hand=True) == {(*place_of(second)[:2], 0.8)}
    tool.move(tool.selected, *from_below(document, *first.point[:2]))
    assert places(document, by_hand=True) == {(*place_of(first)[:2], 0.8)}
    assert places(document) == automatic - {place_of(first), place_of(second)}
    assert place_of(tool.selected) == (*place_of(first)[:2], 0.8)

    for _ in range(3):
        document.edit.undo()
    assert places(document) == automatic and not tool.has_edits


def test_edits_follow_their_part_and_outlast_a_change_of_strength(document, slab):
    document.supporting.add(*from_below(document, 3, 4))
    document.part_settings.change("supports", "light")
    document.transform.set_rotation(slab, (0.0, 0.0, 180.0))
    assert places(document, by_hand=True) == {(9, 4, 0.4)}
    assert document.project.parts[0].position == (0, 0, 0) and not document.notices.texts("error")
    assert "floating" not in document.notices
    document.supporting.clear()
    assert not places(document, by_hand=True)


def test_a_planned_tip_that_is_removed_gets_no_automatic_one_in_its_place(document, slab):
    document.edit.change_part(slab, tips=(((0.5, 0.5, 0.0), 0.6, "plan"),))
    assert places(document, by_hand=True) == {(0.5, 0.5, 0.6)}
    document.supporting.remove(next(tip for tip in document.supporting.tips if not tip.is_automatic))
    assert document.project.parts[0].tips == (((0.5, 0.5, 0.0), 0.6, "remove"),)


def test_a_tip_of_the_plate_s_settings_can_be_removed(document, slab):
    document.edit.change_settings(tips=[toolkit.Tip((3, 4, LIFT))])
    assert places(document, by_hand=True) == {(3, 4, 0.4)}
    document.supporting.remove(next(tip for tip in document.supporting.tips if not tip.is_automatic))
    assert not places(document, by_hand=True)


def test_a_face_is_kept_free_until_it_is_clicked_again(document, slab):
    def click(x, y):
        result, hit, ray = from_below(document, x, y)
        document.supporting.keep_free(hit, document.supporting.free_faces_after(result, hit, ray))

    automatic = places(document)
    click(1, 6)
    # The underside's triangles are larger than the radius, so the mark takes both.
    assert not [place for place in places(document) if 0.3 < place[0] < 11.7 and 0.3 < place[1] < 7.7]
    click(11, 1)
    assert places(document) == automatic and not document.project.parts[0].free_faces


def test_an_island_is_supported_on_its_own_part_with_automatic_supports_off(document, tmp_path):
    hook = block((0, 0, 0), (3, 3, 10)), block((0, 0, 8), (9, 3, 10)), block((7, 0, 6), (9, 3, 10))
    key = document.load(
        save(tmp_path / "cube.stl", block((20, 0, 0), (24, 4, 4))), save(tmp_path / "hook.stl", *hook)
    )
    document.edit.change_settings(layer_height=0.25)
    document.edit.change_checks(kinds=frozenset({"islands"}))
    document.settle()
    document.supporting.support(0)
    document.settle()
    assert "need a resin printer" in document.notices.texts("warning")[0] and len(document.listed()) == 1

    document.edit.change("Printer", None, lambda project: replace(project, printer=load_printer("mars-5")))
    document.settle()
    ((point, _, _),) = next(part for part in document.project.parts if part.key == key).tips
    assert point[2] == pytest.approx(6) and not document.listed()
    assert len(document.result.stack) == 40 and not document.result.stack.supports.raft_volume
    assert "need a resin printer" not in str(document.notices.texts("warning"))


def dragged(document, key, motion):
    drag = Drag(document.transform, document.edit, key)
    drag.follow(motion)
    document.settle()
    assert document.result.is_live and document.result.stack.supports is None
    assert document.result.surface.bounds[0, 2] == pytest.approx(LIFT)
    return drag, document.result.support_scene


@pytest.mark.parametrize(
    ("motion", "moved"),
    [(Shift(5, 2, 0), lambda x, y: (x + 5, y + 2)), (Turn(2, 90), lambda x, y: (10 - y, x - 2))],
)
def test_supports_follow_a_slide_and_a_spin_as_they_are(document, slab, motion, moved):
    stack = document.result.stack
    before = np.concatenate([polygon.outer for polygon in stack.support_layers[12].polygons])
    drag, scene = dragged(document, slab, motion)
    (rings,) = scene.rings_at(12)
    assert np.sort(rings.in_mm(), axis=0) == pytest.approx(np.sort(np.transpose(moved(*before.T)), axis=0))
    assert len(scene.meshes) == 1 and not len(scene.loose_tips)
    drag.finish()
    assert places(document) and document.project.parts[0].position[2] == 0 and not document.stale


@pytest.mark.parametrize("motion", [Turn(0, 30), Scale(1.5, None)])
def test_only_the_tips_follow_a_tilt_or_a_scaling(document, slab, motion):
    count = len(places(document))
    _, scene = dragged(document, slab, motion)
    (placed,) = document.result.plate
    in_file = (scene.loose_tips - placed.matrix[:3, 3]) @ np.linalg.inv(placed.matrix[:3, :3]).T
    assert not scene.meshes and in_file[:, 2] == pytest.approx([0] * count, abs=0.15)
    document.cancel()
    assert len(places(document)) == count


def test_a_shelf_beyond_reach_is_supported_from_its_row(document, tmp_path):
    document.load(save(tmp_path / "shelf.stl", block((0, 0, 0), (4, 2, 8)), block((0, 0, 6), (9, 2, 8))))
    document.edit.change_settings(layer_height=0.25)
    document.printing.choose(load_printer("mars-5"))
    document.edit.change_checks(kinds=frozenset({"unsupported"}))
    document.settle()
    assert len(document.listed()) == 1
    document.supporting.support(0)
    assert len(places(document, by_hand=True)) == 1 and not document.listed()
