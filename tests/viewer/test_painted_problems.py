from dataclasses import replace

import numpy as np
import pytest

from tests.pictures import block, bluish, matches
from tests.viewer.looking import SIZE, camera_for, colours_at
from viewer.scene import Display
from viewer.scene.palette import DARK
from viewer.scene.problem_paint import ProblemPaint

LEFT, RIGHT, ISLAND, RIM = range(4)
UNDER = {LEFT: (4, 5, 10), RIGHT: (26, 5, 10), ISLAND: (38, 5, 4)}
ON_THE_RIM = (15, 10, 4)
COLOURS = ("overhangs", "bridges", "islands", "open_edges")


@pytest.fixture(scope="module")
def scene(scene_of, slicer):
    """A T with an overhang on each side, a floating block, and a line on the back of the T's post."""
    shapes = [block((10, 0, 0), (20, 10, 10)), block((0, 0, 10), (30, 10, 16)), block((35, 2, 4), (41, 8, 8))]
    scene = scene_of(shapes, 15)
    overhangs, islands = (slicer.check(scene.stack, kind) for kind in ("overhangs", "islands"))
    rows = np.array([LEFT, RIGHT, -1])[np.searchsorted([15, 33], overhangs.nesting.boxes[:, 0, 0])]
    regions = (overhangs, rows), (islands, np.array([ISLAND]))
    line = np.array([[(12.0, 10, 4), (18, 10, 4)]])
    return replace(scene, problems=ProblemPaint(regions, line, np.array([RIM]), COLOURS, np.arange(4)))


def look(view, scene, side, *points, draft=False):
    """The row whose colour is at each point, and the row that a click there picks."""
    camera = camera_for(scene, side)
    colours = colours_at(view.draw(scene, camera, SIZE, draft=draft), camera, *points)
    painted = [next((row for row in range(4) if matches(one, DARK[COLOURS[row]], 25)), -1) for one in colours]
    return painted, [view.problem_at(tuple(pixel)) for pixel in camera.to_pixels(points, SIZE)]


@pytest.mark.parametrize("draft", [False, True])
@pytest.mark.parametrize("display", [Display(), Display(mesh=True)], ids=["layers", "mesh"])
def test_undersides_on_all_layers_are_painted_and_picked_from_below_only(view, scene, display, draft):
    scene, points = replace(scene, display=display), [*UNDER.values(), (15, 5, 0)]
    assert look(view, scene, "bottom", *points, draft=draft) == ([LEFT, RIGHT, ISLAND, -1],) * 2
    assert look(view, scene, "top", *points, draft=draft) == ([-1] * 4,) * 2


def test_problems_of_one_colour_are_told_apart(view, scene):
    scene = replace(scene, problems=replace(scene.problems, colour_of_row=np.array([0, 0, 0, 3])))
    assert look(view, scene, "bottom", *UNDER.values()) == ([LEFT] * 3, [LEFT, RIGHT, ISLAND])


def test_a_line_is_bold_and_picked_only_where_the_part_does_not_hide_it(view, scene):
    assert look(view, scene, "back", ON_THE_RIM) == ([RIM], [RIM])
    assert look(view, scene, "front", ON_THE_RIM) == ([-1], [-1])
    below_it = replace(scene, index=1)
    assert look(view, below_it, "front", ON_THE_RIM) == ([RIM], [RIM])
    assert look(view, replace(below_it, display=Display(ghost=False)), "front", ON_THE_RIM) == ([-1], [-1])


def test_what_is_filtered_out_is_neither_painted_nor_picked(view, scene):
    some = replace(scene, shown_problems=np.array([False, True, False, False]))
    assert look(view, some, "bottom", *UNDER.values()) == ([-1, RIGHT, -1],) * 2
    assert look(view, some, "back", ON_THE_RIM) == ([-1], [-1])
    assert set(view.draw(some, camera_for(some, "top"), SIZE).legend) & set(COLOURS) == {"bridges"}
    for bare in (replace(scene, shown_problems=np.zeros(4, bool)), replace(scene, problems=None)):
        assert look(view, bare, "bottom", *UNDER.values()) == ([-1] * 3,) * 2


def test_a_new_view_with_no_problem_shown_picks_nothing(view, scene):
    fresh = type(view)()
    assert look(fresh, replace(scene, shown_problems=np.zeros(4, bool)), "bottom", UNDER[LEFT]) == (
        [-1],
        [-1],
    )
    fresh.close()


def test_a_section_removes_problems_with_the_part(view, scene):
    cut = replace(scene, display=Display(section=True))
    assert look(view, cut, "bottom", (4, 2, 10), (4, 8, 10)) == ([-1, LEFT],) * 2
    assert look(view, cut, "back", ON_THE_RIM) == ([-1], [-1])


def test_a_trap_fills_its_cavity_in_the_section(view, scene_of, slicer):
    cavity = block((5, 2, 4), (25, 8, 12))
    cavity.invert()
    scene = scene_of([block((0, 0, 0), (30, 10, 16)), cavity], 3, layer_height=4)
    paint = ProblemPaint.of_checks({"traps": slicer.check(scene.stack, "traps")})
    scene, points = replace(scene, problems=paint, display=Display(section=True)), [(15, 5, 6), (2, 5, 6)]
    camera = camera_for(scene, "front")
    colours = colours_at(view.draw(scene, camera, SIZE), camera, *points)
    assert matches(colours, DARK["traps"], 25).tolist() == [True, False]
    assert [view.problem_at(tuple(pixel)) for pixel in camera.to_pixels(points, SIZE)] == [0, -1]


def test_problems_above_the_cut_are_faint_and_go_with_the_ghost(view, scene):
    low = replace(scene, index=2)
    assert look(view, low, "top", UNDER[LEFT]) == ([-1], [LEFT])
    assert look(view, replace(low, display=Display(ghost=False)), "top", UNDER[LEFT]) == ([-1], [-1])


def test_the_selected_problem_is_outlined_and_shows_through_the_part(view, scene):
    chosen = replace(scene, selected_problem=LEFT)
    assert look(view, chosen, "top", UNDER[LEFT], UNDER[RIGHT]) == ([LEFT, -1],) * 2
    camera = camera_for(scene, "top")
    across_its_edge = [(x, 5, 11) for x in np.linspace(8, 11, 40)]
    assert matches(
        colours_at(view.draw(chosen, camera, SIZE), camera, *across_its_edge), DARK["ink"], 30
    ).any()
    assert bluish(colours_at(view.draw(scene, camera, SIZE), camera, *across_its_edge)).all()
    assert look(view, replace(scene, selected_problem=RIM), "front", ON_THE_RIM) == ([RIM], [RIM])


def test_a_problem_far_smaller_than_a_pixel_is_painted_and_picked(view, scene_of, slicer):
    scene = scene_of([block((0, 0, 0), (20, 20, 4)), block((30, 10, 1), (30.002, 10.002, 2))], 3)
    regions = ((slicer.check(scene.stack, "islands"), np.array([ISLAND])),)
    paint = ProblemPaint(regions, np.empty((0, 2, 3)), np.empty(0, np.int64), COLOURS, np.arange(4))
    scene = replace(scene, problems=paint)
    camera = camera_for(scene, "top")
    pixels = view.draw(scene, camera, SIZE).pixels.astype(int)
    assert (pixels[..., 0] - pixels[..., 2] > 60).sum() >= 2
    assert view.problem_at(tuple(camera.to_pixels((30, 10, 1.5), SIZE) + 2)) == ISLAND
