"""Comparisons, against shapely and figures worked out on paper."""

import numpy as np
import pytest
import shapely
import trimesh
from shapely.geometry import shape

from app.comparing import compare
from gpu_pipeline import CancelledError, CancelToken, InputError, Mesh, Settings, Slicer
from tests.shapes import box, circle, inside_out, loft, prism, sheet


@pytest.fixture(scope="module")
def slicer():
    with Slicer() as slicer:
        yield slicer


@pytest.fixture(params=["gpu", "cpu"])
def compared(request, slicer):
    """Compares two meshes, or lists of them, each with its own settings."""

    def sliced(meshes, settings):
        settings = Settings(**{"layer_height": 1, "engine": request.param, **settings})
        return slicer.slice(Mesh.joined(meshes) if isinstance(meshes, list) else meshes, settings)

    def run(first, second, first_settings=(), second_settings=(), **options):
        stacks = sliced(first, dict(first_settings)), sliced(second, dict(second_settings))
        found = compare(slicer, *stacks, **options)
        for side in (found.only_first, found.only_second):
            assert side.engine == request.param
            assert all(flag.kind == "open" for flag in side.fallbacks.values())
        return found

    return run


def random_part(random):
    """Leaning posts, some with a bore, that may overlap."""
    meshes = []
    for number in range(4):
        lower, upper = (
            circle(random.uniform(2, 4), 7, centre)
            for centre in random.uniform(0, 12, 2) + random.uniform(-1, 1, (2, 2))
        )
        bottom, top = number and random.uniform(0, 1), random.uniform(2, 4)
        meshes.append(loft(lower, upper, bottom, top))
        if number % 2:
            bores = ((loop + loop.mean(axis=0)) / 2 for loop in (lower, upper))
            meshes.append(inside_out(loft(*bores, bottom, top)))
    return meshes


def material_at(stack, height):
    (index,) = np.nonzero((stack.boundaries[:-1] < height) & (height < stack.boundaries[1:]))
    return shapely.make_valid(shape(stack[index[0]]), method="structure") if len(index) else shapely.Polygon()


def area_wider_than(region, width):
    return sum(part.area for part in shapely.get_parts(region) if not part.buffer(-width / 2).is_empty)


@pytest.mark.parametrize(
    ("seed", "settings", "tolerance"),
    [
        (1, {}, None),
        (2, {"layer_height": 0.7}, None),
        (3, {"boundaries": [0, 0.3, 1, 1.1, 2.5, 5], "resolution": 0.00025}, None),
        (4, {"resolution": 0.001 / 3}, None),
        (5, {"first_layer_height": 0.4}, 0.6),
    ],
)
def test_areas_volumes_and_places_agree_with_shapely(compared, seed, settings, tolerance):
    random = np.random.default_rng(seed)
    shared, ours, theirs = (random_part(random) for _ in range(3))
    shared = [Mesh(np.add(mesh.vertices, [25, 0, 0]), mesh.faces) for mesh in shared]
    found = compared(shared + ours, shared + theirs, {}, settings, tolerance=tolerance)
    boundaries = np.union1d(found.first.boundaries, found.second.boundaries)
    sides = {"only_first": (found.first, found.second), "only_second": (found.second, found.first)}
    records = found.differences.records()
    for (kind, stacks), (only, rows) in zip(sides.items(), found.regions, strict=True):
        assert only is getattr(found, kind) and only.boundaries == pytest.approx(boundaries)
        regions = [shapely.difference(*(material_at(one, z) for one in stacks)) for z in only.z]
        areas = [area_wider_than(region, found.tolerance) for region in regions]
        assert only.areas == pytest.approx(areas, abs=0.01)
        assert only.volume == pytest.approx(np.diff(boundaries) @ areas, abs=0.02) and only.volume > 1
        slabs = np.repeat(np.arange(len(only)), np.diff(only.layer_offsets))
        for row, record in enumerate(records):
            own = rows == row
            assert own.any() == (record["kind"] == kind)
            if own.any():
                assert record["amount"] == pytest.approx(only.ring_areas[own] @ only.thicknesses[slabs[own]])
                assert (record["first"], record["last"]) == (slabs[own].min(), slabs[own].max())
                assert regions[record["worst"]].distance(shapely.Point(record["place"][:2])) < 0.001
    assert (np.diff(found.differences.amounts) < 1e-9).all()


