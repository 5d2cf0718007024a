"""The steps of a job that has a resin printer."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from app.plate.export_options import layers_of
from app.plate.part import Placed
from app.plate.printer import Printer, PrintSettings
from app.plate.project import SavedProject
from app.printers.fit import unusual_height
from app.printers.hazards import HAZARD_CHECKS, print_hazards
from app.printers.layout import Layout, Middle, lay_out
from app.printers.oversize import require_fit
from app.printers.schedule import print_seconds
from app.step import Context, Output, Sliced, Step, SummaryRow
from gpu_pipeline import InputError, LayerStack, Settings, toolkit


class OnScreen(NamedTuple):
    printer: Printer
    """Without its exposures and lifts, which change neither the layout nor the hazards."""
    layers: range | None
    antialias: bool
    middle: Middle


def _on_screen(project: SavedProject, output: Output) -> OnScreen | None:
    """What is exported for the printer, or else what would be of the whole model."""
    if project.printer is None:
        return None
    options = output.options if output.is_on_screen else Output().options
    return OnScreen(
        replace(project.printer, settings=PrintSettings()),
        options.layers,
        options.antialias,
        project.screen_middle,
    )


def _fit_inputs(project: SavedProject, output: Output) -> object:
    """None for a plate that only its layout can judge.

    Sample layers have one set of settings, so they cannot stand for parts that have their own. And once
    several parts are placed on the screen, their overall size does not say whether they fit.
    """
    is_plain = not (
        any(part.own_settings for part in project.bodies) or (project.screen and project.bodies[1:])
    )
    if not (output.is_on_screen and is_plain):
        return None
    settings = project.settings
    if settings.support_area and not (project.is_bed_apart or output.options.layers):
        # Supports stay on the screen, so they add only the lift.
        settings = replace(settings, bed=None, supports="none", tips=())
    return _on_screen(project, output), project.placed, settings


def _refuse_oversize(context: Context, inputs: tuple[OnScreen, tuple[Placed, ...], Settings]) -> bool:
    screen, plate, settings = inputs
    solid = context.assembler.assemble(plate, settings.fill, context.cancel).solid
    require_fit(
        context.slicer,
        solid,
        settings,
        screen.printer,
        layers=screen.layers,
        lift=max(one.lift for one in plate) * float(toolkit.enlargement(settings)[2]),
        cancel=context.cancel,
    )
    return True


def _lay_out(context: Context, screen: OnScreen, sliced: Sliced) -> Layout:
    asked = layers_of(sliced.stack, screen.layers)
    return lay_out(
        screen.printer,
        sliced.stack,
        asked,
        antialias=screen.antialias,
        middle=screen.middle,
        cancel=context.cancel,
    )


@dataclass(frozen=True)
class Print:
    printer: Printer
    output: Output
    layout: Layout
    is_kit: bool

    def warnings(self) -> list[str]:
        """What the writing of a printer file would refuse or remark on by itself. A kit is not printed."""
        if self.output.is_printer_file or self.is_kit:
            return []
        remarks = self.layout.refusal, unusual_height(self.layout.stack.settings.layer_height)
        return list(filter(None, [*remarks, None if self.output.is_on_screen else self.layout.blank_notice]))

    def summary(self) -> list[SummaryRow]:
        estimate = f"{self.printer.label}: {self.layout.estimate(self.printer)}"
        return [("Printer", estimate), ("", "No file has been tried on a printer.")]

    def report(self) -> dict[str, Any]:
        layers = self.layout.layers
        record = {
            "name": self.printer.name,
            "fits": self.layout.oversize is None,
            "seconds": round(print_seconds(self.printer, len(layers))),
            "first": layers[0] if layers else None,
            "last": layers[-1] if layers else None,
        }
        return {"printer": record}


def _print(_: Context, inputs: tuple[Printer, Output, bool], layout: Layout) -> Print:
    printer, output, is_kit = inputs
    # Refused here, so that no hazards are looked for in a print that cannot be written.
    if output.is_printer_file and layout.refusal:
        raise InputError(layout.refusal)
    return Print(printer, output, layout, is_kit)


def _hazards(
    context: Context, screen: OnScreen, sliced: Sliced, layout: Layout, *flagged: LayerStack | None
) -> list[str]:
    if layout.mask_refusal:
        return []
    checks = {kind: one for kind, one in zip(HAZARD_CHECKS, flagged, strict=True) if one is not None}
    return print_hazards(
        replace(sliced.stack, checks=checks),
        context.slicer,
        printer=screen.printer,
        layers=layout.asked,
        antialias=screen.antialias,
        screen_middle=screen.middle,
        parts=sliced.assembled.named_parts(),
        progress=context.progress,
        cancel=context.cancel,
    )


FIT = Step(name="fit", label="Fitting", run=_refuse_oversize, inputs=_fit_inputs, needs=(), lane=None)
"""Comes before the slice, which an oversize model may take minutes for."""
LAYOUT = Step(name="layout", label="Fitting", run=_lay_out, inputs=_on_screen, lane="listing")
PRINT = Step(
    name="print",
    label="Fitting",
    run=_print,
    inputs=lambda project, output: (
        project.printer and (project.printer, replace(output, options=Output().options), bool(project.kit))
    ),
    needs=("layout",),
    lane=None,
    warnings=Print.warnings,
    summary=Print.summary,
    report=Print.report,
)
HAZARDS = Step(
    name="hazards",
    label="Checking the print",
    run=_hazards,
    inputs=lambda project, output: _on_screen(project, output) if output.is_on_screen else None,
    needs=("slice", "layout", *HAZARD_CHECKS),
    warnings=lambda hazards: hazards,
)
