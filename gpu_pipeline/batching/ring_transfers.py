"""Brings rings to where they are needed: into a recording, or back to the host."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpu_pipeline.arrays.host_memory import pooled_empty, snug
from gpu_pipeline.arrays.ragged import Indices, offsets_of, split_by_weight
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet, RingStore
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.runtime.errors import CorruptError, TooLargeError
from gpu_pipeline.runtime.loading import loads_of
from gpu_pipeline.runtime.recording import Copy, Recording
from gpu_pipeline.stages import edges

_PAGES_PER_FETCH = 4
# So few points are as quickly uploaded as copied from the device cache.
_FEW_POINTS = 1 << 14
# Fetching or gathering so many on the host takes longer than a trip to gather them on the device.
_MANY_POINTS = 1 << 17


def taken_up(call: Call, rings: Rings) -> RingSet:
    """A stack's rings. Their points are put in the device cache, since most work reads them twice."""
    if call.pipeline is None:
        return RingSet.of(rings)
    return cached(call, RingSet.whole(call.pipeline.cache.store_of(rings), rings.layer_offsets))


def cached(call: Call, rings: RingSet) -> RingSet:
    """The same rings. If they are a whole store that only the host has, it is put in the device cache."""
    store, points = rings.store, rings.store.points
    if points is None or len(points) <= _FEW_POINTS or store.pages or not rings.is_whole:
        return rings
    if call.pipeline and call.pipeline.cache.resize(store, len(points)):
        with call.timed("upload"):
            parts = store.page_parts(0, len(points))
            call.gpu.runner.load(
                [load for page, _, part in parts for load in loads_of(page, 0, points[part])]
            )
    return rings


def handed_over(call: Call, rings: RingSet) -> Rings:
    """The rings for a stack, which `taken_up` will know again."""
    host = on_host(call, rings)
    store = rings.store
    if not rings.is_whole:
        host = Rings(snug(host.points), host.ring_offsets, host.layer_offsets)
        store = RingStore(
            host.ring_offsets, host.points, shapes=store.shapes and store.shapes.picked(rings.numbers)
        )
    if call.pipeline is not None:
        call.pipeline.cache.remember(host, store)
    return host


def on_host(call: Call, rings: RingSet) -> Rings:
    if rings.ring_count == 0:
        return Rings.empty(rings.layer_count)
    store, count = rings.store, rings.ring_offsets[-1]
    if store.points is None:
        is_dear = store.ring_offsets[-1] > max(count, _MANY_POINTS)
    else:
        is_dear = _MANY_POINTS < count < len(rings.stored_range)
    if is_dear and store.pages and call.pipeline:
        with suppress(CorruptError, TooLargeError):
            return _gathered_on_device(call, rings)
    if store.points is None:
        _fetch(call, store)
    return rings.gathered()


def first_points(call: Call, rings: RingSet) -> NDArray[np.int32]:
    """One point of each ring, without fetching the others."""
    return on_host(call, replace(rings, ring_offsets=np.arange(rings.ring_count + 1))).points


class SentRings:
    """Sets of rings with the same layers, put into the arrays that `edges.SOURCES` names."""

    def __init__(self, recording: Recording, sets: Sequence[RingSet]) -> None:
        self._sets = sets
        self._first_points: list[Indices] = []
        sent = 0
        for rings in sets:
            span = rings.stored_range
            if rings.store.pages:
                for page, first, part in rings.store.page_parts(span.start, span.stop):
                    size = part.stop - part.start
                    recording.copies_in.append(
                        Copy(page, edges.SOURCE_POINTS, size, first, sent + part.start)
                    )
                has_gaps = len(span) > rings.ring_offsets[-1]
                firsts = (
                    rings.store.ring_offsets[rings.numbers] - span.start
                    if has_gaps
                    else rings.ring_offsets[:-1]
                )
                self._first_points.append(firsts + sent)
                sent += len(span)
            else:
                self._first_points.append(rings.ring_offsets[:-1] + sent)
                if span:
                    recording.upload(edges.SOURCE_POINTS, rings.gathered().points, sent)
                sent += int(rings.ring_offsets[-1])
        recording.set_count(edges.SENT_COUNT, sent)

    def send_table(
        self,
        recording: Recording,
        values: Sequence[ArrayLike],
        order: Indices | Literal["by layer", "by set"] = "by layer",
    ) -> None:
        """`values` has, for each set, one value for all its rings or one for each.

        An `order` that is given ring by ring numbers them through all the sets.
        """
        starts = offsets_of([rings.ring_count for rings in self._sets])
        table, sizes = np.empty(starts[-1], edges.SOURCE_RINGS.dtype), np.zeros(starts[-1] + 1, np.uint32)
        for rings, value, first, start in zip(self._sets, values, self._first_points, starts, strict=False):
            own = table[start : start + rings.ring_count]
            own["first_point"], own["layer"], own["value"] = first, rings.ring_layers, value
            sizes[start + 1 : start + 1 + rings.ring_count] = rings.ring_sizes
        if isinstance(order, str) and order == "by layer" and len(self._sets) > 1:
            order = np.argsort(table["layer"], kind="stable")
        if isinstance(order, np.ndarray):
            table, sizes[1:] = table.take(order), sizes[1:].take(order)
        offsets = sizes.cumsum(out=sizes)
        recording.set_count(edges.SOURCE_COUNT, offsets[-1])
        recording.set_count(edges.RING_COUNT, len(table))
        recording.upload(edges.SOURCE_RINGS, table)
        recording.upload(edges.RING_OFFSETS, offsets)


def _gathered_on_device(call: Call, rings: RingSet) -> Rings:
    points, places = pooled_empty((int(rings.ring_offsets[-1]), 2), np.int32), rings.store.ring_offsets
    # All that lies between the rings is copied too.
    spans = np.append(places[rings.numbers], rings.stored_range.stop)
    for run in split_by_weight(spans, call.gpu.sizer.most_segments, rings.ring_count):
        call.cancel.raise_if_cancelled()
        recording, own = Recording(), points[rings.ring_offsets[run.start] : rings.ring_offsets[run.stop]]
        SentRings(recording, [rings.as_one_layer(run)]).send_table(recording, [0])
        recording.run("edges", edges.GATHER)
        recording.download(edges.GATHERED_POINTS, len(own), into=own)
        if not call.gpu.submit(call, recording).counts.consistent:
            raise CorruptError
    with call.timed("read-back"):
        call.gpu.runner.finish_downloads()
    return Rings(points, rings.ring_offsets, rings.layer_offsets)


def _fetch(call: Call, store: RingStore) -> None:
    points = pooled_empty((int(store.ring_offsets[-1]), 2), np.int32)
    parts = list(store.page_parts(0, len(points)))
    for start in range(0, len(parts), _PAGES_PER_FETCH):
        call.cancel.raise_if_cancelled()
        recording = Recording()
        for page, _, part in parts[start : start + _PAGES_PER_FETCH]:
            recording.download(page, part.stop - part.start, into=points[part])
        call.gpu.submit(call, recording)
    with call.timed("read-back"):
        call.gpu.runner.finish_downloads()
    store.points = points
