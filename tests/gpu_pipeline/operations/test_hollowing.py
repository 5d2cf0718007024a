from dataclasses import replace

import numpy as np
import pytest
import shapely
import trimesh
from manifold3d import Manifold

from benchmarks.hollowing import cavity_points, distances_to
from gpu_pipeline import Assembly, CancelledError, CancelToken, InputError, Mesh, Settings, Slicer
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.outlines import HostFeed
from gpu_pipeline.batching.union import unite_on_device
from gpu_pipeline.operations.hollowing import LOW_CONFIDENCE, cavity, device_depths, samples
from gpu_pipeline.operations.hollowing.cells import cells_of, surface_of
from gpu_pipeline.operations.hollowing.contours import CavityOutlines
from gpu_pipeline.operations.hollowing.lattice import Lattice
from tests.gpu_pipeline.expectations import as_bytes, assert_regions, made_by
from tests.shapes import box, sheet, without_faces

CUBE = box((0, 0, 0), (10, 10, 10))


@pytest.fixture(scope="module")
def slicer():
    with Slicer() as slicer:
        yield slicer


def cube(*size):
    return Manifold.cube(size, True)


def mesh_of(solid):
    mesh = solid.to_mesh()
    return Mesh(np.array(mesh.vert_properties[:, :3], float), np.array(mesh.tri_verts, np.int64))


def random_solid(seed):
    """With ridges, a round lump, a sharp groove, a pointed pit, a fine bore and a slit."""
    random = np.random.default_rng(seed)

    def anywhere(solid, spread):
        return solid.rotate(random.uniform(0, 180, 3)).translate(random.uniform(-spread, spread, 3))

    solid = anywhere(cube(15, 13, 12), 0) + anywhere(Manifold.sphere(6, 16), 5)
    solid -= anywhere(cube(8, 8, 8).translate((8, 0, 0)), 1)
    solid -= anywhere(Manifold.cylinder(14, 0, 3, 8), 2)
    solid -= anywhere(Manifold.cylinder(40, 0.1, 0.1, 6, True), 3)
    return mesh_of(solid - anywhere(cube(0.2, 20, 20).translate((0, 13, 0)), 1))


def sliced(slicer, model, wall=2, **settings):
    """Solid, and hollowed."""
    settings = {"engine": "cpu", "layer_height": 0.25, **settings}
    return (slicer.slice(model, Settings(hollow=one, **settings)) for one in (None, wall))


def walls(mesh, solid, hollowed, most=400):
    model = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    return distances_to(model, hollowed, cavity_points(solid, hollowed, most), hollowed.settings.hollow + 0.5)


def assert_wall(mesh, solid, hollowed):
    errors = walls(mesh, solid, hollowed) - hollowed.settings.hollow
    assert errors.min() >= -0.1
    assert errors.max() <= 0.3


def layer_bytes(layer):
    return [ring.tobytes() for ring in layer.rings]


@pytest.mark.parametrize(
    ("seed", "wall", "settings"),
    [
        (1, 2, {"engine": "gpu", "layer_height": 0.05}),
        (2, 1.8, {"engine": "hybrid", "layer_height": 0.3}),
        (3, 1, {"adaptive": 0.1, "layer_height": 0.4}),
    ],
)
def test_the_wall_is_measured_in_3d(slicer, monkeypatch, seed, wall, settings):
    monkeypatch.setattr(device_depths, "_MOST_SOFTWARE_TRIES", 1 << 28)
    mesh = random_solid(seed)
    solid, hollowed = sliced(slicer, mesh, wall, **settings)
    made_by(settings.get("engine", "cpu"), hollowed)
    assert ("depths" in {timing.stage for timing in hollowed.timings}) == ("engine" in settings)
    assert_wall(mesh, solid, hollowed)
    assert hollowed.hollowed_volume == pytest.approx(solid.volume - hollowed.volume)
    for before, after in zip(solid, hollowed, strict=True):
        assert layer_bytes(after)[: len(before.rings)] == layer_bytes(before)


