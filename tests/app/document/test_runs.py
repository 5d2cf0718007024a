import gc
import weakref

import pytest

from app.document.base.events import Change
from app.document.results import runs as runs_module
from tests.pictures import block, save


@pytest.fixture
def bracket(document, tmp_path):
    """The key of the one part that is open."""
    return document.load(save(tmp_path / "bracket.stl", block((0, 0, 0), (20, 5, 10))))


def slice_at(document, *heights):
    for height in heights:
        document.edit.change_settings(layer_height=height)
        document.settle()


def test_a_run_names_its_model_and_what_changed(document, bracket, tmp_path):
    slice_at(document, 0.5)
    document.edit.change_part(bracket, position=(3.0, 0.0, 0.0))
    document.settle()
    document.slice_again()
    document.settle()
    save(tmp_path / "bracket.stl", block((0, 0, 0), (20, 6, 10)))
    document.notice_changes()
    document.edit.change_settings(hollow=1.0, close_holes=True, offset=0.1)
    document.settle()
    document.load(save(tmp_path / "lid.stl", block((30, 0, 0), (40, 5, 2))), add=True)
    assert [(run.name, run.change) for run in document.runs.recent] == [
        ("bracket.stl", "opened"),
        ("bracket.stl", "layer height 1 → 0.5"),
        ("bracket.stl", "moved bracket.stl"),
        ("bracket.stl", "sliced again"),
        ("bracket.stl", "file changed"),
        ("bracket.stl", "close holes off → on, offset 0 → 0.1 and 1 more"),
        ("2 parts", "added lid.stl"),
    ]


def test_the_baseline_stays_listed_until_it_is_let_go(document, bracket):
    runs, heard = document.runs, []
    document.events.listen(Change.RUNS, lambda: heard.append(runs.baseline))
    runs.keep(first := runs.recent[0])
    assert heard[-1] is first
    slice_at(document, *range(2, 11))
    assert [run.number for run in runs.recent] == [1, *range(3, 11)] and len(first.stack) == 10
    runs.keep(None)
    assert first not in runs.recent and heard[-1] is None


def test_a_run_that_is_only_made_is_listed_once_it_is_kept(document, bracket):
    runs, shown = document.runs, document.slicing.run
    aside = runs.make(document.result.stack, document.project, change="on the CPU")
    assert runs.recent == [shown]
    runs.keep(aside)
    assert runs.recent == [aside, shown]


def test_only_the_baseline_keeps_the_layers_of_a_closed_model(document, bracket, tmp_path):
    slice_at(document, 2)
    kept, other = document.runs.recent
    document.runs.keep(kept)
    layers = weakref.ref(other.stack)
    document.load(save(tmp_path / "lid.stl", block((0, 0, 0), (5, 5, 2))))
    document.slicer.clear_cache()
    gc.collect()
    assert layers() is None and len(kept.stack) == 10 and document.runs.recent[-1].change == "opened"
    with pytest.raises(ValueError, match="without its layers"):
        document.runs.keep(other)


def test_large_runs_let_go_of_their_layers_but_for_the_newest_two(document, bracket, monkeypatch):
    monkeypatch.setattr(runs_module, "_MOST_BYTES", 100)
    slice_at(document, 2, 3, 4)
    assert [run.stack is not None for run in document.runs.recent] == [False, False, True, True]
