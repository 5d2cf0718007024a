"""What holds for every test, and what keeps the whole run quick. See docs/contributing.md."""

import gc
import os
import sys
import tempfile
from pathlib import Path

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# Idle BLAS threads spin, on cores that the other workers need. This must be set before numpy is imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Containers often forbid bytecode, and each process that a test starts would compile the project again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

pytest.register_assert_rewrite("tests.gpu_pipeline.expectations")

# Each has devices of its own, and gigabytes of memory.
MOST_WORKERS = 4
# At Python's own 700, the collector looks through each window and each reference many times.
OBJECTS_PER_COLLECTION = 20_000


def pytest_xdist_auto_num_workers(config):
    """One for each core when folders are run. Named files are quicker, and easier to debug, without."""
    from gpu_pipeline.arrays.threads import WORKERS

    return min(WORKERS, MOST_WORKERS) if any(Path(name).is_dir() for name in config.args) else 0


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Modules and tests last to the end, so the garbage collector need not look through them."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(OBJECTS_PER_COLLECTION)
        gc.enable()


@pytest.fixture(scope="session", autouse=True)
def plain_slicers_share_a_device():
    from tests.gpu_pipeline.internals import share_default_devices

    with pytest.MonkeyPatch.context() as monkeypatch:
        share_default_devices(monkeypatch)
        yield


@pytest.fixture(scope="session")
def settings_folders(tmp_path_factory):
    return tmp_path_factory.mktemp("settings")


@pytest.fixture(autouse=True)
def isolated_settings(settings_folders, monkeypatch):
    """No test reads or changes the settings of whoever runs it."""
    folder = tempfile.mkdtemp(dir=settings_folders)
    for name in ("XDG_CONFIG_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, folder)
