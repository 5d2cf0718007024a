"""Says why no window can open on Linux. Qt would abort, and blame one library whatever is wrong."""

import ctypes
import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QLibraryInfo

from gpu_pipeline import LayerscopeError


@contextmanager
def checked_display() -> Iterator[None]:
    """Raises if Qt, which is to start within, must use X and cannot."""
    platform = os.environ.get("QT_QPA_PLATFORM") or ("" if os.environ.get("WAYLAND_DISPLAY") else "xcb")
    if platform.partition(":")[0] != "xcb":
        yield
        return
    require_libraries(
        Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath), "platforms", "libqxcb.so")
    )
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    # It stays open until Qt has its own, since a server resets when its last client leaves.
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    try:
        if xcb.xcb_connection_has_error(connection):
            raise LayerscopeError(f"The display {os.environ.get('DISPLAY', '')!r} cannot be opened.")
        yield
    finally:
        xcb.xcb_disconnect(connection)


def require_libraries(library: Path) -> None:
    """Names all that the library needs and lacks. The loader would name only the first."""
    try:
        ctypes.CDLL(str(library), os.RTLD_LAZY)
    except OSError as error:
        listed = subprocess.run(["ldd", library], capture_output=True, text=True).stdout
        if not (missing := sorted(set(re.findall(r"(\S+) => not found", listed)))):
            raise LayerscopeError(f"The window cannot start: {error}") from error
        raise LayerscopeError(
            f"The window cannot start without {', '.join(missing)}. "
            f"On Debian or Ubuntu: sudo apt install {' '.join(map(_package_of, missing))}"
        ) from error


def _package_of(library: str) -> str:
    """By Debian's rule: the name and then the version, with a hyphen between two digits."""
    name, _, version = library.lower().partition(".so.")
    return f"{name}{'-' * name[-1].isdigit()}{version}"
