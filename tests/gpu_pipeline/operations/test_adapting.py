"""Adaptive layers, measured against the mesh face by face, with trimesh's normals."""

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from gpu_pipeline import Assembly, CancelledError, CancelToken, InputError, Mesh, Settings
from gpu_pipeline.surface import slopes
from tests.shapes import circle, loft, rectangle

SQUARE = rectangle(-10, -10, 10, 10)
CPU = {"engine": "cpu"}


def block(bottom, top, size=1.0):
    return loft(SQUARE * size, SQUARE * size, bottom, top)


def funnel(bottom, top):
    """Its sides lean by 45 degrees."""
    return loft(SQUARE, SQUARE * (1 - (top - bottom) / 10), bottom, top)


def adapted(slicer, model, step=0.05, greatest=2.0, least=0.05, **others):
    settings = Settings(adaptive=step, layer_height=greatest, min_layer_height=least, **CPU | others)
    return slicer.slice(model, settings)


def measured_steps(stack, meshes, boundaries):
    """For each span between boundaries, its thickness times the greatest |n_z| of a sloped face in it."""
    joined = Mesh.joined(meshes)
    solid = trimesh.Trimesh(joined.vertices, joined.faces, process=False).apply_transform(stack.transform)
    heights, leans = solid.triangles[:, :, 2], np.abs(solid.face_normals[:, 2])
    leans = np.where(np.ptp(heights, axis=1) > 1e-9, leans, 0)
    lows, highs = boundaries[:-1, None], boundaries[1:, None]
    # The stack's heights are rounded to a thousandth of a micrometre.
    meets = (heights.max(axis=1) > lows + 1e-8) & (heights.min(axis=1) < highs - 1e-8)
    return np.diff(boundaries) * (meets * leans).max(axis=1)


def random_solids(seed):
    random = np.random.default_rng(seed)
    solids = []
    for at in range(3):
        solid = [
            trimesh.creation.icosphere(4 if seed == 0 else 2, 4),
            trimesh.creation.torus(4, 1.5, 16, 8),
            trimesh.convex.convex_hull(random.normal(size=(30, 3)) * 2),
        ][(at + seed) % 3]
        turn = Rotation.random(random_state=random).as_matrix()
        solids.append(
            Mesh(solid.vertices * random.uniform(0.5, 2, 3) @ turn + random.normal(size=3) * 4, solid.faces)
        )
    return solids


