"""The hidden folders in which files are staged, and what becomes of one whose process has died."""

import shutil
from contextlib import suppress
from pathlib import Path

COMPLETE = "complete"
"""The folder in a workspace whose files are all written, and are being moved out beside the workspace."""


def clear_up(workspace: Path) -> None:
    """A move that has begun is finished, since some of the old files are gone from their place."""
    with suppress(OSError):
        for file in sorted((workspace / COMPLETE).glob("*")):
            file.replace(workspace.parent / file.name)
        shutil.rmtree(workspace)
