"""The rasters that settle most links between voids, against shapely."""

import numpy as np
import pytest
import shapely

from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.device_sequels import UNSURE, sure_sequels
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.operations.measuring import shapes_of
from gpu_pipeline.runtime.recording import Recording
from gpu_pipeline.stages import sequels
from tests.gpu_pipeline.expectations import made_by
from tests.gpu_pipeline.soups import slice_shapes


def drifting(seed):
    """Plates whose holes drift into each other and out at the rim. Some have a peg, and one is a slot."""
    random = np.random.default_rng(seed)
    middles, ways = random.uniform(0, 40, (24, 2)), random.normal(0, 0.25, (24, 2))
    radii = random.uniform(0.2, 4, 24)
    for layer in range(8):
        points = shapely.points(middles + layer * ways)
        holes = shapely.buffer(points, radii * random.uniform(0.9, 1, 24), quad_segs=12)
        slot = shapely.LineString([(1, 42), (39, 43 + layer / 4)]).buffer(0.4)
        pegs = shapely.union_all(shapely.buffer(points[:6], radii[:6] / 3))
        yield (shapely.box(0, 0, 40, 45) - shapely.union_all([*holes, slot])) | pegs


def sure_and_true(slicer, seed):
    """For each hole and side: what the device is sure of, and all the voids that it overlaps there."""
    stack = made_by("gpu", slice_shapes(slicer, list(drifting(seed))))
    rings, parents = stack._rings, stack.nesting.parents
    polygon_of = np.where(rings.doubled_areas < 0, np.arange(rings.ring_count), parents)
    call, whole = Call("test", stack.settings, None, None), RingSet.of(rings)
    found = slicer._run(call, lambda: sure_sequels(call, whole, shapes_of(call, whole), polygon_of))
    assert call.engine == "gpu"

    loops = np.array([shapely.Polygon(loop) for loop in rings.loops()])
    holes = np.flatnonzero(rings.doubled_areas < 0)
    voids = {hole: loops[hole] - shapely.union_all(loops[parents == hole]) for hole in holes}
    for hole in holes:
        for side, layer in enumerate(rings.ring_layers[hole] + np.array([-1, 1])):
            met = {
                one for one in holes[rings.ring_layers[holes] == layer] if voids[one].intersects(voids[hole])
            }
            covered = shapely.union_all(loops[(rings.ring_layers == layer) & (parents < 0)])
            yield found[side, hole], met if covered.covers(voids[hole]) else {*met, "outside"}


@pytest.mark.parametrize(("seed", "tuning"), [(1, {}), (2, {"batch_segments": 1200})])
def test_what_is_sure_is_true_and_most_is_sure(tuned, seed, tuning):
    found = list(sure_and_true(tuned(**tuning), seed))
    assert all(met == {sure} for sure, met in found if sure != UNSURE)
    assert sum(len(met) > 1 for _, met in found) > 3
    assert np.mean([sure != UNSURE for sure, met in found if len(met) == 1 and "outside" not in met]) > 0.6


@pytest.mark.parametrize("skipped", sequels.KERNELS, ids=lambda kernel: kernel.path)
def test_nothing_is_sure_if_a_kernel_does_nothing(slicer, monkeypatch, skipped):
    run = Recording.run
    monkeypatch.setattr(
        Recording,
        "run",
        lambda self, stage, *kernels: run(self, stage, *(one for one in kernels if one is not skipped)),
    )
    assert {sure for sure, _ in sure_and_true(slicer, 1)} == {UNSURE}
