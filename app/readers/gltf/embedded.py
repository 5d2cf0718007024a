"""Buffers written into the JSON as data URIs."""

import base64

import numpy as np

from app.mending.faces import Array
from app.readers.input_file import InputFile
from gpu_pipeline import toolkit

_LETTERS_PER_CHUNK = 1 << 18
_OPENING = b'"data:'
_MARKER = b";base64,"
_LONGEST_MEDIA_TYPE = 128
# Spare padding is ignored, and some writers leave theirs out.
_PADDING = b"=="


class EmbeddedData:
    """Lifts long URIs out of the text, because parsing them as JSON would hold the GIL for too long."""

    def __init__(self, text: bytes, file: InputFile) -> None:
        self._file = file
        self._lifted: dict[str, memoryview] = {}
        pieces = []
        copied = end = 0
        while (start := text.find(_OPENING, end)) >= 0 and (end := text.find(b'"', start + 1)) >= 0:
            marker = text.find(_MARKER, start, start + _LONGEST_MEDIA_TYPE)
            # Escapes are left to the JSON parser.
            if marker >= 0 and end - start > _LETTERS_PER_CHUNK and text.find(b"\\", start - 1, end) < 0:
                stand_in = f"data:lifted,{len(self._lifted)}"
                self._lifted[stand_in] = memoryview(text)[marker + len(_MARKER) : end]
                pieces += [text[copied : start + 1], stand_in.encode()]
                copied = end
        self.json_text = b"".join([*pieces, text[copied:]])

    def decode(self, uri: str) -> Array:
        if (letters := self._lifted.get(uri)) is None:
            return np.frombuffer(base64.b64decode(uri.partition(",")[2].encode() + _PADDING), np.uint8)
        data = np.empty(len(letters) * 3 // 4, np.uint8)
        length = 0
        for span in toolkit.chunks(len(letters), _LETTERS_PER_CHUNK):
            self._file.advance(span.start / len(letters))
            piece = base64.b64decode(bytes(letters[span]) + _PADDING)
            if span.stop < len(letters) and len(piece) * 4 != _LETTERS_PER_CHUNK * 3:
                raise ValueError("a buffer holds characters that are not base64")
            data[length : length + len(piece)] = np.frombuffer(piece, np.uint8)
            length += len(piece)
        return data[:length]
