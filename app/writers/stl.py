"""Binary STL."""

import struct
from typing import IO

import numpy as np

from app.writers.content import Content
from gpu_pipeline import Mesh, toolkit

_HEADER = b"Layerscope, in millimetres"
_RECORD = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])
_FACES_PER_WRITE = 1 << 16


def write(stream: IO[bytes], content: Content) -> None:
    mesh = content.model
    assert isinstance(mesh, Mesh)
    stream.write(struct.pack("<80sI", _HEADER.ljust(80), len(mesh.faces)))
    for rows in toolkit.chunks(len(mesh.faces), _FACES_PER_WRITE):
        content.cancel.raise_if_cancelled()
        corners = mesh.vertices[mesh.faces[rows]].astype(float)
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        records = np.zeros(len(corners), _RECORD)
        records["normal"] = normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-300)
        records["corners"] = corners
        stream.write(records.tobytes())
