"""Only the meshes that changed are uploaded."""

from itertools import pairwise

import numpy as np
import pytest

from gpu_pipeline import Assembly, Mesh, Settings
from gpu_pipeline.runtime import runner
from tests.gpu_pipeline.expectations import as_bytes, made_by
from tests.gpu_pipeline.internals import transfers
from tests.shapes import box, circle, loft

CONE = loft(circle(5, 300), circle(2, 300), 0.1234567, 4)
SETTINGS = Settings(layer_height=1)


def cube(x=7, y=0, z=0.1234567):
    return box((x, y, z), (x + 1, y + 1, z + 2))


POST = box((-9, 0, 1), (-8, 1, 3))
CHANGES = {
    "moved": [cube(8), CONE, POST],
    "moved past the corner of the grid": [cube(-30.00005, -20), CONE, POST],
    "raised": [cube(z=3), CONE, POST],
    "lowered by whole steps": [cube(z=0.1234567 - 2.5), CONE, POST],
    "moved into the cone": [cube(0), CONE, POST],
    "removed": [CONE, POST],
    "added": [cube(), cube(20), CONE, POST],
    "reordered": [POST, CONE, cube()],
    "made negative": [Assembly([CONE], [cube()]), POST],
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_to_a_small_part_uploads_no_other(tuned, monkeypatch, change):
    expected, slicer = tuned().slice(Assembly(CHANGES[change]), SETTINGS), tuned()
    slicer.slice(Assembly([cube(), CONE, POST]), SETTINGS)
    moved = transfers(monkeypatch)
    assert as_bytes(made_by("gpu", slicer.slice(Assembly(CHANGES[change]), SETTINGS))) == as_bytes(expected)
    assert moved["up vertices"] + moved["up faces"] <= 12 * (8 + 12)


def test_random_changes_give_what_the_cpus_cut_gives(slicer):
    random = np.random.default_rng(1)
    parts = [loft(circle(1, n, (3 * n, -n)), circle(0.5, n, (3 * n, 0)), n / 7, 9) for n in range(3, 15)]
    for _ in range(15):
        plate = Assembly([parts[number] for number in random.integers(0, len(parts), random.integers(1, 9))])
        on_gpu, hybrid = (
            slicer.slice(plate, Settings(layer_height=2, engine=one)) for one in ("gpu", "hybrid")
        )
        assert as_bytes(made_by("gpu", on_gpu)) == as_bytes(made_by("hybrid", hybrid))


@pytest.mark.parametrize("far", [0, -3e5, 7e8])
def test_parts_that_abut_halfway_between_grid_points_leave_no_seam(slicer, engine, far):
    walls = far + 0.00005 + np.arange(40) * 0.37
    row = Assembly([box((low, far, far), (high, far + 1, far + 1)) for low, high in pairwise(walls)])
    stack = made_by(engine, slicer.slice(row, Settings(engine=engine, layer_height=1)))
    assert (stack[0].outers, stack[0].area) == (1, pytest.approx(39 * 0.37, abs=2e-4))
    assert stack[0].rings[0].min(axis=0) == pytest.approx([far, far], abs=1.1e-4, rel=0)


def test_thousands_of_separate_meshes_go_together(slicer, monkeypatch):
    cubes = [cube(2 * (n % 60), 2 * (n // 60)) for n in range(3000)]
    slicer.warm_up()
    moved = transfers(monkeypatch)
    stack = made_by("gpu", slicer.slice(Assembly(cubes), Settings(layer_height=2)))
    assert (stack.areas.tolist(), moved["trips"] <= 3) == ([3000], True)


def test_a_mesh_larger_than_the_staging_buffer(tuned, monkeypatch):
    mesh = Mesh.joined([loft(circle(5, 40_000), circle(2, 40_000), 0, 4), cube()])
    expected = tuned().slice(mesh, Settings(heights=[1], engine="hybrid"))
    monkeypatch.setattr(runner, "_LOADS_IN_A_BUDGET", 1024)
    assert as_bytes(made_by("gpu", tuned().slice(mesh, Settings(heights=[1])))) == as_bytes(expected)


def test_a_part_that_is_turned_keeps_its_faces_on_the_device(tuned, monkeypatch):
    turned, slicer = CONE.transformed(np.eye(4)[[2, 0, 1, 3]]), tuned()
    expected = tuned().slice(turned, SETTINGS)
    slicer.slice(CONE, SETTINGS)
    moved = transfers(monkeypatch)
    assert as_bytes(made_by("gpu", slicer.slice(turned, SETTINGS))) == as_bytes(expected)
    assert (moved["up vertices"], moved["up faces"]) == (12 * len(CONE.vertices), 0)
