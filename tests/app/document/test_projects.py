import pytest

from tests.app.readers.files import bambu_plates, binary_stl, box

A, B, C = box((10, 10, 4)), box((5, 5, 4), (20, 0, 0)), box((20, 20, 4), (300, 0, 0))


@pytest.fixture
def path(tmp_path):
    (tmp_path / "two.3mf").write_bytes(bambu_plates({"a": A, "b": B}, {"c": C}))
    return tmp_path / "two.3mf"


def seen(document):
    document.settle()
    assert not (document.stale or document.notices.texts("error"))
    return [part.name for part in document.project.listed], document.result.stack[0].area


def test_the_first_plate_opens_and_a_switch_keeps_each_plate_s_changes(document, path):
    document.load(path)
    assert (seen(document), list(document.notices)) == ((["a", "b"], 125), [])
    a, b = document.project.listed
    document.edit.change_part(b.key, position=(-12.0, 0.0, 0.0))
    document.edit.choose_plate(a.opening, 2)
    assert (seen(document), document.edit.selected.name) == ((["c"], 400), "c")
    document.edit.choose_plate(a.opening, None)
    assert seen(document) == (["a", "b", "c"], 515)
    document.edit.undo()
    document.edit.undo()
    assert seen(document) == (["a", "b"], 115)
    document.edit.change_part(a.key, visible=False)
    assert seen(document) == (["a", "b"], 25)
    assert document.steps.mesh_faults.counts["bodies"] == 1


def test_the_plate_that_was_asked_for_opens_or_is_refused(document, path, tmp_path):
    (tmp_path / "b.stl").write_bytes(binary_stl(*B))
    document.load(path, tmp_path / "b.stl", plate=2)
    assert seen(document) == (["c", "b.stl"], 425)
    document.load(path, plate=3)
    assert "no plate 3" in document.notices.texts("error")[0]


@pytest.mark.parametrize("opened_again", [False, True])
def test_a_file_with_other_objects_than_before_breaks_no_step_of_undo(document, path, opened_again):
    document.load(path)
    a, b = document.project.listed
    document.edit.change_part(b.key, position=(0.0, 50.0, 0.0))
    document.edit.choose_plate(a.opening, 2)
    path.write_bytes(bambu_plates({"new": box((2, 2, 4)), "b": B}))
    if opened_again:
        document.load(path)
        document.edit.undo()
    document.notice_changes()
    assert seen(document) == (["b", "new"], 29)
    assert document.project.listed[0].position == (0, 50, 0)
    while document.edit.history.undo_label:
        document.edit.undo()
        assert seen(document) == (["b", "new"], 29)


def test_a_removed_object_stays_removed_and_a_lone_one_may_be_renamed(document, path):
    document.load(path)
    document.edit.remove_part(document.project.listed[0].key)
    document.files.reload(document.project)
    assert seen(document) == (["b"], 25)
    path.write_bytes(bambu_plates({"b": B}))
    document.notice_changes()
    document.edit.change_part(document.edit.selected.key, scale=2.0)
    path.write_bytes(bambu_plates({"b, second try": A}))
    document.notice_changes()
    assert seen(document) == (["b, second try"], 400)


def test_the_project_s_heights_are_offered_and_can_be_undone(document, path):
    path.write_bytes(
        bambu_plates({"a": A}, settings={"layer_height": "0.5", "initial_layer_print_height": "2"})
    )
    document.load(path)
    ((_, notice),) = document.notices
    assert "0.5 mm" in notice.text and len(document.result.stack) == 4
    notice.offer[1]()
    document.settle()
    assert (len(document.result.stack), list(document.notices)) == (5, [])
    document.edit.undo()
    assert (
        document.project.plate_settings.layer_height,
        document.project.plate_settings.first_layer_height,
    ) == (1, None)
