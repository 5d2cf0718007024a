"""Parses the XML of a 3MF part in chunks, into a small tree whose meshes are arrays."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from operator import itemgetter
from typing import NamedTuple
from xml.parsers import expat

import numpy as np

from app.readers.input_file import quoted
from app.readers.triangles import MAX_VERTICES, Array
from gpu_pipeline import InputError, support

_LIMITS = {"vertices": MAX_VERTICES, "triangles": support.MAX_TRIANGLES, "elements": 2_000_000}
_DEEPEST_ELEMENT = 256
_LONGEST_TAG = 1 << 24
# The content of any other element, such as a slice stack's millions of points, is passed over.
_CONTAINERS = {"", "model", "resources", "object", "mesh", "components", "build", "metadatagroup"}
_CONTAINERS |= {"config", "volume", "relationships"}


class _RowKind(NamedTuple):
    tag: str
    attributes: tuple[str, str, str]
    number: type[float] | type[int]


_TABLES = {
    "vertices": _RowKind("vertex", ("x", "y", "z"), float),
    "triangles": _RowKind("triangle", ("v1", "v2", "v3"), int),
}


@dataclass(eq=False)
class Element:
    """Tags are in lower case and without their prefix."""

    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    children: list[Element] = field(default_factory=list)
    text: str = ""
    rows: list[Array] = field(default_factory=list)
    """For a mesh's vertices and triangles: batches of three columns."""

    def get(self, name: str, default: str = "") -> str:
        return self.attributes.get(name, default).strip()

    def get_prefixed(self, name: str) -> str:
        """An extension's attribute, under whichever prefix the file chose."""
        return next((value for key, value in self.attributes.items() if key.endswith(f":{name}")), "")

    def find(self, *tags: str) -> Iterator[Element]:
        """The elements at this path below."""
        for child in self.children:
            if child.tag == tags[0]:
                yield from child.find(*tags[1:]) if tags[1:] else [child]


def parse(blocks: Iterable[bytes], name: str, totals: Counter[str]) -> Element:
    """The document, whose one child is the root element. `totals` counts what all parts hold so far."""
    parser = _Parser(totals)
    rest = b""
    try:
        for block in blocks:
            head, bracket, tail = block.rpartition(b">")
            parser.feed(rest + head + bracket)
            rest = tail
        parser.feed(rest, final=True)
    # The last two are for encodings that expat does not know.
    except (expat.ExpatError, LookupError, ValueError) as error:
        problem = error if isinstance(error, InputError) else f"Its XML is damaged or incomplete ({error})."
        raise InputError(f"Part {quoted(name)}: {problem}") from error
    return parser.document


class _Parser:
    def __init__(self, totals: Counter[str]) -> None:
        self.document = Element("")
        self._open: list[Element | None] = [self.document]
        self._table: Element | None = None
        self._row_tag = ""
        self._row_of: Callable[[dict[str, str]], tuple[str, ...]] = tuple
        self._totals = totals
        self._pending: list[tuple[str, ...]] = []
        self._bytes_fed = 0
        self._last_row_at = -1
        self._between_rows = False
        self._expat = expat.ParserCreate()
        self._expat.buffer_text = True
        self._expat.StartDoctypeDeclHandler = _refuse_doctype
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = self._end

    def feed(self, text: bytes, *, final: bool = False) -> None:
        if self._between_rows and self._table and not final:
            rows = _plain_rows(text, _TABLES[self._table.tag])
            if rows is not None:
                self._add(self._table, rows)
                # Expat still counts the lines, for its messages.
                self._parse(b"\n" * text.count(b"\n"), final)
                return
        last_tag_at = self._bytes_fed + text.rfind(b"<")
        self._parse(text, final)
        self._flush()
        # The fast path is safe only if expat took the last tag for a row. It may have been inside a comment.
        self._between_rows = text.endswith(b"/>") and self._last_row_at == last_tag_at

    def _parse(self, text: bytes, final: bool) -> None:
        self._expat.Parse(text, final)
        self._bytes_fed += len(text)
        if self._bytes_fed - self._expat.CurrentByteIndex > _LONGEST_TAG:
            raise InputError(f"A tag is longer than the limit of {_LONGEST_TAG >> 20} MiB.")

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        parent, element = self._open[-1], None
        tag = name.rpartition(":")[2].lower()
        if parent is None:
            if len(self._open) > _DEEPEST_ELEMENT:
                raise InputError(f"Elements are nested deeper than the limit of {_DEEPEST_ELEMENT}.")
        elif parent is self._table and tag == self._row_tag:
            try:
                self._pending.append(self._row_of(attributes))
            except KeyError as error:
                raise InputError(
                    f"A {tag} on line {self._expat.CurrentLineNumber:,} has no {error}."
                ) from None
            self._last_row_at = self._expat.CurrentByteIndex
        elif parent.tag in _CONTAINERS and len(self._open) < _DEEPEST_ELEMENT:
            self._count("elements", 1)
            element = Element(tag, attributes)
            parent.children.append(element)
            if parent.tag == "mesh" and tag in _TABLES:
                self._table = element
                self._row_tag, self._row_of = _TABLES[tag].tag, itemgetter(*_TABLES[tag].attributes)
            elif parent.tag == "metadatagroup":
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
            number = _TABLES[self._table.tag].number
            spellings = [spelling for row in self._pending for spelling in row]
            self._pending.clear()
            self._add(self._table, numbers(spellings, number).reshape(-1, 3))

    def _add(self, table: Element, rows: Array) -> None:
        self._count(table.tag, len(rows))
        table.rows.append(rows)

    def _count(self, what: str, count: int) -> None:
        self._totals[what] += count
        support.require_within(self._totals[what], _LIMITS[what], what)


def numbers(spellings: list[str], number: type[float] | type[int]) -> Array:
    remaining = iter(spellings)
    try:
        return np.fromiter(map(number, remaining), number, len(spellings))
    except (ValueError, OverflowError):
        spelling = spellings[-1 - len(list(remaining))]
        hint = " Numbers need a decimal point, not a comma." if "," in spelling else ""
        raise InputError(f"{quoted(spelling)} is not a valid number.{hint}") from None


def _plain_rows(text: bytes, kind: _RowKind) -> Array | None:
    """Faster than expat's callbacks, for text that is nothing but rows in the usual spelling."""
    pieces = text.split(b'"')
    if len(pieces) % 6 != 1 or len(pieces) == 1:
        return None
    first, second, third = (rf"\s+{name}=".encode() for name in kind.attributes)
    opening, closing = rb"\s*<" + kind.tag.encode() + first, rb"\s*/>"
    between = [
        (pieces[:1], opening),
        (pieces[2::6], second),
        (pieces[4::6], third),
        (pieces[6:-1:6], closing + opening),
        (pieces[-1:], closing),
    ]
    if not all(re.fullmatch(pattern, piece) for found, pattern in between for piece in set(found)):
        return None
    try:
        return np.fromiter(map(kind.number, pieces[1::2]), kind.number, len(pieces) // 2).reshape(-1, 3)
    except (ValueError, OverflowError):
        return None


def _refuse_doctype(*_declaration: object) -> None:
    raise InputError("It has a DOCTYPE, which 3MF forbids: XML entities are never expanded.")
