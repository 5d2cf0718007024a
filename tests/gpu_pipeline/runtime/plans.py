"""Small plans for trying the runtime."""

from pathlib import Path

import numpy as np

from gpu_pipeline.runtime.plan import Array, Kernel

# Counts are a fixed, global table, so the tests borrow two.
from gpu_pipeline.stages.common import PIECE_COUNT as TOTAL
from gpu_pipeline.stages.common import SEGMENT_COUNT as LENGTH

HERE = Path(__file__).parent
SIZES = Array("sizes", np.dtype("<u4"), LENGTH)
ITEMS = Array("items", np.dtype("<u4"), TOTAL)
NUMBER = Kernel(str(HERE / "number.wgsl"), TOTAL, [("item_count", TOTAL)], [ITEMS])
