from dataclasses import replace

import numpy as np
import pytest

from tests.pictures import block, matches
from tests.viewer.looking import SIZE, camera_for
from viewer.geometry.cameras import OrbitCamera, PlanCamera
from viewer.overlays import table
from viewer.overlays.base import Overlay
from viewer.scene import Display, Lines
from viewer.scene.palette import DARK, LIGHT
from viewer.views.plan_views import LayerView

PLAN = PlanCamera(10, 10, 42, 30)
SEGMENTS = {
    "level": [(2, 4, 2.5), (18, 4, 2.5)],
    "sloping": [(2, 10, 0.5), (18, 10, 5.5)],
    "upright": [(10, 16, 4), (10, 16, 7)],
}
STRUTS = Lines(np.array(list(SEGMENTS.values())), "bridge", "Strut")


@pytest.fixture(scope="module")
def layer_view():
    view = LayerView()
    yield view
    view.close()


@pytest.fixture(scope="module")
def scene(scene_of):
    return replace(scene_of([block((0, 0, 0), (20, 20, 10))], 2), lines=[STRUTS])


def shows(picture, camera, point, colour=DARK["bridge"]):
    x, y = camera.to_pixels(point, SIZE).astype(int)
    return matches(picture.pixels[y - 1 : y + 2, x - 1 : x + 2], colour, 45).any()


def segments_in(picture, camera, colour=DARK["bridge"]):
    return [name for name, ends in SEGMENTS.items() if shows(picture, camera, np.mean(ends, axis=0), colour)]


@pytest.mark.parametrize("display", [Display(), Display(ghost=False, section=True)], ids=["whole", "cut"])
@pytest.mark.parametrize("palette", [DARK, LIGHT], ids=["dark", "light"])
def test_the_3d_view_draws_all_lines_and_lists_them_by_their_own_legend(view, scene, display, palette):
    camera = camera_for(scene, "isometric")
    picture = view.draw(replace(scene, display=display, palette=palette), camera, SIZE)
    assert segments_in(picture, camera, palette["bridge"]) == list(SEGMENTS)
    assert picture.lines_legend == (("bridge", "Strut"),) and "bridge" not in picture.legend
    bare = view.draw(replace(scene, lines=()), camera, SIZE)
    assert not segments_in(bare, camera) and not bare.lines_legend


@pytest.mark.parametrize(
    ("index", "expected"),
    [(2, ["level", "sloping"]), (3, ["sloping"]), (4, ["sloping", "upright"]), (6, ["upright"]), (7, [])],
)
def test_the_layer_view_draws_the_lines_that_lie_in_the_layer_or_cross_it(layer_view, scene, index, expected):
    picture = layer_view.draw(replace(scene, index=index), PLAN, SIZE)
    assert segments_in(picture, PLAN) == expected
    assert picture.lines_legend == ((("bridge", "Strut"),) if expected else ())


def test_lines_may_be_empty_or_far_behind_the_part(view, layer_view, scene):
    far = Lines(np.array([[(-90.0, 900, 100), (90, 900, 100)]]), "bridge", "Far")
    scene = replace(scene, lines=[Lines(np.empty((0, 2, 3)), "dowel", "None"), far])
    camera = OrbitCamera((10, 10, 5), 30, 0, 0)
    picture = view.draw(scene, camera, SIZE)
    assert shows(picture, camera, (0, 900, 100)) and picture.lines_legend == (("bridge", "Far"),)
    assert not layer_view.draw(scene, PLAN, SIZE).lines_legend


def test_one_class_and_one_row_add_an_overlay_to_the_views_that_it_names(
    view, layer_view, scene, monkeypatch
):
    class Dot(Overlay):
        def draw(self, sketch, frame):
            sketch.dots(np.array([(5.0, 15, 3)]), "dowel", 12)

    monkeypatch.setattr(table, "OVERLAYS", [*table.OVERLAYS, (Dot, table.LAYER, table.IN_FRONT)])
    monkeypatch.setattr("viewer.views.plan_views.overlays_of", table.overlays_of.__wrapped__)
    monkeypatch.setattr("viewer.views.model_view.overlays_of", table.overlays_of.__wrapped__)
    assert shows(layer_view.draw(scene, PLAN, SIZE), PLAN, (5, 15), DARK["dowel"])
    assert "dowel" not in view.draw(scene, camera_for(scene, "top"), SIZE).legend


def test_every_overlay_has_one_row():
    kinds = [one for kind in Overlay.__subclasses__() for one in (kind, *kind.__subclasses__())]
    ours = [kind for kind in kinds if kind.__module__.startswith("viewer.")]
    assert sorted(map(str, ours)) == sorted(str(row[0]) for row in table.OVERLAYS)
