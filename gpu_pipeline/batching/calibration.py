"""Measures how quickly a device tests segments in pairs."""

import numpy as np

from gpu_pipeline.batching.pace import MOST_TESTS, TARGET_MS
from gpu_pipeline.runtime.recording import Recording
from gpu_pipeline.runtime.runner import Runner
from gpu_pipeline.stages import bin, events
from gpu_pipeline.stages.common import BATCH, LAYERS, SEGMENTS

_MEMBERS = 256
_ENTRY_COUNTS = (1 << 10, 1 << 13, 1 << 16, 1 << 19)
# Long enough for the round trip not to matter.
_ENOUGH_MS = 5


def measure_tests_per_ms(runner: Runner) -> float:
    """Never an overestimate, since each time includes the round trip."""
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
    """The dearest test: every two members cross, and only the exact place shows that it is elsewhere."""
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