def test_a_cube_gets_floor_roof_and_sides(slicer, engine):
    _, hollowed = sliced(slicer, CUBE, engine=engine)
    made_by(engine, hollowed)
    assert_regions(hollowed)
    assert [layer.holes for layer in hollowed] == [0] * 8 + [1] * 24 + [0] * 8
    assert hollowed.hollowed_volume == pytest.approx(6**3, rel=0.05)
    assert "hollow" in {timing.stage for timing in hollowed.timings}


@pytest.mark.parametrize(
    "cutter",
    [
        lambda: Manifold.cylinder(30, 0.02, 0.02, 6, True).translate((0.07, 0.11, 0)),
        lambda: cube(30, 0.05, 0.05).translate((0, 0.13, 0.125)),
        lambda: cube(12, 30, 0.004).translate((6, 0, 0)),
    ],
    ids=["upright bore", "level bore between layers", "slit that only one layer meets"],
)
@pytest.mark.parametrize("engine", ["gpu", "cpu"])
def test_what_passes_between_the_nodes_gets_its_wall(slicer, monkeypatch, cutter, engine):
    monkeypatch.setattr(device_depths, "_MOST_SOFTWARE_TRIES", 1 << 28)
    mesh = mesh_of(cube(11, 11, 11) - cutter())
    assert_wall(mesh, *sliced(slicer, mesh, layer_height=0.2, engine=engine))


def test_slabs_of_any_size_give_the_same_bytes(tuned, monkeypatch):
    ball, settings = mesh_of(Manifold.sphere(4, 12)), Settings(hollow=2, layer_height=0.05)
    whole = made_by("gpu", tuned().slice(ball, settings))
    monkeypatch.setattr(device_depths, "_MOST_WORDS", 4000)
    in_slabs = made_by("gpu", tuned().slice(ball, settings))
    assert "depths" in {timing.stage for timing in in_slabs.timings}
    assert as_bytes(in_slabs) == as_bytes(whole)


def test_the_kernels_that_trace_the_cavity_agree_with_their_twin_and_enclose_its_nodes(tuned):
    """The depths are noise, so that every kind of square occurs."""
    random, slicer = np.random.default_rng(1), tuned(batch_segments=500)
    lattices = [Lattice(1.0, 1000, (x, -5000), 0.0, (7, 11, 13)) for x in (0, 20_000)]
    fields = [
        np.pad(random.integers(-200, 400, (3, 7, 9), np.int16), 2, constant_values=-300) for _ in lattices
    ]
    fields = [np.where(field > 0, field + 64, field) for field in fields]
    parts = [
        (lattice, surface_of(cells_of(field, lattice, slice(0, 7)), lattice, CancelToken()))
        for lattice, field in zip(lattices, fields, strict=True)
    ]
    heights = np.array([-1, 1.5, 2, 2.25, 3, 3.7, 4, 9])
    outlines, call = CavityOutlines(parts, heights), Call("test", Settings(), None, None)

    def traced():
        made = (outlines, HostFeed(call, outlines))
        return [unite_on_device(call, one, "positive", fetch=True) for one in made]

    (by_kernels, failures), (by_twin, _) = slicer._run(call, traced)
    assert not failures and "contours" in {timing.stage for timing in call.timings()}
    assert np.array_equal(by_kernels.store.points, by_twin.store.points)
    for layer, level in ((2, 2), (4, 3)):
        loops = [shapely.Polygon(loop) for loop in by_kernels.gathered().layer(layer).loops()]
        for lattice, field in zip(lattices, fields, strict=True):
            y, x = np.indices(field.shape[1:]) * 1000 + np.reshape(lattice.corner[::-1], (2, 1, 1))
            assert np.array_equal(sum(shapely.contains_xy(one, x, y) for one in loops) % 2, field[level] > 0)


def test_inner_faces_leave_no_walls_and_negatives_do(slicer):
    halves = [box((0, 0, 0), (6, 10, 10)), box((4, 0, 0), (14, 10, 10)), box((3, 3, 3), (7, 7, 7))]
    _, hollowed = sliced(slicer, Assembly(halves, [box((10, -1, -1), (15, 11, 11))]))
    _, plain = sliced(slicer, CUBE)
    assert hollowed.areas == pytest.approx(plain.areas, abs=0.05)


