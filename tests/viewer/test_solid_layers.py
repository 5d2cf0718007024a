from dataclasses import replace

import numpy as np
import pytest
import trimesh

from gpu_pipeline import Assembly, CancelledError, CancelToken
from tests.pictures import as_mesh, block, bluish, greenish, matches, without_right_wall
from tests.viewer.looking import SIZE, camera_for, colours_at, seen
from viewer.geometry.cameras import OrbitCamera
from viewer.geometry.section import SectionPlane
from viewer.rendering.sketch import Sketch
from viewer.scene import Display
from viewer.scene.palette import DARK
from viewer.scene.surface import MovingSurface

NO_GHOST = Display(ghost=False)
MESH = Display(ghost=False, mesh=True)
SECTION = Display(ghost=False, section=True)


def cone():
    """Its radius is 10 − z."""
    return trimesh.creation.cone(10, 10, sections=128)


def hollow_cube():
    cavity = block((4, 4, 4), (16, 16, 16))
    cavity.invert()
    return [block((0, 0, 0), (20, 20, 20)), cavity]


def test_a_negative_makes_a_hole_in_the_walls_but_not_in_the_mesh(view, scene_of):
    plate, bore = as_mesh(block((0, 0, 0), (20, 2, 20))), as_mesh(block((6, -1, 6), (14, 3, 14)))
    scene = scene_of(Assembly([plate], [bore]), 19)
    points = (10, 0, 10), (3, 0, 10), (10, 0, 3)
    assert bluish(seen(view, replace(scene, display=NO_GHOST), "front", *points)).tolist() == [
        False,
        True,
        True,
    ]
    through_the_mesh = seen(view, replace(scene, display=MESH), "front", *points)
    assert through_the_mesh[0, 2] > 100


@pytest.mark.parametrize("offset", [-2, 2])
def test_an_offset_moves_the_walls(view, scene_of, offset):
    scene = scene_of([block((0, 0, 0), (10, 10, 20))], 19, offset=offset)
    edges = [(10 + offset + beyond, -offset / 2, 10) for beyond in (-0.8, 0.4)]
    assert bluish(seen(view, replace(scene, display=NO_GHOST), "front", *edges)).tolist() == [True, False]
    assert bluish(seen(view, replace(scene, display=MESH), "front", *edges)).tolist() == [offset < 0] * 2


def test_the_fill_rule_shows(view, scene_of):
    crossed = [block((0, 0, 0), (14, 2, 10)), block((6, 0, 0), (20, 2, 10))]
    for fill, is_solid in (("nonzero", True), ("evenodd", False)):
        assert bluish(seen(view, scene_of(crossed, 9, fill=fill), "front", (10, 0, 5))) == is_solid


def test_a_slope_is_a_stair_whose_steps_have_their_own_heights(view, scene_of):
    scene = scene_of([cone()], 2, layer_height=2, first_layer_height=4)
    camera = replace(camera_for(scene, "front"), radius=7, target=(5, 0, 4))
    picture = view.draw(replace(scene, display=NO_GHOST), camera, SIZE)
    # The layers reach from 0 to 4, 6 and 8, and are cut in their middles.
    for radius, low, high in ((8, 0, 4), (5, 4, 6), (3, 6, 8)):
        inside = [(radius - 0.3, 0, z) for z in (low + 0.3, high - 0.3)]
        outside = [(radius + 0.4, 0, high - 0.6), (radius - 0.3, 0, high + 0.7)]
        assert bluish(colours_at(picture, camera, *inside, *outside)).tolist() == [True, True, False, False]


def test_treads_risers_and_undersides_are_lit_differently(view, scene_of):
    scene = scene_of([block((0, 0, 0), (20, 20, 4)), block((0, 10, 4), (20, 20, 12))], 2, layer_height=4)
    tread, riser, cut = seen(view, scene, "isometric", (10, 5, 4), (10, 10, 6), (10, 15, 12))[:, 2].tolist()
    assert cut > tread + 15 > riser + 30
    camera = replace(camera_for(scene, "isometric"), elevation=-30)
    underside, wall = colours_at(view.draw(scene, camera, SIZE), camera, (10, 10, 0), (10, 0, 2))
    assert bluish(underside) and wall[2] > underside[2] + 30


