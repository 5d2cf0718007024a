import math
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import shapely
from shapely import affinity

from app.kit import KitOptions, make_kit
from app.kit.nesting import nest, require_sound
from app.packing import packer
from app.packing.packer import Position
from app.packing.turning import best_turn
from gpu_pipeline import CancelledError, CancelToken, InputError, LayerscopeError, Mesh, Settings, Slicer
from tests.app.parts import prism


def kit_of(shapes, **options):
    """A layer for each shape."""
    rings = [shapely.get_rings(shapely.orient_polygons(shape)) for shape in shapes]
    prisms = [prism(ring.coords[:-1], z, z + 1) for z, of_shape in enumerate(rings) for ring in of_shape]
    with Slicer() as slicer:
        stack = slicer.slice(Mesh.joined(prisms), Settings(engine="cpu", layer_height=1))
    return make_kit(stack, KitOptions(**options))


def box(width, height, turn=0):
    return affinity.rotate(shapely.box(0, 0, width, height), turn)


def ring(outer, inner):
    return shapely.Point(0, 0).buffer(outer, quad_segs=8) - shapely.Point(0, 0).buffer(inner, quad_segs=8)


def star(random, radius, corners):
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    radii = random.uniform(0.3, 1, (corners, 1)) * radius
    return shapely.Polygon(radii * np.c_[np.cos(angles), np.sin(angles)] * [1, random.uniform(0.3, 1)])


def counts(sheets):
    """Of the pieces on each sheet, once their margins and gaps have been measured."""
    margin, gap = sheets.options.margin, sheets.options.gap
    frame = shapely.box(0, 0, *sheets.size).buffer(1e-5 - margin, join_style="mitre")
    for sheet in sheets:
        cuts = [one.cut for one in sheet.placed]
        assert frame.covers(shapely.MultiPolygon(cuts))
        assert all(one.distance(other) > gap - 1e-5 for one, other in combinations(cuts, 2))
        assert shapely.union_all(cuts).area == pytest.approx(sum(shapely.area(cuts)))
    return [len(sheet.placed) for sheet in sheets]


@pytest.mark.parametrize("seed", range(20))
def test_no_angle_fits_better_than_the_one_that_is_found(seed):
    random = np.random.default_rng(seed)
    shape, room = star(random, 100, random.integers(3, 30)), random.uniform(1, 5, 2)
    points = shapely.get_coordinates(shape) @ [1, 1j]
    tried = points * np.exp(1j * np.linspace(0, np.pi, 3000))[:, None]
    least = np.maximum(np.ptp(tried.real, axis=1) / room[0], np.ptp(tried.imag, axis=1) / room[1]).min()
    turn, size = best_turn(shape, room)
    assert np.ptp(np.reshape(affinity.rotate(shape, turn).bounds, (2, 2)), axis=0) == pytest.approx(size)
    assert (size / room).max() <= least + 1e-9


@pytest.mark.parametrize(
    ("shapes", "options", "expected"),
    [
        ([box(90, 50)], {}, [1]),
        ([box(50, 90)], {}, [1]),
        ([box(89.8, 49.8)], {"kerf": 0.2}, [1]),
        ([box(89.999, 49.999, turn=33)], {}, [1]),
        ([box(100, 3)], {}, [1]),
        ([box(90, 11)] * 4, {}, [4]),
        ([box(24, 44)] * 4, {}, [4]),
        ([box(21, 50)] * 4, {}, [4]),
        ([box(44, 24)] * 5, {}, [4, 1]),
        ([box(50, 30)] * 4, {"margin": 0, "gap": 0}, [4]),
    ],
)
def test_what_fits_only_just_or_only_at_an_angle_is_placed(shapes, options, expected):
    sheets = nest(kit_of(shapes, sheet=(100, 60), marks=False, **options))
    assert counts(sheets) == expected


def test_a_piece_that_is_just_too_large_is_a_misfit_and_the_others_are_placed():
    sheets = nest(kit_of([box(90.01, 50), box(10, 10), box(180, 100)], sheet=(100, 60)))
    assert [(one.piece.number, one.factor) for one in sheets.misfits] == [
        (3, pytest.approx(0.5)),
        (1, pytest.approx(90 / 90.01)),
    ]
    assert counts(sheets) == [1]
    assert sheets.find(1) is None
    assert sheets.used == pytest.approx(100 / 6000)
    assert sheets.cut_length == pytest.approx(40)


