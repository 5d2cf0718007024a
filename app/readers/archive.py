"""The ZIP archive around a 3MF's parts, an AMF or a project."""

import posixpath
import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from urllib.parse import unquote

from app.readers.input_file import InputFile, cut_off, quoted, require_bytes_within
from gpu_pipeline import InputError

BLOCK_BYTES = 1 << 16
LONGEST_SETTINGS = 1 << 26
_ENCRYPTED_FLAG = 1
_UTF8_FLAG = 1 << 11
_EXTRA_HEADER = struct.Struct("<HH")
_UNICODE_PATH_FIELD = 0x7075


class Archive:
    def __init__(self, file: InputFile) -> None:
        self._file = file
        if not zipfile.is_zipfile(file.stream):
            raise cut_off("the archive's list of contents is missing")
        with _archive_errors():
            self._archive = zipfile.ZipFile(file.stream)
        # zipfile never unpacks more than an entry declares, so the declarations bound the work.
        self._total_bytes = sum(entry.file_size for entry in self._archive.infolist())
        require_bytes_within(self._total_bytes, "The archive unpacks to")
        self._entries = {
            part_name(name): entry for entry in self._archive.infolist() for name in _names(entry)
        }
        self._bytes_read = 0

    def __contains__(self, name: str) -> bool:
        return part_name(name) in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def count_distinct(self, names: Iterable[str]) -> int:
        """How many parts these names stand for, since one part may have several spellings."""
        return len({self._entries[name] for name in names})

    def size_of(self, name: str) -> int:
        return self._entry(name).file_size

    def text(self, name: str) -> str:
        """The text of a part that holds settings. Empty if there is no such part."""
        if name not in self:
            return ""
        if self.size_of(name) > LONGEST_SETTINGS:
            raise InputError(f"Part {quoted(name)} is larger than the limit of {LONGEST_SETTINGS >> 20} MiB.")
        return b"".join(self.blocks(name)).decode("utf-8-sig", "replace")

    def blocks(self, name: str) -> Iterator[bytes]:
        entry = self._entry(name)
        if entry.flag_bits & _ENCRYPTED_FLAG:
            raise InputError("The archive is protected by a password.")
        # zipfile cannot unpack the other methods a little at a time.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("The archive is compressed by a method that cannot be read. Use Deflate.")
        return self._blocks(entry)

    def _entry(self, name: str) -> zipfile.ZipInfo:
        if (entry := self._entries.get(part_name(name))) is None:
            raise InputError(f"The archive has no part {quoted(name)}, which its model needs.")
        return entry

    def _blocks(self, entry: zipfile.ZipInfo) -> Iterator[bytes]:
        with _archive_errors():
            part = self._archive.open(entry)
        with part:
            while True:
                with _archive_errors():
                    block = part.read(BLOCK_BYTES)
                if not block:
                    return
                self._bytes_read += len(block)
                self._file.advance(self._bytes_read / self._total_bytes)
                yield block


def part_name(reference: str) -> str:
    """One spelling for each part: names are URIs, and their letter case does not count."""
    return posixpath.normpath("/" + unquote(reference).replace("\\", "/").lstrip("/"))[1:].lower()


def _names(entry: zipfile.ZipInfo) -> Iterator[str]:
    """The model's XML names its parts in Unicode, which archivers do not always flag as such."""
    yield entry.filename
    if not entry.flag_bits & _UTF8_FLAG:
        yield entry.orig_filename.encode("cp437").decode(errors="replace")
    # Bambu Studio and OrcaSlicer write Windows's code page and this field, which zipfile reads from 3.12 on.
    extra = entry.extra
    while len(extra) >= _EXTRA_HEADER.size:
        field, length = _EXTRA_HEADER.unpack_from(extra)
        content, extra = extra[_EXTRA_HEADER.size :][:length], extra[_EXTRA_HEADER.size + length :]
        if field == _UNICODE_PATH_FIELD:
            # After a version byte and a checksum.
            yield content[5:].decode(errors="replace")


@contextmanager
def _archive_errors() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError) as error:
        raise InputError(f"The archive is damaged ({error}). Download or export it again.") from error
