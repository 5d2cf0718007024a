"""Geomview's Object File Format, as text."""

import re

from app.mending.faces import RawMesh
from app.readers.input_file import InputFile, quoted
from app.readers.text import CountedLines, warn_if_cut_short
from app.readers.triangles import (
    require_indices_within,
    require_triangles_within,
    require_vertices_within,
    stacked,
    triangulated,
)
from gpu_pipeline import InputError, toolkit

# Texture coordinates, colours and normals only add numbers to the end of a vertex's line.
_KEYWORD = re.compile(rb"(st)?[cn]{0,2}off")
_COUNTS = re.compile(rb"\+?(\d{1,18}) \+?(\d{1,18})( \S+)?")


def read_off(file: InputFile) -> RawMesh:
    if re.search(rb"(?i)off\s+binary", file.head(32)):
        raise InputError("Binary OFF files cannot be read. Save it as text.")
    lines = CountedLines(file)
    vertex_count, face_count = _read_counts(lines)
    require_triangles_within(face_count)
    require_vertices_within(vertex_count)
    vertices, indices, sizes = [], [], []
    for words, firsts, lengths in lines.take(vertex_count, "vertices"):
        words.require(lengths >= 3, firsts, "a vertex is incomplete: it needs three numbers")
        vertices.append(words.floats(firsts[:, None] + [0, 1, 2]))
    for words, firsts, lengths in lines.take(face_count, "faces"):
        sizes.append(words.integers(firsts))
        words.require(sizes[-1] >= 0, firsts, "a face has a negative number of vertices")
        words.require(sizes[-1] < lengths, firsts, "a face is incomplete: it has fewer vertices than it says")
        indices.append(words.integers(toolkit.ranges(firsts + 1, sizes[-1])))
        require_indices_within(indices[-1], vertex_count)
    lines.finish()
    triangles = triangulated(stacked(vertices, 3), stacked(indices), stacked(sizes), file)
    warn_if_cut_short(triangles, file)
    return triangles


def _read_counts(lines: CountedLines) -> tuple[int, int]:
    """The keyword is optional. The counts may follow it on its line, even with no space between."""
    line = b" ".join(lines.take_header_line())
    if keyword := _KEYWORD.match(line):
        line = line[keyword.end() :].strip() or b" ".join(lines.take_header_line())
    if not (counts := _COUNTS.fullmatch(line)):
        raise InputError(f"It is not an OFF file: it has {quoted(line)} in place of its counts.")
    return int(counts[1]), int(counts[2])
