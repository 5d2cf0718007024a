"""The body of a text PLY file: one row on each line."""

import numpy as np

from app.mending.faces import Array
from app.readers.input_file import InputFile
from app.readers.ply.header import Column, Element, Header, Table, joined
from app.readers.text import Lines
from app.readers.words import Words
from gpu_pipeline import toolkit

_INCOMPLETE = "the row is incomplete: it has fewer numbers than the header says"


def read_text_body(file: InputFile, header: Header) -> dict[str, Table]:
    lines = Lines(file)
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


def _read_rows(element: Element, words: Words, firsts: Array, lengths: Array) -> Table:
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