@pytest.mark.parametrize("seed", range(9))
def test_no_step_is_too_high_and_no_layer_is_needlessly_thin(slicer, seed):
    meshes, step, least, greatest = (
        random_solids(seed),
        0.15,
        [0.02, 0.17, 0.1][seed // 3],
        [1.0, 0.25][seed % 2],
    )
    model = Assembly(meshes[:2], meshes[2:]) if seed % 2 else Mesh.joined(meshes)
    stack = adapted(slicer, model, step, greatest, least, axis="zxy"[seed % 3], scale=1 + seed % 2 / 2)
    edges, thicknesses = stack.boundaries, stack.thicknesses
    steps = measured_steps(stack, meshes, edges)
    assert least - 1e-8 <= thicknesses.min() < thicknesses.max() <= greatest + 1e-8
    assert ((steps <= step + 1e-7) | (thicknesses <= least + 1e-8)).all()
    assert edges[0] == 0 and edges[-1] == pytest.approx(stack.size[2], abs=least / 2)
    assert stack.z == pytest.approx((edges[:-1] + edges[1:]) / 2, abs=1e-8)
    assert stack.stairs.own.worst_step == pytest.approx(steps.max(), rel=1e-3)

    # A hair thicker, each layer would break a rule. Only those at the top give way to a remainder.
    thicker = measured_steps(stack, meshes, np.c_[edges[:-1], edges[1:] + 1e-5].ravel())[::2]
    gave_way = np.flatnonzero((thicker <= step) & (thicknesses < greatest - 1e-8))
    first = gave_way.min(initial=len(stack))
    assert first >= len(stack) - 2 or thicknesses[first + 1 :] == pytest.approx(least)

    even = slicer.slice(
        model, Settings(layer_height=greatest, axis=stack.settings.axis, scale=stack.settings.scale, **CPU)
    )
    assert stack.stairs.even.layers == len(even) and even.stairs is None
    assert stack.stairs.even.worst_step == pytest.approx(
        measured_steps(even, meshes, even.boundaries).max(), rel=1e-3
    )


def test_every_engine_gives_the_same_layers_and_the_true_volume(slicer, engine):
    stack = adapted(slicer, Assembly([block(0, 4.37), funnel(4.37, 6.37)]), engine=engine)
    assert (stack.engine, dict(stack.fallbacks)) == (engine, {})
    assert stack.boundaries[:4].tolist() == [0, 2, 3.185, 4.37]
    assert stack.thicknesses[3:-3] == pytest.approx(0.05 * 2**0.5)
    assert stack.volume == pytest.approx(400 * 4.37 + (20**3 - 16**3) / 6, rel=1e-5)
    assert "layers" in [timing.stage for timing in stack.timings]


@pytest.mark.parametrize(
    ("tops", "settings", "boundaries"),
    [
        ([3, 7], {}, [0, 2, 3, 5, 7]),
        ([4.01], {}, [0, 2, 3.005, 4.01]),
        ([4.01], {"least": 1.2}, [0, 1.61, 2.81, 4.01]),
        ([3, 3.02, 5], {}, [0, 2, 3, 5]),
        ([2.98, 3], {}, [0, 2, 3]),
        ([4], {"first_layer_height": 0.3}, [0, 0.3, 2.3, 4]),
        ([0.31], {"first_layer_height": 0.3}, [0, 0.3]),
        ([0.04], {}, [0, 0.05]),
        ([3.1, 6], {"least": 2}, [0, 2, 4, 6]),
        ([4.5], {"height_ranges": [(1, 2, 0.5)]}, [0, 1, 1.5, 2, 3.25, 4.5]),
        ([2.01], {"height_ranges": [(0.01, 2, 1)]}, [0, 1, 1.505, 2.01]),
    ],
)
def test_layers_end_on_flat_faces_unless_the_least_thickness_wins(slicer, tops, settings, boundaries):
    model = Assembly([block(0, top, 0.5**at) for at, top in enumerate(tops)])
    assert adapted(slicer, model, **settings).boundaries == pytest.approx(boundaries)


def test_the_least_thickness_is_a_quarter_and_is_never_stretched_to_meet_a_face(slicer):
    stack = adapted(slicer, funnel(0, 1.04), 0.001, 0.4, None)
    assert stack.thicknesses.tolist() == [0.1] * 10


def test_a_negative_makes_steps_and_flat_faces_but_no_height(slicer):
    stack = adapted(slicer, Assembly([block(0, 6, 2)], [funnel(4.5, 9), funnel(-5, -1)]))
    assert stack.boundaries[[0, 1, 2, 3, -1]].tolist() == [0, 2, 3.25, 4.5, 6]
    assert stack.thicknesses[3:].max() == pytest.approx(0.05 * 2**0.5)


def test_units_and_the_axis_are_applied_first(slicer):
    model = Assembly([block(0, 4.37), funnel(4.37, 6.37)])
    lying = model.transformed([[0.1, 0, 0, 5], [0, 0, 0.1, -7], [0, -0.1, 0, 9], [0, 0, 0, 1]])
    expected = adapted(slicer, model).boundaries
    assert adapted(slicer, lying, axis="y", units="cm").boundaries == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_faces_that_were_rounded_at_a_slant_are_flat_again_when_turned_back(slicer, seed):
    upright = Mesh.joined([block(0, 4), block(4, 7, 0.5), funnel(7, 8)])
    turn = Rotation.random(random_state=seed).as_matrix()
    stored = (upright.vertices @ turn + 150).astype(np.float32)
    stack = adapted(slicer, Mesh((stored.astype(float) - 150) @ turn.T, upright.faces))
    assert stack.boundaries == pytest.approx(adapted(slicer, upright).boundaries, abs=1e-4)
    assert stack.boundaries[:5].tolist() == [0, 2, 4, 6, 7]


def test_degenerate_faces_count_for_nothing_and_holes_do_no_harm(slicer):
    whole = block(0, 6)
    needle = np.linspace((0.1, 0.2, 0.3), (3.3, 7.7, 5.1), 3).astype(np.float32)
    faces = np.r_[whole.faces[1:], [(8, 9, 10), (0, 0, 5), (9, 9, 9)]]
    stack = adapted(slicer, Mesh(np.r_[whole.vertices, needle], faces))
    assert stack.boundaries.tolist() == [0, 2, 4, 6] and stack.fallbacks


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        (funnel(0, 9), {"step": 1e-9, "least": 1e-9}, "past the limit of 100,000 layers"),
        (block(0, 9), {"greatest": 1e-300, "least": None}, "past the limit of 100,000 layers"),
        (block(0, 0.02), {}, "too thin"),
        (block(0, 0), {}, "too thin"),
        (loft(circle(0), circle(0), 1, 1), {}, "too thin"),
    ],
)
def test_too_many_layers_or_none_are_refused(slicer, model, settings, message):
    with pytest.raises(InputError, match=message):
        adapted(slicer, model, **settings)


