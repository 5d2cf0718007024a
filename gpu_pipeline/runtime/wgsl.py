"""Reads WGSL: expands two directives, and finds the bindings and record layouts that a shader declares.

`#include "path"` inserts a file. `#for_each index below count`, on the line before `fn main() {`, runs that
function once for each item of the count, and stops the spare threads that every dispatch launches.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

_INCLUDE = re.compile(r'^#include "(.+)"$', re.MULTILINE)
_FOR_EACH = re.compile(r"^#for_each (\w+) below (\w+)\nfn main\(\) \{$", re.MULTILINE)
_ENTRY_POINT = r"""@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let \1 = item_index(thread);
    if \1 >= length_of(\2) { return; }"""
_COMMENT = re.compile(r"//.*")
_BINDING = re.compile(r"@group\(0\) @binding\((\d+)\) var<([\w, ]+)> (\w+): (.+);")
_CONSTANT = re.compile(r"const (\w+) = (\w+);")
_SHARED = re.compile(r"var<workgroup> \w+: (.+);")
_FIELD = re.compile(r"(?:@size\((\d+)\) )?(\w+): ([\w<>]+)")
_ACCESS = {"uniform": "uniform", "storage, read": "read", "storage, read_write": "read_write"}
_BASIC = {"u32": (np.dtype("<u4"), 4), "i32": (np.dtype("<i4"), 4), "vec2i": (np.dtype(("<i4", 2)), 8)}


@dataclass(frozen=True)
class Binding:
    number: int
    name: str
    access: str
    element_size: int


class WgslSource:
    def __init__(self, paths: Iterable[str], *, native_int64: bool = False) -> None:
        """Paths start at the package. Each file is included once, and `{int64}` in a path picks a variant."""
        self._variant = "native" if native_int64 else "portable"
        self._included: set[str] = set()
        # Compilers quote faulty lines, where a comment could read like trouble with the device.
        self.code = _COMMENT.sub("", "\n".join(map(self._expand, paths)))
        self._constants = dict(_CONSTANT.findall(self.code))

    @property
    def bindings(self) -> list[Binding]:
        return [
            Binding(
                int(number), name, _ACCESS[space], self.dtype(re.sub(r"^array<(.+)>$", r"\1", kind)).itemsize
            )
            for number, space, name, kind in _BINDING.findall(self.code)
        ]

    @property
    def workgroup_size(self) -> int:
        return self.constant(self._one(r"@workgroup_size\((\w+)\)"))

    @property
    def workgroup_bytes(self) -> int:
        total = 0
        for kind in _SHARED.findall(self.code):
            element, length = (
                array.groups() if (array := re.fullmatch(r"array<(.+), (\w+)>", kind)) else (kind, "1")
            )
            total += self.dtype(element).itemsize * self.constant(length)
        return total

    def constant(self, name: str) -> int:
        return int((name if name[0].isdigit() else self._constants[name]).rstrip("u"), 0)

    def dtype(self, name: str) -> np.dtype[Any]:
        return self._layout(name)[0]

    def _layout(self, name: str) -> tuple[np.dtype[Any], int]:
        """A type and its alignment, by WGSL's rules."""
        name = re.sub(r"atomic<(.+)>", r"\1", name)
        if name in _BASIC:
            return _BASIC[name]
        if alias := re.search(rf"alias {name} = (.+);", self.code):
            return self._layout(alias[1])
        names, formats, offsets, end, widest = [], [], [], 0, 4
        for size, field, kind in _FIELD.findall(self._one(rf"struct {name} {{([^}}]*)}}")):
            dtype, alignment = self._layout(kind)
            names.append(field)
            formats.append(dtype)
            offsets.append(end + -end % alignment)
            end, widest = offsets[-1] + int(size or dtype.itemsize), max(widest, alignment)
        layout: Any = {
            "names": names,
            "formats": formats,
            "offsets": offsets,
            "itemsize": end + -end % widest,
        }
        return np.dtype(layout), widest

    def _one(self, pattern: str) -> str:
        if (found := re.search(pattern, self.code)) is None:
            raise LookupError(f"The shader has nothing like {pattern}")
        return found[1]

    def _expand(self, path: str) -> str:
        path = path.format(int64=self._variant)
        if path in self._included:
            return ""
        self._included.add(path)
        return _INCLUDE.sub(
            lambda include: self._expand(include[1]), _FOR_EACH.sub(_ENTRY_POINT, _read(path))
        )


@cache
def _read(path: str) -> str:
    return files("gpu_pipeline").joinpath(path).read_text(encoding="utf-8")
