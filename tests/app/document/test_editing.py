import numpy as np
import pytest

from tests.pictures import block, save


@pytest.fixture
def brick(tmp_path):
    return save(tmp_path / "brick.stl", block((0, 0, 0), (20, 10, 6)))


def footprint(document):
    points = np.concatenate(document.result.stack[0].rings)
    return [*points.min(axis=0), *points.max(axis=0)]


@pytest.mark.parametrize(
    ("fields", "expected", "layers"),
    [
        ({"position": (5.0, -3.0, -9.0)}, [5, -3, 25, 7], 6),
        ({"rotation": (0.0, 0.0, 90.0)}, [5, -5, 15, 15], 6),
        ({"rotation": (90.0, 0.0, 0.0)}, [0, 2, 20, 8], 10),
        ({"scale": 2.0}, [0, 0, 40, 20], 12),
        ({"units": "cm"}, [0, 0, 200, 100], 60),
    ],
)
def test_a_placement_slices_again_and_can_be_undone_and_redone(document, brick, fields, expected, layers):
    document.edit.change_part(document.load(brick), **fields)
    assert document.stale
    document.settle()
    assert (footprint(document), len(document.result.stack), document.stale) == (expected, layers, False)
    document.edit.undo()
    document.settle()
    assert footprint(document) == [0, 0, 20, 10]
    document.edit.redo()
    document.settle()
    assert footprint(document) == expected


def test_a_second_model_can_be_added_subtracted_hidden_and_removed(document, brick, tmp_path):
    document.load(brick)
    key = document.load(save(tmp_path / "peg.stl", block((18, 0, 0), (24, 5, 6))), add=True)
    areas = [document.result.stack[0].area]
    for change in (
        lambda: document.edit.change_part(key, negative=True),
        lambda: document.edit.change_part(key, visible=False),
        document.edit.undo,
        lambda: document.edit.remove_part(key),
        document.edit.undo,
    ):
        change()
        document.settle()
        areas.append(document.result.stack[0].area)
    assert areas == [220, 190, 200, 190, 200, 190]


def test_only_negatives_is_an_error_that_keeps_the_last_result(document, brick):
    document.edit.change_part(document.load(brick), negative=True)
    document.settle()
    assert "every model that is shown is negative" in document.notices.texts("error")[0]
    assert document.stale and document.result.stack.volume == 1200


def test_dragging_one_control_is_one_step_of_undo(document, brick):
    document.load(brick)
    for height in (0.9, 0.8, 0.7):
        document.edit.change_settings(layer_height=height)
    document.edit.history.end_gesture()
    document.edit.change_settings(layer_height=0.5)
    document.edit.undo()
    assert document.project.plate_settings.layer_height == 0.7
    document.edit.undo()
    assert document.project.plate_settings.layer_height == 1


def test_a_tiny_model_gets_an_offer_to_convert(document, tmp_path):
    document.load(save(tmp_path / "inches.stl", block((0, 0, 0), (2, 1, 1))))
    ((_, notice),) = document.notices
    assert notice.offer[0] == "Convert from inches"
    notice.offer[1]()
    document.settle()
    assert document.result.stack.size == pytest.approx((50.8, 25.4, 25.4))
    assert not list(document.notices)


def test_a_bad_value_is_refused_by_name_and_changes_nothing(document, brick):
    document.load(brick)
    before = document.project
    document.edit.change_settings(layer_height=0.0)
    assert "layer height" in document.notices.texts("error")[0]
    assert document.project == before and not document.stale


def test_a_file_takes_the_place_of_the_sample(document, brick):
    document.load(None)
    document.load(brick, add=True)
    assert [part.name for part in document.project.parts] == ["brick.stl"]


def test_models_that_only_undo_holds_are_let_go_past_a_bound(document, tmp_path, monkeypatch):
    monkeypatch.setattr("app.document.edits.editing._MOST_TRIANGLES_KEPT", 24)
    for number in range(6):
        document.load(save(tmp_path / f"{number}.stl", block((0, 0, 0), (10 + number, 10, 6))))
    assert sorted(path.stem for path in document.files.loaded) == ["3", "4", "5"]
    for _ in range(6):
        document.edit.undo()
    document.settle()
    assert document.result.stack.size[0] == 13


@pytest.mark.parametrize(("axis", "height"), [("x", 20), ("y", 10), ("z", 6)])
def test_arranged_models_all_stand_on_the_first_layer_whatever_the_axis(
    document, brick, tmp_path, axis, height
):
    cube = save(tmp_path / "cube.stl", block((3, 4, 5), (5, 6, 7)))
    document.edit.change_settings(axis=axis)
    document.load(brick, cube, cube, brick)
    document.arranging.arrange()
    document.settle()
    stack = document.result.stack
    assert (len(stack), stack[0].outers, stack.volume) == (height, 4, 2 * 1200 + 2 * 8)
    assert document.project.parts[0].position == (0, 0, 0)
