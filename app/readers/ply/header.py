"""What a PLY file says it holds."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from app.mending.faces import Array
from app.readers.input_file import InputFile, cut_off, quoted
from app.readers.text import decoded_blocks
from app.readers.triangles import require_triangles_within, require_vertices_within, stacked
from gpu_pipeline import InputError

_BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
# PLY's names of types, and their codes in both numpy and struct.
_TYPES = {
    **{"char": "b", "short": "h", "int": "i", "float": "f", "double": "d"},
    **{"uchar": "B", "ushort": "H", "uint": "I"},
    **{"int8": "b", "int16": "h", "int32": "i", "int64": "q"},
    **{"uint8": "B", "uint16": "H", "uint32": "I", "uint64": "Q"},
    **{"float16": "e", "float32": "f", "float64": "d"},
}
_FLOATS = "efd"
_WANTED = {"vertex": ("x", "y", "z"), "face": ("vertex_indices",), "tristrips": ("vertex_indices",)}
_END = re.compile(rb"[\r\n][ \t]*end_header[ \t]*(\r\n|\n|\r|\Z)", re.IGNORECASE)


class Property(NamedTuple):
    name: str
    code: str
    size_code: str = ""
    """The type of a list's length. Empty for a single value."""


@dataclass
class PlyElement:
    name: str
    count: int
    properties: list[Property] = field(default_factory=list)

    @property
    def wanted(self) -> tuple[str, ...]:
        return _WANTED.get(self.name, ())

    @property
    def is_unread_geometry(self) -> bool:
        """Whether it is geometry that is skipped: edges, a scanner's grid, or polygons under another name."""
        return not self.wanted and any(item.name in ("vertex_indices", "vertex1") for item in self.properties)

    @property
    def plural(self) -> str:
        return {"vertex": "vertices", "face": "faces"}.get(self.name, f"{quoted(self.name)} elements")


class Header(NamedTuple):
    byte_order: str
    """As a prefix for `struct`. Empty if the body is text."""
    elements: list[PlyElement]
    length: int


class Column(NamedTuple):
    """One property of all rows. A list's values are end to end."""

    values: Array
    sizes: Array


Table = dict[str, Column]


def joined(batches: list[Table]) -> Table:
    return {
        name: Column(*(stacked([batch[name][part] for batch in batches]) for part in range(2)))
        for name in batches[0]
    }


def read_header(file: InputFile) -> Header:
    head = next(decoded_blocks(file), b"")
    if not head.lstrip(b"\xef\xbb\xbf \t\r\n").lower().startswith(b"ply"):
        raise InputError("It is not a PLY file: it does not start with 'ply'.")
    if not (end := _END.search(head)):
        raise cut_off("its header has no 'end_header'")
    byte_order = None
    elements: list[PlyElement] = []
    for line in head[: end.start()].lower().splitlines():
        match line.decode(errors="replace").split():
            case ["format", name, *_] if name in _BYTE_ORDERS:
                byte_order = _BYTE_ORDERS[name]
            case ["element", name, count] if re.fullmatch(r"\+?[0-9]{1,18}", count):
                elements.append(PlyElement(name, int(count)))
            case ["property", "list", size, kind, name] if elements and {size, kind} <= _TYPES.keys():
                name = "vertex_indices" if name == "vertex_index" else name
                elements[-1].properties.append(Property(name, _TYPES[kind], _TYPES[size]))
            case ["property", kind, *name_words] if elements and kind in _TYPES:
                elements[-1].properties.append(Property(" ".join(name_words), _TYPES[kind]))
            case ["format" | "element" | "property", *_]:
                raise InputError(f"The header line {quoted(line)} is not valid PLY.")
    if byte_order is None:
        raise InputError("The header has no 'format' line.")
    elements = [element for element in elements if element.count]
    if len({element.name for element in elements}) < len(elements):
        raise InputError("The header declares an element twice.")
    for element in elements:
        _check(element)
    # If the header's lines end in CR alone, an LF after its last CR is the first byte of the body.
    overshoot = end[1] == b"\r\n" and b"\n" not in head[: end.start() + 1]
    return Header(byte_order, elements, end.end() - overshoot)


def _check(element: PlyElement) -> None:
    if element.name == "vertex":
        require_vertices_within(element.count)
    elif element.wanted:
        require_triangles_within(element.count)
    if not element.properties or any(item.size_code in tuple(_FLOATS) for item in element.properties):
        raise InputError(f"The header gives the {element.plural} no valid properties.")
    for name in element.wanted:
        found = [item for item in element.properties if item.name == name]
        is_list = name == "vertex_indices"
        if len(found) != 1 or bool(found[0].size_code) != is_list or (is_list and found[0].code in _FLOATS):
            raise InputError(f"The {element.plural} have no usable property '{name}'.")
