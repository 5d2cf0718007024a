"""Problems as columns, since there can be hundreds of thousands."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from app.problems.kinds import KINDS

_NAMES = list(KINDS)
_DECIMALS = 9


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

    @staticmethod
    def of(
        kind: str,
        *,
        firsts: ArrayLike = (),
        lasts: ArrayLike = (),
        worsts: ArrayLike = (),
        amounts: ArrayLike = (),
        places: ArrayLike = (),
        boxes: ArrayLike = (),
    ) -> ProblemTable:
        firsts, lasts, worsts = (np.asarray(one, np.int64) for one in (firsts, lasts, worsts))
        return ProblemTable(
            np.full(len(firsts), _NAMES.index(kind)),
            firsts,
            lasts,
            worsts,
            np.asarray(amounts, float),
            np.asarray(places, float).reshape(-1, 3),
            np.asarray(boxes, float).reshape(-1, 2, 2),
        )

    @staticmethod
    def joined(tables: Sequence[ProblemTable]) -> ProblemTable:
        """By kind, and within a kind the larger amount first."""
        whole = ProblemTable(
            *(
                np.concatenate([getattr(one, column.name) for one in tables])
                for column in fields(ProblemTable)
            )
        )
        return whole.rows(np.lexsort((whole.firsts, -whole.amounts.round(_DECIMALS), whole.kinds)))

    def __len__(self) -> int:
        return len(self.kinds)

    def rows(self, chosen: NDArray[Any]) -> ProblemTable:
        return ProblemTable(*(getattr(self, column.name)[chosen] for column in fields(self)))

    def of_kind(self, kind: str) -> ProblemTable:
        return self.rows(self.kinds == _NAMES.index(kind))

    def records(self) -> list[dict[str, Any]]:
        """As the report has them."""
        columns = {
            "kind": [_NAMES[kind] for kind in self.kinds.tolist()],
            "first": self.firsts.tolist(),
            "last": self.lasts.tolist(),
            "worst": self.worsts.tolist(),
            "amount": self.amounts.round(_DECIMALS).tolist(),
            "place": self.places.round(_DECIMALS).tolist(),
        }
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
