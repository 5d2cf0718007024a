import pytest

from tests.gpu_pipeline.internals import new_runner


@pytest.fixture
def runner():
    runner = new_runner()
    yield runner
    runner.close()
