import gc
from dataclasses import replace

import numpy as np
import wgpu
from pygfx.renderers.wgpu.engine.utils import gpu_caches

from gpu_pipeline import Assembly
from tests.pictures import as_mesh, block, bluish, greenish, matches, without_right_wall
from tests.viewer.looking import SIZE, seen
from viewer.geometry.cameras import OrbitCamera
from viewer.overlays.part import stacked_contours, state_bands
from viewer.scene import Display
from viewer.scene.palette import DARK


def tower(open_from=8, open_to=10):
    """8 × 8 × 20, with a wall missing between two heights."""
    return [
        block((0, 0, 0), (8, 8, open_from)),
        without_right_wall(block((0, 0, open_from), (8, 8, open_to))),
        block((0, 0, open_to), (8, 8, 20)),
    ]


def test_the_part_is_solid_between_the_handles_and_coloured_by_source(view, scene_of):
    scene = replace(scene_of(tower(), 14), bottom=3)
    wall = seen(view, scene, "front", *[(3, 0, z) for z in (2.7, 3.3, 7.7, 8.3, 9.7, 10.3, 14.8, 15.3)])
    assert bluish(wall).tolist() == [False, True, True, False, False, True, True, False]
    assert greenish(wall).tolist() == [False, False, False, True, True, False, False, False]


def test_the_rest_is_a_ghost_that_can_be_switched_off(view, scene_of):
    scene = scene_of(tower(), 4)
    assert not matches(seen(view, scene, "front", (3, 0, 16)), DARK["background"], 3).any()
    assert matches(
        seen(view, replace(scene, display=Display(ghost=False)), "front", (3, 0, 16)), DARK["background"], 3
    )


def test_the_cut_is_filled_from_above_and_hidden_from_below(view, scene_of):
    scene = replace(scene_of(tower(), 9), display=Display(ghost=False))
    assert matches(seen(view, scene, "isometric", (4, 4, 9.5)), DARK["bridged"])
    assert bluish(seen(view, scene, "bottom", (4, 3, 0)))
    assert matches(seen(view, replace(scene, bottom=4), "bottom", (4, 3, 4)), DARK["gpu"])


def test_contours_replace_the_walls_by_a_line_for_each_layer(view, scene_of):
    scene = replace(scene_of(tower(), 6), display=Display(ghost=False, contours=True))
    camera = OrbitCamera().framing(scene.surface.bounds).turned_to("front")
    pixels = view.draw(scene, camera, SIZE, draft=True).pixels
    for z, has_line in ((2.5, True), (3, False), (12.5, False)):
        x, y = camera.to_pixels((4, 0, z), SIZE).astype(int)
        assert bluish(pixels[y - 1 : y + 2, x]).any() == has_line


def test_mesh_edges_faults_and_negatives_are_shown(view, scene_of):
    scene = scene_of(Assembly([as_mesh(*tower())], [as_mesh(block((2, 2, 15), (4, 4, 30)))]), 9)
    faults = {"open_edges": np.array([[[0.0, 0, 1], [8, 0, 1]]])}
    scene = replace(scene, mesh_faults=faults, display=Display(mesh_faults=True))
    camera = OrbitCamera().framing(scene.surface.bounds)
    picture = view.draw(scene, camera, SIZE)
    assert {"mesh_edge", "bridge", "open_edges", "negative"} <= set(picture.legend)
    assert all(
        matches(picture.pixels, DARK[colour], 25).any() for colour in ("mesh_edge", "bridge", "open_edges")
    )


def test_a_lone_fallback_layer_survives_thinning(scene_of):
    scene = scene_of(tower(7.778, 7.78), 0, layer_height=0.002)
    assert (len(scene.stack), list(scene.stack.fallbacks)) == (10_000, [3889])
    assert 1 <= np.count_nonzero(state_bands(scene.stack)) <= 2
    contours = stacked_contours(scene.stack, scene.surface.origin, limit=400)
    assert len(contours) <= 404
    assert np.float32(7.779) in contours.corners[:, 2]


def test_meshes_that_are_no_longer_shown_are_not_kept_on_the_device(view, scene_of):
    def bind_groups_after(widths):
        """Each keeps its buffers on the device, even once Python has let go of them."""
        for width in widths:
            seen(view, scene_of([block((0, 0, 0), (width, 8, 8))], 4), "front", (3, 0, 2))
        gc.collect()
        return wgpu.diagnostics.object_counts.get_dict()["BindGroup"]["count"]

    gpu_caches.bindings.clear()
    before = bind_groups_after(range(8, 11))
    assert bind_groups_after(range(11, 17)) <= before
