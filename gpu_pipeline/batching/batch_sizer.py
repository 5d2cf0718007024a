"""Sizes batches by the time that they really take.

A batch is the unit of progress and cancelling, and must stay far below the two seconds after which drivers
reset. Its time is linear in its segments, except where they crowd and must be tested in pairs.
"""

from dataclasses import dataclass

TARGET_MS = 100
MOST_TESTS = 1 << 30
# On a software adapter, the dispatches of an empty batch already take a third of the usual target.
_SOFTWARE_TARGET_MS = 300

# A first batch suits the weakest adapter of its kind. A quick device outgrows it in one batch.
_FIRST_SEGMENTS = {"discrete": 1 << 20, "integrated": 1 << 18, "other": 1 << 17, "software": 1 << 16}
_FEWEST_SEGMENTS, _MOST_SEGMENTS = 1 << 13, 1 << 23
_MOST_GROWTH, _MOST_SHRINKING = 8, 4
_FEWEST_TESTS = 1 << 20
# Events are counted and then written, so each pair is tested twice.
_TIMES_TESTED = 2
# A lone layer cannot be divided, so it may take this many times as long before the CPU gets it.
_LAYER_PATIENCE = 5
# Nothing resets a software adapter, and the CPU engine would be no quicker.
_SOFTWARE_LAYER_TESTS = 1 << 26


@dataclass(frozen=True)
class Tuning:
    """Choices that tests and benchmarks may fix; None leaves one to the adapter. No layer's bytes change."""

    device_bytes: int | None = None
    batch_segments: int | None = None
    most_tests: int | None = None
    """How many pairs of segments one batch may test."""
    settling_rounds: int = 16
    """Nearly all layers need one or two. Slivers a grid step wide can need twelve."""
    portable: bool = False


class BatchSizer:
    def __init__(self, kind: str, tuning: Tuning, fitting_segments: int, tests_per_ms: float) -> None:
        """`kind` is the adapter's, and `fitting_segments` are those that its memory allows in a batch."""
        self._target_ms = _SOFTWARE_TARGET_MS if kind == "software" else TARGET_MS
        self._is_fixed = tuning.batch_segments is not None
        self.most_segments = tuning.batch_segments or max(1, min(fitting_segments, _MOST_SEGMENTS))
        self.segments = tuning.batch_segments or min(_FIRST_SEGMENTS[kind], self.most_segments)
        """How many segments the next batch should have."""
        tests = max(int(tests_per_ms * self._target_ms / _TIMES_TESTED), _FEWEST_TESTS)
        patient = max(tests * _LAYER_PATIENCE, _SOFTWARE_LAYER_TESTS if kind == "software" else 0)
        self.batch_tests = tuning.most_tests or min(tests, MOST_TESTS)
        self.layer_tests = tuning.most_tests or min(patient, MOST_TESTS)

    def observe(self, segments: int, ms: float) -> None:
        if self._is_fixed:
            return
        on_target = int(segments * self._target_ms / max(ms, 1e-3))
        if ms > self._target_ms and segments > _FEWEST_SEGMENTS:
            # One slow batch may be a stall of the host, so it counts only for so much.
            wanted = max(on_target, self.segments // _MOST_SHRINKING, _FEWEST_SEGMENTS)
            self.segments = min(self.segments, wanted)
        else:
            # A small batch is nearly all overhead, and says nothing against a larger one.
            wanted = min(on_target, self.segments * _MOST_GROWTH, self.most_segments)
            self.segments = max(self.segments, wanted)
