import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from app.plate import placing
from app.plate.part import Part
from tests.pictures import block, save

QUARTER_ABOUT_X = Rotation.from_euler("x", 90, degrees=True).as_matrix().round()


@pytest.fixture
def brick(tmp_path):
    return save(tmp_path / "brick.stl", block((0, 0, 0), (20, 10, 6)))


@pytest.fixture
def post(tmp_path):
    return save(tmp_path / "post.stl", block((30, 0, 0), (34, 4, 44)))


@pytest.fixture
def ell(tmp_path):
    """It has no plane of symmetry."""
    return save(
        tmp_path / "ell.stl",
        block((0, 0, 0), (20, 4, 2)),
        block((0, 0, 0), (4, 10, 2)),
        block((16, 0, 0), (20, 4, 8)),
    )


def points_of(document, key):
    document.settle()
    return document.result.assembled.solids[key].vertices


def box_of(document, key):
    points = points_of(document, key)
    return [*points.min(axis=0).round(6), *points.max(axis=0).round(6)]


def hover_notice(document):
    document.settle()
    return dict(iter(document.notices)).get("floating")


@pytest.mark.parametrize("axis", "xyz")
def test_a_part_comes_to_rest_on_the_bed_however_it_is_turned(document, brick, ell, axis):
    document.edit.change_settings(axis=axis)
    key, up = document.load(brick, ell), "xyz".index(axis)
    for turn in Rotation.random(4, random_state=5).as_matrix():
        before = points_of(document, key) @ placing.upright(axis).T
        document.transform.turn(key, turn)
        after = points_of(document, key)
        assert after[:, up].min() == pytest.approx(0, abs=1e-8)
        after = after @ placing.upright(axis).T
        assert after - after[0] == pytest.approx((before - before[0]) @ turn.T, abs=1e-7)


def test_a_typed_angle_leaves_nothing_hanging(document, brick, post):
    key = document.load(brick, post)
    document.transform.set_rotation(key, (90.0, 0.0, 0.0))
    assert box_of(document, key) == [30, -20, 0, 34, 24, 4]
    assert document.result.stack[0].outers == 2 and hover_notice(document) is None


def test_a_stray_vertex_does_not_hold_a_turned_part_up(document, brick, tmp_path):
    path = tmp_path / "stray.off"
    path.write_text(
        "OFF\n5 4 0\n30 0 0\n39 0 0\n30 9 0\n30 0 9\n0 0 -99\n3 0 2 1\n3 0 1 3\n3 1 2 3\n3 2 0 3\n"
    )
    key = document.load(brick, path)
    document.transform.set_rotation(key, (20.0, 0.0, 0.0))
    document.settle()
    assert document.result.boxes[key][0, 2] == pytest.approx(0, abs=1e-8)


def test_a_negative_is_turned_where_it_cuts(document, brick, post):
    key = document.load(brick, post)
    document.edit.change_part(key, negative=True)
    document.transform.turn(key, QUARTER_ABOUT_X)
    assert box_of(document, key) == [30, -20, 20, 34, 24, 24]
    assert hover_notice(document) is None


def test_files_keep_their_places_and_those_that_hover_fall_together(document, brick, tmp_path):
    lid = save(tmp_path / "lid.stl", block((0, 0, 6), (20, 10, 8)))
    shelf = save(tmp_path / "shelf.stl", block((40, 0, 20), (50, 10, 22)))
    cup = save(tmp_path / "cup.stl", block((42, 2, 22), (46, 6, 25)))
    document.load(brick, lid, cup, shelf)
    notice = hover_notice(document)
    assert notice.text == "shelf.stl hovers 20 mm above the bed, and so does 1 other."
    notice.offer[1]()
    assert [box_of(document, part.key)[2] for part in document.project.parts] == [0, 6, 2, 0]
    assert hover_notice(document) is None
    document.edit.undo()
    assert hover_notice(document).text == notice.text


def test_a_closed_notice_of_hovering_stays_closed_until_something_moves(document, brick, post):
    key = document.load(brick, post)
    document.transform.set_height(key, 3.0)
    assert hover_notice(document).text == "post.stl hovers 3 mm above the bed."
    document.notices.dismiss("floating")
    document.edit.change_settings(layer_height=2.0)
    assert hover_notice(document) is None
    document.transform.set_height(key, 4.0)
    assert "4 mm" in hover_notice(document).text
    document.transform.drop(key)
    assert box_of(document, key)[2] == 0 and hover_notice(document) is None