def first_hits(boxes, camera):
    """For each pixel, the box that its ray meets first, or -1."""
    pixels = np.indices(SIZE[::-1]).transpose(1, 2, 0)[..., ::-1] + 0.5 - np.divide(SIZE, 2)
    across = pixels * [1, -1] * camera.mm_per_pixel(SIZE) / camera.distance
    rays = across @ camera.axes[:2] - camera.axes[2]
    times = (boxes[:, :, None, None] - camera.eye) / rays
    enters, leaves = times.min(axis=1).max(axis=-1), times.max(axis=1).min(axis=-1)
    enters[(enters > leaves) | (leaves < 0)] = np.inf
    return np.where(np.isfinite(enters).any(axis=0), enters.argmin(axis=0), -1)


@pytest.mark.parametrize("seed", range(6))
def test_the_picture_agrees_with_rays_cast_at_the_same_boxes(view, scene_of, monkeypatch, seed):
    random = np.random.default_rng(seed)
    lows = random.integers(0, 40, (12, 3)) * [1, 1, 1.0]
    lows[0, 2] = 0
    boxes = np.stack([lows, lows + random.integers(1, 15, (12, 3))], axis=1)
    scene = scene_of([block(*box) for box in boxes], 0, layer_height=0.5)
    bottom, top = 10 * (seed % 2), len(scene.stack) - 8
    scene = replace(scene, index=top, bottom=bottom, display=replace(NO_GHOST, section=seed > 3))
    camera = OrbitCamera(azimuth=random.uniform(-60, 60), elevation=[35, -40, 0, 89, 10, -70][seed])
    camera = camera.framing(scene.surface.bounds).zoomed(1 + seed / 4, (200, 140), SIZE)

    front = scene.surface.bounds[:, 1].mean() if scene.display.section else 0
    boxes = np.clip(boxes, (0, front, bottom / 2), (99, 99, (top + 1) / 2))
    expected = first_hits(boxes[(boxes[:, 1] > boxes[:, 0]).all(axis=1)], camera) >= 0
    for marks in ("lines", "stroke", "dots"):
        monkeypatch.setattr(Sketch, marks, lambda *_: None)
    pixels = view.draw(scene, camera, SIZE, draft=True).pixels
    assert expected.sum() > 5000
    assert (matches(pixels, DARK["background"], 2) == expected).sum() < 20


def test_a_stack_sent_in_many_chunks_and_batches_gives_the_same_picture(view, scene_of, monkeypatch):
    scene = replace(scene_of([cone()], 90, layer_height=0.1), display=SECTION)
    camera = camera_for(scene, "isometric")
    whole = view.draw(scene, camera, SIZE).pixels
    monkeypatch.setattr("viewer.slabs.outlines.POINTS_PER_CHUNK", 1600)
    monkeypatch.setattr("viewer.slabs.raster.TOGGLE_BYTES", 1)
    monkeypatch.setattr("viewer.slabs.store.RESIDENT_BYTES", 30_000)
    chunks = view.draw(replace(scene, stack=replace(scene.stack)), camera, SIZE).pixels
    assert bluish(whole).sum() > 5000
    assert np.abs(whole.astype(int) - chunks).max(axis=-1).mean() < 0.05


def test_a_cancelled_picture_leaves_nothing_in_the_next(view, scene_of, monkeypatch):
    monkeypatch.setattr("viewer.slabs.outlines.POINTS_PER_CHUNK", 1600)
    scene, cancel = scene_of([cone()], 90, layer_height=0.1), CancelToken()
    camera = camera_for(scene, "isometric")
    before = view.draw(scene, camera, SIZE).pixels
    cancel.cancel()
    with pytest.raises(CancelledError):
        view.draw(scene, camera.orbited(30, 30), SIZE, cancel=cancel)
    assert (view.draw(scene, camera, SIZE).pixels == before).all()


def test_thin_layers_make_no_moire_on_a_plain_slope(view, scene_of):
    ramp = trimesh.convex.convex_hull([(x, y, z) for x in (0, 30) for y, z in ((0, 0), (20, 0), (20, 20))])
    scene = replace(scene_of([ramp], 199, layer_height=0.1), display=NO_GHOST)
    slope = seen(view, scene, "isometric", *[(15, t, t) for t in np.linspace(3, 17, 200)])
    assert bluish(slope).all() and np.ptp(slope[:, 2]) < 12


@pytest.mark.parametrize("draft", [False, True])
def test_a_fallback_layer_thinner_than_a_pixel_still_shows(view, scene_of, draft):
    low, high = 7.778, 7.78
    open_part = without_right_wall(block((0, 0, low), (8, 8, high)))
    shapes = [block((0, 0, 0), (8, 8, low)), open_part, block((0, 0, high), (8, 8, 20))]
    scene = scene_of(shapes, 9999, layer_height=0.002)
    wall = seen(view, scene, "front", *[(4, 0, z) for z in np.linspace(7.6, 8, 20)], draft=draft)
    assert wall[:, 0].max() > wall[0, 0] + 40 and not greenish(wall[[0, -1]]).any()


