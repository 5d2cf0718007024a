"""What a new device must do before it is trusted: slice a model whose layers are known, and be timed.

The trial does not cover the kernels that only offsets, checks and nesting use.
"""

import weakref

import numpy as np

from gpu_pipeline.batching import union
from gpu_pipeline.batching.batch_sizer import MOST_TESTS, TARGET_MS, Tuning
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.device_cut import DeviceCut
from gpu_pipeline.batching.pipeline import Pipeline
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.batching.union import unite_on_device
from gpu_pipeline.geometry.grid import Rounding
from gpu_pipeline.model.mesh import Mesh
from gpu_pipeline.model.settings import Settings
from gpu_pipeline.runtime.device import Device
from gpu_pipeline.runtime.errors import DeviceError
from gpu_pipeline.runtime.recording import Recording
from gpu_pipeline.runtime.runner import Runner
from gpu_pipeline.stages import bin, cut, events
from gpu_pipeline.stages.common import BATCH, LAYERS, SEGMENTS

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

_MEMBERS = 256
_ENTRY_COUNTS = (1 << 10, 1 << 13, 1 << 16, 1 << 19)
# A timing this long is hardly affected by the round trip.
_ENOUGH_MS = 5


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
    call = Call("trial", Settings(), None, None)
    call.pipeline, walls = pipeline, [_walls()]
    pipeline.meshes.hold(walls, _UNCHANGED)
    rings, failures = unite_on_device(
        call, DeviceCut(call, walls, (0, 0, 0), _PLANES, None), "nonzero", fetch=True
    )
    if failures:
        return None
    layers = map(on_host(call, rings).layer, range(rings.layer_count))
    return [[tuple(map(tuple, loop.tolist())) for loop in layer.loops()] for layer in layers]


def _walls() -> Mesh:
    """In each plane, an upright triangle stands on each edge, so that the cut is just that edge."""
    edges = [(loop[number - 1], point) for loop in LOOPS for number, point in enumerate(loop)]
    triangles = [[(*a, 1), (*b, 1), (*a, 2)] for a, b in edges] + [
        [(*a, 2), (*b, 2), (*a, 3)] for a, b in edges
    ]
    return Mesh(np.reshape(triangles, (-1, 3)), np.arange(3 * len(triangles)).reshape(-1, 3))


def measure_tests_per_ms(runner: Runner) -> float:
    """How quickly a device tests pairs of segments. Never too high, since times include the round trip."""
    rate = 0.0
    for entries in _ENTRY_COUNTS:
        recording = _crowded_cell(entries)
        ms = runner.run(recording).wall_ms["gpu"]
        if ms > _ENOUGH_MS:
            # The first time may have included new buffers, or a stall.
            ms = min(ms, runner.run(recording).wall_ms["gpu"])
        rate = max(rate, entries * _MEMBERS / ms)
        if ms > _ENOUGH_MS or rate * TARGET_MS > 2 * MOST_TESTS:
            break
    return rate


def _crowded_cell(entry_count: int) -> Recording:
    """The dearest case: a cell's members all cross, and only the exact point shows that it is outside."""
    segments = np.zeros(_MEMBERS, SEGMENTS.dtype)
    spread = 1000 * np.arange(1, _MEMBERS + 1)
    segments["start"][:, 0], segments["end"][:, 0], segments["end"][:, 1] = spread, -spread, 1 << 20
    entries = np.zeros(entry_count, bin.ENTRIES.dtype)
    entries["segment"] = np.arange(entry_count) % _MEMBERS
    cells = np.zeros(2, bin.CELLS.dtype)
    cells["members"][1] = _MEMBERS

    recording = Recording()
    recording.set_parameters(BATCH, most_work=0)
    for array, items in (
        (SEGMENTS, segments),
        (bin.ENTRIES, entries),
        (bin.CELLS, cells),
        (bin.MEMBERS, np.arange(_MEMBERS, dtype=np.uint32)),
        (bin.ROWS, np.zeros(1, bin.ROWS.dtype)),
        (LAYERS, np.zeros(1, LAYERS.dtype)),
    ):
        recording.set_count(array.count, len(items))
        recording.upload(array, items)
    recording.run("events", events.COUNT)
    return recording
