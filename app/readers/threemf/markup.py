"""The XML of a 3MF part."""

import re
from collections import Counter
from collections.abc import Callable
from operator import itemgetter

import numpy as np

from app.mending.faces import Array
from app.readers.markup import ROWS, Element, RowKind, XmlParser, numbers, tag_of

# The content of any other element, such as a slice stack's millions of points, is passed over.
_CONTAINERS = {"", "model", "resources", "object", "mesh", "components", "build", "metadatagroup"}
_CONTAINERS |= {"config", "volume", "relationships", "plate", "model_instance", "objects", "range"}
_WITH_TEXT = ("metadata", "option")


class PartParser(XmlParser):
    def __init__(self, totals: Counter[str]) -> None:
        super().__init__(totals)
        self._table: Element | None = None
        self._row_tag = ""
        self._row_of: Callable[[dict[str, str]], tuple[str, ...]] = tuple
        self._pending: list[tuple[str, ...]] = []
        self._last_row_at = -1
        self._between_rows = False

    def _feed(self, text: bytes) -> None:
        if self._between_rows and self._table:
            rows = _plain_rows(text, ROWS[self._table.tag])
            if rows is not None:
                self._add(self._table, rows)
                self._skip(text)
                return
        last_tag_at = self._bytes_fed + text.rfind(b"<")
        self._parse(text)
        self._flush()
        # The fast path is safe only if expat took the last tag for a row. It may have been inside a comment.
        self._between_rows = text.endswith(b"/>") and self._last_row_at == last_tag_at

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        parent, element = self._open[-1], None
        tag = tag_of(name)
        if parent is None:
            self._require_shallow()
        elif parent is self._table and tag == self._row_tag:
            try:
                self._pending.append(self._row_of(attributes))
            except KeyError as error:
                raise self._lacking(f"A {tag}", error) from None
            self._last_row_at = self._expat.CurrentByteIndex
        elif parent.tag in _CONTAINERS:
            element = self._add_child(parent, tag, attributes)
            if parent.tag == "mesh" and tag in ROWS:
                self._table = element
                self._row_tag, self._row_of = ROWS[tag].tag, itemgetter(*ROWS[tag].columns)
            elif tag in _WITH_TEXT:
                self._expat.CharacterDataHandler = self._add_text
        self._open.append(element)

    def _end(self, _name: str) -> None:
        if (element := self._open.pop()) is not None:
            self._expat.CharacterDataHandler = None
            if element is self._table:
                self._flush()
                self._table = None

    def _add_text(self, text: str) -> None:
        if (element := self._open[-1]) is not None and not element.text:
            element.text = text.strip()

    def _flush(self) -> None:
        if self._table and self._pending:
            number = ROWS[self._table.tag].number
            spellings = [spelling for row in self._pending for spelling in row]
            self._pending.clear()
            self._add(self._table, numbers(spellings, number).reshape(-1, 3))

    def _add(self, table: Element, rows: Array) -> None:
        self._count(table.tag, len(rows))
        table.rows.append(rows)


def _plain_rows(text: bytes, kind: RowKind) -> Array | None:
    """Faster than expat's callbacks, for text that is nothing but rows in the usual spelling."""
    spans = text.split(b'"')
    if len(spans) % 6 != 1 or len(spans) == 1:
        return None
    first, second, third = (rf"\s+{name}=".encode() for name in kind.columns)
    opening, closing = rb"\s*<" + kind.tag.encode() + first, rb"\s*/>"
    between = [
        (spans[:1], opening),
        (spans[2::6], second),
        (spans[4::6], third),
        (spans[6:-1:6], closing + opening),
        (spans[-1:], closing),
    ]
    if not all(re.fullmatch(pattern, span) for found, pattern in between for span in set(found)):
        return None
    try:
        return np.fromiter(map(kind.number, spans[1::2]), kind.number, len(spans) // 2).reshape(-1, 3)
    except (ValueError, OverflowError):
        return None
