import numpy as np
import pytest

from app.document.base.events import Change
from app.document.tools.dragging import Drag
from tests.pictures import block, save
from viewer.geometry.cameras import OrbitCamera
from viewer.gizmos.motions import Scale, Shift, Turn
from viewer.scene.palette import DARK
from viewer.views.model_view import ModelView


@pytest.fixture
def brick(tmp_path):
    return save(tmp_path / "brick.stl", block((0, 0, 0), (20, 10, 6)))


@pytest.fixture
def drag(document, brick):
    return Drag(document.transform, document.edit, document.load(brick))


def left_edge(document):
    return np.concatenate(document.result.stack[0].rings)[:, 0].min()


def test_a_quick_hand_still_gets_slices_and_the_last_is_the_newest(document, drag):
    seen = []
    document.events.listen(Change.RESULT | Change.FRAME, lambda: seen.append(left_edge(document)))
    for x in range(1, 30):
        drag.follow(Shift(x, 0, 0))
    document.settle()
    assert seen == [1, 29] and not document.stale


def test_a_drag_is_one_step_and_one_run_and_leaves_the_cameras_alone(document, drag):
    before, framing = document.project, document.view.framing.outline
    document.cursor.go_to(1)
    for degrees in (20, 50, 90):
        drag.follow(Turn(1, degrees))
        document.settle()
        assert document.edit.history.undo_label is None
    drag.finish()
    document.settle()
    assert (len(document.result.stack), len(document.runs.recent)) == (20, 2)
    assert document.steps.mesh_faults.counts["bodies"] == 1 and not document.view.scene(DARK).is_live
    assert document.edit.history.undo_label == "Turn"
    document.edit.undo()
    document.settle()
    assert (document.project, document.view.framing.outline, document.cursor.index) == (before, framing, 1)
    assert document.edit.history.undo_label is None


def test_checks_come_with_each_slice_and_are_listed_on_release(document, drag, monkeypatch):
    monkeypatch.setattr("app.document.results.slicing._MOST_LIVE_MS", np.inf)
    document.edit.change_checks(kinds=frozenset({"overhangs"}))
    document.settle()
    drag, painted = Drag(document.transform, document.edit, document.edit.selected.key), []
    document.events.listen(
        Change.RESULT | Change.FRAME, lambda: painted.append(document.steps.checks.get("overhangs"))
    )
    for degrees in (20, 45):
        drag.follow(Turn(1, degrees))
        document.settle()
    # At 20° a layer of 1 mm reaches 1/tan(20°) beyond the last, of which 1 mm is allowed.
    assert painted[0][2].area == pytest.approx(10 * (1 / np.tan(np.radians(20)) - 1), abs=0.02)
    assert painted[1].volume == 0
    drag.follow(Turn(1, 20))
    document.settle()
    assert document.view.scene(DARK).problems.regions[0][0] is painted[2] and document.problems.table is None
    drag.finish()
    document.settle()
    assert [cells[0] for cells in document.listed()] == ["Overhang"]


def test_a_check_whose_first_run_was_slow_is_tried_in_a_drag(document, drag, monkeypatch):
    monkeypatch.setattr("app.document.results.slicing._MOST_LIVE_MS", 0.01)
    monkeypatch.setattr("app.document.results.slicing._COMPILING_MS", np.inf)
    document.edit.change_checks(kinds=frozenset({"overhangs"}))
    document.settle()
    drag, came = Drag(document.transform, document.edit, document.edit.selected.key), []
    document.events.listen(Change.RESULT, lambda: came.append("overhangs" in document.steps.checks))
    for degrees in (20, 45):
        drag.follow(Turn(1, degrees))
        document.settle()
    assert came == [True, False]


def test_checks_too_slow_to_follow_run_when_the_hand_pauses(document, drag, monkeypatch):
    monkeypatch.setattr("app.document.results.slicing._MOST_LIVE_MS", 0)
    document.edit.change_checks(kinds=frozenset({"overhangs"}))
    document.settle()
    Drag(document.transform, document.edit, document.edit.selected.key).follow(Turn(1, 20))
    while document.slicing.running:
        document.mail.get(timeout=120)()
    assert [task.label for task in document.tasks] == ["Checking: overhangs"]
    document.settle()
    assert document.view.scene(DARK).problems.regions[0][0].volume > 0


@pytest.mark.parametrize("interrupt", ["cancel", "undo", "reload"])
def test_an_interrupted_drag_changes_nothing(document, drag, interrupt):
    document.edit.change_settings(layer_height=2.0)
    document.settle()
    drag, before = Drag(document.transform, document.edit, document.edit.selected.key), document.project
    drag.follow(Shift(5, 0, 0))
    document.settle()
    {
        "cancel": document.cancel,
        "undo": document.edit.undo,
        "reload": lambda: document.files.reload(document.project),
    }[interrupt]()
    document.settle()
    drag.follow(Shift(9, 0, 0))
    drag.finish()
    document.settle()
    assert (document.project, left_edge(document), document.stale) == (before, 0, False)
    assert document.edit.history.undo_label == "Change layer height" and not document.view.scene(DARK).is_live


def test_a_drag_that_ends_where_it_began_is_no_step(document, drag):
    for motion in (Turn(0, 35), Turn(0, 0)):
        drag.follow(motion)
    drag.finish()
    assert document.edit.history.undo_label is None and not document.dragging


def test_a_size_that_cannot_be_sliced_does_not_end_the_drag(document, drag):
    drag.follow(Scale(0.05, None))
    document.settle()
    assert "too thin" in document.notices.texts("error")[0] and document.stale
    drag.follow(Scale(2, None))
    document.settle()
    assert document.result.stack.size == (40, 20, 12) and not document.notices.texts("error")


@pytest.mark.parametrize(("negative", "lowest"), [(False, 0), (True, -50.6)])
def test_a_body_is_not_pushed_through_the_bed_but_a_negative_is(document, brick, negative, lowest):
    document.load(brick)
    document.transform.add_shape("box", negative=negative)
    drag = Drag(document.transform, document.edit, key := document.edit.selected.key)
    drag.follow(Shift(0, 0, -50))
    drag.finish()
    assert document.transform.box(key)[0, 2] == pytest.approx(lowest)


@pytest.mark.parametrize("mesh", [False, True])
@pytest.mark.parametrize("held", range(3))
def test_the_picture_during_a_drag_is_the_one_after_it(document, brick, held, mesh):
    document.edit.change_settings(axis="y", offset=0.5)
    document.load(brick)
    document.transform.add_shape("cylinder", negative=True)
    document.transform.add_shape("box")
    document.view.set_display(mesh=mesh)
    document.settle()
    view, pictures = ModelView(), []
    camera = OrbitCamera().framing(document.result.surface.bounds)
    drag = Drag(document.transform, document.edit, document.project.parts[held].key)
    for step in (lambda: None, lambda: drag.follow(Turn(1, 35)), drag.finish):
        step()
        document.settle()
        pictures.append(view.draw(document.view.scene(DARK), camera, (240, 160)).pixels.astype(int))
    view.close()
    changed = (np.abs(np.diff(pictures, axis=0)).max(axis=3) > 8).sum(axis=(1, 2))
    assert changed[0] > 100 and changed[1] < 15


def test_layers_of_a_drag_are_stale_if_the_slice_after_it_is_cancelled(document, drag):
    drag.follow(Shift(5, 0, 0))
    document.settle()
    drag.finish()
    assert not document.stale
    document.cancel()
    assert document.stale
    document.slice_again()
    document.settle()
    assert not (document.stale or document.view.scene(DARK).is_live)
