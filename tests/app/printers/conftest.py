import pytest

from gpu_pipeline import Slicer


@pytest.fixture(scope="module")
def slicer():
    with Slicer() as slicer:
        yield slicer
