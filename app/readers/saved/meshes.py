"""A mesh as plain little-endian arrays, each a member of the archive, and back again bit for bit."""

import math
from collections.abc import Iterator
from typing import Protocol

import numpy as np

from app.mending import JoinedMesh
from app.mending.faces import Array
from app.readers.input_file import quoted
from app.readers.saved.manifest import StoredMesh, damaged
from gpu_pipeline import InputError, Mesh

_BLOCK_BYTES = 1 << 20


class Members(Protocol):
    def size_of(self, name: str) -> int: ...

    def blocks(self, name: str) -> Iterator[bytes]: ...


def described(mesh: Mesh, name: str) -> StoredMesh:
    return StoredMesh(
        name,
        len(mesh.vertices),
        len(mesh.faces),
        "float32" if mesh.vertices.dtype == np.float32 else "float64",
        len(mesh.offsets) - 1 if isinstance(mesh, JoinedMesh) else None,
    )


def stored_bytes(stored: StoredMesh) -> int:
    return sum(dtype.itemsize * math.prod(shape) for dtype, shape in _layout(stored).values())


def members_of(mesh: Mesh, stored: StoredMesh) -> Iterator[tuple[str, list[memoryview]]]:
    """The name of each of the mesh's members, and its content in blocks."""
    for name, (dtype, _) in _layout(stored).items():
        content = np.ascontiguousarray(getattr(mesh, name), dtype).reshape(-1).view(np.uint8).data
        starts = range(0, len(content), _BLOCK_BYTES)
        yield f"{stored.name}.{name}", [content[start : start + _BLOCK_BYTES] for start in starts]


def read_mesh(stored: StoredMesh, members: Members) -> Mesh:
    vertices, faces, *rest = (
        _read_array(members, f"{stored.name}.{name}", *layout) for name, layout in _layout(stored).items()
    )
    try:
        if not rest:
            return Mesh(vertices, faces)
        offsets = rest[0].astype(np.int64)
        if offsets[0] != 0 or offsets[-1] != len(faces) or (np.diff(offsets) <= 0).any():
            raise InputError("The objects of a mesh do not divide its faces.")
        return JoinedMesh(vertices, faces, offsets)
    except InputError as error:
        raise damaged(error) from error


def _layout(stored: StoredMesh) -> dict[str, tuple[np.dtype, tuple[int, ...]]]:
    index = np.dtype("<u4")
    return {
        "vertices": (np.dtype(stored.precision).newbyteorder("<"), (stored.vertices, 3)),
        "faces": (index, (stored.faces, 3)),
        **({"offsets": (index, (stored.objects + 1,))} if stored.objects else {}),
    }


def _read_array(members: Members, name: str, dtype: np.dtype, shape: tuple[int, ...]) -> Array:
    size, filled = dtype.itemsize * math.prod(shape), 0
    if members.size_of(name) == size:
        content = np.empty(size, np.uint8)
        for block in members.blocks(name):
            content.data[filled : filled + len(block)] = block
            filled += len(block)
        if filled == size:
            return content.view(dtype).reshape(shape)
    raise damaged(f"{quoted(name)} does not have the {size:,} bytes that it should")
