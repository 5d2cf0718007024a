"""The first step: mends and places the parts, and slices, hollows and drains them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from app.job.compensation import report_fields, summary_rows
from app.job.replaying import reproducer_among, require_as_recorded, with_recorded
from app.mending import needs_turning
from app.plate.assembling import Assembled
from app.plate.marks import with_marks
from app.plate.part import Placed
from app.plate.placing import gaps_between, upright_box
from app.plate.project import SavedProject
from app.readers.input_file import errors_naming
from app.step import Context, Output, Sliced, Step, SummaryRow
from app.wording import cubic_millimetres
from app.writers.report import shaping_fields
from gpu_pipeline import Settings, toolkit


class SliceInputs(NamedTuple):
    plate: tuple[Placed, ...]
    settings: Settings
    """Without the parts' marks, and without what only the checks read."""


def _inputs(project: SavedProject, _: Output) -> SliceInputs:
    settings = project.slice_settings
    # The pixel matters only to filled traps, supports and the foot, so most slices outlast a printer.
    pixel = project.pixel if settings.fill_traps or settings.support_area or settings.elephant_foot else None
    return SliceInputs(
        project.placed, settings if pixel == settings.pixel else replace(settings, pixel=pixel)
    )


def _slice(context: Context, inputs: SliceInputs) -> Sliced:
    """The parts may be mended and sliced twice, since only a slice shows shells that are inside out."""
    plate, settings = inputs
    assembled = context.assembler.assemble(plate, settings.fill, context.cancel)
    if print_file := plate[0].file.model.print_file:
        with errors_naming(plate[0].file.model.path):
            stack = context.slicer.outline(print_file.masks, settings, context.progress, context.cancel)
        return Sliced(assembled, stack, ({},))
    if reproducer := reproducer_among(plate):
        require_as_recorded(plate, settings)
        stack = context.slicer.replay(reproducer, with_recorded(settings, reproducer), cancel=context.cancel)
        return Sliced(assembled, stack, reproducer.groups)
    sliced = _slice_groups(context, assembled, settings)
    if needs_turning(sliced.stack, assembled.solid):
        turned = context.assembler.assemble(plate, settings.fill, context.cancel, examine=True)
        if turned.mended != assembled.mended:
            sliced = _slice_groups(context, turned, settings)
    context.cancel.raise_if_cancelled()
    return sliced


def _slice_groups(context: Context, assembled: Assembled, settings: Settings) -> Sliced:
    """Parts with equal settings are sliced together, so that those which overlap share a cavity."""
    groups = grouped_by_settings(assembled.bodies, settings)
    solids = [assembled.solid_of(bodies) for bodies, _ in groups] if groups[1:] else [assembled.solid]
    own, marked = tuple(own for _, own in groups), with_marks(settings, assembled.bodies)
    given = list(zip(solids, own, strict=True))
    return Sliced(
        assembled, context.slicer.slice_groups(given, marked, context.progress, context.cancel), own
    )


def grouped_by_settings(
    bodies: Sequence[Placed], settings: Settings
) -> list[tuple[list[Placed], dict[str, Any]]]:
    """Each group's bodies, and the settings in which it differs from the plate."""
    groups: dict[tuple[tuple[str, Any], ...], list[Placed]] = {}
    for placed in bodies:
        own = placed.part.own_settings
        if settings.support_area is None:
            own.pop("supports", None)
        differences = tuple(one for one in own.items() if one[1] != getattr(settings, one[0]))
        groups.setdefault(differences, []).append(placed)
    return [(members, dict(own)) for own, members in groups.items()]


def _report(sliced: Sliced) -> dict[str, Any]:
    drains = sliced.uses("drain") or toolkit.treats_voids(sliced.stack.settings)
    return shaping_fields(
        sliced.stack, closes=sliced.uses("close_holes"), hollows=sliced.uses("hollow"), drains=drains
    ) | report_fields(sliced.stack.settings)


def _summary(sliced: Sliced) -> list[SummaryRow]:
    parts = (placed.part for placed in sliced.assembled.bodies)
    rows = [("Sunk", f"{part.name}, by {part.sink:g} mm") for part in parts if part.sink]
    if sliced.uses("close_holes"):
        rows.append(("Closed", f"{cubic_millimetres(sliced.stack.closed_volume)} of holes filled"))
    return rows + summary_rows(sliced.stack)


def placing_warnings(sliced: Sliced) -> list[str]:
    """Warns of the parts that have no effect where they are."""
    boxes, axis = sliced.assembled.boxes, sliced.stack.settings.axis
    names, texts = {placed.part.key: placed.part.name for placed in sliced.assembled.bodies}, []
    for part in (placed.part for placed in sliced.assembled.plate):
        box = boxes[part.key]
        if part.sink and part.sink >= np.ptp(upright_box(box, axis)[:, 2]) and not part.negative:
            texts.append(f"{part.name} is sunk wholly below the bed, so none of it is made.")
        elif part.owner is not None and gaps_between(box[None], boxes[part.owner][None]) >= 0:
            texts.append(f"{part.name} does not reach its part, {names[part.owner]}, and so cuts nothing.")
    return texts


SLICE = Step(
    name="slice",
    label="Slicing",
    run=_slice,
    inputs=_inputs,
    needs=(),
    warnings=placing_warnings,
    report=_report,
    summary=_summary,
)
