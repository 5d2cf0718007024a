"""Choosing a printer, and knowing what stands between the layers and a print."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from app.document.base.events import Change, Events
from app.document.base.notices import Notice, Notices, Offer
from app.document.base.worker import Worker
from app.document.edits.editing import Editor
from app.document.results.slicing import Slicing
from app.document.results.steps import Steps
from app.document.tools.resins import Resins
from app.job.running import Job
from app.job.slicing import SLICE
from app.plate.printer import USUAL_LAYER_HEIGHT
from app.plate.project import SavedProject
from app.printers import Printer, PrintSettings
from app.printers.fit import unusual_height
from app.printers.layout import Layout
from app.printers.steps import HAZARDS, LAYOUT
from app.writers import ExportOptions

_FIT, _HEIGHT, _EXPORT = "printer fit", "printer layer height", "printer export"


class Printing:
    def __init__(
        self,
        edit: Editor,
        slicing: Slicing,
        steps: Steps,
        engine: Worker,
        offer_for_misfit: Callable[[], Offer | None],
        events: Events,
        notices: Notices,
    ) -> None:
        self._edit, self._slicing, self._steps, self._engine, self._notices = (
            edit,
            slicing,
            steps,
            engine,
            notices,
        )
        self._offer_for_misfit = offer_for_misfit
        self.resins = Resins(edit, events, notices)
        self._export: Job | None = None
        """The job of the export that was last examined."""
        self._failure: str | None = None
        self._judged_height: float | None = None
        self.tuned: dict[str, PrintSettings] = {}
        """By name: the settings that the user gave printers that were chosen before."""
        self.resin_layers: dict[str, dict[str, Any]] = {}
        """By name: the `Resin.slicing` of each printer that was left with a resin of the user's."""
        self.typed_height: float | None = None
        """The command line's layer height. A printer leaves it, even if it equals the default."""
        self.refusal: str | None = None
        """Why the current layers make no printer file."""
        events.listen(Change.PROJECT | Change.RESULT | Change.FINDINGS, self._update)

    @property
    def printer(self) -> Printer | None:
        return self._edit.project.printer

    @property
    def layout(self) -> Layout | None:
        """The layout of all the current layers. None until it is known."""
        return self._steps.value(LAYOUT)

    @property
    def export_layout(self) -> Layout | None:
        return self._export.known(LAYOUT) if self._export else None

    @property
    def hazards(self) -> list[str] | None:
        """The hazards of the export that was last examined. None until they are known."""
        return [self._failure] if self._failure else self._export.known(HAZARDS) if self._export else None

    @property
    def is_examining(self) -> bool:
        return _EXPORT in self._engine.tasks

    def choose(self, printer: Printer | None) -> None:
        if (last := self.printer) and (resin := self._edit.project.resin):
            self.resin_layers.pop(last.name, None)
            if self.resins.last or resin.compensates:
                self.resin_layers[last.name] = resin.slicing
            if last.name in self.tuned or last.name in self.resin_layers:
                self.tuned[last.name] = last.settings
        if printer:
            printer = replace(printer, settings=self.tuned.get(printer.name, printer.settings))
        self._edit.change("Change printer", None, partial(self._with_printer, printer))

    def change(self, name: str, value: Any) -> None:
        """A field of `PrintSettings`."""
        if (printer := self.printer) is not None:
            label = f"Change {name.replace('_', ' ')}"
            self._edit.change(
                label, label, lambda project: project.with_printer(printer.with_settings(**{name: value}))
            )
            self.tuned[printer.name] = (self.printer or printer).settings

    def examine(self, layers: range | None, *, antialias: bool) -> None:
        """Lays an export out on the printer's screen, and then finds its hazards, unless they are known."""
        job, last = self._slicing.job, self._export
        if self.printer is None or job.known(SLICE) is None or self._slicing.running:
            return
        options = ExportOptions(format="png", layers=layers, antialias=antialias)
        if last is None or (last.output.options.layers, last.output.options.antialias) != (layers, antialias):
            self._export, self._failure = job.edited(job.project, options), None
            self.stop_examining()
        if self.hazards is None and not self.is_examining:
            self._examine_further()

    def stop_examining(self) -> None:
        # A worker announces each cancel, even of nothing.
        if self.is_examining:
            self._engine.cancel(_EXPORT)

    def _with_printer(self, printer: Printer | None, project: SavedProject) -> SavedProject:
        chosen = project.with_printer(printer)
        if printer and project.printer is None:
            if project.plate_settings.layer_height == self.typed_height:
                chosen = replace(chosen, plate_settings=project.plate_settings)
            chosen = replace(chosen, checks=chosen.checks.without_overhangs())
        slicing = printer and self.resin_layers.get(printer.name)
        return chosen.with_resin_layers(slicing) if slicing else chosen

    def _examine_further(self, _: object = None) -> None:
        """The layout comes by itself, since it is quick and may refuse the print."""
        if (job := self._export) and self.hazards is None:
            step: Any = LAYOUT if self.export_layout is None else HAZARDS
            self._engine.submit(
                _EXPORT,
                step.label,
                lambda task: job.get(step, task.progress, task.cancel),
                self._examine_further,
                self._failed,
            )

    def _failed(self, message: str) -> None:
        self._failure = f"The print could not be checked. {message}"

    def _update(self) -> None:
        last = self._export
        if last and last.edited(self._edit.project, last.output.options).slot(HAZARDS) is not last.slot(
            HAZARDS
        ):
            self._export = self._failure = None
            self.stop_examining()
        # A notice that was closed comes back only with other words.
        refusal = (
            self.layout.refusal
            if self.layout
            else self.refusal
            if self.printer and self._slicing.result
            else None
        )
        if refusal != self.refusal:
            self.refusal = refusal
            self._notices.dismiss(_FIT)
            if refusal:
                self._notices.show(_FIT, Notice("warning", refusal, self._offer_for_misfit()))
        # A kit's layers are as thick as its material.
        is_for_resin = self.printer and not self._edit.project.kit
        height = self._edit.project.plate_settings.layer_height if is_for_resin else None
        if height != self._judged_height:
            self._judged_height = height
            use_usual = partial(self._edit.change_settings, layer_height=USUAL_LAYER_HEIGHT)
            self._notices.dismiss(_HEIGHT)
            if height and (text := unusual_height(height)):
                self._notices.show(
                    _HEIGHT, Notice("warning", text, (f"Use {USUAL_LAYER_HEIGHT} mm", use_usual))
                )