def test_each_change_is_one_place_in_the_coordinates_of_the_files(compared):
    base = box((100, 50, 7), (120, 60, 9))
    bore, boss = inside_out(box((102, 52, 7), (104, 54, 9))), box((110, 52, 9), (113, 55, 12))
    found = compared(base, [base, bore, boss])
    assert found.differences.records() == [
        {"kind": "only_second", "first": 2, "last": 4, "worst": 2, "amount": 27, "place": [111.5, 53.5, 2.5]},
        {"kind": "only_first", "first": 0, "last": 1, "worst": 0, "amount": 8, "place": [103, 53, 0.5]},
    ]
    assert found.differences.boxes.tolist() == [[[110, 52], [113, 55]], [[102, 52], [104, 54]]]


def test_upright_changes_stay_apart_however_close(compared):
    base = box((0, 0, 0), (10, 10, 3))
    ribs = [box((10, y, 0), (11, y + 1, 3)) for y in (1, 2.1)]
    assert compared(base, [base, *ribs]).differences.amounts == pytest.approx([3, 3])


@pytest.mark.parametrize("layer_height", [0.1, 0.15, 0.04])
def test_the_stair_steps_of_a_slope_make_one_place_for_each_side(compared, layer_height):
    cone = loft(circle(21, 8), circle(1.8, 8), 0, 2.4)
    found = compared(cone, cone, {"layer_height": 0.2}, {"layer_height": layer_height})
    assert sorted(one["kind"] for one in found.differences.records()) == ["only_first", "only_second"]
    gain = found.only_second_volume - found.only_first_volume
    assert gain == pytest.approx(found.second.volume - found.first.volume, abs=1e-3)


def test_the_strips_of_a_moved_slope_are_joined_but_not_to_those_of_another(compared):
    cones = (
        [loft(circle(4, 4, (x + shift, 0)), circle(1, 4, (x + shift, 0)), 0, 3) for x in (0, 40)]
        for shift in (0, 0.05)
    )
    found = compared(*cones, {"layer_height": 0.2}, {"layer_height": 0.2})
    for kind in ("only_first", "only_second"):
        table = found.differences.of_kind(kind)
        assert table.amounts == pytest.approx([0.75, 0.75], rel=0.02)


def test_upright_walls_do_not_differ_by_their_layers_and_round_off_makes_no_slab(compared):
    block = box((0, 0, 0), (5, 5, 3))
    found = compared(block, block, {"boundaries": [0, 1.000004, 1.999998, 3.000001]}, {"layer_height": 0.5})
    assert found.only_first.boundaries.tolist() == [0, 0.5, 1, 1.5, 2, 2.5, 3]
    assert len(found.differences) == 0 == found.only_first.counts["segments"]


def test_slabs_lead_to_layers_and_back(compared):
    found = compared(box((0, 0, 0), (5, 5, 4)), box((0, 0, 0), (5, 5, 3)), {}, {"layer_height": 1.5})
    assert found.first_layers.tolist() == [0, 1, 1, 2, 3]
    assert found.second_layers.tolist() == [0, 0, 1, 1, -1]
    assert [found.layer_of(slab) for slab in range(5)] == [0, 0, 1, 1, 1]
    assert [found.slabs_of(layer) for layer in range(2)] == [range(2), range(2, 4)]


def test_only_rings_that_differ_are_united(compared):
    kept = prism(circle(5, 200, (20, 0)), 0, 1)
    found = compared([box((0, 0, 0), (1, 1, 1)), kept], [box((-3, -2, 0), (1, 1, 1)), kept])
    assert found.only_second_volume == 11 and found.only_second.counts["segments"] < 100


def test_a_ring_with_any_one_point_moved_is_not_taken_as_shared(compared):
    loop = circle(5, 6)
    for corner in range(6):
        moved = loop * np.where(np.arange(6) == corner, 1.01, 1)[:, None]
        gain = shapely.Polygon(moved).area - shapely.Polygon(loop).area
        found = compared(prism(loop, 0, 1), prism(moved, 0, 1))
        assert found.only_second_volume == pytest.approx(gain, abs=0.001)


