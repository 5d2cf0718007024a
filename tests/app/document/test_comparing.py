import os
import threading

import numpy as np
import pytest

from tests.pictures import block, save
from viewer.scene.palette import DARK
from viewer.scene.traced import Step


def differences(document):
    document.settle()
    rows = [row for row in document.problems.table.records() if row["kind"].startswith("only_")]
    return [(row["kind"], round(row["amount"], 3), row["first"], row["last"]) for row in rows]


@pytest.fixture
def path(tmp_path):
    return save(tmp_path / "brick.stl", block((0, 0, 0), (20, 10, 6)))


def test_every_later_slice_is_compared_with_the_kept_run_until_it_is_let_go(document, path):
    key = document.load(path)
    document.comparing.keep_shown()
    assert document.comparing.shows_baseline and differences(document) == []
    document.transform.set_position(key, 0, 2.0)
    assert differences(document) == [("only_first", 120, 0, 5), ("only_second", 120, 0, 5)]
    assert document.problems.strips["only_first"].tolist() == list(range(6))
    document.comparing.set_tolerance(2.5)
    assert differences(document) == []
    document.comparing.set_tolerance(None)
    document.edit.undo()
    document.edit.change_settings(layer_height=0.8)
    # Seven layers end at 5.6 mm, and what the baseline has above them is marked at the last.
    assert differences(document) in ([("only_first", 80, 6, 6)], [("only_second", 80, 7, 7)])
    document.comparing.end()
    assert differences(document) == [] and document.view.scene(DARK).baseline is None


def test_a_second_file_takes_the_place_of_the_part_s_own_and_keeps_its_placement(document, path, tmp_path):
    key = document.load(path)
    document.transform.set_position(key, 1, 30.0)
    document.settle()
    project = document.project
    document.comparing.with_file(save(tmp_path / "old.stl", block((0, 0, 0), (20, 10, 4))), project.parts[0])
    assert differences(document) == [("only_second", 400, 4, 5)]
    assert (document.runs.baseline.name, document.project) == ("old.stl", project)
    document.comparing.with_file(tmp_path / "missing.stl", None)
    assert differences(document) == [("only_second", 400, 4, 5)]
    assert "missing.stl" in document.notices.texts("error")[0]


def test_a_reload_offers_what_changed(document, path):
    document.load(path)
    later = path.stat().st_mtime_ns + 10**9
    os.utime(save(path, block((0, 0, 0), (21, 10, 6))), ns=(later, later))
    document.notice_changes()
    ((_, notice),) = document.notices
    assert (notice.text, differences(document)) == ("Reloaded brick.stl.", [])
    notice.offer[1]()
    assert differences(document) == [("only_second", 60, 0, 5)] and not list(document.notices)


def test_revisions_of_a_turned_part_differ_only_where_their_files_do(document, path, tmp_path):
    key = document.load(path)
    document.edit.change_part(key, rotation=(0.0, 0.0, 90.0), stretch=(2.0, 1.0, 1.0))
    document.settle()
    longer = block((0, 0, 0), (25, 10, 6))
    document.comparing.with_file(save(tmp_path / "longer.stl", longer), document.project.parts[0])
    assert differences(document) == [("only_first", 600, 0, 5)]
    assert document.problems.caption(0) == "at X 10, Y 30"
    document.comparing.keep_shown()
    later = path.stat().st_mtime_ns + 10**9
    os.utime(save(path, longer), ns=(later, later))
    document.notice_changes()
    assert differences(document) == [("only_second", 600, 0, 5)]


def test_the_kept_baseline_comes_back_after_a_comparison_of_the_engines(document, path):
    document.edit.change_settings(engine="gpu")
    key = document.load(path)
    document.comparing.keep_shown()
    for _ in range(2):
        document.comparing.with_other_engine()
        document.settle()
    assert (document.runs.baseline.change, document.runs.recent[-1].change) == ("on the CPU", "on the GPU")
    document.transform.set_position(key, 0, 2.0)
    assert differences(document) == [("only_first", 120, 0, 5), ("only_second", 120, 0, 5)]
    document.comparing.set_tolerance(2.5)
    document.comparing.end()
    assert document.comparing.tolerance is None


