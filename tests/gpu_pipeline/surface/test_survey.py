"""The survey on the device and on the host, against a count of edges one by one."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.transform import Rotation
from trimesh import creation

from app.mesh_report import inspect_mesh
from gpu_pipeline import CancelledError, CancelToken, Mesh, Settings
from gpu_pipeline.batching import device_survey
from gpu_pipeline.batching.call import Call
from gpu_pipeline.runtime.errors import DeviceError
from gpu_pipeline.stages import survey as stage
from gpu_pipeline.surface import grouping, measures, openings, survey
from tests.gpu_pipeline.internals import before_each_run
from tests.gpu_pipeline.sabotage import Site
from tests.shapes import box, sheet, unwelded, without_faces

COARSE = Settings(layer_height=3)


def broken(seed):
    """Balls and boxes that touch, with faces lost, flipped, doubled, collapsed and added."""
    random = np.random.default_rng(seed)
    ball = creation.icosphere(3, 10)
    mesh = Mesh.joined(
        [box((0, 0, 0), (1, 1, 1)), Mesh(ball.vertices, ball.faces), box((1, 1, 0), (2, 2, 1))]
    )
    faces = mesh.faces.copy()
    flipped, collapsed, doubled, lost = random.choice(len(faces), (4, 1 + seed), replace=False)
    faces[flipped], faces[collapsed, 0] = faces[flipped, ::-1], faces[collapsed, 1]
    added = random.integers(len(mesh.vertices), size=(2, 3))
    faces = np.vstack([np.delete(faces, lost, axis=0), faces[doubled], added])
    mesh = Mesh(mesh.vertices, random.permutation(faces) if seed % 3 else faces)
    return unwelded(mesh) if seed % 2 else mesh


def counted(mesh):
    firsts = {}
    welded = [firsts.setdefault(tuple(point), number) for number, point in enumerate(mesh.vertices.tolist())]
    faces = np.take(welded, mesh.faces)
    sides = np.stack([faces, np.roll(faces, -1, axis=1)], axis=2).reshape(-1, 2).tolist()
    edges = defaultdict(list)
    for number, side in enumerate(sides):
        if len(set(faces[number // 3])) == 3:
            edges[frozenset(side)].append(number)
    odd = {end for edge, on in edges.items() if len(on) != 2 or sides[on[0]] == sides[on[1]] for end in edge}
    links = np.array([on for edge, on in edges.items() if not edge & odd]).T // 3
    graph = coo_array((np.ones(links.shape[1]), tuple(links)), (len(faces), len(faces)))
    count, cores = connected_components(graph, directed=False)
    return faces, [number for number, side in enumerate(sides) if odd & set(side)], cores, count


def on_device(slicer, mesh, cancel=None):
    slicer.warm_up(COARSE)
    call = Call("survey", COARSE, None, cancel)
    call.pipeline = slicer._keeper.pipeline
    return device_survey.survey_on_device(call, survey.HashedMesh(mesh.vertices, mesh.faces))


def holed_ball():
    ball = creation.icosphere(2, 10)
    return without_faces(Mesh(ball.vertices, ball.faces), 3, 100, 200)


def placing(degrees, scale):
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_euler("xz", [degrees, 2 * degrees], degrees=True).as_matrix() * scale
    matrix[:3, 3] = degrees
    return matrix


@pytest.mark.parametrize("seed", range(6))
def test_both_engines_agree_with_counting_in_any_batches(tuned, monkeypatch, seed):
    monkeypatch.setattr(grouping, "ROWS_PER_CHUNK", 200)
    mesh, slicer = broken(seed), tuned(batch_segments=75 if seed < 2 else None)
    on_host = survey.survey_on_host(survey.HashedMesh(mesh.vertices, mesh.faces), CancelToken())
    for found in (on_host, on_device(slicer, mesh)):
        assert all(map(np.array_equal, found, counted(mesh)))


def test_a_fan_with_more_faces_than_a_loop_has_turns(slicer):
    mesh = creation.cone(5, 5, sections=2 * stage.MOST_TURNS)
    found = on_device(slicer, unwelded(Mesh(mesh.vertices, mesh.faces)))
    assert (len(np.unique(found.faces)), len(found.near_sides), found.core_count) == (
        len(mesh.vertices),
        0,
        1,
    )


def test_the_host_takes_over_if_memory_is_short_or_a_search_too_long(tuned, monkeypatch):
    ball = creation.icosphere(5)
    mesh = Mesh(ball.vertices, ball.faces)
    assert on_device(tuned(device_bytes=1 << 20), mesh) is None
    monkeypatch.setattr(device_survey, "_HOMES_PER_ITEM", 1.5 / mesh.faces.size)
    assert (
        on_device(tuned(), Mesh(ball.vertices[: stage.MOST_TURNS + 9], [(0, 1, 2)] * len(mesh.faces))) is None
    )


@pytest.mark.parametrize(
    ("kernel", "array", "change"),
    [
        ("weld", "survey_corners", "one more"),
        ("connect", "near_offsets", "one more"),
        ("number_cores", "face_cores", "one more"),
        ("list_near", "near_sides", "huge"),
    ],
)
def test_a_spoilt_word_is_noticed(slicer, monkeypatch, kernel, array, change):
    def spoil(_, recording):
        for position, (_, one) in enumerate(list(recording.commands), 1):
            if one.path == f"stages/survey/{kernel}.wgsl":
                Site(position, one.resources[array], 10, 0).spoil(recording, change)

    before_each_run(monkeypatch, spoil)
    with pytest.raises(DeviceError, match="survey"):
        on_device(slicer, holed_ball())


def test_cancelling_stops_it_between_batches(slicer, monkeypatch):
    slicer.warm_up(COARSE)
    cancel, runs = CancelToken(), []
    before_each_run(monkeypatch, lambda _, one: one.commands and (runs.append(one), cancel.cancel()))
    with pytest.raises(CancelledError):
        on_device(slicer, holed_ball(), cancel)
    assert len(runs) == 1


@pytest.mark.parametrize("seed", [2, 3])
def test_a_slice_uses_any_device_but_a_software_one_and_gets_the_same(slicer, monkeypatch, seed):
    monkeypatch.setattr(device_survey, "_FEWEST_FACES", 0)
    slicer.warm_up(COARSE)
    pipeline, stages, stacks = slicer._keeper.pipeline, set(), []
    before_each_run(monkeypatch, lambda _, recording: stages.update(name for name, _ in recording.commands))
    for kind in ("software", "discrete"):
        pipeline.adapter = replace(pipeline.adapter, kind=kind)
        slicer.clear_cache()
        stacks.append(slicer.slice(broken(seed), COARSE))
        assert (stacks[-1].engine, stacks[-1].reason) == ("gpu", None)
        assert ("survey" in stages) == (kind == "discrete")
    assert np.array_equal(*(stack.points for stack in stacks))
    assert np.array_equal(*([layer.reason for layer in stack] for stack in stacks))


@pytest.mark.parametrize(
    ("mesh", "scales", "surveys", "verdicts"),
    [
        (holed_ball, [1, 2, 0.5], 1, 1),
        (holed_ball, [1, -1, -2], 2, 2),
        (holed_ball, [1, (1, 2, 1), (1, 2, 1)], 1, 2),
        (lambda: Mesh.joined([holed_ball(), sheet([(0, 0), (30, 0), (30, 30)], 0, 4)]), [1, 1, 1], 1, 3),
    ],
    ids=["scaled", "mirrored", "stretched", "with a sheet"],
)
def test_a_drag_and_the_report_share_the_work(slicer, monkeypatch, mesh, scales, surveys, verdicts):
    mesh, matrices = mesh(), [placing(20 * step, scale) for step, scale in enumerate(scales, 1)]
    anew = [Mesh(one.vertices, one.faces) for one in map(mesh.transformed, matrices)]
    expected = [slicer.slice(one, COARSE) for one in anew]
    calls = []
    for module, name in ((survey, "_first_sides"), (openings, "_find")):
        monkeypatch.setattr(module, name, _noting(calls, name, getattr(module, name)))
    for matrix, fresh in zip(matrices, expected, strict=True):
        stack = slicer.slice(mesh.transformed(matrix), COARSE)
        assert stack.fallbacks
        assert np.array_equal(stack.points, fresh.points)
        assert [layer.reason for layer in stack] == [layer.reason for layer in fresh]
    assert len(inspect_mesh(mesh).open_edges) >= 9
    assert (calls.count("_first_sides"), calls.count("_find")) == (surveys, verdicts)


def _noting(calls, name, function):
    return lambda *arguments: (calls.append(name), function(*arguments))[1]


def test_areas_are_exact_unless_a_sample_is_enough(monkeypatch):
    monkeypatch.setattr(measures, "_FEWEST_SAMPLED", 1)
    ball = creation.icosphere(3)
    sets = np.random.default_rng(0).integers(3, size=len(ball.faces))
    exact = np.bincount(sets, ball.area_faces)
    areas = measures.Areas(np.array(ball.vertices), np.array(ball.faces), sets, 3)
    found = areas.up_to(exact * [0.01, 0.9, 2])
    assert 0.01 * exact[0] < found[0] < 0.2 * exact[0]
    assert found[1:] == pytest.approx(exact[1:])
    assert areas.up_to(exact) == pytest.approx(exact)
