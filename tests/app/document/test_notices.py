import pytest

from app.document.base.notices import Notice
from app.writers import ExportOptions
from tests.pictures import block, save


@pytest.fixture
def cube(tmp_path):
    return save(tmp_path / "cube.stl", block((0, 0, 0), (9, 9, 9)))


def show_one_of_each(document):
    for until in ("edit", "opening", "withdrawn"):
        document.notices.show(until, Notice("info", until, until=until))


def test_a_notice_lasts_as_long_as_it_says(document, cube):
    document.load(cube)
    show_one_of_each(document)
    document.slice_again()
    document.edit.change_settings(layer_height=-1)
    document.settle()
    assert document.notices.texts("info") == ["edit", "opening", "withdrawn"]
    document.load(cube, add=True)
    assert document.notices.texts("info") == ["opening", "withdrawn"]
    show_one_of_each(document)
    document.edit.undo()
    assert document.notices.texts("info") == ["opening", "withdrawn"]
    document.load(cube)
    assert document.notices.texts("info") == ["withdrawn"]


def test_news_of_an_export_goes_at_an_edit_and_its_failure_with_the_model(document, cube, tmp_path):
    document.load(cube)
    document.exporting.start(tmp_path / "out.svg", ExportOptions())
    document.exporting.start(tmp_path / "missing" / "out.svg", ExportOptions())
    document.settle()
    assert [notice.level for _, notice in document.notices] == ["success", "error"]
    document.edit.change_settings(layer_height=2)
    assert [notice.level for _, notice in document.notices] == ["error"]
    document.load(cube)
    assert not list(document.notices)


def test_an_error_outlasts_an_opening_that_was_asked_for_before_it(document, cube):
    document.load(cube)
    document.edit.open([cube])
    document.exporting.start(cube, ExportOptions(format="svg"))
    document.settle()
    assert "Nothing was exported" in document.notices.texts("error")[0]
    document.load(cube)
    assert not document.notices.texts("error")
