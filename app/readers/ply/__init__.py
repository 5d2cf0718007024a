"""Stanford PLY, as text or binary of either byte order."""

import numpy as np

from app.mending.faces import Array, RawMesh
from app.readers.input_file import InputFile
from app.readers.ply.body import read_binary_body, read_text_body
from app.readers.ply.header import Column, read_header
from app.readers.text import warn_if_cut_short
from app.readers.triangles import (
    require_indices_within,
    require_triangles_within,
    stacked,
    strip_faces,
    triangulated,
)


def read_ply(file: InputFile) -> RawMesh:
    header = read_header(file)
    tables = read_binary_body(file, header) if header.byte_order else read_text_body(file, header)
    for element in header.elements:
        if element.is_unread_geometry:
            file.leave_out(element.plural)
    vertices = np.empty((0, 3))
    if "vertex" in tables:
        vertices = np.stack([tables["vertex"][axis].values for axis in "xyz"], axis=1)
    faces = []
    if "face" in tables:
        polygons = tables["face"]["vertex_indices"]
        require_indices_within(polygons.values, len(vertices))
        faces.append(triangulated(vertices, polygons.values, polygons.sizes, file).faces)
    if "tristrips" in tables:
        faces.append(_strips(tables["tristrips"]["vertex_indices"]))
        require_indices_within(faces[-1], len(vertices))
    triangles = RawMesh(vertices, stacked(faces, 3))
    warn_if_cut_short(triangles, file)
    return triangles


def _strips(strips: Column) -> Array:
    require_triangles_within(
        len(strips.values) - 3 * int((strips.values == -1).sum()) - 2 * len(strips.sizes)
    )
    return strip_faces(np.insert(strips.values.astype(np.int64), np.cumsum(strips.sizes, dtype=np.int64), -1))
