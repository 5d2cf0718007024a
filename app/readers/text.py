"""Walks through a text file in chunks, whatever its line ends and letter case."""

import codecs
import re
from collections.abc import Iterator
from functools import partial

from app.mending.faces import Array, RawMesh
from app.readers.input_file import InputFile, cut_off
from app.readers.words import DecimalMarks, WordChunk
from gpu_pipeline import InputError, toolkit

# Small enough to stay in the cache, and for no call to hold the GIL more than a few milliseconds.
CHUNK_BYTES = 1 << 18
_LONGEST_LINE = 1 << 24
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_PLAIN_FORMS = {"\ufeff": b" ", "\N{NO-BREAK SPACE}": b" ", "\N{MINUS SIGN}": b"-"}
# The # of 1.#QNAN starts no comment.
_COMMENT = re.compile(rb"#(?<!1[.,]#)[^\n]*")
# Some STL writers print a name with the zeros that fill its buffer.
_PADDED_NAME = re.compile(rb"(?im)(solid[^\n\0]{0,256})\0{1,256}$")
# A backslash continues a line only if a number follows, since a name may end in a backslash too.
_CONTINUATION = re.compile(rb"\\[ \t]*\n(?=[ \t]*[-+.\d\\])")
_LAST_BACKSLASH = re.compile(rb"\\(?=[ \t]*\n)")


def is_text(head: bytes) -> bool:
    return head.startswith(_UTF16_MARKS) or b"\0" not in head


def decoded_blocks(file: InputFile) -> Iterator[bytes]:
    """The file in blocks of UTF-8, even if it is UTF-16."""
    wide = file.head().startswith(_UTF16_MARKS)
    blocks = iter(partial(file.stream.read, CHUNK_BYTES), b"")
    return map(str.encode, codecs.iterdecode(blocks, "utf-16", "replace")) if wide else blocks


def read_words(file: InputFile) -> Iterator[WordChunk]:
    """Whole lines, without comments, and joined where they end in a backslash."""
    marks = DecimalMarks()
    line_number = 1
    for lines in _whole_lines(file):
        text = _PADDED_NAME.sub(rb"\1", lines) if b"\0" in lines else lines
        if (zero := text.find(b"\0")) >= 0:
            line_number += text.count(b"\n", 0, zero)
            raise InputError(f"Line {line_number:,} holds zero bytes: the file is damaged, or is not text.")
        if len(words := WordChunk(_plain(text), line_number, marks)):
            file.ends_inside_line = not text.endswith((b"\n", b"\r"))
            yield words
        line_number += text.count(b"\n")
        file.advance()
    if marks.comma:
        file.warn("The numbers are written with commas, which were read as decimal points.")


def warn_if_cut_short(triangles: RawMesh, file: InputFile) -> None:
    """For formats without an end mark, where a number that lost its last digits is still a number."""
    if file.ends_inside_line and not toolkit.is_watertight(triangles):
        file.warn("The file ends inside a line and its surface is open, so it may be incomplete.")


def _whole_lines(file: InputFile) -> Iterator[bytes]:
    rest = b""
    for block in decoded_blocks(file):
        text = rest + block
        if b"\r" in text:
            # A CR at the very end is kept, since its LF may be in the next block.
            text = text.replace(b"\r\n", b"\n")
            text = text[:-1].replace(b"\r", b"\n") + text[-1:]
        end = text.rfind(b"\n")
        while end > 0 and text[max(0, end - 80) : end].rstrip(b" \t").endswith(b"\\"):
            end = text.rfind(b"\n", 0, end)
        rest = text[end + 1 :]
        if len(rest) > _LONGEST_LINE:
            raise InputError(f"A line is longer than the limit of {_LONGEST_LINE >> 20} MiB.")
        yield text[: end + 1]
    yield rest.rstrip(b"\0")


def _plain(text: bytes) -> bytes:
    if not text.isascii():
        for character, plain in _PLAIN_FORMS.items():
            text = text.replace(character.encode(), plain)
    if b"#" in text:
        text = _COMMENT.sub(b"", text)
    if b"\\" in text:
        text = _LAST_BACKSLASH.sub(b"", _CONTINUATION.sub(b"\r", text))
    return text.lower()


class CountedLines:
    """Hands out a file's lines by count, for formats whose header says how many there are."""

    def __init__(self, file: InputFile) -> None:
        self._file = file
        self._chunks = read_words(file)
        self._words = WordChunk(b"", 1, DecimalMarks())
        self._taken = 0

    def take(self, count: int, what: str) -> Iterator[tuple[WordChunk, Array, Array]]:
        """In batches: the words, each line's first word, and each line's number of words."""
        left = count
        while left:
            if not self._has_more():
                raise cut_off(f"it ends after {count - left:,} of its {count:,} {what}")
            lines = slice(self._taken, min(self._taken + left, len(self._words.line_firsts)))
            left -= lines.stop - lines.start
            self._taken = lines.stop
            yield self._words, self._words.line_firsts[lines], self._words.line_lengths[lines]

    def take_header_line(self) -> list[bytes]:
        if not self._has_more():
            raise cut_off("it ends inside its header")
        self._taken += 1
        return self._words.line(self._taken - 1)

    def finish(self) -> None:
        if self._has_more():
            number = self._words.line_number(self._words.line_firsts[self._taken])
            self._file.warn(f"The header's counts end before line {number:,}. The rest was not read.")

    def _has_more(self) -> bool:
        if self._taken == len(self._words.line_firsts):
            if (words := next(self._chunks, None)) is None:
                return False
            self._words, self._taken = words, 0
        return True
