from contextlib import ExitStack

import pytest

from gpu_pipeline.model.settings import ENGINES
from tests.gpu_pipeline.internals import remember_shells, started_devices, tuned_slicer


@pytest.fixture
def devices(monkeypatch):
    return started_devices(monkeypatch)


@pytest.fixture
def tuned(devices):
    """Makes slicers with the given tuning."""
    with ExitStack() as slicers:
        yield lambda **tuning: slicers.enter_context(tuned_slicer(**tuning))


@pytest.fixture
def slicer(tuned):
    return tuned()


@pytest.fixture(scope="module")
def repeated_soups():
    """For tests that slice the same soups again and again to put the engine through something new."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        remember_shells(monkeypatch)
        yield


@pytest.fixture(params=ENGINES)
def engine(request):
    return request.param
