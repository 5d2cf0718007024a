"""The judge of regions must be able to fail."""

import numpy as np
import pytest

from tests.gpu_pipeline.expectations import fault_of
from tests.shapes import rectangle

SQUARE = rectangle(0, 0, 4, 4)


@pytest.mark.parametrize(
    ("rings", "fault"),
    [
        ([[(0, 0), (4, 0), (4, 0), (0, 4)]], "no length"),
        ([[(0, 0), (2, 0), (4, 0), (0, 4)]], "no corner"),
        ([SQUARE, rectangle(2, 2, 6, 6)], "cross"),
        ([SQUARE, rectangle(4, 1, 6, 2)], "lie on each other"),
        ([SQUARE[::-1]], "left"),
        ([SQUARE, rectangle(1, 1, 2, 2)], "left"),
        ([SQUARE, [(2, 0), (1, 2), (3, 2)]], "touch"),
        ([[(0, 0), (1, 0), (1, 1), (2, 1), (2, 2), (1, 2), (1, 1), (0, 1)][::-1]], "left"),
        ([[(0, 0), (2, 0), (1, 1), (2, 2), (0, 2), (1, 1)]], "touch"),
    ],
)
def test_each_broken_rule_is_found(rings, fault):
    assert fault in fault_of([np.array(ring) for ring in rings])
