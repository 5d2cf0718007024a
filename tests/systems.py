"""Marks for tests whose subject some systems lack."""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest


def _can_link():
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, "link")
        with suppress(OSError):
            link.symlink_to(folder)
        return link.is_symlink()


needs_links = pytest.mark.skipif(
    not _can_link(), reason="Windows makes links only with a privilege, and Wine none"
)
windows_only = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows, or .ci/wine")
