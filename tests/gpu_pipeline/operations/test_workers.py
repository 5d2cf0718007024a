"""The cpu engine gives the same layers with worker processes as without."""

import sys
import time

import numpy as np
import psutil
import pytest
import trimesh

from gpu_pipeline import CancelledError, CancelToken, Mesh, Settings, Slicer
from gpu_pipeline.arrays.processes import Pool, Weights
from gpu_pipeline.cpu import union
from gpu_pipeline.operations import policy

SETTINGS = Settings(layer_height=0.25, engine="cpu", offset=0.3)


@pytest.fixture(scope="module")
def broken():
    """Two balls that overlap, one of them inside out, and with holes."""
    ball = trimesh.creation.icosphere(3, 5)
    vertices = np.r_[ball.vertices, ball.vertices + np.array([4, 1, 3])]
    return Mesh(vertices, np.r_[ball.faces[3:], ball.faces[:, ::-1] + len(ball.vertices)])


@pytest.fixture(scope="module")
def pool():
    pool = Pool(union.unite_layers, union.warm_up, policy.UNITERS._libraries, Weights(0, 0, 4000))
    pool.size = 2
    pool.expect(2, 0)
    while len(pool.processes) < pool.size:
        time.sleep(0.01)
    return pool


def use_workers(monkeypatch, pool):
    monkeypatch.setattr(policy, "UNITERS", pool)
    monkeypatch.setattr(policy, "_CPU_BATCH_SEGMENTS", 5000)
    monkeypatch.setattr(union, "unite_layer", lambda *_: pytest.fail("The caller united a layer."))


def test_workers_change_nothing_and_can_be_cancelled(broken, pool, monkeypatch):
    def made(cancel=None, progress=None):
        with Slicer() as slicer:
            stack = slicer.slice(broken, SETTINGS, progress, cancel)
            stacks = stack, slicer.check(stack, "added")
        arrays = [(one.points, one.ring_offsets, one.layer_offsets) for one in stacks]
        assert all(len(points) for points, *_ in arrays)
        data = [array.tobytes() for one in arrays for array in one]
        return data, stack.counts, stack.costs["segments"].tolist(), stack.warnings, list(stack.fallbacks)

    alone, cancel = made(), CancelToken()
    assert all(alone)
    use_workers(monkeypatch, pool)
    with pytest.raises(CancelledError):
        made(cancel, lambda _: cancel.cancel())
    assert made() == alone


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS has no affinity.")
def test_a_worker_has_one_thread_that_may_run_on_any_core(pool, monkeypatch):
    workers = [psutil.Process(process.pid) for process in pool.processes]
    # On Windows, a virtual environment's python starts the real one.
    workers = [(worker.children() or [worker])[-1] for worker in workers]
    threads = [worker.num_threads() for worker in workers]
    use_workers(monkeypatch, pool)
    rod = trimesh.creation.cylinder(50, 2, sections=5000)
    Slicer().slice(Mesh(rod.vertices, rod.faces), SETTINGS)
    assert max(worker.num_threads() - before for worker, before in zip(workers, threads, strict=True)) <= 0
    assert sys.platform == "win32" or threads == [1, 1]
    assert all(worker.cpu_affinity() == psutil.Process().cpu_affinity() for worker in workers)
