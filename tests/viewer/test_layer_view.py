from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from tests.pictures import block, frame_and_post, matches, without_right_wall
from tests.viewer.test_paths import crossings_are_odd, random_loops
from viewer.geometry.cameras import PlanCamera
from viewer.geometry.picking import region_at
from viewer.scene import Display
from viewer.scene.palette import DARK, LIGHT
from viewer.scene.problem_paint import ProblemPaint
from viewer.views.plan_views import LayerView

SIZE = (400, 300)
# Ten pixels to the millimetre.
CAMERA = PlanCamera(15, 10, 40, 30)


@pytest.fixture(scope="module")
def view():
    view = LayerView()
    yield view
    view.close()


def shows(picture, point, colour, camera=CAMERA):
    x, y = camera.to_pixels(point, SIZE).astype(int)
    return matches(picture.pixels[y - 1 : y + 2, x - 1 : x + 2], DARK[colour], 45).any()


@pytest.mark.parametrize("palette", [DARK, LIGHT])
def test_the_fill_has_its_holes_its_place_and_its_true_area(view, scene_of, palette):
    scene = replace(scene_of(frame_and_post(), 1), palette=palette)
    picture = view.draw(scene, CAMERA, SIZE)
    filled = matches(picture.pixels, palette["gpu"])
    assert filled.sum() / 100 == pytest.approx(416 - 0.1 * scene.layer.perimeter, rel=0.02)
    assert filled[150, 140] and not filled[150, 260]
    assert picture.legend == ("gpu",)


@pytest.mark.parametrize("seed", range(4))
def test_any_rings_are_filled_by_the_even_odd_rule(view, scene_of, seed):
    random = np.random.default_rng(seed)
    loops = [loop * 3 - (0, 5) for loop in random_loops(random)]
    region = SimpleNamespace(outer=loops[0], holes=loops[1:])
    scene = replace(scene_of([block((-20, 0, 0), (-19, 1, 1))], 0), region=region)
    filled = matches(view.draw(scene, CAMERA, SIZE, draft=True).pixels, DARK["gpu_picked"])
    probes = CAMERA.to_mm(np.indices(SIZE).T.reshape(-1, 2) + 0.5, SIZE)
    assert filled.sum() > 5000 and (filled.ravel() != crossings_are_odd(loops, probes)).sum() < 10


def test_a_dense_screen_gets_more_pixels_of_the_same_picture(view, scene_of):
    picture = view.draw(scene_of(frame_and_post(), 1), CAMERA, SIZE, pixel_ratio=2)
    assert picture.pixels.shape == (600, 800, 4)
    assert matches(picture.pixels[300, 280], DARK["gpu"])


def test_a_bridged_layer_has_its_own_colour_its_marks_and_the_length_of_the_gap(view, scene_of):
    picture = view.draw(scene_of([without_right_wall(block((0, 5, 0), (20, 12, 4)))], 1), CAMERA, SIZE)
    assert shows(picture, (10, 8), "bridged") and "at_fault" in picture.legend
    assert shows(picture, (20, 8.5), "bridge")
    assert shows(picture, (20, 12), "open_end")
    assert picture.notes == ((250, 165, "gap 7.00 mm"),)


def test_a_chain_left_open_is_drawn_but_not_filled(view, scene_of):
    scene = scene_of([without_right_wall(block((0, 0, 0), (20, 20, 4)))], 1, max_gap=5)
    picture = view.draw(scene, CAMERA, SIZE)
    assert shows(picture, (10, 20), "open_chain")
    assert not matches(picture.pixels, DARK["bridged"]).any()
    assert picture.notes == ((250, 150, "open gap 20.00 mm"),)


def test_the_gap_between_two_straight_chains_is_not_taken_for_their_length(view, scene_of):
    walls = block((0, 0, 0), (30, 20, 4))
    walls.update_faces(np.abs(walls.face_normals[:, 1]) < 0.5)
    picture = view.draw(scene_of([walls], 1, max_gap=5), CAMERA, SIZE)
    assert sorted(picture.notes) == [(200, 50, "open gap 30.00 mm"), (200, 250, "open gap 30.00 mm")]


