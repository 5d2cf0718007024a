"""Some whole lines of text, split into words with numpy and read as numbers."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from app.mending.faces import Array
from app.readers.input_file import quoted
from gpu_pipeline import InputError

_LONGEST_NUMBER = 128
_MOST_DIGITS = 12
_KEY_BYTES = 8
_KEY_MASKS = np.array([(1 << 8 * length) - 1 for length in range(_KEY_BYTES + 1)], np.uint64)
# How C runtimes print what is not finite: 1.#QNAN, -1.#IND00, -nan(ind).
_NOT_FINITE = re.compile(rb"[+-]?(1[.,]#(qnan|snan|ind|inf|j|r|io|qo).*|nan\(.*\))")
_FORTRAN_EXPONENT = re.compile(rb"(?<=[\d.])d(?=[+-]?\d)")


@dataclass
class DecimalMarks:
    """Which decimal marks a file's numbers have used so far."""

    point: bool = False
    comma: bool = False


class WordChunk:
    """Words are known by their position in the text. Lines without a word are not counted."""

    def __init__(self, text: bytes, first_line: int, marks: DecimalMarks) -> None:
        """`text` is in lower case. A line feed ends a line, and a carriage return continues one."""
        self._text = b"\n" + text + b"\n" * (_LONGEST_NUMBER + 1)
        self._first_line = first_line
        self._marks = marks
        self._bytes = np.frombuffer(self._text, np.uint8)
        blank = self._bytes <= ord(" ")
        borders = np.flatnonzero(blank[1:] != blank[:-1]) + 1
        self._starts = borders[0::2].copy()
        self._lengths = borders[1::2] - self._starts
        begins_line = np.zeros(len(self) + 1, bool)
        begins_line[np.searchsorted(self._starts, np.flatnonzero(self._bytes == ord("\n")))] = True
        self.line_firsts = np.flatnonzero(begins_line[:-1])
        self.line_lengths = np.diff(self.line_firsts, append=len(self))

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, word: int) -> bytes:
        return self._text[self._starts[word] : self._starts[word] + self._lengths[word]]

    def line(self, index: int) -> list[bytes]:
        return [self[self.line_firsts[index] + word] for word in range(self.line_lengths[index])]

    def line_number(self, word: int) -> int:
        before = self._text[1 : self._starts[word]]
        return self._first_line + before.count(b"\n") + before.count(b"\r")

    def error(self, word: int, problem: str) -> InputError:
        return InputError(f"Line {self.line_number(word):,}: {problem}.")

    def require(self, valid: Array, words: Array, problem: str) -> None:
        if not valid.all():
            raise self.error(words[np.argmin(valid)], problem)

    def keys(self, words: Array | slice) -> Array:
        """The first eight letters of each word as one integer, to compare with `key`."""
        windows = np.ndarray(len(self._text) - _KEY_BYTES, "<u8", self._text, strides=(1,))
        return windows[self._starts[words]] & _KEY_MASKS.take(self._lengths[words], mode="clip")

    def floats(self, words: Array) -> Array:
        """The words as numbers, in an array of the same shape."""
        flat = words.ravel()
        lengths = self._lengths[flat]
        self.require(lengths <= _LONGEST_NUMBER, flat, "a word is too long to be a number")
        width = int(lengths.max(initial=1))
        letters = sliding_window_view(self._bytes, width)[self._starts[flat]]
        letters *= np.arange(width, dtype=np.uint8) < lengths.astype(np.uint8)[:, None]
        spellings = letters.view(f"S{width}").ravel().tolist()
        self._marks.point = self._marks.point or bool((letters == ord(".")).any())
        try:
            values = np.fromiter(map(float, spellings), float, len(flat))
        except ValueError:
            values = np.fromiter(map(self._unusual_float, spellings, flat), float, len(flat))
        if self._marks.point and self._marks.comma:
            problem = "the numbers mix commas and points. Write them with a decimal point and no commas"
            raise self.error(flat[np.argmax((letters == ord(",")).any(axis=1))], problem)
        return values.reshape(words.shape)

    def integers(self, words: Array) -> Array:
        """The words as integers, in an array of the same shape. A slash ends a number, as in OBJ's 7/1/2."""
        flat = words.ravel()
        negative = self._bytes[self._starts[flat]] == ord("-")
        firsts = self._starts[flat] + negative
        places = firsts.copy()
        values = np.zeros(len(flat), np.int64)
        for _ in range(_MOST_DIGITS):
            digits = self._bytes.take(places) - np.uint8(ord("0"))
            going = digits < 10
            if not going.any():
                break
            values *= going * np.uint8(9) + np.uint8(1)
            values += digits * going
            places += going
        np.negative(values, out=values, where=negative)
        ends = self._bytes.take(places)
        for at in np.flatnonzero((places == firsts) | ((ends > ord(" ")) & (ends != ord("/")))):
            values[at] = self._unusual_integer(flat[at])
        return values.reshape(words.shape)

    def _unusual_float(self, spelling: bytes, word: int) -> float:
        if _NOT_FINITE.fullmatch(spelling):
            return np.nan
        spelling = _FORTRAN_EXPONENT.sub(b"e", spelling.removesuffix(b","))
        self._marks.comma |= b"," in spelling
        try:
            return float(spelling.replace(b",", b"."))
        except ValueError:
            hint = ". Write it with a decimal point and no commas" if b"," in spelling else ""
            raise self.error(word, f"{quoted(self[word])} is not a number{hint}") from None

    def _unusual_integer(self, word: int) -> int:
        try:
            value = float(self[word].partition(b"/")[0].removesuffix(b","))
        except ValueError:
            value = np.nan
        if not (value.is_integer() and abs(value) < 10**_MOST_DIGITS):
            raise self.error(word, f"{quoted(self[word])} is not a valid count or vertex index")
        return int(value)


def key(word: bytes) -> np.uint64:
    return np.uint64(int.from_bytes(word[:_KEY_BYTES], "little"))


def start_with(keys: Array, prefix: bytes) -> Array:
    return (keys & _KEY_MASKS[len(prefix)]) == key(prefix)
