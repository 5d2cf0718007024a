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


@pytest.fixture
def small_batches(monkeypatch):
    """A few layers then fill every batch of a text writer, and no two threads work at once."""
    monkeypatch.setattr("app.mending.seams._LAYERS_PER_SCAN", 2)
    monkeypatch.setattr("app.writers.text._ROWS_PER_BATCH", 1000)
    monkeypatch.setattr("app.writers.deflating._BLOCKS_IN_FLIGHT", 1)
