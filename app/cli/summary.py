"""A slice in a few lines, for a person."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from app.job.problem_parts import ProblemParts
from app.job.running import Job
from app.job.slicing import SLICE
from app.plate import placing
from app.printers.drain_account import drain_account
from app.problems import DEFAULT_LEAST_AREA, HOLE, KINDS, ProblemTable
from app.problems.flags import (
    layers_left_open,
    low_confidence_layers,
    low_confidence_reason,
    reason_with_place,
    widest_gaps,
)
from app.problems.kinds import CUP, UNSUPPORTABLE, number_of
from app.problems.table import CUP_FACTOR
from app.problems.wording import problem_totals, problem_words
from app.step import Sliced, SummaryRow
from app.wording import (
    counted,
    cubic_millimetres,
    named_layers,
    place_text,
    stair_rows,
    stairs_text,
    thickness_text,
)
from app.writers import ExportResult
from gpu_pipeline import LayerStack, toolkit

if TYPE_CHECKING:
    from app.orienting.plate import Move

_ROWS_OF_A_KIND = 3
_MOST_MOVES_NAMED = 12


def summarise(
    paths: Sequence[Path], job: Job, exported: ExportResult | None, turns: Sequence[SummaryRow]
) -> str:
    stack, problems, least_area = job.stack(), job.problems(), job.project.view.least_area
    size = " × ".join(f"{extent:.6g}" for extent in stack.size / toolkit.enlargement(stack.settings))
    content = "a printer file" if stack.stored_masks else counted(stack.triangles, "triangle")
    rows = [
        ("Model", f"{', '.join(path.name for path in paths)}: {content}, {size} mm"),
        *turns,
        *_layer_rows(stack),
        *job.summary(),
        *engine_rows(stack),
        *_fallback_rows(stack),
        *_gap_rows(stack, problems),
        *_drain_rows(job.get(SLICE)),
        *_check_rows(stack),
        *_problem_rows(job, problems, DEFAULT_LEAST_AREA if least_area is None else least_area),
        ("Time", f"{job.load_ms:,.0f} ms to read, {stack.timings[-1].ms:,.0f} ms to slice"),
    ]
    if exported:
        inside = "" if exported.files == (exported.path,) else f" ({counted(len(exported.files), 'file')})"
        rows.append(("Wrote", f"{exported.path}{inside}"))
    return aligned(rows)


def aligned(rows: Sequence[SummaryRow]) -> str:
    width = max(len(label) for label, _ in rows)
    return "\n".join(f"{label:{width}}  {text}" for label, text in rows)


def labelled(label: str, lines: Iterable[str]) -> list[SummaryRow]:
    """Rows of which only the first has the label."""
    return [("" if number else label, line) for number, line in enumerate(lines)]


def engine_rows(stack: LayerStack) -> list[SummaryRow]:
    engine = stack.engine + (f" on {stack.adapter}" if stack.adapter else "")
    return labelled("Engine", filter(None, (engine, stack.reason)))


def _layer_rows(stack: LayerStack) -> Iterator[SummaryRow]:
    thickness = f"{stack.settings.layer_height:g} mm"
    if stack.stairs or stack.stored_masks:
        thickness = thickness_text(stack.thicknesses.min(), stack.thicknesses.max())
    yield "Layers", f"{len(stack):,} of {thickness}, {stack.volume:,.2f} mm³ in all"
    yield from labelled(
        "Stair steps", (f"{name}: {stairs_text(one)}" for name, one in stair_rows(stack).items())
    )


def _fallback_rows(stack: LayerStack) -> Iterator[SummaryRow]:
    alike: dict[tuple[str, str], list[int]] = {}
    for index, fallback in stack.fallbacks.items():
        alike.setdefault((fallback.kind, stack[index].state), []).append(index)
    for (_, state), indices in alike.items():
        label = "Flagged" if stack.engine == "cpu" else "On the CPU" if state == "cpu" else "Open"
        yield label, named_layers(indices)
        yield "", f"{named_layers(indices[:1])}: {reason_with_place(stack.fallbacks[indices[0]])}"


def _gap_rows(stack: LayerStack, problems: ProblemTable) -> Iterator[SummaryRow]:
    gaps, lost = widest_gaps(stack.fallbacks), layers_left_open(stack.fallbacks)
    if gaps:
        widest = max(gaps, key=gaps.__getitem__)
        about = f"the widest gap is {gaps[widest]:.4g} mm, in {named_layers([widest])}"
        yield "Bridged", f"{counted(len(gaps), 'layer')}; {about}"
    if gaps or lost:
        where = f": {named_layers(lost)}" if lost else ""
        yield "Left open", f"{counted(len(lost), 'layer')} lost a contour{where}"
    if holes := problems.of_kind(HOLE):
        layers = named_layers(range(holes.firsts[0], holes.lasts[0] + 1))
        yield (
            "Holes",
            f"{len(holes):,} in the mesh; the largest has {holes.amounts[0]:,.4g} mm of rim, in {layers}",
        )


def _drain_rows(sliced: Sliced) -> Iterator[SummaryRow]:
    stack = sliced.stack
    if stack.hollowed_volume:
        yield "Hollowed", f"{cubic_millimetres(stack.hollowed_volume)} saved"
    if sliced.uses("drain") and not stack.drilled:
        yield "Drilled", counted(0, "hole")
    for group in drain_account(stack, _ROWS_OF_A_KIND):
        yield group.title, group.total
        yield from (("", f"  {entry.words}") for entry in group.entries)
        if group.unlisted:
            yield "", f"  and {group.unlisted:,} more"


def _check_rows(stack: LayerStack) -> Iterator[SummaryRow]:
    for kind, found in stack.checks.items():
        check = toolkit.CHECKS[kind]
        flagged = np.flatnonzero(found.areas).tolist()
        area = found.areas.sum()
        amount = f"{area:,.2f} mm²" if area >= 0.1 else f"{area:.2g} mm²"
        if check.finds_voids:
            amount = cubic_millimetres(found.volume)
        if check.counted:
            amount = f"{np.count_nonzero(found.ring_areas > 0):,}"
        yield check.label, f"{amount} in {named_layers(flagged)}" if flagged else "none"
    if doubted := low_confidence_layers(stack, stack.checks.values()):
        yield "Checks flagged", named_layers(doubted)
        yield (
            "",
            f"{named_layers(doubted[:1])}: {low_confidence_reason(stack[doubted[0]], stack.checks.values())}",
        )
    if toolkit.EMPTY in toolkit.kinds_asked(stack.settings) or stack.empty_layers:
        yield "Empty", named_layers(stack.empty_layers) if stack.empty_layers else "none"


def _problem_rows(job: Job, problems: ProblemTable, least_area: float) -> Iterator[SummaryRow]:
    """Each kind's total, with its worst rows below it."""
    is_small, lines = problems.is_small(least_area), []
    shown = problems.rows(~is_small)
    parts = ProblemParts(job.get(SLICE), shown)
    for kind, total in problem_totals(shown, least_area).items():
        rows = np.flatnonzero(shown.kinds == number_of(kind)).tolist()
        lines += [total, *(_problem_line(shown, row, parts.name(row)) for row in rows[:_ROWS_OF_A_KIND])]
        if len(rows) > _ROWS_OF_A_KIND:
            lines.append(f"  and {len(rows) - _ROWS_OF_A_KIND:,} more")
    is_cup = problems.kinds == number_of(CUP)
    if small := problems.rows(is_small & ~is_cup):
        units = " or ".join(sorted({kind.unit for name, kind in KINDS.items() if small.of_kind(name)}))
        lines.append(f"{len(small):,} under {least_area:g} {units} not shown (--least-area)")
    if cups := int(np.count_nonzero(is_small & is_cup)):
        lines.append(f"{counted(cups, 'cup')} under {CUP_FACTOR * least_area:g} mm³ not shown (--least-area)")
    yield from labelled("Problems", lines or ["none"] * bool(job.project.checks.kinds))


