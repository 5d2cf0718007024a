"""The body of a PLY file: binary, or text with one row on each line."""

import struct

import numpy as np

from app.mending.faces import Array
from app.readers.input_file import InputFile, cut_off
from app.readers.ply.header import Column, Header, PlyElement, Table, joined
from app.readers.text import CountedLines
from app.readers.words import WordChunk
from app.wording import counted
from gpu_pipeline import InputError, toolkit

_ROWS_PER_BATCH = 1 << 16
_INCOMPLETE = "the row is incomplete: it has fewer numbers than the header says"


def read_binary_body(file: InputFile, header: Header) -> dict[str, Table]:
    file.stream.seek(header.length)
    body = _Body(np.fromfile(file.stream, np.uint8), header.byte_order)
    tables = {}
    for element in header.elements:
        has_lists = any(item.size_code for item in element.properties)
        batch_size = _ROWS_PER_BATCH if has_lists else element.count
        batches = []
        for first in range(0, element.count, batch_size):
            batches.append(body.read_rows(element, min(batch_size, element.count - first)))
            file.advance(body.place / file.size)
        tables[element.name] = joined(batches)
    # One line end after the body is common.
    if (extra := len(body.data) - body.place) > len(b"\r\n"):
        file.warn(f"The header's counts leave {counted(extra, 'byte')} at the end, which were not read.")
    return tables


class _Body:
    def __init__(self, data: Array, byte_order: str) -> None:
        self.data = data
        self.place = 0
        self._order = byte_order

    def read_rows(self, element: PlyElement, count: int) -> Table:
        """Rows are nearly always all alike, and can then be read without visiting each."""
        first_places, row_bytes = self._walk(element, 1)
        if self.place + count * row_bytes <= len(self.data):
            table = self._read_alike(element, count, first_places[0].tolist(), row_bytes)
            if table is not None:
                self.place += count * row_bytes
                return table
        elif not any(item.size_code for item in element.properties):
            raise cut_off(f"it ends inside its {element.plural}")
        return self._read_varied(element, count)

    def _read_alike(self, element: PlyElement, count: int, places: list[int], row_bytes: int) -> Table | None:
        table = {}
        for item, place in zip(element.properties, places, strict=True):
            sizes, size = np.empty(0, int), 1
            if item.size_code:
                sizes = np.ndarray(count, self._order + item.size_code, self.data, place, (row_bytes,)).copy()
                size = int(sizes[0])
                if (sizes != size).any():
                    return None
            if item.name in element.wanted:
                dtype = np.dtype(self._order + item.code)
                place += sizes.itemsize if item.size_code else 0
                # numpy copies a list far faster as one opaque item than number by number.
                lists = np.ndarray(count, f"V{size * dtype.itemsize}", self.data, place, (row_bytes,))
                values = np.frombuffer(lists.copy(), dtype) if size > 1 or size == 0 else lists.view(dtype)
                table[item.name] = Column(values.astype(item.code, copy=False), sizes)
        return table

    def _read_varied(self, element: PlyElement, count: int) -> Table:
        places, length = self._walk(element, count)
        self.place += length
        table = {}
        for item, starts in zip(element.properties, places.T, strict=True):
            if item.name in element.wanted:
                sizes = np.ones(count, np.int64)
                if item.size_code:
                    sizes = self._gather(starts, sizes, item.size_code).astype(np.int64)
                    starts = starts + np.dtype(item.size_code).itemsize
                table[item.name] = Column(self._gather(starts, sizes, item.code), sizes)
        return table

    def _gather(self, starts: Array, sizes: Array, code: str) -> Array:
        dtype = np.dtype(self._order + code)
        return self.data[toolkit.ranges(starts, sizes * dtype.itemsize)].view(dtype).astype(code, copy=False)

    def _walk(self, element: PlyElement, count: int) -> tuple[Array, int]:
        """Where each property of the next rows starts, and how many bytes the rows take."""
        steps = [
            (struct.Struct(self._order + item.size_code), struct.calcsize(self._order + item.code))
            for item in element.properties
        ]
        data, place, places = self.data.data, self.place, []
        for size_format, value_bytes in steps * count:
            places.append(place)
            if place + size_format.size > len(data):
                place += size_format.size
                break
            (size,) = size_format.unpack_from(data, place) or (1,)
            if size < 0:
                raise InputError(f"The {element.plural} are damaged: a list has a negative length.")
            place += size_format.size + size * value_bytes
        if place > len(data):
            raise cut_off(f"it ends inside its {element.plural}")
        return np.array(places).reshape(count, -1), place - self.place


def read_text_body(file: InputFile, header: Header) -> dict[str, Table]:
    lines = CountedLines(file)
    while lines.take_header_line() != [b"end_header"]:
        pass
    tables = {
        element.name: joined(
            [_read_rows(element, *rows) for rows in lines.take(element.count, element.plural)]
        )
        for element in header.elements
    }
    lines.finish()
    return tables


def _read_rows(element: PlyElement, words: WordChunk, firsts: Array, lengths: Array) -> Table:
    table = {}
    places, ends = firsts, firsts + lengths
    for item in element.properties:
        words.require(places < ends, firsts, _INCOMPLETE)
        if item.size_code:
            sizes = words.integers(places)
            words.require((sizes >= 0) & (places + sizes < ends), firsts, _INCOMPLETE)
            if item.name in element.wanted:
                table[item.name] = Column(words.integers(toolkit.ranges(places + 1, sizes)), sizes)
            places = places + sizes
        elif item.name in element.wanted:
            table[item.name] = Column(words.floats(places), np.empty(0, int))
        places = places + 1
    words.require(places == ends, firsts, "the row has more numbers than the header says")
    return table
