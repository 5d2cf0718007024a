import pytest

from tests.app.document.conftest import Driven


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def window():
    document = Driven()
    yield document
    document.close()
