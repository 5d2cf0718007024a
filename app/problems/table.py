"""Problems as columns, since there can be hundreds of thousands, and the rings and lines that show them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from app.problems.kinds import (
    AREA,
    CUP,
    DIFFERENCES,
    HOLE,
    ISLAND,
    KINDS,
    KIT_KINDS,
    UNSUPPORTABLE,
    VOLUME,
    number_of,
)
from gpu_pipeline import LayerStack, toolkit

NO_PART = -1
CUP_FACTOR = 100
"""A cup folds away up to this many times the size of other specks, as those of engraved letters do."""

_NAMES = list(KINDS)
_MAY_FOLD = np.array([kind.unit in (AREA, VOLUME) and name not in KIT_KINDS for name, kind in KINDS.items()])
_MAY_FOLD[number_of(UNSUPPORTABLE)] = False
_DECIMALS = 9
_RECORDS_AT_ONCE = 4096
_SEVERITIES = np.array([toolkit.CHECKS[kind.check].severity if kind.check else 0 for kind in KINDS.values()])
_SEVERITIES[list(DIFFERENCES)] = _SEVERITIES.max() + 1


@dataclass(frozen=True, eq=False)
class ProblemTable:
    """Layers count from 0, and coordinates are those of the layers."""

    kinds: NDArray[np.int64]
    """Positions in `KINDS`."""
    firsts: NDArray[np.int64]
    lasts: NDArray[np.int64]
    worsts: NDArray[np.int64]
    amounts: NDArray[np.float64]
    places: NDArray[np.float64]
    """(n, 3)."""
    boxes: NDArray[np.float64]
    """(n, 2, 2): the lowest and the highest corner of what to look at in the worst layer."""
    spans: NDArray[np.float64]
    """The distance between a bridge's supports. NaN for other kinds."""
    is_neck: NDArray[np.bool_]
    in_doubt: NDArray[np.bool_]
    """Whether it was found in a flagged layer, or by comparing with one."""
    pieces: NDArray[np.int64]
    """The number of the kit's piece that it is about, or 0."""
    parts: NDArray[np.int64]
    """The key of the part in whose mesh it was found. `NO_PART` for what was found in the layers."""
    reasons: NDArray[np.object_]
    """The engine's own words on the worst layer, or an empty string."""

    @staticmethod
    def of(
        kind: str | NDArray[np.int64],
        *,
        firsts: ArrayLike = (),
        lasts: ArrayLike = (),
        worsts: ArrayLike = (),
        amounts: ArrayLike = (),
        places: ArrayLike = (),
        boxes: ArrayLike = (),
        spans: ArrayLike = np.nan,
        is_neck: ArrayLike = False,
        in_doubt: ArrayLike = False,
        pieces: ArrayLike = 0,
        reasons: ArrayLike = "",
    ) -> ProblemTable:
        """`kind` is one name for all rows, or the column of kinds."""
        firsts, lasts, worsts = (np.asarray(one, np.int64) for one in (firsts, lasts, worsts))
        return ProblemTable(
            np.full(len(firsts), number_of(kind) if isinstance(kind, str) else kind),
            firsts,
            lasts,
            worsts,
            np.asarray(amounts, float),
            np.asarray(places, float).reshape(-1, 3),
            np.asarray(boxes, float).reshape(-1, 2, 2),
            np.full(len(firsts), spans, float),
            np.full(len(firsts), is_neck, bool),
            np.full(len(firsts), in_doubt, bool),
            np.full(len(firsts), pieces, np.int64),
            np.full(len(firsts), NO_PART, np.int64),
            np.full(len(firsts), reasons, object),
        )

    @staticmethod
    def concatenated(tables: Sequence[ProblemTable]) -> ProblemTable:
        every = [ProblemTable.of(HOLE), *tables]
        return ProblemTable(
            *(np.concatenate([getattr(one, column.name) for one in every]) for column in fields(ProblemTable))
        )

    def report_order(self) -> NDArray[np.int64]:
        """The rows by kind, and within a kind the larger amount first."""
        return np.lexsort((self.firsts, -self.amounts.round(_DECIMALS), self.kinds))

    def __len__(self) -> int:
        return len(self.kinds)

    def rows(self, chosen: NDArray[Any] | slice) -> ProblemTable:
        return ProblemTable(*(getattr(self, column.name)[chosen] for column in fields(self)))

    def of_kind(self, kind: str) -> ProblemTable:
        return self.rows(self.kinds == number_of(kind))

    @property
    def is_difference(self) -> NDArray[np.bool_]:
        return np.isin(self.kinds, DIFFERENCES)

    def is_small(self, least_area: float) -> NDArray[np.bool_]:
        """Which rows are small enough to fold away. For a trap or cup, `least_area` is taken as mm³.

        A neck never is: the less of it there is, the sooner it breaks. Nor is an island, which may be
        the tip of a whole body, or a problem of a kit.
        """
        matters = self.is_neck | (self.kinds == number_of(ISLAND))
        least = np.where(self.kinds == number_of(CUP), CUP_FACTOR * least_area, least_area)
        return _MAY_FOLD[self.kinds] & (self.amounts < least) & ~matters

    def records(self) -> list[dict[str, Any]]:
        """The rows as the report has them. They are made in chunks, to let other threads run."""
        parts = toolkit.chunks(len(self), _RECORDS_AT_ONCE)
        return [record for part in parts for record in self.rows(part)._records()]

    def _records(self) -> list[dict[str, Any]]:
        columns = {
            "kind": [_NAMES[kind] for kind in self.kinds.tolist()],
            "first": self.firsts.tolist(),
            "last": self.lasts.tolist(),
            "worst": self.worsts.tolist(),
            "amount": self.amounts.round(_DECIMALS).tolist(),
            "place": self.places.round(_DECIMALS).tolist(),
        }
        records = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        for name, values, has_it in (
            ("span", self.spans.round(_DECIMALS), ~np.isnan(self.spans)),
            ("neck", self.is_neck, self.is_neck),
            ("in_doubt", self.in_doubt, self.in_doubt),
            ("piece", self.pieces, self.pieces > 0),
            ("reason", self.reasons, self.kinds == number_of(UNSUPPORTABLE)),
        ):
            for row, value in zip(np.flatnonzero(has_it).tolist(), values[has_it].tolist(), strict=True):
                records[row][name] = value
        return records


