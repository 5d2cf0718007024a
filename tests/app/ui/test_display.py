"""Why no window can open."""

import os
import subprocess
import sys

import pytest

from app.ui.display import require_libraries
from gpu_pipeline import LayerscopeError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs X11")


def test_each_missing_library_is_named_with_its_package(tmp_path):
    def build(name, *needed):
        flags = "-shared", "-xc", os.devnull, "-xnone", f"-Wl,-soname,{name},--no-as-needed"
        subprocess.run(["gcc", *flags, *needed, "-o", tmp_path / name], check=True)
        return tmp_path / name

    needed = build("libxcb-absent.so.4"), build("libGone-x11.so.0")
    plugin = build("plugin.so", *needed)
    for path in needed:
        path.unlink()
    with pytest.raises(LayerscopeError) as raised:
        require_libraries(plugin)
    assert str(raised.value) == (
        "The window cannot start without libGone-x11.so.0, libxcb-absent.so.4. "
        "On Debian or Ubuntu: sudo apt install libgone-x11-0 libxcb-absent4"
    )


def test_a_display_that_does_not_answer_is_named():
    changes = {"QT_QPA_PLATFORM": "xcb", "DISPLAY": "not a display"}
    done = subprocess.run(
        [sys.executable, "-m", "app"], env=os.environ | changes, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert done.stderr == "layerscope: error: The display 'not a display' cannot be opened.\n"
