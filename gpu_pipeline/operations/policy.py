"""Decides where each layer is united, and redoes on the CPU those that the GPU gives up."""

from collections.abc import Callable, Sequence

import numpy as np

from gpu_pipeline.arrays.ragged import Indices, split_by_weight
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.costs import NAMES, UNKNOWN, unknown_costs
from gpu_pipeline.batching.failures import Failure
from gpu_pipeline.batching.outlines import HostFeed, Outlines
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.batching.union import unite_on_device
from gpu_pipeline.cpu.union import may_be_misdirected, unite_layer
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.operations.region import Region

_CPU_BATCH_SEGMENTS = 1 << 19
_CPU_BATCH_LAYERS = 4096


def unite(
    call: Call,
    grid: Grid,
    outlines: Outlines,
    rule: str,
    *,
    from_host: bool = False,
    fetch: bool = False,
    close_gaps: Callable[[Call], bool] = lambda _: False,
) -> Region:
    """Every layer's region under the fill rule. `from_host` leaves making the outlines to the CPU.

    `fetch` says that the host will want the points, which then come back while later batches run.
    `close_gaps` is called if the device finds a layer open, and says whether the outlines have changed.
    """
    everything = np.arange(outlines.layer_count)
    if call.engine == "cpu":
        return _cpu(call, grid, outlines, everything, rule)
    if from_host:
        return _hybrid(call, grid, outlines, everything, rule, fetch=fetch)
    counts, costs = call.counts.copy(), unknown_costs(len(everything))
    rings, failures = unite_on_device(call, outlines.on_device(call), rule, fetch=fetch, costs=costs)
    opened = {index: failure for index, failure in failures.items() if failure.kind == "open"}
    if opened and close_gaps(call):
        del rings
        call.counts = counts
        call.expect_more_layers(len(everything) - len(failures))
        return unite(call, grid, outlines, rule, fetch=fetch)
    region = Region(rings, costs=costs)
    given_up = {index: failure for index, failure in failures.items() if index not in opened}
    for failed in (opened, given_up):
        region = _redone(call, grid, outlines, everything, rule, region, failed)
    return region


def _hybrid(
    call: Call, grid: Grid, outlines: Outlines, layers: Indices, rule: str, *, fetch: bool = True
) -> Region:
    with call.timed("cpu cut"):
        feed = HostFeed(call, outlines.on_host(call, layers))
    costs = unknown_costs(len(layers))
    rings, failures = unite_on_device(call, feed, rule, fetch=fetch, costs=costs)
    # The host has closed these contours, so a device that finds one open is wrong.
    failures |= {at: Failure("self-check") for at, failure in failures.items() if failure.kind == "open"}
    return _redone(call, grid, outlines, layers, rule, Region(rings, costs=costs), failures)


def _cpu(
    call: Call, grid: Grid, outlines: Outlines, layers: Indices, rule: str, failures: Sequence[Failure] = ()
) -> Region:
    """`failures` has one for each layer, if the GPU gave them up. Their places are found here."""
    with call.timed("cpu cut"):
        host = outlines.on_host(call, layers)
    parts: list[Rings] = []
    costs, fallbacks = unknown_costs(len(layers)), {}
    for batch in split_by_weight(host.offsets, _CPU_BATCH_SEGMENTS, _CPU_BATCH_LAYERS):
        with call.timed("cpu cut"):
            contours = host.contours(batch)
        with call.timed("cpu union"):
            for segments in contours:
                rings, crossings = unite_layer(segments, rule)
                costs[NAMES.index("segments"), len(parts)] = len(segments)
                if failures:
                    fallbacks[len(parts)] = failures[len(parts)].explained(grid, segments)
                parts.append(rings)
                call.counts.update(segments=len(segments), crossings=crossings, pieces=len(rings.points))
                if rule == "nonzero" and not call.counts["misdirected"]:
                    call.counts["misdirected"] += may_be_misdirected(segments, rings, call.speck_steps)
                call.finish_layers(1)
    return Region(RingSet.of(Rings.stacked(parts)), fallbacks, costs)


def _redone(
    call: Call,
    grid: Grid,
    outlines: Outlines,
    layers: Indices,
    rule: str,
    region: Region,
    failures: dict[int, Failure],
) -> Region:
    """`region` holds `layers`, and `failures` is keyed by position in it. All of them are open, or none."""
    if not failures:
        return region
    with call.timed("fallback"):
        positions = sorted(failures)
        if failures[positions[0]].kind == "open":
            again = _hybrid(call, grid, outlines, layers[positions], rule)
            causes = {position: failure.explained(grid) for position, failure in failures.items()}
        else:
            again = _cpu(call, grid, outlines, layers[positions], rule, [failures[at] for at in positions])
            causes = {}
        redone = on_host(call, again.rings)
        replacements = {at: redone.layer(row) for row, at in enumerate(positions)}
        rings = RingSet.of(on_host(call, region.rings).with_layers(replacements))
    further = {positions[row]: fallback for row, fallback in again.fallbacks.items()}
    assert region.costs is not None
    assert again.costs is not None
    costs = region.costs.copy()
    costs[:, positions] = np.where(again.costs == UNKNOWN, costs[:, positions], again.costs)
    return Region(rings, Region(rings, causes).flagged_as(region, Region(rings, further)).fallbacks, costs)
