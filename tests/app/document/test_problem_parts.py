"""Which model a problem's row names."""

from dataclasses import replace

import pytest
import trimesh

from app.problems.sections import Sections
from tests.pictures import block, save, without_right_wall


def less(shape, *others):
    return trimesh.boolean.difference([shape, *others])


def square(half, bottom, top):
    return block((-half, -half, bottom), (half, half, top))


def table(half, leg):
    """Its top overhangs in the fifth layer."""
    return trimesh.boolean.union([square(leg, 0, 4), square(half, 4, 6)])


def named(document):
    problems = document.problems
    return [
        (*cells, problems.part_name(row))
        for cells, row in zip(document.listed(), problems.order, strict=True)
    ]


def load(document, tmp_path, kinds, **shapes):
    document.edit.change_checks(kinds=frozenset(kinds))
    document.load(*(save(tmp_path / f"{name}.stl", shape) for name, shape in shapes.items()))


@pytest.mark.parametrize(("axis", "offset"), [("z", 0), ("z", 0.5), ("x", 0)])
def test_a_ring_and_the_pin_in_it_have_their_own_problems(document, tmp_path, axis, offset):
    shapes = {"ring": less(table(20, 12), square(8, -1, 7)), "pin": table(6, 1)}
    if axis == "x":
        for shape in shapes.values():
            shape.vertices = shape.vertices[:, [2, 0, 1]]
    document.edit.change_settings(axis=axis, offset=offset)
    load(document, tmp_path, {"overhangs"}, **shapes)
    assert [row[-1] for row in named(document)] == ["ring.stl", "pin.stl"]


def test_a_void_is_of_the_innermost_part_around_it(document, tmp_path):
    ring, pin = less(square(10, 0, 6), square(6, -1, 7)), less(square(5.5, 0, 6), square(3, 2, 4))
    load(document, tmp_path, {"traps", "cups"}, ring=ring, pin=pin)
    assert [(row[0], row[-1]) for row in named(document)] == [("Trap", "pin.stl"), ("Cup", "ring.stl")]


def test_a_hole_and_its_open_contour_are_of_the_torn_mesh(document, tmp_path):
    document.edit.change_settings(max_gap=1)
    ring = less(square(10, 0, 6), square(6, -1, 7))
    load(document, tmp_path, (), ring=ring, torn=without_right_wall(square(3, 0, 6)))
    assert [(row[0], row[-1]) for row in named(document)] == [("Left open", "torn.stl"), ("Hole", "torn.stl")]


def test_a_part_does_not_hold_what_stands_in_its_negative(document, tmp_path):
    load(document, tmp_path, {"overhangs"}, slab=square(20, 0, 6), pin=table(6, 1), cut=square(8, 0, 7))
    slab, _, cut = document.project.parts
    document.edit.change_part(cut.key, negative=True, owner=slab.key)
    document.settle()
    assert [row[-1] for row in named(document)] == ["pin.stl"]


def test_what_is_shared_or_alone_has_no_name_and_a_copy_its_own(document, tmp_path, monkeypatch):
    load(document, tmp_path, {"overhangs"}, one=table(6, 1))
    assert [row[-1] for row in named(document)] == [None]
    (part,) = document.project.parts
    document.edit.change("Copy", None, lambda project: project.with_new_parts([replace(part, key=99)]))
    document.settle()
    assert [row[-1] for row in named(document)] == [None]
    # Boxes that lie apart settle it.
    monkeypatch.delattr(Sections, "_cut")
    document.edit.change_part(document.project.parts[1].key, position=(30, 0, 0))
    document.settle()
    names = {document.problems.table.places[row, 0] > 15: document.problems.part_name(row) for row in (0, 1)}
    assert names == {False: "one.stl", True: "one.stl (2)"}
