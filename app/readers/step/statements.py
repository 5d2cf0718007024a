"""Just enough of STEP's syntax to find an entity and write it anew."""

import re
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from gpu_pipeline import CancelToken

LINK = re.compile(rb"#(\d{1,18})")
# Some writers do not double an apostrophe, so a string ends only where its parameter does.
_STRING = rb"'(?:[^']++|''|'(?!\s*[,)]|\s*/\*))*+(?:'|\Z)"
_COMMENT = rb"/\*.*?(?:\*/|\Z)"
_STATEMENT = re.compile(rb"(?:[^;'/]++|%b|%b|/)++;?|;" % (_STRING, _COMMENT), re.DOTALL)
_STRING_OR_COMMENT = re.compile(rb"(%b)|%b" % (_STRING, _COMMENT), re.DOTALL)
_HEAD = re.compile(rb"\s*#(\d{1,18})\s*=\s*(\w*)")
_TOKEN = re.compile(rb"%b|[(),]" % _STRING)
_ESCAPE = re.compile(r"\\X2\\((?:[\dA-F]{4})+)\\X0\\|\\X\\([\dA-F]{2})|\\S\\(.)|\\(\\)|'(')")


class Entity(NamedTuple):
    number: int
    kind: bytes
    """In capitals. Empty for an entity of several kinds."""
    parameters: list[bytes]
    """Unparsed, as the file spells them."""

    def parameter(self, index: int) -> bytes:
        return self.parameters[index] if index < len(self.parameters) else b"$"

    def links(self, index: int) -> list[int]:
        """The entities that a parameter names."""
        return [int(number) for number in LINK.findall(self.parameter(index))]

    def link(self, index: int) -> int:
        return next(iter(self.links(index)), 0)

    def string(self, index: int) -> str:
        found = re.search(_STRING, self.parameter(index))
        return _decoded(found[0][1:-1]) if found else ""

    def written(self) -> bytes:
        return b"\n#%d=%b(%b);" % (self.number, self.kind, b",".join(self.parameters))


class Statements:
    """A file's statements without its comments. An entity's parameters are parsed when it is asked for."""

    def __init__(self, text: bytes, cancel: CancelToken) -> None:
        self._cancel = cancel
        self.head: list[bytes] = []
        self.tail: list[bytes] = []
        self.entities: list[bytes] = []
        self.places: dict[int, int] = {}
        """Each entity's position in `entities`, by its number."""
        self.highest = 0
        self._by_kind: dict[bytes, list[int]] = defaultdict(list)
        for match in _STATEMENT.finditer(text):
            cancel.raise_if_cancelled()
            statement = _STRING_OR_COMMENT.sub(rb"\1", match[0]) if b"/*" in match[0] else match[0]
            if head := _HEAD.match(statement):
                # What lies between two entities stays there, so that OpenCASCADE complains of it.
                self.entities += self.tail
                self.tail.clear()
                self._append(int(head[1]), head[2].upper(), statement)
            else:
                (self.tail if self.entities else self.head).append(statement)

    def __getitem__(self, number: int) -> Entity:
        """The entity with this number, or one of no kind if the file lacks it."""
        self._cancel.raise_if_cancelled()
        statement = self.entities[self.places[number]] if number in self.places else b""
        if (head := _HEAD.match(statement)) is None:
            return Entity(number, b"", [])
        return Entity(number, head[2].upper(), _parameters(statement[head.end() :]))

    def of_kind(self, *kinds: bytes) -> list[Entity]:
        return [self[number] for kind in kinds for number in self._by_kind[kind]]

    def replace(self, entity: Entity) -> None:
        self.entities[self.places[entity.number]] = entity.written()

    def add(self, kind: bytes, *parameters: bytes) -> bytes:
        """Returns a link to the new entity."""
        entity = Entity(self.highest + 1, kind, list(parameters))
        self._append(entity.number, kind, entity.written())
        return b"#%d" % entity.number

    def _append(self, number: int, kind: bytes, statement: bytes) -> None:
        self.highest = max(self.highest, number)
        self.places[number] = len(self.entities)
        self._by_kind[kind].append(number)
        self.entities.append(statement)


def listing(links: Collection[bytes]) -> bytes:
    return b"(%b)" % b",".join(links)


def _parameters(text: bytes) -> list[bytes]:
    parameters, depth, start = [], 0, 0
    for token in _TOKEN.finditer(text):
        if depth == 1 and token[0] in (b",", b")"):
            parameters.append(text[start : token.start()].strip())
        depth += (token[0] == b"(") - (token[0] == b")")
        if depth == 1 and token[0] in (b"(", b","):
            start = token.end()
    return parameters


def _decoded(spelling: bytes) -> str:
    def character(escape: re.Match[str]) -> str:
        wide, narrow, shifted, backslash, apostrophe = escape.groups()
        if wide or narrow:
            return bytes.fromhex(wide or "00" + narrow).decode("utf-16-be", "replace")
        return chr(ord(shifted) % 128 + 128) if shifted else backslash or apostrophe

    # Long strings are wrapped anywhere.
    return _ESCAPE.sub(character, spelling.translate(None, b"\r\n").decode(errors="replace"))
