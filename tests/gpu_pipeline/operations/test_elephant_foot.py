"""The elephant foot, against figures worked out on paper and against shapely."""

import numpy as np
import pytest
import shapely
from manifold3d import CrossSection
from shapely import affinity

from gpu_pipeline import Assembly, InputError, Mesh, Settings
from tests.gpu_pipeline.expectations import made_by

PIXEL = 0.035


def prism(shape, low, high):
    polygons = shapely.get_parts(shapely.orient_polygons(shape))
    rings = [np.array(ring.coords)[:-1] for one in polygons for ring in (one.exterior, *one.interiors)]
    made = CrossSection(rings).extrude(high - low).translate((0, 0, low)).to_mesh64()
    return Mesh(np.array(made.vert_properties), np.array(made.tri_verts, np.int64))


def shape_of(layer):
    return shapely.make_valid(shapely.MultiPolygon([(one.outer, one.holes) for one in layer.polygons]))


def sliced(slicer, *solids, **given):
    usual = {
        "layer_height": 0.05,
        "engine": "cpu",
        "pixel": PIXEL,
        "elephant_foot": 0.2,
        "foot_layers": (1, 0),
    }
    return slicer.slice(Assembly(solids), Settings(**usual | given))


def test_it_fades_from_the_first_layer_with_material_and_opens_no_seam(slicer, engine):
    halves = (prism(shapely.box(x, 0, x + 5, 10), 0.1, 0.5) for x in (0, 5.0005))
    stack = sliced(slicer, *halves, bed=0.0, engine=engine, foot_layers=(2, 4))
    assert made_by(engine, stack) and not stack.warnings
    sides = [0, 0, 9.6, 9.6, 9.7, 9.8, 9.9, 10, 10, 10]
    assert stack.areas == pytest.approx(np.square(sides), abs=0.01)


def test_only_its_own_layers_are_said_to_be_shaped_by_it(slicer):
    block = prism(shapely.box(0, 0, 5, 5), 0.1, 0.5)
    stack = sliced(slicer, block, bed=0.0, engine="gpu", foot_layers=(1, 2))
    shaped = [index for index in range(2, 7) if slicer.reproducer(stack, index).left_out]
    assert shaped == [2, 3] == np.flatnonzero((stack.areas > 0) & (stack.areas < 25)).tolist()
    assert "elephant foot" in slicer.trace(stack, 3).notes[0] and not slicer.trace(stack, 4).notes


def test_narrow_features_keep_half_their_width_or_more(slicer, engine):
    widths = [0.05, 0.3, 0.5, 0.7, 0.9]
    walls = [shapely.box(2 * at, 4, 2 * at + width, 9) for at, width in enumerate(widths, 1)]
    bump, pin = shapely.box(5, -0.3, 5.3, 0), shapely.Point(14, 8).buffer(0.15)
    necked = shapely.Point(16, 2).buffer(2) | shapely.Point(19.99, 2).buffer(2)
    whole = shapely.union_all([shapely.box(0, 0, 12, 4), *walls, bump, pin, necked])
    stack = sliced(slicer, prism(whole, 0, 0.1), engine=engine)
    assert made_by(engine, stack) and not stack.warnings and (stack[0].outers, stack[0].holes) == (3, 0)
    foot = shape_of(stack[0])
    across = shapely.get_parts(foot & shapely.LineString([(0, 6), (13, 6)]))
    assert sorted(shapely.length(across)) == pytest.approx([0.05, 0.3, 0.3, 0.5, 0.5], abs=0.002)
    assert ((bump | pin) - foot).area < 1e-3
    assert (foot & shapely.LineString([(1, -1), (1, 5)])).length == pytest.approx(3.6, abs=0.002)


def test_a_piece_that_rests_on_a_rim_still_does(slicer):
    base, ledge = prism(shapely.box(0, 0, 5, 5), 0, 0.05), prism(shapely.box(4.85, 1, 9, 4), 0.05, 0.15)
    stack = sliced(slicer, base, ledge, foot_layers=(2, 0), check_kinds=["islands"])
    assert (shape_of(stack[0]) & shape_of(stack[1])).area == pytest.approx(0.15 * 3, rel=0.01)
    assert not stack.checks["islands"].areas.any() and stack[0].area < 23


def scattered(chance):
    def one():
        x, y = chance.uniform(0, 8, 2)
        if chance.random() < 0.4:
            return shapely.Point(x, y).buffer(chance.uniform(0.3, 1.3) ** 2, 5)
        bar = shapely.box(x, y, x + chance.uniform(0.3, 1.6) ** 2, y + chance.uniform(0.3, 5))
        return affinity.rotate(bar, chance.uniform(0, 180))

    return shapely.union_all([one() for _ in range(14)]) - shapely.union_all([one() for _ in range(2)])


@pytest.mark.parametrize("seed", range(4))
def test_no_piece_or_hole_comes_or_goes_and_no_island_is_made(slicer, seed):
    chance = np.random.default_rng(seed)
    solids = prism(scattered(chance), 0, 0.05), prism(scattered(chance), 0.05, 0.15)
    plain, stack = (
        sliced(slicer, *solids, elephant_foot=foot, foot_layers=(2, 0), check_kinds=["islands"])
        for foot in (None, chance.uniform(0.1, 0.3))
    )
    for before, after in zip(plain[:2], stack[:2], strict=True):
        assert (after.outers, after.holes) == (
            before.outers,
            before.holes,
        ) and after.area < 0.98 * before.area
        assert shape_of(before).buffer(0.003).contains(shape_of(after))
        assert shape_of(after).contains(shape_of(before).buffer(-0.31))
    islands = [np.count_nonzero(one.checks["islands"].ring_areas > 0) for one in (plain, stack)]
    assert islands[1] <= islands[0] and not stack.warnings


@pytest.mark.parametrize(
    "bad",
    [{"elephant_foot": -1}, {"foot_layers": (1.5, 2)}, {"shrinkage": 20}, {"shrinkage_z": float("nan")}],
)
def test_bad_values_are_refused(bad):
    with pytest.raises(InputError, match=next(iter(bad)).replace("_", " ")):
        Settings(**bad)
