"""The report of an unexpected error, which a user can attach to a bug report. It holds nothing of a model."""

import os
import platform
import re
import subprocess
import sys
import traceback
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import cast

from app.folders import settings_folder

# In a message, these may be a model's name or its geometry: what is quoted, a file's name, and numbers.
_PRIVATE = re.compile(r"""(?<!\w)(['"]).*\1|\S*[/\\].*|\S+\.\w+|\d+""")
# Their messages name only the program's own things.
_ABOUT_CODE = (AttributeError, ImportError, NameError, TypeError)
_LONGEST_MESSAGE, _SECONDS_FOR_ADAPTERS = 200, 20
_written: set[Path] = set()


def report_path() -> Path:
    return settings_folder() / "error-report.txt"


def traceback_of(error: BaseException) -> str:
    """With its causes. It has no variables, and of a message only the words."""
    chain, last = list[BaseException](), cast(BaseException | None, error)
    while last is not None and last not in chain:
        chain.append(last)
        last = last.__cause__ or (None if last.__suppress_context__ else last.__context__)
    return "\nThat led to:\n".join(map(_described, reversed(chain)))


def _described(error: BaseException) -> str:
    message = str(error).partition("\n")[0]
    message = message if isinstance(error, _ABOUT_CODE) else _PRIVATE.sub("…", message)
    frames = "".join(traceback.format_tb(error.__traceback__))
    return f"{frames}{type(error).__name__}: {message[:_LONGEST_MESSAGE]}\n"


def leave_report(trouble: str) -> str:
    """Returns a sentence for the user. The first of a run is kept, since later errors follow from it."""
    if (path := report_path()) not in _written:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(report_text(trouble), "utf-8", "backslashreplace")
        except (OSError, metadata.PackageNotFoundError) as error:
            return f"No report could be written: {error}."
        _written.add(path)
    return f"A report is in {path}."


def report_text(trouble: str) -> str:
    sections = (
        f"Layerscope {metadata.version('layerscope')}, {datetime.now(UTC):%Y-%m-%d %H:%M} UTC\n"
        f"Python {platform.python_version()} on {platform.platform()}\n{_libraries()}",
        f"Adapters:\n{_adapters()}",
        trouble.replace(f'File "{Path.home()}{os.sep}', f'File "~{os.sep}'),
    )
    return "\n\n".join(one.strip("\n") for one in sections) + "\n"


def _libraries() -> str:
    needed = (re.split(r"[^\w.-]", one)[0] for one in metadata.requires("layerscope") or () if ";" not in one)
    return ", ".join(
        f"{one.name} {one.version}" for name in needed for one in metadata.distributions(name=name)
    )


def _adapters() -> str:
    """From another process, since the driver may be what failed in this one."""
    program = f"import sys; sys.path[:] = {sys.path!a}; from app.cli import main; main(['devices'])"
    try:
        done = subprocess.run(
            [sys.executable, "-c", program],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_SECONDS_FOR_ADAPTERS,
        )
    except subprocess.TimeoutExpired:
        return "The driver did not answer."
    return done.stdout or f"Listing them failed with status {done.returncode}."
