import numpy as np
import pytest

from benchmarks.soups import random_soups
from gpu_pipeline import Assembly, Settings
from tests.gpu_pipeline import clipper
from tests.gpu_pipeline.exact import canonical, exact_rings
from tests.gpu_pipeline.expectations import as_bytes, assert_regions, grid_rings, made_by, shapes_of
from tests.gpu_pipeline.internals import transfers
from tests.gpu_pipeline.soups import slice_soups
from tests.shapes import box, inside_out, rectangle, without_faces

pytestmark = pytest.mark.usefixtures("repeated_soups")

each_operation = pytest.mark.parametrize("operation", ["union", "difference", "intersection"])


def operands(slicer, kinds, count, engine="gpu"):
    return [slice_soups(slicer, random_soups(seed, count, kinds), engine=engine) for seed in (1, 2)]


@each_operation
def test_against_pyclipper(slicer, engine, operation):
    a, b = operands(slicer, ["lattice", "spread_lattice", "thirty_bits", "voxels"], 160, engine)
    result = made_by(engine, getattr(slicer, operation)(a, b))
    assert_regions(result)
    for layers in zip(a, b, result, strict=True):
        first, second, found = map(grid_rings, layers)
        expected = clipper.combined(operation, first, second)
        assert clipper.area_between(found, expected) <= clipper.length(first + second) / 2


@each_operation
def test_against_the_exact_union_on_near_ties(slicer, operation):
    a, b = operands(slicer, ["near_ties", "lattice"], 40)
    result = made_by("gpu", getattr(slicer, operation)(a, b))
    way, least = {"union": (1, 1), "difference": (-1, 1), "intersection": (1, 2)}[operation]
    for first, second, found in zip(*map(shapes_of, (a, b, result)), strict=True):
        assert found == exact_rings(
            first + [ring[::way] for ring in second], lambda winding: winding >= least
        )


def test_a_region_with_itself(slicer, engine):
    stack = slice_soups(slicer, random_soups(3, 140), engine=engine)
    assert shapes_of(made_by(engine, slicer.union(stack, stack))) == shapes_of(stack)
    assert shapes_of(made_by(engine, slicer.intersection(stack, stack))) == shapes_of(stack)
    assert shapes_of(made_by(engine, slicer.difference(stack, stack))) == [[]] * len(stack)


@each_operation
def test_bytes_do_not_depend_on_batches_or_integer_width(tuned, operation):
    slicers = tuned(), tuned(batch_segments=300), tuned(portable=False)
    a, b = operands(slicers[0], ["lattice", "thirty_bits"], 60)
    assert len({as_bytes(made_by("gpu", getattr(slicer, operation)(a, b))) for slicer in slicers}) == 1


def test_plain_polygons_with_different_origins(slicer, engine):
    def region(*rings):
        return made_by(engine, slicer.region(rings, Settings(engine=engine)))

    a, b, nothing = region(rectangle(-3.5, -2, 1, 1)), region(rectangle(0, 0, 5, 5)[::-1]), region()
    assert canonical(slicer.intersection(a, b)[0].rings) == canonical([rectangle(0, 0, 1, 1)])
    for x, y, areas in [
        (a, b, [37.5, 12.5, 1]),
        (b, a, [37.5, 24, 1]),
        (nothing, b, [25, 0, 0]),
        (b, nothing, [25, 25, 0]),
    ]:
        results = slicer.union(x, y), slicer.difference(x, y), slicer.intersection(x, y)
        assert [made_by(engine, result)[0].area for result in results] == areas


@pytest.mark.parametrize(("fill", "area"), [("nonzero", 8), ("evenodd", 7), ("positive", 7), ("negative", 1)])
def test_plain_polygons_under_each_fill_rule(slicer, engine, fill, area):
    rings = [rectangle(0, 0, 2, 2), rectangle(1, 1, 3, 3), rectangle(5, 5, 6, 6)[::-1]]
    assert made_by(engine, slicer.region(rings, Settings(engine=engine, fill=fill)))[0].area == area


BLOCK = box((0, 0, 0), (10, 10, 3))
DRILL = box((4, 4, -5), (6, 6, 2))


@pytest.fixture
def sliced(slicer, engine):
    return lambda model: made_by(engine, slicer.slice(model, Settings(engine=engine, layer_height=1)))


def test_a_negative_is_taken_away_and_adds_nothing_to_the_size(sliced):
    stack = sliced(Assembly([BLOCK], [DRILL, box((9, -20, 2), (30, 30, 50))]))
    assert [(layer.area, layer.holes) for layer in stack] == [(96, 1), (96, 1), (90, 0)]
    assert (stack.size, stack.triangles) == ((10, 10, 3), 36)


def test_a_negative_cuts_through_overlapping_bodies_and_may_overlap_another(sliced):
    stack = sliced(Assembly([BLOCK, BLOCK, BLOCK], [DRILL, box((5, 4, 0), (7, 6, 1))]))
    assert stack.areas.tolist() == [94, 96, 100]


def test_a_negative_only_cuts_its_own_object(sliced):
    pin = box((4, 4, 0), (5, 5, 3))
    assert sliced(Assembly([Assembly([BLOCK], [DRILL]), pin])).areas.tolist() == [97, 97, 100]
    assert sliced(Assembly([BLOCK, Assembly([pin])], [DRILL])).areas.tolist() == [96, 96, 100]


def test_a_negative_may_be_carved_or_inside_out(sliced):
    hollow_drill = Assembly([inside_out(DRILL)], [box((4, 4, 1), (5, 5, 9))])
    assert sliced(Assembly([BLOCK], [hollow_drill])).areas.tolist() == [96, 97, 100]


def test_a_mirrored_assembly_keeps_its_material_and_its_negatives(slicer):
    mirrored = Assembly([BLOCK], [DRILL]).transformed(np.diag([-1, 2, 1, 1]))
    stack = made_by("gpu", slicer.slice(mirrored, Settings(layer_height=1, fill="positive")))
    assert (stack.areas.tolist(), stack[0].polygons[0].outer.min(axis=0).tolist()) == (
        [192, 192, 200],
        [-10, 0],
    )


def test_an_open_negative_flags_its_layers(slicer, engine):
    torn = without_faces(DRILL, 0, 4)
    stack = slicer.slice(Assembly([BLOCK], [torn]), Settings(engine=engine, layer_height=1))
    assert (stack.engine, stack.areas.tolist(), list(stack.fallbacks)) == (engine, [96, 96, 100], [0, 1])


def test_chosen_rings_are_gathered_on_the_device(tuned, monkeypatch):
    """Hairlines are dropped from among real changes, and only the rest comes back."""
    monkeypatch.setattr("gpu_pipeline.batching.ring_transfers._MANY_POINTS", 10)
    below = [rectangle(0, 200 * n, 100, 200 * n + 100) for n in range(60)]
    above = [rectangle(0, 200 * n, 102 if n % 3 else 150, 200 * n + 100) for n in range(60)]
    slicer = tuned(batch_segments=100)
    stack, moved = slice_soups(slicer, [below, above, below, above]), transfers(monkeypatch)
    strips = canonical([rectangle(100, 200 * n, 150, 200 * n + 100) for n in range(0, 60, 3)])
    assert shapes_of(made_by("gpu", slicer.check(stack, "added"))) == [[], strips, [], strips]
    assert moved["down gathered_points"] == 2 * 20 * 4 * 8
    assert "down points" not in moved
