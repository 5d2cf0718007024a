"""Puts Layerscope into the applications menu of a Linux desktop, for this user."""

import re
import sys
from importlib.resources import files
from pathlib import Path

import platformdirs

from app.writers.staging import explained_errors

NAME = "layerscope"
ICON = Path(str(files("resources") / "icon.svg"))


def install_desktop_entry() -> Path:
    """It starts this very installation, since pipx and virtual environments install no entries."""
    data, program = platformdirs.user_data_path(), Path(sys.executable).with_name(NAME)
    entry, icon = (
        data / "applications" / f"{NAME}.desktop",
        data / "icons/hicolor/scalable/apps" / f"{NAME}.svg",
    )
    keys = {
        "Type": "Application",
        "Name": "Layerscope",
        "Comment": "Slice a 3D model, and inspect every layer",
        "Exec": f"{_quoted(str(program))} %F",
        "Icon": NAME,
        "Categories": "Graphics;3DGraphics;",
        "MimeType": "model/stl;model/3mf;model/obj;",
        "StartupWMClass": "Layerscope",
    }
    text = "[Desktop Entry]\n" + "".join(f"{key}={value}\n" for key, value in keys.items())
    for path, content in ((icon, ICON.read_bytes()), (entry, text.encode(errors="surrogateescape"))):
        with explained_errors(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    return entry


def _quoted(argument: str) -> str:
    """It is unescaped twice: as a value of the file, and as an argument."""
    return '"' + re.sub(r'["`$\\]', r"\\\g<0>", argument).replace("\\", "\\\\").replace("%", "%%") + '"'