@dataclass(frozen=True, eq=False)
class Located:
    table: ProblemTable
    regions: tuple[tuple[LayerStack, NDArray[np.int64]], ...] = ()
    """A check's flagged stack, and the row of each of its rings. Holes carry their outer's row."""
    lines: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 2, 3)))
    """(n, 2, 3), in the coordinates of the layers: the rims of holes in the mesh, and chains left open."""
    row_of_line: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))

    @staticmethod
    def joined(parts: Sequence[Located]) -> Located:
        """Puts the rows in the report's order, the gravest check's regions late, and differences last."""
        parts = [Located(ProblemTable.concatenated([])), *parts]
        whole = ProblemTable.concatenated([part.table for part in parts])
        order, new_rows = whole.report_order(), np.empty(len(whole), np.int64)
        new_rows[order] = np.arange(len(whole))
        table, ends = whole.rows(order), np.cumsum([len(part.table) for part in parts])
        renumbered = list(zip(parts, np.split(new_rows, ends[:-1]), strict=True))
        regions = [(stack, new[rows]) for part, new in renumbered for stack, rows in part.regions]
        regions.sort(key=lambda region: _SEVERITIES[table.kinds[region[1][:1]]].sum())
        return Located(
            table,
            tuple(regions),
            np.concatenate([part.lines for part in parts]),
            np.concatenate([new[part.row_of_line] for part, new in renumbered]),
        )
