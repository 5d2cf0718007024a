"""A glTF file's JSON, and the arrays behind its accessors."""

import base64
import json
import struct
from pathlib import PureWindowsPath
from typing import Any
from urllib.parse import unquote

import numpy as np

from app.mending.faces import Array
from app.readers.input_file import InputFile, checked_size, cut_off, quoted
from app.readers.triangles import require_vertices_within
from gpu_pipeline import InputError, toolkit

Json = dict[str, Any]

_COMPONENT_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_GLB_HEADER = struct.Struct("<4sII")
_CHUNK_HEADER = struct.Struct("<I4s")
_LETTERS_PER_CHUNK = 1 << 18
_OPENING = b'"data:'
_MARKER = b";base64,"
_LONGEST_MEDIA_TYPE = 128
# Spare padding is ignored, and some writers leave theirs out.
_PADDING = b"=="


class Asset:
    def __init__(self, file: InputFile) -> None:
        self._file = file
        self._buffers: dict[int, Array] = {}
        self._binary_chunk: Array | None = None
        text = self._unpack_glb() if file.head().startswith(b"glTF") else file.stream.read()
        self._embedded = _EmbeddedData(text, file)
        try:
            self.json: Json = json.loads(self._embedded.json_text)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"It is not a glTF file, or is incomplete: its JSON is invalid ({error})."
            ) from error
        if not str(version := self.json["asset"]["version"]).startswith("2"):
            raise InputError(f"Only glTF 2 can be read, not version {quoted(version)}.")

    def item(self, kind: str, index: int) -> Json:
        items = self.json.get(kind, [])
        if not (isinstance(index, int) and 0 <= index < len(items)):
            raise InputError(f"It refers to number {quoted(index)} of its {kind}, which does not exist.")
        return items[index]

    def count(self, accessor: int) -> int:
        return _natural(self.item("accessors", accessor)["count"])

    def array(self, index: int, kind: str) -> Array:
        """(count, width) for an accessor of type `kind`."""
        accessor = self.item("accessors", index)
        if accessor["type"] != kind:
            raise InputError(f"Accessor {index} is of type {quoted(accessor['type'])}, not {kind}.")
        shape = self.count(index), _WIDTHS[kind]
        require_vertices_within(shape[0])
        dtype = np.dtype(_COMPONENT_TYPES[accessor["componentType"]])
        if "bufferView" in accessor:
            values = self._view(accessor, shape, dtype)
        elif "sparse" in accessor:
            values = np.zeros(shape, dtype)
        else:
            raise InputError(f"Accessor {index} has no data.")
        if sparse := accessor.get("sparse"):
            count = _natural(sparse["count"])
            index_type = np.dtype(_COMPONENT_TYPES[sparse["indices"]["componentType"]])
            rows = self._view(sparse["indices"], (count, 1), index_type).ravel()
            values = values.copy()
            values[rows] = self._view(sparse["values"], (count, shape[1]), dtype)
        if accessor.get("normalized") and dtype.kind != "f":
            return np.maximum(values / np.iinfo(dtype).max, -1)
        return values

    def _view(self, user: Json, shape: tuple[int, int], dtype: np.dtype[Any]) -> Array:
        view = self.item("bufferViews", user["bufferView"])
        buffer = self.item("buffers", view["buffer"])
        if "uri" not in buffer and any("meshopt" in name for name in view.get("extensions", ())):
            raise compressed("meshopt")
        data = self._buffer(view["buffer"])[_natural(view.get("byteOffset", 0)) :]
        data = data[: _natural(view["byteLength"])][_natural(user.get("byteOffset", 0)) :]
        row_bytes = shape[1] * dtype.itemsize
        stride = max(_natural(view.get("byteStride", 0)), row_bytes)
        if shape[0] and (shape[0] - 1) * stride + row_bytes > len(data):
            raise cut_off("a buffer is shorter than the mesh needs")
        return np.ndarray(shape, dtype, data, strides=(stride, dtype.itemsize))

    def _buffer(self, index: int) -> Array:
        if index not in self._buffers:
            uri = self.item("buffers", index).get("uri")
            if uri is not None:
                is_embedded = uri[:5].lower() == "data:"
                self._buffers[index] = self._embedded.decode(uri) if is_embedded else self._load(uri)
            elif index == 0 and self._binary_chunk is not None:
                self._buffers[index] = self._binary_chunk
            else:
                raise InputError(f"Buffer {index} has no data.")
        return self._buffers[index]

    def _load(self, uri: str) -> Array:
        """The URI is checked as text first: on Windows, even looking up a //host path opens a connection."""
        name = PureWindowsPath(unquote(uri))
        if name.anchor or ".." in name.parts or ":" in str(name):
            raise InputError(
                f"Its data is at {quoted(uri)}. Only files in the model's folder are read, "
                "never network addresses or other folders."
            )
        path = self._file.path.parent.joinpath(*name.parts)
        if not path.is_file():
            raise InputError(f"Its data file {quoted(uri)} is missing. Keep it beside the model.")
        checked_size(path)
        return np.fromfile(path, np.uint8)

    def _unpack_glb(self) -> bytes:
        data = np.fromfile(self._file.stream, np.uint8)
        if len(data) < _GLB_HEADER.size + _CHUNK_HEADER.size:
            raise cut_off("it ends inside its header")
        _, version, length = _GLB_HEADER.unpack_from(data.data)
        if version != 2:
            raise InputError(f"Only glTF 2 can be read, not version {version}.")
        if length > len(data):
            raise cut_off(f"it ends after {len(data):,} of its {length:,} bytes")
        if length < len(data):
            self._file.warn(
                f"The header counts {length:,} bytes, but the file holds {len(data):,}. It may be damaged."
            )
        json_length, _ = _CHUNK_HEADER.unpack_from(data.data, _GLB_HEADER.size)
        text, rest = np.split(data[_GLB_HEADER.size + _CHUNK_HEADER.size :], [json_length])
        if len(rest) >= _CHUNK_HEADER.size:
            binary_length, kind = _CHUNK_HEADER.unpack_from(rest.data)
            if kind == b"BIN\0":
                self._binary_chunk = rest[_CHUNK_HEADER.size :][:binary_length]
        return text.tobytes().rstrip(b"\0")


