"""Decides where each layer is united, and redoes on the CPU those that the GPU gives up."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from gpu_pipeline.arrays.processes import Pool, Tasks, Weights
from gpu_pipeline.arrays.ragged import Indices, offsets_of, split_by_weight
from gpu_pipeline.arrays.threads import WORKERS
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.costs import NAMES, UNKNOWN, unknown_costs
from gpu_pipeline.batching.failures import Failure
from gpu_pipeline.batching.outlines import HostFeed, Outlines
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.batching.union import unite_on_device
from gpu_pipeline.cpu.cut import UncutLayers
from gpu_pipeline.cpu.union import United, unite_layers, warm_up
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.rings import Rings, Segments
from gpu_pipeline.model.findings import Fallback
from gpu_pipeline.operations.mesh_outlines import MeshContours
from gpu_pipeline.operations.region import Region

_CPU_BATCH_SEGMENTS = 1 << 19
_FEWEST_TASK_SEGMENTS, _MOST_TASK_SEGMENTS = 1 << 12, 1 << 15
_SEGMENTS_LIKE_A_LAYER = 200
_STEPS_OF_PROGRESS = 8

# A task's weight is its segments. Each takes the clipper about a microsecond and 600 bytes.
UNITERS = Pool(
    unite_layers,
    warm_up,
    ["numpy", "manifold3d"],
    Weights(worth_sending=1 << 13, worth_starting=1 << 19, at_once=1 << 21),
)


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
    runs, weights = _task_runs(np.diff(host.offsets))
    parts: dict[int, Rings] = {}
    fallbacks: dict[int, Fallback] = {}
    costs = unknown_costs(len(layers))
    opened: list[range] = []

    def keep(run: range, united: United | None) -> None:
        if united is None:
            opened.append(run)
            return
        parts[run.start] = united.rings
        costs[NAMES.index("segments"), run.start : run.stop] = united.segments
        call.counts.update(
            segments=sum(united.segments), crossings=united.crossings, pieces=len(united.rings.points)
        )
        if united.misdirected:
            call.counts["misdirected"] = 1
        call.finish_layers(len(run))

    def hand_out(some: Sequence[range]) -> None:
        given: Sequence[Sequence[Segments] | UncutLayers]
        with call.timed("cpu cut"):
            if isinstance(host, MeshContours) and tasks.has_workers and not (opened or failures):
                given = host.uncut(some)
            else:
                contours = host.contours(range(first := some[0].start, some[-1].stop))
                given = [contours[run.start - first : run.stop - first] for run in some]
                for at, segments in enumerate(contours if failures else (), first):
                    call.cancel.raise_if_cancelled()
                    fallbacks[at] = failures[at].explained(grid, segments)
        with call.timed("cpu union"):
            for run, own in zip(some, given, strict=True):
                is_in_doubt = rule == "nonzero" and not call.counts["misdirected"]
                arguments = own, rule, call.speck_steps if is_in_doubt else None
                tasks.add(
                    arguments, int(host.offsets[run.stop] - host.offsets[run.start]), partial(keep, run)
                )

    with Tasks(UNITERS, len(runs), weights[-1], call.cancel.raise_if_cancelled) as tasks:
        # While the workers unite one batch, this thread makes the next.
        for batch in split_by_weight(weights, _CPU_BATCH_SEGMENTS, len(runs)):
            hand_out(runs[batch.start : batch.stop])
        with call.timed("cpu union"):
            tasks.finish()
        for run in opened:
            hand_out([run])
        with call.timed("cpu union"):
            tasks.finish()
    return Region(RingSet.of(Rings.stacked([parts[run.start] for run in runs])), fallbacks, costs)


def _task_runs(segment_counts: Indices) -> tuple[list[range], Indices]:
    """The layers of each task, and the running weight before each."""
    weights = offsets_of(segment_counts + np.where(segment_counts > 0, _SEGMENTS_LIKE_A_LAYER, 1))
    share = np.clip(weights[-1] // (4 * WORKERS), _FEWEST_TASK_SEGMENTS, _MOST_TASK_SEGMENTS)
    runs = split_by_weight(weights, min(share, weights[-1] // _STEPS_OF_PROGRESS), len(weights))
    return runs, weights[[0, *(run.stop for run in runs)]]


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
