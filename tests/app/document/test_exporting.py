import json
import threading

import pytest

from app.writers import FORMATS, ExportOptions
from gpu_pipeline import Mesh, Settings
from tests.app.writers.printer_files import DISTINCT_FORMATS, options_for
from tests.pictures import block, frame_and_post, save


@pytest.fixture
def loaded(document, tmp_path):
    document.load(save(tmp_path / "frame.stl", *frame_and_post(), block((0, 0, 9), (4, 4, 10))))
    return document


@pytest.mark.parametrize("key", DISTINCT_FORMATS)
def test_an_export_does_not_wait_for_a_running_slice(loaded, tmp_path, key):
    loaded.edit.change_checks(kinds=frozenset({"islands"}))
    loaded.printing.choose(options_for(key).printer)
    loaded.settle()
    began, release = threading.Event(), threading.Event()
    cube = block((0, 0, 0), (1, 1, 1))
    arguments = (
        Mesh(cube.vertices, cube.faces),
        Settings(engine="cpu"),
        lambda _: (began.set(), release.wait()),
    )
    slicing = threading.Thread(target=loaded.slicer.slice, args=arguments)
    slicing.start()
    try:
        assert began.wait(120)
        loaded.exporting.start(tmp_path / f"out{FORMATS[key].extension}", options_for(key))
        loaded.settle()
    finally:
        release.set()
        slicing.join()
    what = "the finished part" if FORMATS[key].is_mesh else "10 layers"
    assert f"Exported {what}" in [notice.text for _, notice in loaded.notices][-1]


def test_a_cancel_that_comes_too_late_says_that_the_file_was_written(loaded, tmp_path):
    path = tmp_path / "out.svg"
    path.write_text("mine")
    loaded.exporting.start(path, ExportOptions())
    finished = loaded.mail.get(timeout=120)
    loaded.cancel()
    finished()
    assert "<svg" in path.read_text()
    assert loaded.notices.texts("success") == [f"Exported 10 layers to {path}."]


def test_the_check_for_empty_layers_is_in_the_report_by_itself(loaded, tmp_path):
    loaded.edit.change_checks(kinds=frozenset({"empty"}))
    loaded.exporting.start(tmp_path / "out.json", ExportOptions())
    loaded.settle()
    assert json.loads((tmp_path / "out.json").read_text())["empty_layers"] == [8]
    assert [one["kind"] for one in json.loads((tmp_path / "out.json").read_text())["problems"]] == ["empty"]


def test_news_of_exports_does_not_pile_up_over_the_warnings(loaded, tmp_path):
    loaded.exporting.start(tmp_path / "empty.svg", ExportOptions(layers=range(8, 9)))
    for name in "abc":
        loaded.settle()
        loaded.exporting.start(tmp_path / f"{name}.svg", ExportOptions())
    loaded.settle()
    assert [notice.level for _, notice in loaded.notices] == ["warning", "success"]


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_an_export_that_overtakes_a_slice_and_its_checks_has_them_all(loaded, tmp_path, is_cancelled):
    loaded.edit.change_settings(layer_height=0.5)
    loaded.edit.change_checks(kinds=frozenset({"islands"}))
    if is_cancelled:
        loaded.cancel()
    loaded.exporting.start(tmp_path / "out.json", ExportOptions())
    loaded.settle()
    report = json.loads((tmp_path / "out.json").read_text())
    assert (len(report["layers"]), loaded.stale) == (20, is_cancelled)
    assert "island" in [one["kind"] for one in report["problems"]]


def test_an_export_s_error_goes_when_a_later_one_succeeds(loaded, tmp_path):
    loaded.exporting.start(tmp_path / "missing" / "out.svg", ExportOptions())
    loaded.settle()
    assert len(loaded.notices.texts("error")) == 1
    loaded.exporting.start(tmp_path / "out.svg", ExportOptions())
    loaded.settle()
    assert [notice.level for _, notice in loaded.notices] == ["success"]
