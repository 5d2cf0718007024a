"""The counts and arrays that more than one stage uses."""

from collections.abc import Sequence

from gpu_pipeline.runtime.plan import AllExtents, Array, Bound, Count, Kernel, Parameters
from gpu_pipeline.runtime.wgsl import WgslSource

RECORDS = WgslSource(["stages/common/records.wgsl"])


def array_of(record: str, name: str, count: Count, *, shares: Array | None = None) -> Array:
    return Array(name, RECORDS.dtype(record), count, shares=shares)


BATCH = Parameters("batch", RECORDS.dtype("Batch"))

ROUND = Count("round_number")
"""0 for the union itself, then 1 and up while it settles."""
LAYER_COUNT = Count("layer_count")
SEGMENT_COUNT = Count("segment_count")
PIECE_COUNT = Count("piece_count")

LAYERS = array_of("Layer", "layers", LAYER_COUNT)
SEGMENTS = array_of("Segment", "segments", SEGMENT_COUNT)
PIECES = array_of("Segment", "pieces", PIECE_COUNT)


def publisher(
    path: str,
    publishes: tuple[Count, ...],
    reads: Sequence[Bound] = (),
    writes: Sequence[Bound] = (),
    **slots: Count,
) -> Kernel:
    """One workgroup that sets counts. Its `Slots` record says where the counts that it uses are."""
    where = Parameters(
        "slots", WgslSource([path]).dtype("Slots"), {name: count.slot for name, count in slots.items()}
    )
    return Kernel(path, None, [where, *reads], [*writes, AllExtents()], publishes=publishes)
