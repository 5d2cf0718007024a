"""The other files that make up a model: buffers, materials, textures, and the parts of an assembly.

They are found without reading the model, which may be damaged, or changed since a project stored its mesh.
"""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

_BLOCK_BYTES = 1 << 22
_LONGEST_MATCH = 1 << 13
_GLTF_URI = re.compile(rb'"uri"\s{0,99}:\s{0,99}("(?!data:)(?:[^"\\]|\\.){1,2000}")')
_NAMING_LINE = {
    ".obj": re.compile(rb"mtllib[ \t]([^\r\n]{1,4000})"),
    ".mtl": re.compile(rb"(?:map_\w{1,20}|bump|disp|decal|norm|refl)[ \t]([^\r\n]{1,4000})"),
    ".ply": re.compile(rb"comment TextureFile[ \t]([^\r\n]{1,4000})"),
}


def companions_of(model: Path, is_remote: Callable[[Path], bool]) -> Iterator[Path]:
    """The files that the model names by a relative path, except remote ones. They need not exist."""
    for name in map(PureWindowsPath, dict.fromkeys(_names_in(model))):
        if not (name.anchor or is_remote(path := model.parent.joinpath(*name.parts))):
            yield path
            if (model.suffix.lower(), path.suffix.lower()) == (".obj", ".mtl"):
                yield from companions_of(path, is_remote)


def may_be_step_part(path: Path, model: Path) -> bool:
    """An assembly takes its parts from STEP files of any name, in its folder and below."""
    if model.suffix.lower() not in (".step", ".stp"):
        return False
    is_below = Path(os.path.realpath(path)).is_relative_to(os.path.realpath(model.parent))
    return is_below and b"ISO-10303-21" in next(_blocks(path), b"")[:1024].upper()


def _names_in(model: Path) -> Iterator[str]:
    extension = model.suffix.lower()
    if extension in (".gltf", ".glb"):
        for text in _matches(_GLTF_URI, model):
            with suppress(ValueError):
                yield unquote(json.loads(text))
    elif extension in _NAMING_LINE:
        for text in _matches(_NAMING_LINE[extension], model):
            # A line holds several names, or options and then one name, which may have spaces in it.
            words = text.decode(errors="surrogateescape").replace('"', "").split()[-20:]
            yield from words
            yield from (" ".join(words[first:]) for first in range(len(words)))


def _matches(pattern: re.Pattern[bytes], path: Path) -> Iterator[bytes]:
    tail = b""
    for block in _blocks(path):
        yield from pattern.findall(tail + block)
        tail = block[-_LONGEST_MATCH:]


def _blocks(path: Path) -> Iterator[bytes]:
    with suppress(OSError, ValueError):
        # Opening a pipe would wait for ever.
        if path.is_file():
            with path.open("rb") as stream:
                yield from iter(lambda: stream.read(_BLOCK_BYTES), b"")
