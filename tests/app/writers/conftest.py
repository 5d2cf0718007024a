import pytest

from gpu_pipeline import Settings, Slicer
from tests.app.writers.bracket import bracket


@pytest.fixture(scope="module")
def sliced():
    with Slicer() as slicer:
        yield lambda model, **settings: slicer.slice(
            model, Settings(engine="cpu", **{"layer_height": 1} | settings)
        )


@pytest.fixture
def stack(sliced):
    return sliced(bracket())