def test_the_faces_are_measured_once_for_an_axis_and_that_can_be_cancelled(slicer, monkeypatch):
    measure, calls, cancel = slopes._Faces._measure, [], CancelToken()
    monkeypatch.setattr(slopes._Faces, "_measure", lambda *given: calls.append(measure(*given)))
    model = funnel(0, 3)
    slicer.slice(model, Settings(**CPU))
    assert not calls
    for settings in ({}, {"step": 0.1}, {"scale": 2.0}, {"axis": "x"}):
        adapted(slicer, model, **settings)
    assert len(calls) == 2
    monkeypatch.setattr(slopes._Faces, "_measure", lambda *given: (measure(*given), cancel.cancel()))
    with pytest.raises(CancelledError):
        slicer.slice(
            funnel(0, 4), Settings(adaptive=0.1, **CPU), lambda _: pytest.fail("It went on."), cancel
        )


@pytest.mark.parametrize(
    ("linear", "is_measured"),
    [
        (Rotation.from_euler("z", 33, degrees=True).as_matrix(), False),
        (np.diag([-1, 1, 1]), False),
        (Rotation.from_euler("x", 0.1, degrees=True).as_matrix(), True),
        (np.diag([1, 1, -1]), True),
        (np.diag([2, 1, 1]), True),
    ],
)
def test_a_part_that_moves_or_turns_on_the_bed_keeps_its_slopes(slicer, monkeypatch, linear, is_measured):
    matrix = np.block([[linear, np.c_[[5, 6, 7]]], [0, 0, 0, 1]])
    original = Mesh.joined([block(0, 4.37), funnel(4.37, 6.37)])
    adapted(slicer, original.transformed(trimesh.transformations.translation_matrix([1, 2, 3])))
    moved = original.transformed(matrix)
    # Another engine, so that the stack is not the cache's.
    expected = adapted(slicer, Mesh(moved.vertices, moved.faces), engine="hybrid").boundaries
    measure, calls = slopes._Faces._measure, []
    monkeypatch.setattr(slopes._Faces, "_measure", lambda *given: calls.append(measure(*given)))
    assert adapted(slicer, moved).boundaries == pytest.approx(expected, abs=1e-8)
    assert bool(calls) == is_measured


def test_of_two_equal_flat_faces_the_lower_wins_however_the_part_is_spun(slicer):
    for degrees in range(0, 90, 7):
        spin = trimesh.transformations.rotation_matrix(np.radians(degrees), (0, 0, 1))
        lower, upper = block(0, 3).transformed(spin), block(3.1, 6)
        boundaries = adapted(slicer, Assembly([lower, upper]), least=0.5).boundaries
        assert 3 in boundaries and 3.1 not in boundaries
