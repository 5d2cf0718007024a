"""Wavefront OBJ. Only vertices and faces matter, so material files are never opened."""

import numpy as np

from app.mending.faces import Array, RawMesh
from app.readers.input_file import InputFile, cut_off, quoted
from app.readers.text import read_words, warn_if_cut_short
from app.readers.triangles import (
    require_indices_within,
    require_triangles_within,
    require_vertices_within,
    stacked,
    triangulated,
)
from app.readers.words import WordChunk, key, start_with
from gpu_pipeline import InputError, toolkit

_UNUSABLE = {
    key(b"p"): "points",
    key(b"l"): "lines",
    key(b"curv"): "free-form curves",
}
# These shape the part, so a file that has them is refused rather than sliced without them.
_UNREADABLE = {
    key(b"surf"): "free-form (NURBS) surfaces",
    key(b"call"): "references to other OBJ files",
}
_HARMLESS = (
    b"v f fo vt vn vp vc g o s mg usemtl mtllib usemap maplib bevel c_interp d_interp lod shadow_obj "
    b"trace_obj ctech stech cstype deg bmat step curv2 parm trim hole scrv sp end con"
)
_KNOWN = np.array([*map(key, _HARMLESS.split()), *_UNUSABLE])


def read_obj(file: InputFile) -> RawMesh:
    vertices, indices, sizes = [], [], []
    vertex_count = triangle_count = 0
    unknown = None
    for words in read_words(file):
        keys = words.keys(words.line_firsts)
        is_vertex = keys == key(b"v")
        is_face = (keys == key(b"f")) | (keys == key(b"fo"))
        others = ~(is_vertex | is_face)
        for statement, content in _UNREADABLE.items():
            if statement in keys[others]:
                raise InputError(f"It holds {content}, which cannot be sliced. Export it as a plain mesh.")
        for statement, content in _UNUSABLE.items():
            if statement in keys[others]:
                file.leave_out(content)
        if len(strays := words.line_firsts[others][~np.isin(keys[others], _KNOWN)]):
            _require_no_lost_vertex(words, strays)
            unknown = unknown or f"line {words.line_number(strays[0]):,} ({quoted(words[strays[0]])})"

        firsts = words.line_firsts[is_vertex]
        words.require(words.line_lengths[is_vertex] >= 4, firsts, "a vertex needs three numbers")
        vertices.append(words.floats(firsts[:, None] + [1, 2, 3]))
        sizes.append(words.line_lengths[is_face] - 1)
        if file.ends_inside_line and (sizes[-1] < 3).any():
            raise cut_off("it ends inside a face")
        vertices_before = vertex_count + np.cumsum(is_vertex)[is_face]
        indices.append(_face_indices(words, words.line_firsts[is_face], sizes[-1], vertices_before))
        require_vertices_within(vertex_count := vertex_count + len(firsts))
        require_triangles_within(triangle_count := triangle_count + int((sizes[-1] - 2).sum()))

    if unknown:
        file.warn(f"Skipped lines that are not OBJ statements, first {unknown}.")
    all_indices = stacked(indices)
    require_indices_within(all_indices, vertex_count, first=1)
    triangles = triangulated(stacked(vertices, 3), all_indices, stacked(sizes), file)
    warn_if_cut_short(triangles, file)
    return triangles


def _require_no_lost_vertex(words: WordChunk, strays: Array) -> None:
    """Skipping a line such as v1.5 2 3 would renumber every vertex after it."""
    keys = words.keys(strays)
    second_letters = (keys >> np.uint64(8)).astype(np.uint8)
    is_name = (second_letters >= ord("_")) & (second_letters <= ord("z"))
    words.require(is_name | ~start_with(keys, b"v"), strays, "a vertex needs a plain space after its 'v'")


def _face_indices(words: WordChunk, firsts: Array, sizes: Array, vertices_before: Array) -> Array:
    corners = toolkit.ranges(firsts + 1, sizes)
    numbers = words.integers(corners)
    if (numbers > 0).all():
        return numbers - 1
    words.require(numbers != 0, corners, "a face names vertex 0, but OBJ counts from 1")
    indices = np.where(numbers > 0, numbers - 1, numbers + np.repeat(vertices_before, sizes))
    words.require(indices >= 0, corners, "a negative vertex index reaches back past the first vertex")
    return indices
