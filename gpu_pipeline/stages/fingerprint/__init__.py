"""A hash of each ring's shape, which stays the same wherever the ring lies."""

from gpu_pipeline.runtime.plan import Array, Kernel
from gpu_pipeline.runtime.wgsl import WgslSource
from gpu_pipeline.stages.edges import RING_COUNT, SOURCE_COUNT, SOURCES

_PATH = "stages/fingerprint/hash.wgsl"
_SOURCE = WgslSource([_PATH])
SEEDS = _SOURCE.constant("FIRST_SEED"), _SOURCE.constant("SECOND_SEED")
PRINTS = Array("prints", _SOURCE.dtype("Print"), RING_COUNT)
HASH = Kernel(_PATH, SOURCE_COUNT, SOURCES, [PRINTS], by_tile=True)
