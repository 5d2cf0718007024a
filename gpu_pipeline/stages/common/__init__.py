"""The counts and arrays that more than one stage uses."""

from gpu_pipeline.runtime.plan import Array, Count, Kernel, Parameters
from gpu_pipeline.runtime.scan import scan_plan
from gpu_pipeline.runtime.wgsl import Shader

RECORDS = Shader(["stages/common/records.wgsl"])


def array_of(record: str, name: str, count: Count) -> Array:
    return Array(name, RECORDS.dtype(record), count)


BATCH = Parameters("batch", RECORDS.dtype("Batch"))

LAYER_COUNT = Count("layer_count")
SEGMENT_COUNT = Count("segment_count")
PIECE_COUNT = Count("piece_count")

LAYERS = array_of("Layer", "layers", LAYER_COUNT)
SEGMENTS = array_of("Segment", "segments", SEGMENT_COUNT)
PIECES = array_of("Segment", "pieces", PIECE_COUNT)


def work_check(total: Count) -> tuple[Kernel, ...]:
    """Stops the batch if the work charged so far to all its layers is past the capacity of `total`."""
    work = array_of("u32", "layer_work", LAYER_COUNT)
    gather = Kernel("stages/common/gather_work.wgsl", LAYER_COUNT, [LAYER_COUNT], [LAYERS, work])
    return (gather, *scan_plan(work, total, short=True))
