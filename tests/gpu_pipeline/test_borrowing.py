import pickle

import pytest

from gpu_pipeline import CancelledError, CancelToken, Settings, Slicer, toolkit
from tests.shapes import box

SETTINGS = Settings(layer_height=1)


def test_a_stack_lends_its_slicer_while_that_is_open():
    first, other, token = box((0, 0, 0), (2, 2, 2)), box((1, 1, 0), (4, 6, 3)), CancelToken()
    with Slicer() as slicer:
        stack = slicer.slice(first, SETTINGS)
        borrowed = toolkit.borrowed_slicer(stack, token)
        made = [borrowed(other, SETTINGS)]
        made.append(toolkit.borrowed_slicer(pickle.loads(pickle.dumps(stack)), token)(other, SETTINGS))
        assert slicer.slice(first, SETTINGS).reused and not slicer.slice(other, SETTINGS).reused
    made.append(borrowed(other, SETTINGS))
    assert [one.engine for one in made] == ["gpu", "cpu", "cpu"] and not made[0].fallbacks
    assert [one.areas.tolist() for one in made] == [[15] * 3] * 3
    token.cancel()
    with pytest.raises(CancelledError):
        borrowed(other, SETTINGS)
