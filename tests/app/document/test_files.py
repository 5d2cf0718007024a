import shutil

import pytest

from tests.pictures import block, save


@pytest.fixture
def brick(tmp_path):
    return save(tmp_path / "brick.stl", block((0, 0, 0), (20, 10, 10)))


def test_a_changed_file_is_reloaded_at_the_same_height(document, brick):
    document.load(brick)
    document.cursor.go_to(2)
    framing = document.view.framing.outline
    save(brick, block((0, 0, 0), (30, 10, 20)), block((50, 0, 0), (51, 1, 1)))
    document.files.poll(document.project)
    assert not document.tasks, "it may still be being written"
    document.notice_changes()
    assert (document.result.stack[2].area, document.cursor.index, document.view.framing.outline) == (
        300,
        2,
        framing,
    )


def test_a_replacement_of_the_same_size_and_time_is_noticed(document, brick, tmp_path):
    document.load(brick)
    other = save(tmp_path / "other.stl", block((0, 0, 0), (30, 10, 10)))
    shutil.copystat(brick, other)
    other.replace(brick)
    document.notice_changes()
    assert document.result.stack[0].area == 300


@pytest.mark.parametrize("damage", ["deleted", "emptied", "half written"])
def test_a_damaged_file_keeps_the_last_result_until_it_is_whole_again(document, brick, damage):
    document.load(brick)
    good, content = document.result, brick.read_bytes()
    if damage == "deleted":
        brick.unlink()
    else:
        brick.write_bytes(content[: len(content) // 2 if damage == "half written" else 0])
    document.notice_changes()
    assert "brick.stl" in document.notices.texts("error")[0]
    assert document.result is good and document.stale
    save(brick, block((0, 0, 0), (7, 10, 10)))
    document.notice_changes()
    assert (document.result.stack[0].area, document.stale, document.notices.texts("error")) == (70, False, [])


def test_one_bad_file_does_not_keep_the_others_from_opening(document, brick, tmp_path):
    (tmp_path / "page.stl").write_text("<html></html>")
    document.load(tmp_path / "page.stl", brick)
    assert [part.name for part in document.project.parts] == ["brick.stl"]
    assert "page.stl" in document.notices.texts("error")[0]


def test_a_failed_open_loses_nothing(document, brick, tmp_path):
    document.load(brick)
    document.load(tmp_path / "missing.stl")
    assert document.result.stack.volume == 2000 and not document.stale


def test_repair_is_said_aloud_and_can_be_switched_off(document, tmp_path):
    shape = block((0, 0, 0), (20, 10, 10))
    shape.faces[0] = shape.faces[0, ::-1]
    document.load(save(tmp_path / "flipped.stl", shape))
    assert document.notices.texts("warning") and document.steps.mesh_faults.counts["flipped_faces"] == 0
    document.edit.set_repair(False)
    document.settle()
    assert document.steps.mesh_faults.counts["flipped_faces"] == 1
    assert document.result.stack.fallbacks and not document.stale
