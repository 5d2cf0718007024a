from dataclasses import replace

import numpy as np
import pytest

from app.writers import ExportOptions, export
from gpu_pipeline import Mesh
from tests.app.parts import prism
from tests.app.writers.printer_files import read_masks, small_printer
from tests.pictures import matches
from tests.viewer.looking import SIZE, camera_for
from viewer.geometry.cameras import PlanCamera
from viewer.scene.build_volume import BuildVolume
from viewer.scene.palette import DARK
from viewer.views.plan_views import LayerView

WEDGE = prism([(3, 1), (5, 1.4), (3.3, 2.5)], 0, 1)


@pytest.mark.parametrize("portrait", [False, True])
def test_the_pixels_are_those_of_the_file_where_the_model_is(scene_of, tmp_path, monkeypatch, portrait):
    monkeypatch.setattr("viewer.overlays.layer_fill._PATIENCE_S", None)
    printer = small_printer("sl1", portrait=portrait)
    scene = replace(scene_of(WEDGE, 0), build_volume=BuildVolume(printer.size, printer.screen()))
    (mask,) = read_masks(export(scene.stack, tmp_path / "a.sl1", ExportOptions(printer=printer)).path)
    from_above = np.rot90(mask, portrait)[:, ::-1]
    view, camera, size = LayerView(), PlanCamera(4, 1.75, 3, 2), (600, 400)
    try:
        near, far = (view.draw(scene, one, size) for one in (camera, PlanCamera(4, 1.75, 60, 40)))
    finally:
        view.close()
    # A printer's pixel is 20 × 25 of the view's. The median passes over the outline.
    shown = np.median(near.pixels[..., 2].reshape(16, 25, 30, 20), axis=(1, 3))
    assert len(np.unique(shown)) > 20 and np.array_equal(shown, from_above[152:168, 305:335])
    assert matches(far.pixels, DARK["gpu"]).any() and not far.notes


def test_the_volume_is_red_only_where_the_model_does_not_fit(view, scene_of):
    scene = scene_of(prism([(0, 0), (20, 0), (20, 10), (0, 10)], 0, 10), 9)
    camera, screen = camera_for(scene, "front"), small_printer("goo").screen()

    def red(size):
        picture = view.draw(replace(scene, build_volume=BuildVolume(size, screen)), camera, SIZE)
        assert "volume" in picture.legend
        return matches(picture.pixels, DARK["outside"], 60)

    assert not red((20, 10, 10)).any()
    too_tall = red((21, 11, 6))
    for height, expected in ((8, True), (3, False)):
        column, row = camera.to_pixels((10, 0, height), SIZE).astype(int)
        assert too_tall[row - 2 : row + 3, column].any() == expected


def test_the_volume_stands_under_the_first_layer_with_material(scene_of):
    stack = scene_of(
        Mesh.joined([prism([(0, 0), (2, 0), (2, 2)], 3, 5), Mesh(np.zeros((3, 3)), [[0, 1, 2]])]), 3
    ).stack
    assert BuildVolume((9, 9, 2), small_printer("goo").screen()).box_around(stack)[:, 2].tolist() == [3, 5]


def test_a_screen_that_the_parts_were_placed_on_is_drawn_there_in_both_views(view, scene_of):
    scene = scene_of(prism([(0, 0), (20, 0), (20, 10), (0, 10)], 0, 10), 9)
    scene = replace(
        scene, build_volume=BuildVolume((30, 20, 20), small_printer("goo").screen(), middle=(20, 5))
    )
    camera = camera_for(scene, "front")
    red = matches(view.draw(scene, camera, SIZE).pixels, DARK["outside"], 60)
    columns = np.flatnonzero(red.any(axis=0))
    assert len(columns) and columns.max() < camera.to_pixels((10, 0, 5), SIZE)[0]
    plan = LayerView()
    try:
        pixels = plan.draw(scene, PlanCamera(20, 5, 60, 40), (600, 400)).pixels
    finally:
        plan.close()
    assert matches(pixels[110:290, 448:452], DARK["volume"], 40).any(axis=1).all()
