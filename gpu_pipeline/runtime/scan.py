"""An exclusive scan in place, over any monoid and any length: reduce the tiles, scan those, then apply."""

from gpu_pipeline.runtime.plan import TILE, AllExtents, Array, Count, Kernel, Parameters
from gpu_pipeline.runtime.wgsl import WgslSource

SUM = "runtime/monoids/sum.wgsl"
_ROUTE = WgslSource(["runtime/scan_spine.wgsl"]).dtype("Route")


def scan_plan(array: Array, total: Count, monoid: str = SUM, *, short: bool = False) -> tuple[Kernel, ...]:
    """The whole sum lands in the array's spare element, and its `weight` becomes `total`.

    A `monoid` file defines `Item`, `combine` and `weight`; its identity is the zero value.
    A `short` array is scanned by one workgroup, in one dispatch.
    """
    length = ("item_count", array.count)
    route = {
        "length_slot": array.count.slot,
        "total_slot": total.slot,
        "items_per_element": 1 if short else TILE,
    }
    partials = array if short else Array(f"{array.name} by tile", array.dtype, array.count, TILE)
    spine = Kernel(
        "runtime/scan_spine.wgsl",
        None,
        reads=[Parameters("route", _ROUTE, route)],
        writes=[("items", partials), AllExtents()],
        prelude=monoid,
        publishes=(total,),
    )
    if short:
        return (spine,)
    items, by_tile = ("items", array), ("partials", partials)
    return (
        Kernel(
            "runtime/scan_reduce.wgsl", array.count, [length, items], [by_tile], by_tile=True, prelude=monoid
        ),
        spine,
        Kernel(
            "runtime/scan_apply.wgsl", array.count, [length, by_tile], [items], by_tile=True, prelude=monoid
        ),
    )


def clear_plan(array: Array, monoid: str = SUM) -> Kernel:
    return Kernel(
        "runtime/clear.wgsl", array.count, [("item_count", array.count)], [("items", array)], prelude=monoid
    )