def test_pieces_go_into_holes_and_are_cut_before_them():
    shapes = [ring(25, 21), ring(17, 14), ring(10, 1)]
    sheets = nest(kit_of(shapes, sheet=(60, 60), marks=False))
    assert counts(sheets) == [3]
    assert [(path.number, path.kind) for path in sheets[0].paths] == [
        (number, kind) for number in (3, 2, 1) for kind in ("hole", "outline")
    ]


@pytest.mark.parametrize("gap", [0, 2])
def test_a_number_beside_its_piece_is_clearly_that_pieces(gap):
    shapes = [box(2, 1.5), box(20, 1.2), ring(7, 6), box(14, 9)] * 3
    sheets = nest(kit_of(shapes, sheet=(50, 45), gap=gap, kerf=0.2))
    frame, beside = shapely.box(5, 5, 45, 40).buffer(1e-5), 0
    for sheet in sheets:
        for one in sheet.placed:
            if one.piece.label_beside:
                number = shapely.MultiLineString(one.strokes[: len(one.strokes) - len(one.piece.strokes)])
                others = shapely.MultiPolygon([other.cut for other in sheet.placed if other is not one])
                assert frame.covers(number)
                assert 0.5 < number.distance(one.cut) < 2
                assert number.distance(others) > 2.6
                beside += 1
    assert (beside, sheets.warnings) == (9, ())


def test_a_number_with_no_room_is_left_off_and_that_is_said():
    sheets = nest(kit_of([box(90, 1)], sheet=(100, 11)))
    assert counts(sheets) == [1]
    assert not sheets[0].placed[0].has_number
    assert "no room for a number on or beside piece 1" in sheets.warnings[0]


def test_many_shapes_give_the_same_sound_sheets_each_time():
    random, done = np.random.default_rng(2), []
    kit = kit_of([star(random, random.uniform(4, 35), 7) for _ in range(40)], sheet=(130, 90), kerf=0.3)
    first, second = nest(kit, progress=done.append), nest(kit)
    assert sum(counts(first)) == len(kit.pieces)
    assert 1 < len(first) <= math.ceil(sum(piece.cut.area for piece in kit.pieces) / (120 * 80) / 0.35)
    for piece in kit.pieces:
        (sheet, one), (again, other) = first.find(piece.number), second.find(piece.number)
        assert (sheet.number, one.turn, one.shift) == (again.number, other.turn, other.shift)
        assert shapely.get_coordinates(
            affinity.rotate(piece.cut, one.turn, (0, 0))
        ) + one.shift == pytest.approx(shapely.get_coordinates(one.cut))
    assert done == sorted(done)
    assert done[-1] == 1


@pytest.mark.parametrize("shift", [(1, 1), (500, 1)])
def test_a_place_on_the_grid_is_checked_on_the_real_shapes(monkeypatch, shift):
    monkeypatch.setattr(packer._FreeCells, "find", lambda *_: Position(0, np.array(shift)))
    assert counts(nest(kit_of([box(20, 20)] * 9, sheet=(100, 60)))) == [8, 1]


def test_the_last_check_finds_each_fault():
    kit = kit_of([box(20, 20)] * 2, sheet=(100, 60))
    sheets = nest(kit)
    one, other = sheets[0].placed
    faults = [
        [one],
        [one, one, other],
        [one, replace(other, cut=affinity.translate(one.cut, 21.99))],
        [one, replace(other, cut=shapely.box(76, 5, 95.01, 25))],
    ]
    for placed in faults:
        damaged = replace(sheets, sheets=(replace(sheets[0], placed=tuple(placed)),))
        with pytest.raises(LayerscopeError, match="its own check"):
            require_sound(damaged, kit.pieces, CancelToken())


def test_a_cancel_is_heeded_within_a_sheet():
    kit, cancel, done = kit_of([box(20, 20)] * 4, sheet=(100, 60)), CancelToken(), []
    with pytest.raises(CancelledError):
        nest(kit, progress=lambda share: (done.append(share), cancel.cancel()), cancel=cancel)
    assert done == [0.25]


def test_nesting_needs_a_sheet():
    with pytest.raises(InputError, match="size of a sheet"):
        nest(kit_of([box(20, 20)]))
