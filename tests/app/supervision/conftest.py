import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.app.parts import block_with_hole, save

_NAME = "VK_LAYER_LAYERSCOPE_losing"


@pytest.fixture(scope="session")
def layer_folder(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("the layer that loses devices is built for Linux")
    assert shutil.which("cc"), "install gcc and libc6-dev"
    folder, source = tmp_path_factory.mktemp("layer"), Path(__file__).with_name("losing_layer.c")
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-Wl,-Bsymbolic", "-o", folder / "losing.so", source], check=True
    )
    layer = {
        "name": _NAME,
        "type": "GLOBAL",
        "library_path": "./losing.so",
        "api_version": "1.3.0",
        "implementation_version": "1",
        "description": "Loses devices",
    }
    (folder / "losing.json").write_text(json.dumps({"file_format_version": "1.0.0", "layer": layer}))
    return folder


class Driver:
    def __init__(self, layer_folder, log):
        self._layer_folder, self._log = layer_folder, log

    def losing(self, device, call, *, after=0, when="/"):
        """The environment of a process that loses devices. The layer's source explains the arguments."""
        return os.environ | {
            "VK_LAYER_PATH": str(self._layer_folder),
            "VK_INSTANCE_LAYERS": _NAME,
            "LOSE_DEVICE": device,
            "LOSE_IN": call,
            "LOSE_AFTER": str(after),
            "LOSE_WHEN": when,
            "LOSS_LOG": str(self._log),
            "RUST_BACKTRACE": "0",
        }

    @property
    def lost(self):
        return self._log.read_text().split() if self._log.exists() else []


@pytest.fixture
def driver(layer_folder, tmp_path_factory):
    return Driver(layer_folder, tmp_path_factory.mktemp("driver") / "losses")


@pytest.fixture(autouse=True)
def folder_with_part(tmp_path, monkeypatch, pytestconfig):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
    save(block_with_hole(), tmp_path / "part.stl")
