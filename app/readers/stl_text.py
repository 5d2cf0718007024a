"""Text STL, read by its keywords rather than by its lines."""

import numpy as np

from app.mending.faces import Array, Triangles
from app.readers.input_file import InputFile, cut_off
from app.readers.polygons import triangulated
from app.readers.text import read_words
from app.readers.triangles import require_vertices_within, stacked
from app.readers.words import Words, key, start_with
from gpu_pipeline import InputError, toolkit

_OTHER, _VERTEX, _FACET, _END, _SOLID, _END_SOLID = range(6)


def read_text_stl(file: InputFile) -> Triangles:
    corners, keywords = [], []
    corner_count = 0
    unfinished: InputError | None = None
    for words in read_words(file):
        if unfinished:
            raise unfinished
        kinds = _classify(words)
        vertices = np.flatnonzero(kinds == _VERTEX)
        if len(vertices) and vertices[-1] + 3 >= len(words):
            # Raised only if another chunk follows. Otherwise the file is cut off, which has its own message.
            unfinished = words.error(vertices[-1], "a vertex needs three numbers")
            vertices = vertices[:-1]
        corners.append(words.floats(vertices[:, None] + [1, 2, 3]))
        followed = vertices[vertices + 5 < len(words)]
        words.require(kinds[followed + 4] != _OTHER, followed, "a vertex must have exactly three numbers")
        keywords.append(kinds[kinds != _OTHER])
        require_vertices_within(corner_count := corner_count + len(vertices))

    sequence = stacked(keywords)
    if len(sequence) == 0:
        raise InputError("It is not an STL file: it is text, but has no facets.")
    if sequence[-1] in (_VERTEX, _FACET):
        raise cut_off("it ends inside a facet")
    if unfinished:
        raise unfinished
    borders = np.flatnonzero(np.diff(sequence == _VERTEX, prepend=False, append=False))
    sizes = borders[1::2] - borders[0::2]
    if (sizes < 3).any():
        raise InputError(f"Facet {np.argmax(sizes < 3) + 1:,} has fewer than three corners.")
    triangles = triangulated(stacked(corners, 3), np.arange(corner_count, dtype=np.uint32), sizes, file)
    if sequence[-1] != _END_SOLID:
        # Some writers leave the word out. Then only a closed surface shows that nothing is missing.
        if not toolkit.is_watertight(triangles):
            raise cut_off("it has no last 'endsolid', and its surface is open")
        file.warn("The file does not end with 'endsolid', so it may be incomplete.")
    return triangles


def _classify(words: Words) -> Array:
    keys = words.keys(slice(None))
    kinds = np.zeros(len(words), np.uint8)
    kinds[keys == key(b"vertex")] = _VERTEX
    kinds[keys == key(b"facet")] = _FACET
    kinds[start_with(keys, b"end")] = _END
    kinds[start_with(keys, b"solid")] = _SOLID
    kinds[keys == key(b"endsolid")] = _END_SOLID
    # Some writers put a space in "end facet" and "end solid".
    after_end = np.flatnonzero(keys[:-1] == key(b"end")) + 1
    kinds[after_end] = np.where(kinds[after_end] == _SOLID, _END_SOLID, _OTHER)

    # A name may hold any word. It runs to the end of its line, or to a facet on the same line.
    names = np.flatnonzero(kinds >= _SOLID)
    if len(names):
        facets = np.flatnonzero((keys[:-1] == key(b"facet")) & (keys[1:] == key(b"normal")))
        stops = np.sort(np.concatenate([words.line_firsts, facets, [len(words)]]))
        for name, stop in zip(names, stops[np.searchsorted(stops, names, "right")], strict=True):
            kinds[name + 1 : stop] = _OTHER
    return kinds
