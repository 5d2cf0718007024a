"""Parts with supports are raised, and their tips and free faces go with them."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import trimesh

from app.job import run
from app.plate import placing
from app.plate.free_faces import faces_kept_free
from app.plate.marks import tips_of
from app.plate.part import Part
from app.printers import load_printer
from app.projects import project_of
from gpu_pipeline import InputError, Settings
from tests.app.readers.files import area, binary_stl, box

LIFT = 6


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def cubes(count=1, **settings):
    """Each of 10 mm, in a row along X with gaps of 10 mm."""
    for number in range(count):
        Path(f"{number}.stl").write_bytes(binary_stl(*box((10, 10, 10), (20 * number, 0, 0))))
    project = project_of([f"{number}.stl" for number in range(count)]).with_printer(load_printer("sl1"))
    return project.with_settings(engine="cpu", layer_height=1, **settings)


def changed(project, number, **fields):
    return project.with_parts(replace(project.parts[number], **fields))


def areas_of_parts(project):
    stack = run(project).stack
    return (stack.part_layers or stack).areas.round(2).tolist()


@pytest.mark.parametrize("axis", "xyz")
def test_a_supported_part_is_raised_but_keeps_its_position(axis):
    project = cubes(supports="light", axis=axis)
    (placed,) = project.placed
    assert (placed.lift, placed.part.position) == (LIFT, (0, 0, 0))
    assert placing.box_of(placed, axis)[0, 2] - project.settings.bed == pytest.approx(LIFT)
    assert areas_of_parts(project) == [0] * LIFT + [100] * 10


def test_nothing_is_raised_without_a_printer():
    project = changed(cubes(supports="light"), 0, tips=(((5, 5, 0), 0.4, "add"),)).with_printer(None)
    assert project.placed[0].lift == 0
    assert (project.settings.supports, project.settings.tips, project.settings.bed) == ("none", (), None)


def test_a_negative_of_the_plate_cuts_raised_and_standing_parts_alike():
    project = changed(cubes(2), 0, supports="medium")
    # From x = 5 to 25, and from z = 8 up.
    negative = Part(9, None, shape="box", negative=True, position=(15, 5, 8))
    areas = areas_of_parts(replace(project, parts=(*project.parts, negative)))
    one = np.array([100] * 8 + [50] * 2)
    assert areas == (np.pad(one, (LIFT, 0)) + np.pad(one, (0, LIFT))).tolist()


def test_a_sunk_part_stays_cut_where_it_was_sunk():
    assert areas_of_parts(changed(cubes(supports="heavy"), 0, sink=3)) == [0] * LIFT + [100] * 7


def test_tips_follow_their_part():
    project = changed(cubes(2, supports="light"), 1, tips=(((21, 2, 0), 0.6, "add"),), rotation=(0, 0, 180))
    (tip,) = project.settings.tips
    assert tip == ((29, 8, LIFT), 0.6, "add")
    assert tips_of(project.placed[1]) == [tip]


def test_supports_may_use_the_screen_where_it_is_fixed_or_else_around_the_parts():
    project = cubes(2, supports="light")
    size = project.printer.size[:2]
    for one, middle in ((project, (15, 5)), (project.with_screen((1, 2)), (1, 2))):
        low, high = np.array(one.settings.support_area)
        assert np.allclose([high - low, (low + high) / 2], [size, middle])


@pytest.mark.parametrize(("radius", "expected"), [(0, 100), (math.inf, 100), (0.1, 50), (50, 100)])
def test_a_free_face_ends_at_creases(radius, expected):
    project = changed(cubes(supports="light"), 0, free_faces=(((1, 3, 0), radius),))
    (mesh,) = project.settings.keep_free
    assert area(mesh) == pytest.approx(expected)
    assert (mesh.vertices[:, 2] == LIFT).all()


def test_the_radius_of_a_free_face_is_in_millimetres_on_the_plate():
    trimesh.creation.icosphere(4, 5).export("ball.stl")
    project = changed(project_of(["ball.stl"]), 0, scale=2, free_faces=(((0, 0, -5), 6),))
    (mesh,) = faces_kept_free(project.placed[0])
    # The cap within a chord of r has the area π r².
    assert area(mesh) == pytest.approx(math.pi * 36, rel=0.05)


@pytest.mark.parametrize("mark", [((0, 0, 0), -1), ((0, 0, 0), math.nan), ((0, math.inf, 0), 1)])
def test_a_free_face_that_is_nowhere_is_refused(mark):
    with pytest.raises(InputError, match="of a free face"):
        Part(0, None, free_faces=(mark,))


def test_tips_are_checked_once_however_often_they_are_copied():
    tips = [((0, 0, 0), 0.4, "add")]
    for owner in (Settings(tips=tips), Part(0, None, tips=tips)):
        assert replace(owner, offset=1.0).tips is owner.tips
        with pytest.raises(InputError, match="tip must be"):
            replace(owner, tips=(*owner.tips, ((0, 0, 0), 9, "add")))
