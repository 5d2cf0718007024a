"""The choices that tests and benchmarks may fix."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """None leaves a choice to the adapter. None of these changes the bytes of a layer made on the GPU."""

    device_bytes: int | None = None
    batch_segments: int | None = None
    most_tests: int | None = None
    """Of one segment against another, in one batch."""
    settling_rounds: int = 16
    """Nearly all layers need one or two. Slivers a grid step wide can need twelve."""
    portable: bool = False