def _problem_line(table: ProblemTable, row: int, part: str | None) -> str:
    kind, size, span = problem_words(table, row)
    if span:
        size += f", {span} span"
    layers = named_layers(range(table.firsts[row], table.lasts[row] + 1))
    place = place_text(table.places[row]) + (f" in {part}" if part else "")
    worst = "" if table.firsts[row] == table.lasts[row] else f", worst {table.worsts[row] + 1}"
    doubt = ", in doubt" if table.in_doubt[row] else ""
    reason = f". {table.reasons[row]}" if table.kinds[row] == number_of(UNSUPPORTABLE) else ""
    return f"  {kind}, {size}: {layers}{worst}, at {place}{doubt}{reason}"


def orienting_rows(moves: Sequence["Move"], axis: str) -> list[SummaryRow]:
    lines = [line for move in moves[:_MOST_MOVES_NAMED] for line in _move_lines(move, axis)]
    if rest := moves[_MOST_MOVES_NAMED:]:
        lines.append(
            f"and {len(rest):,} more, {sum(not move.orientation.is_present for move in rest):,} turned"
        )
    return labelled("Oriented", lines)


def _move_lines(move: "Move", axis: str) -> tuple[str, str]:
    from app.orienting.wording import figures_sentence  # Slow to import.

    best, frame = move.orientation, placing.upright(axis)
    angles = zip(placing.angles_of(frame.T @ best.turn @ frame), "XYZ", strict=True)
    turns = ", ".join(f"{angle:.4g}° about {name}" for angle, name in angles if abs(angle) > 1e-4)
    done = "not turned" if best.is_present else f"turned {turns}"
    drop = f", and dropped {move.drop:,.4g} mm to the bed" if move.drop else ""
    doubt = ", of which some were open" if best.in_doubt else ""
    first, *others = (placed.part.name for placed in move.group)
    along = f", with {', '.join(others)}" if others else ""
    return (
        f"{first}{along}: {done}{drop}",
        f"  {figures_sentence(best)} (in layers of {best.layer_height:g} mm{doubt})",
    )
