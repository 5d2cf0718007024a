import pytest

from app.projects import write_project
from tests.app.projects.plates import full_plate


@pytest.fixture
def saved(tmp_path):
    return full_plate(tmp_path / "models")


@pytest.fixture
def path(saved, tmp_path):
    write_project(saved, tmp_path / "plate.layerscope")
    return tmp_path / "plate.layerscope"
