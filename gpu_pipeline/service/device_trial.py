"""What a new device must do before it is trusted: slice a model whose layers are known, and be timed."""

import weakref

import numpy as np

from gpu_pipeline.batching import union
from gpu_pipeline.batching.batches import unite_on_device
from gpu_pipeline.batching.calibration import measure_tests_per_ms
from gpu_pipeline.batching.device_cut import DeviceCut
from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.pipeline import Pipeline
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.batching.tuning import Tuning
from gpu_pipeline.geometry.rounding import Rounding
from gpu_pipeline.model.mesh import Mesh
from gpu_pipeline.model.settings import Settings
from gpu_pipeline.runtime.device import Device
from gpu_pipeline.runtime.errors import DeviceError
from gpu_pipeline.stages import cut

# Two bodies whose edges cross between grid points, a hole, and a square that shares part of an edge.
# The coordinates need all 64 bits of a product.
LOOPS = (
    ((0, 0), (900_000_007, 0), (900_000_007, 500_000_003), (0, 500_000_003)),
    ((600_000_011, 200_000_033), (1_000_000_009, 700_000_001), (300_000_001, 900_000_053)),
    ((100_000_000, 100_000_000), (100_000_000, 300_000_000), (300_000_000, 100_000_000)),
    ((900_000_007, 0), (1_000_000_000, 0), (1_000_000_000, 90_000_000), (900_000_007, 90_000_000)),
)
RINGS = (
    (
        (0, 500_000_003), (0, 0), (1_000_000_000, 0), (1_000_000_000, 90_000_000), (900_000_007, 90_000_000),
        (900_000_007, 500_000_003), (840_000_001, 500_000_003), (1_000_000_009, 700_000_001),
        (300_000_001, 900_000_053), (471_428_595, 500_000_003),
    ),
    ((300_000_000, 100_000_000), (100_000_000, 100_000_000), (100_000_000, 300_000_000)),
)  # fmt: skip
_PLANES = np.array([1, 2], np.int32)
_TUNING = Tuning(device_bytes=64 << 20)
_UNCHANGED = Rounding(((1, 0, 0), (0, 1, 0), (0, 0, 1)), (0, 0, 0), 1)

_tests_per_ms: weakref.WeakKeyDictionary[Device, float] = weakref.WeakKeyDictionary()


def try_out(device: Device) -> float:
    """Returns the pair tests that it makes in a millisecond. Raises DeviceError if it slices wrongly."""
    if device not in _tests_per_ms:
        device.prepare([*cut.SURVEY, *cut.KERNELS, *union.KERNELS])
        pipeline = Pipeline(device, _TUNING, tests_per_ms=0)
        try:
            if _known_slice(pipeline) != [list(RINGS)] * len(_PLANES):
                raise DeviceError("The GPU gave a wrong answer for a small slice whose result is known.")
            _tests_per_ms[device] = measure_tests_per_ms(pipeline.runner)
        finally:
            pipeline.close()
    return _tests_per_ms[device]


def _known_slice(pipeline: Pipeline) -> list[list[tuple[tuple[int, ...], ...]]] | None:
    job = Job("trial", Settings(), None, None)
    job.pipeline, walls = pipeline, [_walls()]
    pipeline.meshes.hold(walls, _UNCHANGED)
    rings, failures = unite_on_device(
        job, DeviceCut(job, walls, (0, 0, 0), _PLANES, None), "nonzero", fetch=True
    )
    if failures:
        return None
    layers = map(on_host(job, rings).layer, range(rings.layer_count))
    return [[tuple(map(tuple, loop.tolist())) for loop in layer.loops()] for layer in layers]


def _walls() -> Mesh:
    """In each plane, an upright triangle stands on each edge, so that the cut is just that edge."""
    edges = [(loop[number - 1], point) for loop in LOOPS for number, point in enumerate(loop)]
    triangles = [[(*a, 1), (*b, 1), (*a, 2)] for a, b in edges] + [
        [(*a, 2), (*b, 2), (*a, 3)] for a, b in edges
    ]
    return Mesh(np.reshape(triangles, (-1, 3)), np.arange(3 * len(triangles)).reshape(-1, 3))