def compressed(method: str) -> InputError:
    return InputError(f"Its meshes are compressed with {method}. Export it again without compression.")


def _natural(value: Any) -> int:
    if not isinstance(value, int | float) or value < 0 or value != int(value):
        raise InputError(f"{quoted(value)} is not a valid count or offset.")
    return int(value)


class _EmbeddedData:
    """Lifts long URIs out of the text, because parsing them as JSON would hold the GIL for too long."""

    def __init__(self, text: bytes, file: InputFile) -> None:
        self._file = file
        self._lifted: dict[str, memoryview] = {}
        kept = []
        copied = end = 0
        while (start := text.find(_OPENING, end)) >= 0 and (end := text.find(b'"', start + 1)) >= 0:
            marker = text.find(_MARKER, start, start + _LONGEST_MEDIA_TYPE)
            # Escapes are left to the JSON parser.
            if marker >= 0 and end - start > _LETTERS_PER_CHUNK and text.find(b"\\", start - 1, end) < 0:
                stand_in = f"data:lifted,{len(self._lifted)}"
                self._lifted[stand_in] = memoryview(text)[marker + len(_MARKER) : end]
                kept += [text[copied : start + 1], stand_in.encode()]
                copied = end
        self.json_text = b"".join([*kept, text[copied:]])

    def decode(self, uri: str) -> Array:
        if (letters := self._lifted.get(uri)) is None:
            return np.frombuffer(base64.b64decode(uri.partition(",")[2].encode() + _PADDING), np.uint8)
        data = np.empty(len(letters) * 3 // 4, np.uint8)
        length = 0
        for span in toolkit.chunks(len(letters), _LETTERS_PER_CHUNK):
            self._file.advance(span.start / len(letters))
            chunk = base64.b64decode(bytes(letters[span]) + _PADDING)
            if span.stop < len(letters) and len(chunk) * 4 != _LETTERS_PER_CHUNK * 3:
                raise ValueError("a buffer holds characters that are not base64")
            data[length : length + len(chunk)] = np.frombuffer(chunk, np.uint8)
            length += len(chunk)
        return data[:length]
