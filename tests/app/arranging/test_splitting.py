from dataclasses import replace
from pathlib import Path

import pytest

from app.arranging import arranged, split
from app.job import run
from app.plate.part import Part
from app.projects import read_project, write_project
from tests.app.arranging.plates import areas, opened, stl
from tests.app.readers.files import box, mesh_object, model_xml, package, together, turned, unwelded

OUTER, CAVITY = box((20, 20, 20)), turned(box((14, 14, 14), (3, 3, 3)))
BALL, FAR = box((6, 6, 6), (7, 7, 7)), box((5, 5, 5), (40, 0, 0))


def volumes(project):
    alone = (project.without_parts(set(project.bodies) - {part}) for part in project.bodies)
    return [round(run(replace(one, bed=None)).stack.volume) for one in alone]


def without_a_face(shape):
    return shape[0], shape[1][:-1]


@pytest.mark.parametrize(
    ("shapes", "wanted"),
    [
        ([OUTER, FAR, CAVITY], [5256, 125]),
        ([unwelded(together(OUTER, CAVITY, FAR))], [5256, 125]),
        ([OUTER, CAVITY, BALL, turned(box((2, 2, 2), (9, 9, 9)))], [5256, 208]),
        ([turned(OUTER), turned(CAVITY), FAR], [5256, 125]),
        ([without_a_face(OUTER), FAR], [8000, 125]),
        ([OUTER, box((20, 20, 20), (20, 0, 0))], [8000, 8000]),
        ([OUTER, box((20, 20, 20), (10, 0, 0)), turned(box((20, 2, 2), (5, 5, 5))), FAR], None),
    ],
)
def test_each_body_keeps_its_cavities_and_the_layers_stay_the_same(shapes, wanted):
    project = opened(stl("many.stl", *shapes))
    apart = split(project)
    assert areas(apart) == areas(project)
    assert volumes(apart) == (wanted or [run(project).stack.volume - 125, 125])


@pytest.mark.parametrize("settings", [{"fill": "evenodd"}, {"fill": "positive"}, {"close_holes": True}])
def test_shells_that_act_on_each_other_under_the_settings_stay_together(settings):
    walls = [box((20, 2, 4), (60, y, 0)) for y in (0, 18)] + [box((2, 16, 4), (x, 2, 0)) for x in (60, 78)]
    project = opened(stl("many.stl", OUTER, BALL, turned(box((8, 8, 8), (-4, -4, 0))), FAR, *walls))
    project = project.with_settings(**settings)
    assert len(split(project).parts) == 3 and areas(split(project)) == areas(project)


def test_one_body_is_left_as_it_is():
    project = opened(stl("one.stl", OUTER, CAVITY))
    assert split(project) is project


def test_the_objects_of_a_3mf_come_apart_before_their_shells():
    objects = mesh_object(1, together(OUTER, FAR)) + mesh_object(2, box((5, 5, 5), (60, 0, 0)))
    Path("two.3mf").write_bytes(package(model_xml(objects, '<item objectid="1"/><item objectid="2"/>')))
    once = split(opened("two.3mf"))
    assert [part.name for part in once.parts] == ["two #1", "two #2"]
    assert sorted(volumes(split(once))) == [125, 125, 8000]


def test_the_bodies_keep_the_part_s_place_settings_holes_and_negatives():
    project = opened(stl("pair.stl", OUTER, box((20, 20, 16), (30, 0, 4))))
    hole = ((50.0, 10.0, 12.0), (-1.0, 0.0, 0.0), 3.0)
    rod = Part(
        5, None, opening=5, shape="box", negative=True, owner=0, stretch=(4.0, 0.1, 0.1), position=(25, 2, 0)
    )
    project = replace(project, parts=(*project.parts, rod))
    project = project.with_parts(
        replace(project.parts[0], rotation=(0.0, 0.0, 30.0), scale=0.5, hollow=1.5, holes=(hole,), sink=1.0)
    )
    apart = split(project)
    assert areas(apart) == pytest.approx(areas(project), abs=0.3)
    assert [(part.hollow, len(part.holes), part.sink) for part in apart.bodies] == [(1.5, 0, 1), (1.5, 1, 0)]
    assert {part.owner for part in apart.parts if part.negative} == {part.key for part in apart.bodies}


def test_the_bodies_are_saved_and_outlast_a_change_of_their_file():
    apart = arranged(split(opened(stl("many.stl", OUTER, FAR))))
    write_project(apart, "apart.layerscope")
    stl("many.stl", BALL)
    again = read_project("apart.layerscope")
    assert (areas(again), [part.name for part in again.parts]) == (areas(apart), ["many #1", "many #2"])


def test_in_the_window_it_is_one_step_that_says_what_it_did(window):
    key = window.load(stl("many.stl", OUTER, FAR))
    whole = window.project
    window.arranging.split(key)
    window.settle()
    assert window.notices.texts("success") == [
        "Split into 2 parts. They no longer follow changes to the file."
    ]
    window.edit.remove_part(window.project.parts[0].key)
    window.notice_changes()
    assert window.result.stack.volume == 125 and not window.notices.texts("success")
    window.edit.undo(), window.edit.undo()
    window.settle()
    assert (window.project, window.result.stack.volume) == (whole, 8125)