def test_the_wall_follows_closing_and_offset(slicer):
    slotted = Assembly([box((0, 0, 0), (4.9, 10, 10)), box((5.1, 0, 0), (10, 10, 10))])
    _, hollowed = sliced(slicer, slotted, closing=0.3, offset=1)
    assert hollowed.hollowed_volume == pytest.approx(8 * 8 * 6, rel=0.05)


@pytest.mark.parametrize("size", [(20, 20, 4.6), (5.5, 5.5, 5.5), (0.01, 0.01, 0.3)])
def test_a_part_with_room_for_a_slit_or_a_crumb_stays_solid_and_says_so(slicer, size):
    solid, hollowed = sliced(slicer, mesh_of(cube(*size).rotate((20, 10, 0))), layer_height=0.2)
    assert as_bytes(hollowed) == as_bytes(solid)
    assert hollowed.warnings == ("The model is too thin to hollow with a wall of 2 mm, so it stays solid.",)


def test_a_film_does_not_run_on_from_a_cavity(slicer):
    _, hollowed = sliced(slicer, mesh_of(cube(10, 10, 10) + cube(4.15, 30, 10).rotate((0, 0, 10))))
    hole = hollowed[20].polygons[0].holes
    assert len(hole) == 1
    assert np.abs(hole[0]).max() < 6


def test_a_sealed_void_keeps_its_wall_on_a_pillar(slicer):
    model = mesh_of(cube(14, 14, 14) - cube(1, 1, 1))
    _, hollowed = sliced(slicer, model)
    traps = slicer.places(hollowed, "traps", slicer.check(hollowed, "traps"))
    assert (len(traps.volumes), traps.volumes.min()) == (2, pytest.approx(1))
    assert slicer.check(hollowed, "islands").volume == 0
    _, filled = sliced(slicer, model, fill_traps=True)
    assert filled.volume == pytest.approx(14**3 - 10**3, rel=0.02)


@pytest.mark.parametrize(("engine", "width"), [("gpu", 1), ("cpu", 12)])
def test_the_wall_under_a_pocket_stands_on_pillars(slicer, engine, width):
    model = mesh_of(cube(22, 22, 10) - cube(width, width, 4).translate((0, 0, 5)))
    solid, hollowed = sliced(slicer, model, 1.5, engine=engine)
    assert slicer.check(made_by(engine, hollowed), "islands").volume == 0
    below = shapely.geometry.shape(hollowed[12])
    assert below.buffer(3).covers(shapely.box(-width / 2, -width / 2, width / 2, width / 2))
    assert below.area < 0.4 * solid[12].area
    assert hollowed.hollowed_volume == pytest.approx(solid.volume - hollowed.volume)


def test_a_wall_thinner_than_a_layer_still_seals(slicer):
    ball = mesh_of(Manifold.sphere(5, 24))
    solid, hollowed = sliced(slicer, ball, 0.5, layer_height=2)
    assert [layer.holes for layer in hollowed] == [0, 1, 1, 1, 0]
    assert layer_bytes(hollowed[0]) == layer_bytes(solid[0])
    cavity = np.pi * np.linalg.norm(hollowed[1].polygons[0].holes[0], axis=1).max() ** 2
    assert cavity < solid[0].area
    _, hollowed = sliced(slicer, ball, 0.5, layer_height=5)
    assert "layers are too thick" in hollowed.warnings[0]


def test_a_single_section_shows_the_cavity(slicer):
    _, hollowed = sliced(slicer, CUBE, heights=[5])
    assert hollowed[0].area == pytest.approx(64, abs=1)


def test_parts_far_apart_are_hollowed_alike_and_measured_once(monkeypatch):
    measured = []
    monkeypatch.setattr(
        cavity, "sample_surface", lambda *given: measured.append(1) or samples.sample_surface(*given)
    )
    with Slicer() as slicer:
        for x in (20_000, 30_000.5):
            _, hollowed = sliced(slicer, Assembly([CUBE, box((x, x, 0), (x + 10, x + 10, 10))]))
            assert hollowed.hollowed_volume == pytest.approx(2 * 6**3, rel=0.05)
        assert len(measured) == 1
        _, hollowed = sliced(slicer, CUBE, 3)
        assert hollowed.hollowed_volume == pytest.approx(4**3, rel=0.1)


