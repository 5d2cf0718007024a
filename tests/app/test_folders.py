"""The folders are those of the first release, on every system."""

import sys
from pathlib import Path

import platformdirs
import pytest
from platformdirs import macos, unix, windows

from app.folders import settings_folder

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="poses as each system, with POSIX paths")


@pytest.mark.parametrize(
    ("system", "xdg", "expected"),
    [
        (unix.Unix, "", "/home/me/.config/layerscope"),
        (unix.Unix, "/settings", "/settings/layerscope"),
        (macos.MacOS, "", "/home/me/Library/Preferences/layerscope"),
        (macos.MacOS, "/settings", "/home/me/Library/Preferences/layerscope"),
        (windows.Windows, "/settings", "/CSIDL_LOCAL_APPDATA/layerscope"),
    ],
)
def test_the_settings_stay_where_they_were(monkeypatch, system, xdg, expected):
    monkeypatch.setenv("HOME", "/home/me")
    monkeypatch.setenv("XDG_CONFIG_HOME", xdg)
    monkeypatch.setattr(platformdirs, "PlatformDirs", system)
    monkeypatch.setattr(windows, "get_win_folder", lambda name: f"/{name}")
    assert settings_folder() == Path(expected)


def test_qt_chose_the_same_folder(qapp):
    from PySide6.QtCore import QStandardPaths

    folder = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericConfigLocation)
    assert settings_folder() == Path(folder, "layerscope")
