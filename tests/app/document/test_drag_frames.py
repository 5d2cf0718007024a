import threading

import numpy as np

from app.document.base.events import Change
from app.document.tools.dragging import Drag
from gpu_pipeline import Mesh
from tests.pictures import block, save
from viewer.gizmos.motions import Shift


def start_drag(document, tmp_path):
    key = document.load(save(tmp_path / "brick.stl", block((0, 0, 0), (20, 10, 6))))
    return Drag(document.transform, document.edit, key)


def test_the_next_place_is_worked_out_once_and_while_the_last_is_shown(document, tmp_path, monkeypatch):
    drag, shifts, moved = start_drag(document, tmp_path), [], threading.Event()
    transformed = Mesh.transformed

    def watched(mesh, matrix):
        shifts.append(matrix[0, 3])
        if matrix[0, 3] == 2:
            moved.set()
        return transformed(mesh, matrix)

    monkeypatch.setattr(Mesh, "transformed", watched)
    drag.follow(Shift(1, 0, 0))
    drag.follow(Shift(2, 0, 0))
    assert moved.wait(60)
    document.settle()
    assert sorted(shifts) == [1, 2]
    assert np.concatenate(document.result.stack[0].rings)[:, 0].min() == 2


def test_the_newest_step_is_sliced_without_waiting_for_the_window(document, tmp_path, monkeypatch):
    drag, shifts, slice_groups = start_drag(document, tmp_path), [], document.slicer.slice_groups
    may_begin, is_done = threading.Event(), threading.Event()

    def watched(groups, *others):
        assert may_begin.wait(60)
        shifts.append(groups[0][0].bounds[0, 0])
        if shifts[-1] == 3:
            is_done.set()
        return slice_groups(groups, *others)

    monkeypatch.setattr(document.slicer, "slice_groups", watched)
    for x in (1, 2, 3):
        drag.follow(Shift(x, 0, 0))
    assert document.slicing.has_waiting
    may_begin.set()
    # Nothing has been delivered to the window's thread.
    assert is_done.wait(60)
    document.settle()
    assert shifts == [1, 3] and not document.stale


def test_the_panels_hear_of_the_last_step_however_soon_it_comes(document, tmp_path, monkeypatch):
    monkeypatch.setattr("app.document.results.slicing._PANELS_WAIT_S", np.inf)
    drag, heard = start_drag(document, tmp_path), []
    document.events.listen(Change.RESULT, lambda: heard.append(document.result))
    for x in (1, 2):
        drag.follow(Shift(x, 0, 0))
    document.settle()
    assert heard[-1] is document.result and not document.result.is_frame
    assert document.result.stack.areas.tolist() == [200] * 6
