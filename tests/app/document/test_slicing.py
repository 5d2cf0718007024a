import threading

import pytest

from app.document.base.events import Change
from app.job import findings
from gpu_pipeline import LayerStack
from tests.pictures import block, save, without_right_wall


@pytest.fixture
def loaded(document, tmp_path):
    document.load(save(tmp_path / "brick.stl", block((0, 0, 0), (20, 10, 10))))
    return document


def test_a_cancel_keeps_the_last_result_as_stale_and_slice_catches_up(loaded):
    good = loaded.result
    loaded.edit.change_settings(layer_height=0.5)
    loaded.cancel()
    loaded.settle()
    assert loaded.result is good and loaded.stale and not loaded.notices.texts("error")
    loaded.slice_again()
    loaded.settle()
    assert len(loaded.result.stack) == 20 and not loaded.stale


def test_an_error_keeps_the_last_result_and_goes_when_it_is_mended(loaded):
    loaded.edit.change_settings(layer_height=1e-6)
    loaded.settle()
    assert "limit" in loaded.notices.texts("error")[0] and loaded.stale
    loaded.edit.undo()
    loaded.settle()
    assert not loaded.notices.texts("error") and not loaded.stale


def test_a_result_that_is_already_on_its_way_gives_way_to_a_newer_request(loaded):
    seen = []
    loaded.events.listen(Change.RESULT, lambda: seen.append(len(loaded.result.stack)))
    loaded.edit.change_settings(layer_height=0.5)
    overtaken = loaded.mail.get(timeout=60)
    loaded.edit.change_settings(layer_height=2.0)
    overtaken()
    loaded.settle()
    assert seen == [5]


def test_the_height_does_not_drift_over_coarse_and_fine_slices(loaded):
    loaded.cursor.go_to(7, bottom=2)
    for height in (4.0, 0.1, 1.0):
        loaded.edit.change_settings(layer_height=height)
        loaded.settle()
    assert (loaded.cursor.bottom, loaded.cursor.index) == (2, 7)


def test_slice_again_reuses_nothing_and_only_the_first_run_has_a_load_time(loaded):
    loaded.slice_again()
    loaded.settle()
    assert [("load" in run.record["timings_ms"], run.record["reused"]) for run in loaded.runs.recent] == [
        (True, False),
        (False, False),
    ]


def test_the_mesh_report_never_holds_up_the_result(document, tmp_path, monkeypatch):
    release, inspect = threading.Event(), findings.inspect_mesh
    monkeypatch.setattr(findings, "inspect_mesh", lambda *given: release.wait(60) and inspect(*given))
    path = save(tmp_path / "open.stl", without_right_wall(block((0, 0, 3), (20, 5, 10))))
    document.edit.open([path], placement={"scale": 2.0})
    while document.result is None:
        document.mail.get(timeout=60)()
    assert document.steps.mesh_faults is None and not document.tasks
    release.set()
    document.settle()
    edges = document.steps.mesh_faults.shapes["open_edges"].reshape(-1, 3)
    assert (edges.min(axis=0).tolist(), edges.max(axis=0).tolist()) == ([40, 0, 0], [40, 10, 14])


def test_a_check_follows_its_limit_without_slicing_again(document, tmp_path):
    document.load(save(tmp_path / "fin.stl", block((0, 0, 0), (20, 10, 2)), block((0, 0, 2), (20, 0.6, 4))))
    result = document.result
    flagged = []
    for width in (0.4, 0.8):
        document.edit.change_checks(kinds=frozenset({"thin_walls"}), min_wall=width)
        document.settle()
        flagged.append(document.listed())
    assert flagged == [[], [("Thin wall", "24 mm²", "3–4")]]
    assert document.result is result


def test_a_cancel_stops_the_nesting_that_a_result_waits_for(document, tmp_path, monkeypatch):
    find, tokens = LayerStack.find_nesting, []

    def cancel_and_find(stack, cancel=None):
        tokens.append(cancel)
        cancel.cancel()
        return find(stack, cancel)

    monkeypatch.setattr(LayerStack, "find_nesting", cancel_and_find)
    document.load(save(tmp_path / "block.stl", block((0, 0, 0), (9, 5, 3))))
    assert (len(tokens), document.result) == (1, None)


def test_a_result_with_no_material_says_so_until_there_is_some(loaded):
    loaded.edit.change_settings(offset=-6.0)
    loaded.settle()
    assert "Every layer is empty" in loaded.notices.texts("warning")[0]
    loaded.edit.change_settings(offset=-4.0)
    loaded.settle()
    assert not loaded.notices.texts("warning")
