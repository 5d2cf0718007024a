"""The XML of an AMF, which has an element for each number."""

import re
from collections import Counter

from app.readers.amf.curves import Curving
from app.readers.markup import ROWS, Element, XmlParser, numbers, require_short_tag, tag_of

# The content of any other element, such as a texture, is passed over.
_CONTAINERS = {
    "",
    "amf",
    "object",
    "mesh",
    "volume",
    "constellation",
    "instance",
    "layer_config_ranges",
    "range",
}
_WITHOUT_TEXT = {*_CONTAINERS, "vertices", "texture"}
_CURVING = ("normal", "edge")
_NORMAL = ("nx", "ny", "nz")
_TANGENTS = (("v1", "v2", "dx1", "dy1", "dz1"), ("v2", "v1", "dx2", "dy2", "dz2"))


def _plain(*tags: str, columns: str) -> re.Pattern[bytes]:
    """Matches a row in the usual spelling."""
    pattern = "".join(rf"\s*<{name}>([-+.\deE]+)</{name}>" for name in columns.split())
    for tag in reversed(tags):
        pattern = rf"\s*<{tag}>{pattern}\s*</{tag}>"
    return re.compile(pattern.encode())


_TABLES = {"vertices": ROWS["vertices"], "volume": ROWS["triangles"]}
_PLAIN_ROWS = {
    "vertices": _plain("vertex", "coordinates", columns="x y z"),
    "volume": _plain("triangle", columns="v1 v2 v3"),
}
_ROW_END = re.compile(rb"</(?:vertex|triangle)>")


class AmfParser(XmlParser):
    def __init__(self) -> None:
        super().__init__(Counter())
        self.curving: dict[Element, Curving] = {}
        """The normals and tangents of each mesh that has any."""
        self._curve: dict[str, str] | None = None
        """What the open normal or edge holds."""
        self._table = Element("vertices")
        self._row: dict[str, str] = {}
        self._row_depth = 0
        """How deep the open vertex or triangle is nested. Zero outside one."""
        self._row_ended_at = -1
        self._between_rows = False
        self._pending: list[str] = []
        self._text = ""
        self._expat.CharacterDataHandler = self._add_text

    def _feed(self, text: bytes) -> None:
        at = 0
        while at < len(text):
            if self._between_rows:
                at = self._take_plain_rows(text, at)
            row_end = _ROW_END.search(text, at)
            end = row_end.end() if row_end else len(text)
            end_tag_at = self._bytes_fed + row_end.start() - at if row_end else None
            self._parse(text[at:end])
            # The fast path is safe only if expat took that tag for a row's end. It may be inside a comment.
            self._between_rows, at = self._row_ended_at == end_tag_at, end
        self._flush()

    def _take_plain_rows(self, text: bytes, start: int) -> int:
        """Reads rows by a pattern, several times as fast as expat's callbacks. Returns where they end."""
        match, at = _PLAIN_ROWS[self._table.tag].match, start
        spellings: list[bytes] = []
        while row := match(text, at):
            spellings += row.groups()
            at = row.end()
        self._pending += map(bytes.decode, spellings)
        self._skip(text[start:at])
        return at

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        parent, element = self._open[-1], None
        tag = tag_of(name)
        self._text = ""
        if tag in _CURVING:
            self._curve = {}
        if parent is None:
            self._require_shallow()
        elif parent.tag in _TABLES and tag == _TABLES[parent.tag].tag:
            if parent is not self._table:
                self._flush()
            self._table, self._row, self._row_depth = parent, {}, len(self._open)
        elif parent.tag in _CONTAINERS:
            element = self._add_child(parent, tag, attributes)
        self._open.append(element)

    def _end(self, name: str) -> None:
        if self._curve is not None:
            self._end_in_curve(tag_of(name), self._curve)
        if (element := self._open.pop()) is not None:
            element.text = self._text.strip()
        elif len(self._open) == self._row_depth:
            self._end_row()
        elif self._row_depth and (tag := tag_of(name)) in _TABLES[self._table.tag].columns:
            self._row[tag] = self._text
        self._text = ""

    def _end_in_curve(self, tag: str, values: dict[str, str]) -> None:
        if tag not in _CURVING:
            values[tag] = self._text
            return
        self._curve = None
        if (mesh := next((one for one in self._open if one and one.tag == "mesh"), None)) is None:
            return
        curving = self.curving.setdefault(mesh, Curving())
        try:
            if tag == "edge":
                self._count("elements", 1)
                curving.tangents += [tuple(values[name] for name in names) for names in _TANGENTS]
            elif self._row_depth and self._table.tag == "vertices":
                flushed = sum(len(rows) for table in mesh.find("vertices") for rows in table.rows)
                vertex = str(flushed + len(self._pending) // 3)
                curving.normals.append((vertex, *(values[name] for name in _NORMAL)))
        except KeyError as error:
            raise self._lacking(f"The {tag}", error) from None

    def _end_row(self) -> None:
        kind = _TABLES[self._table.tag]
        try:
            self._pending += [self._row[column] for column in kind.columns]
        except KeyError as error:
            raise self._lacking(f"A {kind.tag}", error) from None
        self._row_depth, self._row_ended_at = 0, self._expat.CurrentByteIndex

    def _add_text(self, text: str) -> None:
        element = self._open[-1]
        is_value = self._row_depth or self._curve is not None
        if is_value or (element is not None and element.tag not in _WITHOUT_TEXT):
            self._text += text
            require_short_tag(len(self._text))

    def _flush(self) -> None:
        if self._pending:
            kind = _TABLES[self._table.tag]
            self._count("vertices" if kind.tag == "vertex" else "triangles", len(self._pending) // 3)
            self._table.rows.append(numbers(self._pending, kind.number).reshape(-1, 3))
            self._pending = []

    def _parse(self, text: bytes, *, final: bool = False) -> None:
        super()._parse(text, final=final)
        # Expat may hold the last rows back until it is told that nothing follows.
        if final:
            self._flush()
