"""A slice in a few lines, for a person."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from app.printers.drain_account import drain_account
from app.problems import HOLE, KINDS, ProblemTable
from app.problems.flags import layers_left_open, low_confidence_layers, low_confidence_reason, widest_gaps
from app.problems.wording import problem_totals, problem_words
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

Row = tuple[str, str]

_ROWS_OF_A_KIND = 3


def summarise(
    paths: Sequence[Path],
    stack: LayerStack,
    problems: ProblemTable,
    least_area: float,
    load_ms: float,
    exported: ExportResult | None,
    placing: Sequence[Row] = (),
    job_rows: Sequence[Row] = (),
) -> str:
    size = " × ".join(f"{extent:.6g}" for extent in stack.size)
    rows = [
        (
            "Model",
            f"{', '.join(path.name for path in paths)}: {counted(stack.triangles, 'triangle')}, {size} mm",
        ),
        *placing,
        *_layer_rows(stack),
        *job_rows,
        *_engine_rows(stack),
        *_gap_rows(stack, problems),
        *_drain_rows(stack),
        *_check_rows(stack),
        *_problem_rows(problems, least_area, bool(stack.checks)),
        ("Time", f"{load_ms:,.0f} ms to read, {stack.timings[-1].ms:,.0f} ms to slice"),
    ]
    if exported:
        inside = "" if exported.files == (exported.path,) else f" ({counted(len(exported.files), 'file')})"
        rows.append(("Wrote", f"{exported.path}{inside}"))
    return aligned(rows)


def aligned(rows: Sequence[Row]) -> str:
    width = max(len(label) for label, _ in rows)
    return "\n".join(f"{label:{width}}  {text}" for label, text in rows)


def _layer_rows(stack: LayerStack) -> Iterator[Row]:
    thickness = f"{stack.settings.layer_height:g} mm"
    if stack.stairs:
        thickness = thickness_text(stack.thicknesses.min(), stack.thicknesses.max())
    yield "Layers", f"{len(stack):,} of {thickness}, {stack.volume:,.2f} mm³ in all"
    for number, (name, stairs) in enumerate(stair_rows(stack).items()):
        yield "" if number else "Stair steps", f"{name}: {stairs_text(stairs)}"


def _engine_rows(stack: LayerStack) -> Iterator[Row]:
    yield "Engine", stack.engine + (f" on {stack.adapter}" if stack.adapter else "")
    if stack.reason:
        yield "", stack.reason
    by_kind: dict[str, list[int]] = {}
    for index, fallback in stack.fallbacks.items():
        by_kind.setdefault(fallback.kind, []).append(index)
    for indices in by_kind.values():
        yield "Flagged" if stack.engine == "cpu" else "On the CPU", named_layers(indices)
        yield "", f"{named_layers(indices[:1])}: {stack.fallbacks[indices[0]].reason}"


def _gap_rows(stack: LayerStack, problems: ProblemTable) -> Iterator[Row]:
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


def _drain_rows(stack: LayerStack) -> Iterator[Row]:
    if stack.hollowed_volume:
        yield "Hollowed", f"{cubic_millimetres(stack.hollowed_volume)} saved"
    if stack.settings.drain and not stack.drilled:
        yield "Drilled", counted(0, "hole")
    for group in drain_account(stack, _ROWS_OF_A_KIND):
        yield group.title, group.total
        yield from (("", f"  {entry.words}") for entry in group.entries)
        if group.unlisted:
            yield "", f"  and {group.unlisted:,} more"


def _check_rows(stack: LayerStack) -> Iterator[Row]:
    for kind, found in stack.checks.items():
        check = toolkit.CHECKS[kind]
        flagged = np.flatnonzero(found.areas).tolist()
        area = found.areas.sum()
        amount = f"{area:,.2f} mm²" if area >= 0.1 else f"{area:.2g} mm²"
        if check.resin:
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
    if stack.checks or stack.empty_layers:
        yield "Empty", named_layers(stack.empty_layers) if stack.empty_layers else "none"


def _problem_rows(problems: ProblemTable, least_area: float, was_checked: bool) -> Iterator[Row]:
    """Each kind's total, with its worst rows below it."""
    is_small, lines = problems.is_small(least_area), []
    shown = problems.rows(~is_small)
    for kind, total in problem_totals(shown, least_area).items():
        table = shown.of_kind(kind)
        lines += [total, *(_problem_line(table, row) for row in range(len(table))[:_ROWS_OF_A_KIND])]
        if len(table) > _ROWS_OF_A_KIND:
            lines.append(f"  and {len(table) - _ROWS_OF_A_KIND:,} more")
    if is_small.any():
        small = problems.rows(is_small)
        units = " or ".join(sorted({kind.unit for name, kind in KINDS.items() if small.of_kind(name)}))
        lines.append(f"{len(small):,} under {least_area:g} {units} not shown (--least-area)")
    for number, line in enumerate(lines or ["none"] * was_checked):
        yield "" if number else "Problems", line


def _problem_line(table: ProblemTable, row: int) -> str:
    kind, size, span = problem_words(table, row)
    if span:
        size += f", {span} span"
    layers = named_layers(range(table.firsts[row], table.lasts[row] + 1))
    place = place_text(table.places[row])
    worst = "" if table.firsts[row] == table.lasts[row] else f", worst {table.worsts[row] + 1}"
    return f"  {kind}, {size}: {layers}{worst}, at {place}" + (", in doubt" if table.in_doubt[row] else "")
