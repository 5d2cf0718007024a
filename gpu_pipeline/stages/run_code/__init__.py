"""Run code: runs are sized, scanned and written as the bits of a code."""

from gpu_pipeline.model.mask_codes import CODES
from gpu_pipeline.runtime.plan import Array, Count, Kernel, Parameters
from gpu_pipeline.runtime.scan import scan_plan
from gpu_pipeline.runtime.wgsl import WgslSource
from gpu_pipeline.stages.common import LAYER_COUNT, array_of
from gpu_pipeline.stages.coverage import LAYER_RUNS, RASTER, RUN_COUNT, RUNS, SPANS, STEP_OFFSETS

_RECORDS = WgslSource(["stages/run_code/records.wgsl"])
KINDS = {code: _RECORDS.constant(code.upper()) for code in CODES}
CODE = Parameters("code", _RECORDS.dtype("Code"))

WORD_COUNT, BIT_COUNT, OUTPUT_COUNT = map(Count, ("word_count", "bit_count", "output_count"))
DEFLATE_WORDS = array_of("vec2i", "deflate_words", WORD_COUNT)
_BIT_OFFSETS = array_of("u32", "bit_offsets", RUN_COUNT, shares=STEP_OFFSETS)
_LAYER_STARTS = array_of("u32", "layer_starts", LAYER_COUNT)
OUTPUT = array_of("u32", "output", OUTPUT_COUNT, shares=SPANS)
TOTALS = Array("totals", _RECORDS.dtype("Totals"), LAYER_COUNT)

_RUNS = (RASTER, CODE, RUNS)
_WORDS = (*_RUNS, RUN_COUNT, DEFLATE_WORDS)
KERNELS = (
    Kernel("stages/run_code/size_runs.wgsl", RUN_COUNT, _WORDS, [_BIT_OFFSETS]),
    *scan_plan(_BIT_OFFSETS, BIT_COUNT),
    Kernel(
        "stages/run_code/size_layers.wgsl",
        LAYER_COUNT,
        [LAYER_COUNT, LAYER_RUNS, _BIT_OFFSETS],
        [_LAYER_STARTS, TOTALS],
    ),
    *scan_plan(_LAYER_STARTS, OUTPUT_COUNT, short=True),
    Kernel(
        "stages/run_code/repeat.wgsl",
        OUTPUT_COUNT,
        [*_RUNS, OUTPUT_COUNT, LAYER_COUNT, ("owner_offsets", _LAYER_STARTS), LAYER_RUNS, _BIT_OFFSETS],
        [OUTPUT],
    ),
    Kernel(
        "stages/run_code/write.wgsl",
        RUN_COUNT,
        [*_WORDS, LAYER_COUNT, ("owner_offsets", LAYER_RUNS), _BIT_OFFSETS, _LAYER_STARTS],
        [OUTPUT, TOTALS],
        by_tile=True,
    ),
)
"""The totals must be zero beforehand."""
