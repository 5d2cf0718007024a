"""Problems in words, for the summary and the window. Layers are counted from 1."""

import numpy as np

from app.problems import kinds
from app.problems.kinds import KINDS
from app.problems.table import ProblemTable
from app.wording import counted, layer_span

_NAMES = list(KINDS)
_NECK = "A neck of {amount}, narrower than the limit, joins thicker parts in {layers}"
_DOUBT = "It is in doubt, because a layer that it was found from is flagged."
_WORST = {kinds.HOLE: "middle", kinds.OVERLOADED: "weakest"}
# These kinds are runs of layers, in which no layer is the worst.
_RUNS = kinds.GAVE_UP, kinds.EMPTY


def problem_cells(table: ProblemTable, row: int) -> tuple[str, str, str]:
    """Its kind, size and layers, for a narrow table. A bridge's kind has its span."""
    title, size, span = problem_words(table, row)
    return f"{title} {span}" if span else title, size, _layers(table, row)


def problem_words(table: ProblemTable, row: int) -> tuple[str, str, str | None]:
    """Its kind, its size, and its span if it is a bridge."""
    name = _NAMES[table.kinds[row]]
    kind = KINDS[name]
    span = _amount(table.spans[row], kinds.LENGTH) if name == kinds.BRIDGE else None
    title = "Neck" if table.is_neck[row] else kind.title
    if piece := table.pieces[row]:
        title += f" {piece}" if title.endswith("piece") else f", piece {piece}"
    return title, _amount(table.amounts[row], kind.unit), span


def problem_text(table: ProblemTable, row: int) -> str:
    name, is_single = _NAMES[table.kinds[row]], table.firsts[row] == table.lasts[row]
    text = (_NECK if table.is_neck[row] else KINDS[name].sentence).format(
        amount=_amount(table.amounts[row], KINDS[name].unit),
        span=_amount(table.spans[row], kinds.LENGTH),
        piece=table.pieces[row],
        layers=layer_span(table.firsts[row], table.lasts[row]),
    )
    if not (is_single or name in _RUNS):
        text += f"; the {_WORST.get(name, 'worst')} is layer {table.worsts[row] + 1}"
    if reason := table.reasons[row]:
        return f"{text}. {reason}"
    return f"{text}. {_DOUBT}" if table.in_doubt[row] else f"{text}."


def problem_totals(table: ProblemTable, least_area: float) -> dict[str, str]:
    """A count and total for each kind that is present. Small problems count only if there are no others."""
    totals, is_small = {}, table.is_small(least_area)
    for number, (name, kind) in enumerate(KINDS.items()):
        if not (rows := table.kinds == number).any():
            continue
        all_small = is_small[rows].all()
        amounts = table.amounts[rows if all_small else rows & ~is_small]
        count, total = len(amounts), amounts.sum()
        if name in _RUNS:
            totals[name] = (
                f"{total:,.0f} {kind.plural.replace('layers', 'layer') if total == 1 else kind.plural}"
            )
            continue
        noun = kind.title.lower() if count == 1 else kind.plural
        totals[name] = f"{count:,} {'small ' if all_small else ''}{noun}, {_amount(total, kind.unit)}"
    return totals


def _layers(table: ProblemTable, row: int) -> str:
    first, last = table.firsts[row] + 1, table.lasts[row] + 1
    return str(first) if first == last else f"{first}–{last}"


def _amount(value: float, unit: str) -> str:
    if unit == kinds.LAYERS:
        return counted(int(value), "layer")
    if value >= 10:
        return f"{value:,.0f} {unit}"
    return f"{np.format_float_positional(value, 2, fractional=False, trim='-')} {unit}"