def test_depths_from_one_adapter_are_not_taken_for_anothers(tuned, monkeypatch):
    """A software adapter leaves to the CPU what a real one measures itself."""
    monkeypatch.setattr(device_depths, "_MOST_SOFTWARE_TRIES", 0)
    slicer, settings = tuned(cache_bytes=1 << 24), Settings(hollow=2, layer_height=0.05)
    slicer.warm_up()
    pipeline = slicer._keeper.pipeline
    for kind in ("software", "discrete"):
        pipeline.adapter = replace(pipeline.adapter, kind=kind)
        stack = made_by("gpu", slicer.slice(box((0, 0, 0), (7, 7, 7)), settings, remember=False))
        assert ("depths" in {timing.stage for timing in stack.timings}) == (kind == "discrete")


def test_a_cavity_that_fails_its_check_is_not_remembered(tuned, monkeypatch):
    slicer, settings, measured = tuned(cache_bytes=1 << 24), Settings(hollow=2, layer_height=0.5), []
    cells = cavity._cells
    monkeypatch.setattr(
        cavity, "_cells", lambda call, part: measured.append(call.engine) or cells(call, part)
    )
    with monkeypatch.context() as spoilt:
        spoilt.setattr(CavityOutlines, "fit", lambda *_: False)
        assert "outlines for hollowing" in slicer.slice(CUBE, settings).reason
    made_by("gpu", slicer.slice(CUBE, settings))
    assert measured == ["gpu", "cpu", "gpu"]


def test_a_bridged_gap_leaves_the_cavity_sealed_and_layers_keep_their_flags(slicer):
    solid, hollowed = sliced(slicer, without_faces(CUBE, 0))
    assert hollowed.hollowed_volume == pytest.approx(6**3, rel=0.05)
    assert len(solid.fallbacks) == 40
    assert [layer.reason for layer in hollowed] == [layer.reason for layer in solid]


def test_layers_near_a_lost_contour_say_so(slicer):
    model = Assembly([CUBE, sheet([(20, 0), (40, 0), (40, 20)], 4.5, 5.5)])
    solid, hollowed = sliced(slicer, model)
    assert list(solid.fallbacks) == [18, 19, 20, 21]
    flagged = [index for index, one in hollowed.fallbacks.items() if one.reason == LOW_CONFIDENCE]
    assert flagged == [*range(10, 18), *range(22, 30)]


@pytest.mark.parametrize(
    ("size", "settings", "message"),
    [
        ((2000, 2000, 20), {}, "2,000 × 2,000 × 20 mm is too large to hollow"),
        ((10, 10, 9000), {"layer_height": 500}, "too tall to hollow"),
        ((10, 10, 10), {"resolution": 0.1}, "too coarse to hollow"),
    ],
)
def test_limits_are_named(slicer, size, settings, message):
    with pytest.raises(InputError, match=message):
        list(sliced(slicer, box((0, 0, 0), size), **settings))


def test_too_much_surface_is_refused(slicer, monkeypatch):
    monkeypatch.setattr(samples, "MOST_SAMPLES", 1000)
    with pytest.raises(InputError, match="too much surface"):
        list(sliced(slicer, CUBE, 1.9))


def test_it_tells_its_progress_and_can_be_cancelled(slicer, monkeypatch):
    settings, cancel, told = Settings(engine="cpu", hollow=1.7, layer_height=0.05), CancelToken(), []
    with monkeypatch.context() as patched:
        patched.setattr(
            cavity, "sample_surface", lambda *given: (samples.sample_surface(*given), cancel.cancel())[0]
        )
        with pytest.raises(CancelledError):
            slicer.slice(CUBE, settings, cancel=cancel)
    slicer.slice(CUBE, settings, told.append)
    assert told == sorted(told)
    assert told[-2] > 0.9
