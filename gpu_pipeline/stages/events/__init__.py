"""Events: the exact points along each segment where others cross it, touch it, or join or leave it."""

from gpu_pipeline.runtime.plan import Count, Kernel
from gpu_pipeline.runtime.scan import scan_plan
from gpu_pipeline.stages.bin import CELLS, ENTRIES, ENTRY_COUNT, MEMBERS, ROWS, work_check
from gpu_pipeline.stages.common import BATCH, LAYERS, SEGMENT_COUNT, SEGMENTS, array_of

EVENT_COUNT = Count("event_count")
CROSSING_COUNT = Count("crossing_count")
ORDER_WORK = Count("order_work")

EVENT_OFFSETS = array_of("u32", "event_offsets", ENTRY_COUNT)
COVERS = array_of("Cover", "covers", SEGMENT_COUNT)
STOPS = array_of("Stop", "stops", EVENT_COUNT)
CHANGES = array_of("Cover", "changes", EVENT_COUNT)
_EVENTS = array_of("Event", "events", EVENT_COUNT)
_NEIGHBOURS = (ENTRY_COUNT, ENTRIES, ROWS, CELLS, MEMBERS, SEGMENTS)

COUNT = Kernel(
    "stages/events/count.wgsl", ENTRY_COUNT, [BATCH, *_NEIGHBOURS], [EVENT_OFFSETS, COVERS, LAYERS]
)
KERNELS = (
    COUNT,
    work_check(ORDER_WORK),
    *scan_plan(EVENT_OFFSETS, EVENT_COUNT),
    Kernel("stages/events/write.wgsl", ENTRY_COUNT, [*_NEIGHBOURS, EVENT_OFFSETS], [_EVENTS, LAYERS]),
    Kernel(
        "stages/events/order.wgsl",
        EVENT_COUNT,
        reads=[EVENT_COUNT, _EVENTS, EVENT_OFFSETS, SEGMENTS],
        writes=[STOPS, CHANGES, LAYERS],
    ),
    *scan_plan(CHANGES, CROSSING_COUNT, "stages/events/cover_monoid.wgsl"),
)