def test_both_engines_run_and_a_difference_is_found_if_there_is_one(document, path, monkeypatch):
    document.edit.change_settings(engine="gpu")
    document.load(path)
    slice_groups = document.slicer.slice_groups

    def cpu_is_wrong(model, settings, *rest):
        stack = slice_groups(model, settings, *rest)
        return document.slicer.offset(stack, -1) if settings.engine == "cpu" else stack

    document.comparing.with_other_engine()
    assert differences(document) == []
    engines = document.comparing.engines
    assert (engines.on_gpu.engine, engines.on_cpu.engine, engines.on_cpu.reused) == ("gpu", "cpu", False)
    assert document.comparing.found.comparison.first is engines.on_cpu
    monkeypatch.setattr(document.slicer, "slice_groups", cpu_is_wrong)
    document.comparing.with_other_engine()
    assert differences(document) == [("only_second", 6 * (200 - 18 * 8), 0, 5)]
    document.edit.change_settings(layer_height=2.0)
    assert differences(document) == [] and (document.runs.baseline, document.comparing.engines) == (
        None,
        None,
    )


def test_the_trace_follows_the_cursor_and_keeps_the_step(document, path, tmp_path):
    document.edit.change_settings(engine="gpu")
    document.load(path, save(tmp_path / "post.stl", block((16, 6, 0), (25, 15, 3))))
    tracing = document.tracing
    tracing.switch(True)
    document.settle()
    tracing.go_to(Step(2, 0, "segments"))
    tracing.step(2)
    crossings = []
    for index in (5, 4, 1):
        document.cursor.go_to(index)
        assert tracing.current is None
    for index in (1, 4):
        document.cursor.go_to(index)
        document.settle()
        assert (tracing.current.trace.index, tracing.current.step.stage) == (index, "events")
        crossings.append(tracing.current.round.events.crossings.sum())
    assert crossings == [2, 0]
    document.cursor.go_to(1)
    document.settle()
    tracing.go_to(Step(1, 0, "segments"))
    tracing.pick((25.1, 9), 0.5)
    assert tracing.picked_part.name == "post.stl" and np.all(tracing.current.source.corners[:, 0] == 25)
    assert document.view.scene(DARK).selected_boxes.tolist() == [[[16, 6, 0], [25, 15, 3]]]
    document.edit.change_settings(layer_height=2.0)
    document.settle()
    assert tracing.current.picked is None and tracing.current.trace.is_layer
    tracing.switch(False)
    assert document.view.scene(DARK).traced is None


def test_a_trace_names_the_running_check_and_goes_ahead_of_the_others(document, path, monkeypatch):
    document.load(path)
    check, trace, calls = document.slicer.check, document.slicer.trace, []
    checking, may_end, next_check = threading.Event(), threading.Event(), threading.Event()

    def held_check(*given, **named):
        calls.append("check")
        (next_check if checking.is_set() else checking).set()
        may_end.wait(120)
        return check(*given, **named)

    def late_trace(*given, **named):
        may_end.wait(120)
        # This gives the next check every chance to take the slicer first.
        next_check.wait(0.3)
        calls.append("trace")
        return trace(*given, **named)

    monkeypatch.setattr(document.slicer, "check", held_check)
    monkeypatch.setattr(document.slicer, "trace", late_trace)
    document.edit.change_checks(kinds=frozenset({"islands", "overhangs"}))
    checking.wait(120)
    document.tracing.switch(True)
    waits_for = document.tracing.waits_for
    may_end.set()
    document.settle()
    assert calls == ["check", "trace", "check"]
    assert (waits_for, document.tracing.waits_for) == ("Checking: islands", None)
