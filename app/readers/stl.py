"""STL, binary or text. Text is read by its keywords rather than by its lines."""

import re

import numpy as np

from app.mending.faces import Array, RawMesh
from app.readers.input_file import InputFile, cut_off
from app.readers.text import is_text, read_words
from app.readers.triangles import (
    require_triangles_within,
    require_vertices_within,
    stacked,
    triangulated,
)
from app.readers.words import WordChunk, key, start_with
from app.wording import counted
from gpu_pipeline import InputError, toolkit

_HEADER_BYTES = 84
# The corners are opaque bytes here, because numpy copies those far faster than unaligned floats.
_RECORD = np.dtype([("normal", "V12"), ("corners", "V36"), ("attribute", "V2")])
_TEXT_FACET = re.compile(rb"outer\s+loop\s+vertex", re.IGNORECASE)
_RECORDS_PER_CHUNK = 1 << 14
_RECORDS_SAMPLED = 64
_LARGEST_PLAUSIBLE_COORDINATE = 1e9
_OTHER, _VERTEX, _FACET, _END, _SOLID, _END_SOLID = range(6)


def read_stl(file: InputFile) -> RawMesh:
    head = file.head()
    declared = int.from_bytes(head[80:_HEADER_BYTES], "little")
    present, spare_bytes = divmod(file.size - _HEADER_BYTES, _RECORD.itemsize)
    # The word "solid" decides nothing: many binary headers start with it.
    if (declared, 0) != (present, spare_bytes) and (is_text(head) or _TEXT_FACET.search(head)):
        return _read_text(file)
    if present < 0:
        raise cut_off("it ends inside its header")
    if declared > toolkit.MAX_TRIANGLES:
        raise InputError(
            f"The header claims {declared:,} triangles, "
            f"past the limit of {toolkit.MAX_TRIANGLES:,} triangles."
            + (" The file is damaged, or is not an STL file." if declared > present else "")
        )
    uncounted = present > declared and _are_triangles(
        _read_corners(file, declared, min(present - declared, _RECORDS_SAMPLED), report=False)
    )
    count = present if uncounted else min(declared, present)
    require_triangles_within(count)
    too_few = cut_off(f"it ends after {present:,} of its {declared:,} triangles")
    if declared > present and (spare_bytes or not present):
        raise too_few
    corners = _read_corners(file, 0, count)
    extra = file.size - _HEADER_BYTES - count * _RECORD.itemsize
    if (extra or uncounted) and _are_shifted(corners):
        raise InputError(
            "Its triangles are garbled, as when a binary file is copied or saved as text. "
            "Download or export it again."
        )
    triangles = _without_blanks(corners, file)
    # With a count that cannot be trusted, only a closed surface shows that nothing is missing.
    if declared > present and not toolkit.is_watertight(triangles):
        raise too_few
    if uncounted and spare_bytes and not toolkit.is_watertight(triangles):
        raise cut_off(f"it ends inside triangle {present + 1:,}")
    if count != declared:
        file.warn(f"The header counts {declared:,} triangles, but the file holds {count:,}. All were read.")
    if extra:
        file.warn(f"Ignored {counted(extra, 'byte')} after the last triangle.")
    return triangles


def _read_corners(file: InputFile, first: int, count: int, *, report: bool = True) -> Array:
    file.stream.seek(_HEADER_BYTES + first * _RECORD.itemsize)
    corners = np.empty(count, _RECORD["corners"])
    for rows in toolkit.chunks(count, _RECORDS_PER_CHUNK):
        wanted = (rows.stop - rows.start) * _RECORD.itemsize
        if len(block := file.stream.read(wanted)) < wanted:
            raise cut_off("it shrank while it was being read")
        corners[rows] = np.frombuffer(block, _RECORD)["corners"]
        if report:
            file.advance()
    return corners.view("<f4").reshape(-1, 3)


def _without_blanks(corners: Array, file: InputFile) -> RawMesh:
    """A download that reserved its space and then stopped has the right length, with zeros in its gaps."""
    rows = corners.reshape(-1, 9)
    suspects = np.flatnonzero(rows[:, 0] == 0)
    if len(blanks := suspects[~rows[suspects].any(axis=1)]) == 0:
        return _soup(corners)
    triangles = _soup(np.delete(rows, blanks, axis=0).reshape(-1, 3))
    doubt = "" if toolkit.is_watertight(triangles) else " The file may be incomplete."
    if doubt and blanks[-1] == len(rows) - 1:
        raise cut_off("it ends in triangles of only zeros, and its surface is open")
    file.warn(f"Ignored {counted(len(blanks), 'triangle')} of only zeros.{doubt}")
    return triangles


def _soup(corners: Array) -> RawMesh:
    return RawMesh(corners, np.arange(len(corners), dtype=np.uint32).reshape(-1, 3))


def _are_shifted(corners: Array) -> bool:
    """After a byte is added or lost, digits are read as exponents, and coordinates become absurd."""
    return bool(np.isfinite(corners[np.abs(corners) > _LARGEST_PLAUSIBLE_COORDINATE]).any())


def _are_triangles(corners: Array) -> bool:
    """Padding has corners that are all alike, and text or noise has absurd ones."""
    plausible = np.abs(corners) < _LARGEST_PLAUSIBLE_COORDINATE
    is_printable = corners.tobytes().isascii() and b"\0" not in corners.tobytes()
    return bool(plausible.mean() > 0.9 and (corners[0::3] != corners[1::3]).any() and not is_printable)


def _read_text(file: InputFile) -> RawMesh:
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


def _classify(words: WordChunk) -> Array:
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