def test_the_selected_problem_stands_out_and_one_that_is_filtered_out_is_not_drawn(view, scene_of, slicer):
    shapes = [block((0, 0, 0), (5, 5, 4)), block((10, 10, 2), (15, 15, 4)), block((20, 10, 2), (25, 15, 4))]
    scene = scene_of(shapes, 2)
    islands = slicer.check(scene.stack, "islands")
    rows = (islands.nesting.boxes[:, 0, 0] > 18).astype(np.int64)
    line = np.array([[(10.0, 2, 2.5), (25, 2, 2.5)]])
    paint = ProblemPaint(
        ((islands, rows),), line, np.array([2]), ("islands", "open_chain"), np.array([0, 0, 1])
    )
    scene = replace(scene, checks={"islands": islands}, problems=paint)
    beside_each = [(9.7, 12), (19.7, 12), (17, 2.3)]
    for row in range(3):
        picture = view.draw(replace(scene, selected_problem=row), CAMERA, SIZE)
        assert [shows(picture, point, "ink") for point in beside_each] == [row == n for n in range(3)]
    picture = view.draw(replace(scene, shown_problems=np.array([False, True, True])), CAMERA, SIZE)
    assert shows(picture, (12, 12), "gpu") and shows(picture, (22, 12), "islands")


def test_one_grid_step_is_exact_far_from_the_origin(view, scene_of):
    edge = 5000.0003
    scene = scene_of([block((4200, 0, 0), (edge, 900, 2))], 0)
    camera = PlanCamera(5000, 450.00005, 0.001, 0.00075)
    filled = matches(view.draw(scene, camera, SIZE).pixels, DARK["gpu"])
    assert np.flatnonzero(filled[150]).max() == pytest.approx(camera.to_pixels((edge, 450), SIZE)[0], abs=3)


def test_the_overlays_appear_only_when_asked_for(view, scene_of):
    post_alone, overlapping = scene_of(frame_and_post(), 4), scene_of(frame_and_post(), 1)
    for scene, display, point, colour in (
        (post_alone, Display(layer_below=True), (15.5, 0), "below"),
        (overlapping, Display(segments=True), (5, 2.5), "segments"),
    ):
        assert not shows(view.draw(scene, CAMERA, SIZE), point, colour)
        assert shows(view.draw(replace(scene, display=display), CAMERA, SIZE), point, colour)


def test_a_check_and_a_picked_region_are_drawn_over_the_layer(view, scene_of, slicer):
    scene = scene_of([block((0, 0, 0), (5, 5, 4)), block((20, 10, 2), (25, 15, 4))], 2)
    scene = replace(
        scene, checks={"islands": slicer.check(scene.stack, "islands")}, region=region_at(scene.layer, (2, 2))
    )
    picture = view.draw(scene, CAMERA, SIZE)
    assert shows(picture, (22, 12), "islands") and shows(picture, (2, 2), "gpu_picked")


def test_an_error_while_drawing_reaches_the_caller(view, scene_of, monkeypatch):
    monkeypatch.setattr("gpu_pipeline.runtime.drawing.RenderPass.draw", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        view.draw(scene_of(frame_and_post(), 1), CAMERA, SIZE)


def test_a_finding_smaller_than_a_pixel_gets_a_dot(view, scene_of, slicer):
    scene = scene_of([block((0, 0, 0), (5, 5, 4)), block((20, 10, 2), (20.002, 10.002, 4))], 2)
    picture = view.draw(
        replace(scene, checks={"islands": slicer.check(scene.stack, "islands")}), CAMERA, SIZE
    )
    assert shows(picture, (20, 10), "islands") and matches(picture.pixels, DARK["islands"]).sum() > 12
