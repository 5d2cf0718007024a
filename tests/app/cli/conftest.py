import json
from typing import NamedTuple

import pytest

from app.cli import main
from tests.app.parts import block_with_hole, save


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def report(self):
        assert (self.status, self.err) == (0, "")
        return json.loads(self.out)

    @property
    def refusal(self):
        assert (self.status, self.out) == (2, "")
        (line,) = self.err.splitlines()
        return line


@pytest.fixture(autouse=True)
def folder_with_part(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(block_with_hole(), tmp_path / "part.stl")


@pytest.fixture
def layerscope(capsys):
    return lambda line: Outcome(main(line.split()), *capsys.readouterr())


@pytest.fixture
def slice_on_cpu(layerscope):
    return lambda line: layerscope(f"slice --engine cpu --layer-height 1 {line}")
