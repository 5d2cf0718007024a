"""A file that is being read: its bytes, its progress, and what the user should be told about it."""

import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from app.plate.printer_formats import FILE_FORMATS, UNWRITTEN_FORMATS
from app.wording import listed
from gpu_pipeline import CancelToken, InputError, Progress

MAX_FILE_BYTES = 4 << 30
PROJECT_EXTENSION = ".layerscope"
REPRODUCER_EXTENSION = ".layercase"
# The rest of the progress bar is for repair and placement.
_PARSING_SHARE = 0.9
_LONGEST_QUOTE = 40
_MOST_QUOTED = 5
# The start of the content, the extensions that it suits, and what it is.
_SIGNATURES = (
    (rb"<!doctype html|<html|<head|<body", (), "a web page (HTML), such as a login page. Download it again"),
    (rb"version https://git-lfs", (), "a Git LFS pointer. Fetch the file itself with `git lfs pull`"),
    (rb"(?s)PK\x03\x04.{26}layerscope\.json", (".layerscope",), "a project. Rename it to .layerscope"),
    (rb"(?s)PK\x03\x04.{26}config\.ini", (), "a Prusa printer file. Rename it to .sl1"),
    (rb"V3\.0\x07\x00{3}DLP", (), "an Elegoo printer file. Rename it to .goo"),
    (rb"ANYCUBIC\x00", (), "an Anycubic printer file. Give it its printer's extension, such as .pwmx"),
    (rb"\x86\x00\xfd\x12", (), "a Chitubox printer file. Rename it to .ctb"),
    (
        rb"PK\x03\x04",
        (".3mf", ".amf", ".layerscope"),
        "a ZIP archive. Unpack it, or if it is a 3MF, rename it to .3mf",
    ),
    (rb"\x1f\x8b\x08|Rar!\x1a|7z\xbc\xaf", (), "a compressed archive. Unpack it first"),
    (rb"\x89PNG|\xff\xd8\xff|%PDF", (), "a picture or a PDF"),
    (rb"\x00\x05\x16\x07", (), "a macOS resource file. Open the one without '._' in its name"),
    (rb"\x00+\Z", (), "only zeros, as an unfinished download leaves. Download it again"),
    (rb"(?:<\?xml[^>]*>\s*)?<amf\b", (".amf",), "an AMF file. Rename it to .amf"),
    (rb"<\?xml", (".amf",), "an XML document"),
    (rb"glTF[\x01\x02]\x00", (".glb", ".gltf"), "a GLB file. Rename it to .glb"),
    (rb"ply[\r\n]", (".ply",), "a PLY file. Rename it to .ply"),
    (rb"solid\b.*\s+facet", (".stl",), "an STL file. Rename it to .stl"),
    (rb"ISO-10303-21", (".step", ".stp"), "a STEP file. Rename it to .step"),
)


@dataclass
class InputFile:
    path: Path
    stream: BinaryIO
    size: int
    cancel: CancelToken
    progress: Progress | None
    warnings: list[str] = field(default_factory=list)
    unusable: list[str] = field(default_factory=list)
    """Content that is left out, as plural nouns. It is named in a warning, or in the error if it is all."""
    ends_inside_line: bool = False
    """True once a last line with no line end has been read, which hints that the file was cut off."""
    _done: float = 0.0

    def head(self, length: int = 1024) -> bytes:
        """The first bytes. Rewinds the stream."""
        self.stream.seek(0)
        head = self.stream.read(length)
        self.stream.seek(0)
        return head

    def advance(self, fraction: float | None = None) -> None:
        """Called between chunks. The fraction defaults to the stream's position."""
        self.cancel.raise_if_cancelled()
        if self.progress is not None:
            fraction = self.stream.tell() / self.size if fraction is None else fraction
            self._done = max(self._done, min(fraction, 1.0))
            self.progress(self._done * _PARSING_SHARE)

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def leave_out(self, content: str) -> None:
        if content not in self.unusable:
            self.unusable.append(content)


@contextmanager
def errors_naming(path: Path) -> Iterator[None]:
    """Any failure to read becomes an InputError whose message starts with the file's name."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}.") from error
    except MemoryError as error:
        raise InputError(f"{path.name}: There is not enough memory to read it.") from error


def checked_size(path: Path) -> int:
    status = path.stat()
    # Opening a pipe would wait for ever.
    if not stat.S_ISREG(status.st_mode):
        raise InputError("It is a folder or a device, not a file.")
    require_bytes_within(status.st_size, "The file holds")
    return status.st_size


def require_bytes_within(size: int, subject: str) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{subject} {size:,} bytes, past the limit of {MAX_FILE_BYTES >> 30} GiB.")


def cut_off(detail: str) -> InputError:
    return InputError(f"The file is cut off: {detail}. Download or export it again.")


def quoted(text: object) -> str:
    """Text from the file, shortened and safe to print."""
    text = text.decode(errors="replace") if isinstance(text, bytes) else str(text)
    return quoted_whole(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…")


def quoted_whole(text: object) -> str:
    """Backslashes stay single, so that a Windows path reads as it is typed."""
    return repr(str(text)).replace("\\\\", "\\")


def some_quoted(names: list[str]) -> str:
    more = [f"{len(names) - _MOST_QUOTED:,} more"] if len(names) > _MOST_QUOTED else []
    return listed([*map(quoted, names[:_MOST_QUOTED]), *more])


def is_project(path: Path) -> bool:
    """Whether it is one of Layerscope's own projects, rather than a model or a slicer's project."""
    return path.suffix.lower() == PROJECT_EXTENSION


def is_print_file(path: Path) -> bool:
    """Whether it is named as a resin printer's file, of a format that can be read or not."""
    return path.suffix.lower()[1:] in (*FILE_FORMATS, *UNWRITTEN_FORMATS)


def is_reproducer(path: Path) -> bool:
    return path.suffix.lower() == REPRODUCER_EXTENSION


def describe_wrong_format(path: Path, head: bytes) -> str | None:
    """Tells from its first bytes what a file that could not be read really is."""
    extension = path.suffix.lower()
    head = head.lstrip(b"\xef\xbb\xbf \t\r\n")
    for signature, extensions, description in _SIGNATURES:
        if extension not in extensions and re.match(signature, head, re.IGNORECASE):
            return f"It is not a valid {extension[1:].upper()} file but {description}."
    return None