@pytest.mark.parametrize(
    ("rotation", "in_proportion", "box"),
    [
        ((0.0, 0.0, 0.0), True, [-10, -5, 0, 30, 15, 12]),
        ((0.0, 0.0, 0.0), False, [0, 0, 0, 20, 10, 12]),
        ((90.0, 0.0, 0.0), False, [0, 2, 0, 20, 8, 12]),
        ((90.0, 0.0, 0.0), True, [-2, 1.4, 0, 22, 8.6, 12]),
    ],
)
def test_a_model_is_scaled_to_a_size_where_it_stands(document, brick, rotation, in_proportion, box):
    key = document.load(brick)
    document.transform.set_rotation(key, rotation)
    document.transform.set_size(key, 2, 12, in_proportion=in_proportion)
    assert box_of(document, key) == box


def test_a_size_of_zero_is_refused(document, brick):
    key, before = document.load(brick), document.project
    for in_proportion in (True, False):
        document.transform.set_size(key, 0, 0, in_proportion=in_proportion)
        assert "greater than zero" in document.notices.texts("error")[0]
    assert document.project == before


@pytest.mark.parametrize("plate_axis", range(3))
@pytest.mark.parametrize("rotation", [(0.0, 0.0, 0.0), (25.0, -70.0, 110.0)])
def test_a_mirrored_model_is_its_reflection_and_still_solid(document, ell, plate_axis, rotation):
    key = document.load(ell)
    document.transform.set_rotation(key, rotation)
    before = points_of(document, key)
    document.transform.mirror(key, plate_axis)
    after, signs = points_of(document, key), np.where(np.arange(3) == plate_axis, -1, 1)
    assert after - after[0] == pytest.approx((before - before[0]) * signs, abs=1e-7)
    assert after[:, 2].min() == pytest.approx(0, abs=1e-8)
    mesh = document.result.sliced.solid
    assert trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).volume == pytest.approx(368)
    assert document.project.parts[0].is_mirrored and not document.result.stack.warnings


def test_duplicates_stand_apart_have_names_and_follow_the_file(document, brick):
    key = document.load(brick)
    document.transform.duplicate(key)
    document.transform.duplicate(key)
    assert [part.name for part in document.project.parts] == ["brick.stl", "brick.stl (2)", "brick.stl (3)"]
    assert box_of(document, document.edit.selected.key) == [50, 0, 0, 70, 10, 6]
    save(brick, block((0, 0, 0), (20, 5, 6)))
    document.notice_changes()
    assert (document.result.stack[0].outers, document.result.stack[0].area) == (3, 300)


@pytest.mark.parametrize("axis", "xyz")
def test_a_new_shape_stands_on_the_bed_and_a_new_negative_pierces_the_model(document, brick, axis):
    document.edit.change_settings(axis=axis)
    document.load(brick)
    document.transform.add_shape("cylinder", negative=True)
    document.settle()
    alone = document.result.stack
    assert {layer.holes for layer in alone} == {1}
    document.transform.add_shape("box")
    document.settle()
    assert document.result.stack[0].outers == 2
    assert document.result.stack.volume == pytest.approx(alone.volume + 8000)


def test_a_shape_needs_no_file_and_does_not_give_way_to_one(document, brick):
    document.transform.add_shape("cylinder")
    document.settle()
    assert document.result.stack.size == (20, 20, 20)
    assert document.result.stack.volume == pytest.approx(np.pi * 2000, rel=2e-4)
    document.load(brick, add=True)
    assert [part.name for part in document.project.parts] == ["Cylinder", "brick.stl"]


def test_angles_give_back_their_turn_and_are_plain_where_they_can_be():
    for turn in [*Rotation.random(50, random_state=1).as_matrix(), *Rotation.create_group("O").as_matrix()]:
        assert Part(0, None, rotation=placing.angles_of(turn)).turn == pytest.approx(turn, abs=1e-9)
    for angles in [(0, 120, 0), (0, 90, 0), (180, 0, 0), (0, 180, 0), (0, 0, -90)]:
        assert placing.angles_of(Part(0, None, rotation=angles).turn) == angles


def test_dropping_a_part_that_rests_is_no_step(document, brick, ell):
    keys = document.load(brick), document.load(ell, add=True)
    document.transform.turn(keys[1], Rotation.from_euler("xy", (20, 35), degrees=True).as_matrix())
    document.settle()
    for key in keys:
        document.transform.drop(key)
    assert document.edit.history.undo_label == "Turn"
