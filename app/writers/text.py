"""A text file as a stream of strings and tables. Small tables are formatted together, in batches."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import IO, Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from app.writers.decimals import padded_lines
from gpu_pipeline import toolkit

Given = TypeVar("Given")

# A batch of this many rows stays in the processor's cache.
_ROWS_PER_BATCH = 1 << 14


class Rows(NamedTuple):
    """`separator.join(template % row for row in table)`."""

    template: str
    table: NDArray[Any]
    separator: str = ""


Text = Iterable[str | Rows]


def text_writer(make: Callable[[Given], Text]) -> Callable[[IO[bytes], Given], None]:
    return lambda stream, given: stream.writelines(encoded(make(given)))


def encoded(text: Text) -> Iterator[bytes]:
    """The text in UTF-8, a batch at a time. It may hold no NUL."""
    batch: list[str | Rows] = []
    rows = 0
    for piece in _short_pieces(text):
        batch.append(piece)
        rows += 1 if isinstance(piece, str) else len(piece.table)
        if rows >= _ROWS_PER_BATCH:
            yield _joined(batch)
            batch, rows = [], 0
    yield _joined(batch)


def _short_pieces(text: Text) -> Text:
    for piece in text:
        if isinstance(piece, str) or 0 < len(piece.table) <= _ROWS_PER_BATCH:
            yield piece
            continue
        for rows in toolkit.chunks(len(piece.table), _ROWS_PER_BATCH):
            yield piece.separator if rows.start else ""
            yield piece._replace(table=piece.table[rows])


def _joined(batch: list[str | Rows]) -> bytes:
    tables = defaultdict(list)
    for piece in batch:
        if isinstance(piece, Rows):
            tables[piece.separator, piece.template].append(piece.table)
    made = {key: _padded_tables(*key, own) for key, own in tables.items()}
    parts = [
        one.encode() if isinstance(one, str) else next(made[one.separator, one.template]) for one in batch
    ]
    return b"".join(parts).translate(None, b"\0")


def _padded_tables(separator: str, template: str, tables: list[NDArray[Any]]) -> Iterator[memoryview]:
    lines = padded_lines(separator + template, np.concatenate(tables))
    offsets = toolkit.offsets_of([len(table) for table in tables]) * lines.itemsize
    data, skipped = lines.view(np.uint8).data, len(separator.encode())
    return (data[start + skipped : stop] for start, stop in pairwise(offsets.tolist()))