@pytest.mark.parametrize(("bottom", "top"), [(0, 2047), (0, 1), (301, 1702), (1000, 1005), (700, 700)])
def test_a_draft_of_thicker_slabs_fills_just_the_range(view, scene_of, bottom, top):
    scene = scene_of([block((0, 0, 0), (8, 8, 2048))], top)
    scene = replace(scene, bottom=bottom, display=NO_GHOST)
    for end in (bottom, top):
        camera, layers = OrbitCamera((4, 0, end), 12, 0, 0), range(end - 8, end + 9)
        picture = view.draw(scene, camera, SIZE, draft=True)
        wall = colours_at(picture, camera, *[(4, 0, layer + 0.5) for layer in layers])
        assert bluish(wall).tolist() == [bottom <= layer <= top for layer in layers]


def test_layers_that_are_all_empty_draw_nothing(view, scene_of):
    scene = replace(scene_of([block((0, 0, 0), (4, 4, 4))], 2, offset=-3), display=SECTION)
    assert not bluish(view.draw(scene, camera_for(scene, "isometric"), SIZE).pixels).any()


@pytest.mark.parametrize("mesh", [False, True])
@pytest.mark.parametrize("side", ["front", "back"])
def test_a_section_is_capped_and_shows_a_cavity_from_either_side(view, scene_of, side, mesh):
    scene = replace(scene_of(hollow_cube(), 9, layer_height=2), display=replace(SECTION, mesh=mesh))
    walls, cavity = [(2, 10, 9), (18, 10, 9), (10, 10, 1), (10, 10, 17)], (10, 10, 9)
    colours = seen(view, scene, side, *walls, cavity)
    assert matches(colours, DARK["gpu"], 3).tolist() == [True] * 4 + [False]
    assert bluish(colours[-1])
    shallow = replace(scene, section_plane=SectionPlane(shift=-8))
    assert matches(seen(view, shallow, side, (10, 2, 9)), DARK["gpu"], 3)


@pytest.mark.parametrize("display", [SECTION, Display(ghost=False, contours=True)])
def test_the_last_slice_of_a_drag_is_drawn_in_its_place_at_rest(view, scene_of, display):
    scene, same = (replace(scene_of(hollow_cube(), 9, layer_height=2), display=display) for _ in range(2))
    camera = camera_for(scene, "isometric")
    expected = view.draw(replace(same, stack=replace(same.stack)), camera, SIZE).pixels
    view.draw(replace(scene, surface=MovingSurface(scene.surface.bounds, [])), camera, SIZE)
    assert np.array_equal(view.draw(scene, camera, SIZE).pixels, expected)


def test_a_turned_section_removes_the_near_half_and_its_caps_tell_the_source(view, scene_of):
    shapes = [block((0, 0, 0), (20, 20, 8)), without_right_wall(block((0, 0, 8), (20, 20, 12)))]
    scene = replace(scene_of(shapes, 2, layer_height=4), display=SECTION, section_plane=SectionPlane(45))
    from_above = seen(view, scene, "top", (5, 10, 12), (15, 10, 12), (10, 5, 12), (10, 15, 12))
    assert greenish(from_above).tolist() == [False, True, False, True]
    low, high = seen(view, scene, "front", (10, 10, 2), (10, 10, 10))
    assert matches(low, DARK["gpu"], 3) and matches(high, DARK["bridged"], 3)


def test_what_a_section_removes_leaves_no_specks_in_the_air(view, scene_of):
    near = trimesh.creation.icosphere(3, 10)
    scene = scene_of([near, block((-10, 30, -10), (-9, 31, -9))], 399, layer_height=0.05)
    scene = replace(scene, display=SECTION, section_plane=SectionPlane(shift=5))
    for azimuth in (0, 5, -10, 20, 30):
        camera = OrbitCamera((0, 15.5, 14), 6, azimuth, elevation=-20)
        assert not bluish(view.draw(scene, camera, SIZE, 2).pixels).any()


def test_caps_have_no_pinholes(view, scene_of):
    ball = trimesh.creation.icosphere(4, 10)
    scene = replace(scene_of([ball], 399, layer_height=0.05), display=SECTION)
    camera = camera_for(scene, "isometric").zoomed(2.5, np.divide(SIZE, 2), SIZE)
    for turn in range(4):
        pixels = view.draw(scene, camera.orbited(7 * turn, -9 * turn), SIZE, draft=True).pixels
        assert matches(pixels[90:-90, 160:-160], DARK["gpu"], 3).all()