@pytest.mark.parametrize(
    ("growth", "tolerance", "is_found"),
    [
        (0.0002, None, False),
        (0.0002, 0, True),
        (0.01, None, True),
        (0.1, 0.1, False),
        (0.1, 0.09, True),
        (1, 1e30, False),
    ],
)
def test_a_band_all_round_is_found_only_if_wider_than_the_tolerance(compared, growth, tolerance, is_found):
    found = compared(prism(circle(5), 0, 1), prism(circle(5 + growth), 0, 1), tolerance=tolerance)
    assert len(found.differences) == is_found
    assert found.only_second_volume == pytest.approx(is_found * (found.second.volume - found.first.volume))


def test_what_is_wider_anywhere_is_kept_whole(compared):
    base = box((0, 0, 0), (10, 10, 1))
    strips = [box((0, 10, 0), (10, 10.05, 1)), box((0, -0.05, 0), (10, 0, 1))]
    found = compared(base, [base, *strips, box((4, 10, 0), (5, 11, 1))], tolerance=0.5)
    assert found.differences.amounts == pytest.approx([0.5 + 0.95])


def test_models_too_far_apart_for_one_grid_are_compared_on_a_coarser(compared):
    found = compared(box((0, 0, 0), (2, 2, 1)), box((5e6, 0, 0), (5e6 + 3, 2, 1)))
    assert (found.only_first_volume, found.only_second_volume) == (4, 6)
    assert "coarse" in found.warnings[0]


def test_an_empty_stack_lacks_everything(compared):
    block = box((1, 1, 0), (3, 3, 2))
    assert compared(block, block, {"offset": -5}).differences.amounts.tolist() == [8]
    assert len(compared(block, block, {"offset": -5}, {"offset": -5}).differences) == 0


def test_a_lost_contour_is_warned_of_and_casts_doubt_on_its_slabs(compared):
    base, wall = box((0, 0, 0), (5, 5, 3)), sheet([(20, 0), (60, 0)], 2, 3)
    tabs = [box((5, 0, 0), (7, 1, 1)), box((-1, 0, 2), (0, 1, 3))]
    found = compared([base, wall], [base, *tabs])
    assert found.differences.in_doubt.tolist() == [False, True]
    assert found.warnings == ("The first lost a contour in layer 3. Differences there may be false.",)


def test_the_engines_do_not_differ_nor_does_a_mesh_from_its_export(slicer):
    random = np.random.default_rng(6)
    ball = trimesh.creation.icosphere(2, 6).apply_translation([6.123, 5.456, 6])
    mesh = Mesh.joined([*random_part(random), Mesh(ball.vertices, ball.faces)])
    on_gpu = slicer.slice(mesh, Settings(layer_height=0.5))
    exported = Mesh(mesh.vertices.astype(np.float32), mesh.faces)
    for other, engine in ((mesh, "cpu"), (exported, "gpu")):
        found = compare(slicer, on_gpu, slicer.slice(other, Settings(layer_height=0.5, engine=engine)))
        assert (len(found.differences), found.only_first.engine) == (0, "gpu")
        assert found.only_first.counts["segments"] > 0


def test_a_step_in_height_on_a_gentle_slope_is_within_the_default(compared):
    ramps = (loft(circle(15, 4), circle(1, 4), 0, top) for top in (0.60004, 0.60006))
    found = compared(*ramps)
    assert found.first.volume != found.second.volume and len(found.differences) == 0


def test_progress_rises_to_one_and_the_work_can_be_cancelled(compared):
    blocks, fractions, cancel = (box((0, 0, 0), (2, 2, 3)), box((1, 1, 0), (3, 3, 3))), [], CancelToken()
    compared(*blocks, progress=fractions.append)
    assert fractions == sorted(fractions) and fractions[0] < 0.5 and fractions[-1] == 1
    with pytest.raises(CancelledError):
        compared(*blocks, progress=lambda _: cancel.cancel(), cancel=cancel)


@pytest.mark.parametrize("tolerance", [-1, float("nan"), "1"])
def test_a_senseless_tolerance_is_refused(slicer, tolerance):
    stack = slicer.slice(box((0, 0, 0), (1, 1, 1)), Settings(engine="cpu"))
    with pytest.raises(InputError, match="tolerance"):
        compare(slicer, stack, stack, tolerance=tolerance)
