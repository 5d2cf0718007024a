"""Takes one batch of layers through the coverage and run code stages, and checks what comes back."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.host_memory import pooled_empty
from gpu_pipeline.arrays.ragged import offsets_of
from gpu_pipeline.batching.call import Call
from gpu_pipeline.geometry.pixels import PlacedLayers, Raster
from gpu_pipeline.model import deflate
from gpu_pipeline.model.mask_codes import Code, CodedRuns
from gpu_pipeline.runtime.errors import CorruptError, TooLargeError
from gpu_pipeline.runtime.recording import Recording
from gpu_pipeline.stages import coverage, run_code
from gpu_pipeline.stages.common import LAYER_COUNT
from gpu_pipeline.stages.edges import RING_COUNT

_MOST_BITS = 1 << 31


def masks_on_device(call: Call, batch: PlacedLayers, raster: Raster, code: Code) -> list[CodedRuns | None]:
    """Each layer's coded runs, or None for one that failed its self-check."""
    recording = Recording()
    _record_coverage(recording, batch, raster)
    output = _record_code(recording, batch, raster, code)
    outcome = call.gpu.submit(call, recording)
    call.gpu.runner.finish_downloads()
    # There is room for the most that these layers can need, so an overflow is a wrong count too.
    if outcome.counts.overflow or not outcome.counts.consistent:
        raise CorruptError
    totals = outcome.downloads[run_code.TOTALS]
    sizes = totals["bits"].astype(np.int64)
    starts = offsets_of(-(-sizes // 32))
    if not (sizes.all() and starts[-1] == outcome.counts.last[run_code.OUTPUT_COUNT] <= len(output)):
        raise CorruptError
    lit, lit_pixels, checks = _wide(totals, "lit"), totals["lit_pixels"], _wide(totals, "check")
    sound = (
        (totals["pixels"] == raster.size)
        & (totals["output_sum"] == np.add.reduceat(output[: starts[-1]], starts[:-1], dtype=np.uint32))
        & (lit_pixels <= lit)
        & (lit <= 255 * lit_pixels.astype(np.int64))
        & batch.could_light(lit, raster)
    )
    data = output.view(np.uint8)
    columns = (4 * starts[:-1], -(-sizes // 8), lit, lit_pixels, checks, sound)
    return [
        CodedRuns(data[start : start + size], *sums) if is_sound else None
        for start, size, *sums, is_sound in np.column_stack(columns).tolist()
    ]


def _record_coverage(recording: Recording, batch: PlacedLayers, raster: Raster) -> None:
    rings, steps = batch.rings, int(batch.steps.sum())
    roots_per_layer = (raster.size >> coverage.ROOT_BITS) + 1
    recording.set_parameters(
        coverage.RASTER,
        width=raster.width,
        margin=raster.margin,
        size=raster.size,
        roots_per_layer=roots_per_layer,
        fine_bits=raster.fine_bits,
        antialias=raster.antialias,
        grey_bits=raster.grey_bits,
        begins_downward=raster.sign > 0,
    )
    recording.set_count(LAYER_COUNT, rings.layer_count)
    recording.set_count(RING_COUNT, rings.ring_count)
    recording.set_count(coverage.EDGE_COUNT, len(rings.points) + rings.layer_count)
    recording.set_count(coverage.ROOT_COUNT, nodes := roots_per_layer * rings.layer_count)
    for count in (coverage.BRANCH_COUNT, coverage.TWIG_COUNT, coverage.LEAF_COUNT):
        recording.make_room(count, nodes := min(nodes << coverage.LEVEL_BITS, steps))
    recording.make_room(coverage.RUN_COUNT, nodes)
    recording.make_room(coverage.SPAN_COUNT, batch.spans.sum())
    recording.make_room(coverage.STEP_COUNT, steps)
    recording.expect(coverage.IMBALANCE, 0)
    if rings.ring_count:
        recording.upload(coverage.POINTS, rings.points)
        recording.upload(coverage.RING_LAYERS, rings.ring_layers.astype(np.uint32))
    recording.upload(coverage.RING_STARTS, rings.ring_offsets.astype(np.uint32))
    recording.run("mask steps", *coverage.STEP)
    recording.run("mask order", *coverage.ORDER)
    recording.run("mask runs", *coverage.SUM)


def _record_code(recording: Recording, batch: PlacedLayers, raster: Raster, code: Code) -> NDArray[np.uint32]:
    """Returns the array that the output will arrive in."""
    layers = len(batch.layers)
    bits = int(code.most_bits(batch.steps, raster.size).sum())
    if bits > _MOST_BITS:
        raise TooLargeError
    # The pool keeps a block of each size, so sizes are rounded to powers of two.
    words = bits // 32 + layers
    output = pooled_empty((1 << words.bit_length(),), np.uint32)[:words]
    recording.set_parameters(run_code.CODE, kind=run_code.KINDS[code.name])
    recording.set_count(run_code.WORD_COUNT, len(deflate.WORDS))
    recording.make_room(run_code.BIT_COUNT, bits)
    recording.make_room(run_code.OUTPUT_COUNT, len(output))
    recording.upload(run_code.DEFLATE_WORDS, deflate.WORDS.view(np.int32))
    recording.upload(run_code.TOTALS, np.zeros(layers, run_code.TOTALS.dtype))
    recording.run("mask code", *run_code.KERNELS)
    recording.download(run_code.TOTALS, layers)
    recording.download(run_code.OUTPUT, len(output), trim=run_code.OUTPUT_COUNT, into=output)
    return output


def _wide(totals: NDArray[Any], name: str) -> NDArray[np.int64]:
    return totals[f"{name}_high"].astype(np.int64) << 32 | totals[f"{name}_low"]
