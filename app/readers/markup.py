"""Parses XML in chunks and within limits, into a small tree whose meshes are arrays."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.parsers import expat

import numpy as np

from app.mending.faces import Array
from app.readers.input_file import quoted
from app.readers.triangles import MAX_VERTICES
from gpu_pipeline import InputError, toolkit

_LIMITS = {"vertices": MAX_VERTICES, "triangles": toolkit.MAX_TRIANGLES, "elements": 2_000_000}
_DEEPEST_ELEMENT = 256
_LONGEST_TAG = 1 << 24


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


class RowKind(NamedTuple):
    """How a mesh's vertices or its triangles are spelt."""

    tag: str
    columns: tuple[str, str, str]
    number: type[float] | type[int]


ROWS = {
    "vertices": RowKind("vertex", ("x", "y", "z"), float),
    "triangles": RowKind("triangle", ("v1", "v2", "v3"), int),
}


class XmlParser(ABC):
    """A format says which elements it keeps. `totals` counts what all parts of the file hold so far."""

    def __init__(self, totals: Counter[str]) -> None:
        self._document = Element("")
        self._open: list[Element | None] = [self._document]
        self._totals = totals
        self._bytes_fed = 0
        self._expat = expat.ParserCreate()
        self._expat.buffer_text = True
        self._expat.StartDoctypeDeclHandler = _refuse_doctype
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = self._end

    def parse(self, blocks: Iterable[bytes]) -> Element:
        """The document, whose one child is the root element."""
        rest = b""
        try:
            for block in blocks:
                head, bracket, tail = block.rpartition(b">")
                self._feed(rest + head + bracket)
                rest = tail
            self._parse(rest, final=True)
        except InputError:
            raise
        # LookupError and ValueError come from encodings that expat does not know.
        except (expat.ExpatError, LookupError, ValueError) as error:
            raise InputError(f"Its XML is damaged or incomplete ({error}).") from error
        return self._document

    @abstractmethod
    def _feed(self, text: bytes) -> None:
        """Hands the text to `_parse`, or to `_skip` where it has a faster way to read it."""

    @abstractmethod
    def _start(self, name: str, attributes: dict[str, str]) -> None:
        """Appends to `_open`: None for an element that is not kept."""

    @abstractmethod
    def _end(self, name: str) -> None: ...

    def _parse(self, text: bytes, *, final: bool = False) -> None:
        self._expat.Parse(text, final)
        self._bytes_fed += len(text)
        require_short_tag(self._bytes_fed - self._expat.CurrentByteIndex)

    def _skip(self, text: bytes) -> None:
        """Gives expat only the line ends of text that was read without it, to keep its line numbers right."""
        self._parse(b"\n" * text.count(b"\n"))

    def _lacking(self, subject: str, error: KeyError) -> InputError:
        return InputError(f"{subject} on line {self._expat.CurrentLineNumber:,} has no {error}.")

    def _require_shallow(self) -> None:
        if len(self._open) > _DEEPEST_ELEMENT:
            raise InputError(f"Elements are nested deeper than the limit of {_DEEPEST_ELEMENT}.")

    def _add_child(self, parent: Element, tag: str, attributes: dict[str, str]) -> Element:
        self._require_shallow()
        self._count("elements", 1)
        parent.children.append(Element(tag, attributes))
        return parent.children[-1]

    def _count(self, what: str, count: int) -> None:
        self._totals[what] += count
        toolkit.require_within(self._totals[what], _LIMITS[what], what)


def tag_of(name: str) -> str:
    return name.rpartition(":")[2].lower()


def mm_per_unit_of(root: Element, units: Mapping[str, float]) -> float:
    if (unit := root.get("unit", "millimeter").lower()) not in units:
        raise InputError(f"The unit {quoted(unit)} is not one of {', '.join(units)}.")
    return float(units[unit])


def require_short_tag(length: int) -> None:
    if length > _LONGEST_TAG:
        raise InputError(f"A tag is longer than the limit of {_LONGEST_TAG >> 20} MiB.")


def numbers(spellings: list[str], number: type[float] | type[int]) -> Array:
    remaining = iter(spellings)
    try:
        return np.fromiter(map(number, remaining), number, len(spellings))
    except (ValueError, OverflowError):
        spelling = spellings[-1 - len(list(remaining))]
        hint = " Numbers need a decimal point, not a comma." if "," in spelling else ""
        raise InputError(f"{quoted(spelling)} is not a valid number.{hint}") from None


def _refuse_doctype(*_declaration: object) -> None:
    raise InputError("It has a DOCTYPE, which a model must not have: XML entities are never expanded.")
