"""An exclusive scan in place, over any monoid and any length: workgroups sum their tiles, then scan them.

It has no look-back, since WebGPU promises no forward progress between workgroups.
"""

from functools import partial

from gpu_pipeline.runtime.plan import TILE, AllExtents, Array, Count, Kernel, Parameters
from gpu_pipeline.runtime.wgsl import WgslSource

SUM = "runtime/monoids/sum.wgsl"
_ROUTE = WgslSource(["runtime/scan_apply.wgsl"]).dtype("Route")
# Enough to fill the largest GPU, and few enough for each to sum the partials of all.
_MOST_GROUPS = 1024


def scan_plan(array: Array, total: Count, monoid: str = SUM, *, short: bool = False) -> tuple[Kernel, ...]:
    """The whole sum lands in the array's spare element, and its `weight` becomes `total`.

    A `monoid` file defines `Item`, `combine` and `weight`; its identity is the zero value.
    A `short` array is scanned by one workgroup, in one dispatch.
    """
    items = ("items", array)
    partials = ("partials", Array(f"{array.name} by workgroup", array.dtype, array.count, TILE))
    route = Parameters("route", _ROUTE, {"length_slot": array.count.slot, "total_slot": total.slot})
    kernel = partial(
        Kernel, over=array.count, by_tile=True, most_groups=1 if short else _MOST_GROUPS, prelude=monoid
    )
    apply = kernel(
        "runtime/scan_apply.wgsl", reads=[route, partials], writes=[items, AllExtents()], publishes=(total,)
    )
    if short:
        return (apply,)
    return kernel(
        "runtime/scan_reduce.wgsl", reads=[("item_count", array.count), items], writes=[partials]
    ), apply


def clear_plan(array: Array, monoid: str = SUM) -> Kernel:
    return Kernel(
        "runtime/clear.wgsl", array.count, [("item_count", array.count)], [("items", array)], prelude=monoid
    )
