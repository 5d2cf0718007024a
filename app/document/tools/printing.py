"""Choosing a printer, and knowing what stands between the layers and a print."""

from dataclasses import replace
from functools import partial
from typing import Any

from app.document.base.notices import Notice, Notices
from app.document.base.worker import Task, Worker
from app.document.edits.editing import Editor
from app.document.results.slicing import Result
from app.plate.assembling import separate_parts
from app.plate.printer import USUAL_LAYER_HEIGHT
from app.plate.settings import every_check, overlaid
from app.printers import Printer, PrintSettings, print_hazards
from app.printers.fit import unusual_height
from app.printers.layout import Layout, lay_out
from app.writers.exporting import layers_of
from gpu_pipeline import LayerStack, Settings, Slicer
from viewer.build_volume import BuildVolume

_FIT, _HEIGHT, _HAZARDS = "printer fit", "printer layer height", "printer hazards"
_EXPORT = "printer export"


class Printing:
    def __init__(
        self, edit: Editor, slicer: Slicer, engine: Worker, background: Worker, notices: Notices
    ) -> None:
        self._edit, self._slicer, self._notices = edit, slicer, notices
        self._engine, self._background = engine, background
        self._result: Result | None = None
        self._hardware: Printer | None = None
        self._examined: object = None
        self._judged_height: float | None = None
        self.tuned: dict[str, PrintSettings] = {}
        """By name: the settings that the user gave printers that were chosen before."""
        self.refusal: str | None = None
        """Why the current layers make no printer file."""
        self.layout: Layout | None = None
        """Of all the current layers. None until it is known."""
        self.export_layout: Layout | None = None
        """Of the export that was last examined."""
        self.hazards: list[str] | None = None
        """Of that export. None until they are known."""

    @property
    def printer(self) -> Printer | None:
        return self._edit.project.printer

    @property
    def pixel(self) -> float | None:
        return self.printer.pixel if self.printer else None

    @property
    def is_examining(self) -> bool:
        return _EXPORT in self._background.tasks or _HAZARDS in self._engine.tasks

    def volume(self, *, antialias: bool) -> BuildVolume | None:
        return BuildVolume(self.printer.size, self.printer.screen(), antialias) if self.printer else None

    def choose(self, printer: Printer | None) -> None:
        """In the same step, a default layer height becomes one for resin, and any checks gain its own."""
        settings, checks = self._edit.project.settings, self._edit.project.checks
        if printer and self.printer is None and checks.kinds:
            checks = checks.changed(checks.kinds | (every_check(resin=True) - every_check(resin=False)))
        if printer and self.printer is None and settings.layer_height == Settings.layer_height:
            settings = overlaid(settings, {"layer_height": USUAL_LAYER_HEIGHT})
        if self.printer and self.printer.name in self.tuned:
            self.tuned[self.printer.name] = self.printer.settings
        if printer:
            printer = replace(printer, settings=self.tuned.get(printer.name, printer.settings))
        changed = {"printer": printer, "settings": settings, "checks": checks}
        self._edit.change_project("Change printer", None, lambda: changed)

    def change(self, name: str, value: Any) -> None:
        """A field of `PrintSettings`."""
        if (printer := self.printer) is not None:
            label = f"Change {name.replace('_', ' ')}"
            self._edit.change_project(
                label, label, lambda: {"printer": printer.with_settings(**{name: value})}
            )
            self.tuned[printer.name] = (self.printer or printer).settings

    def update(self, result: Result | None) -> None:
        """After any change to the project or the result."""
        self._judge_height()
        # Exposures and lifts change neither the layout nor the hazards.
        printer = self.printer and replace(self.printer, settings=PrintSettings())
        if (result, printer) == (self._result, self._hardware):
            return
        self._result, self._hardware, self.layout = result, printer, None
        self._forget_export()
        if result is None or printer is None:
            self._show_refusal(None)
            _cancel(self._background, _FIT)
            return

        def fit(task: Task) -> Layout:
            return lay_out(printer, result.stack, cancel=task.cancel)

        def fitted(layout: Layout) -> None:
            self.layout = layout
            self._show_refusal(layout.refusal)

        self._background.submit(_FIT, "Fitting", fit, fitted, self._show_refusal)

    def examine(self, checks: dict[str, LayerStack], layers: range | None, *, antialias: bool) -> None:
        """Lays an export out, and then finds its hazards, unless they are known. `checks` have been run."""
        result, printer = self._result, self._hardware
        if result is None or printer is None:
            return
        if (wanted := (layers, antialias)) != self._examined:
            self._forget_export()
            self._examined = wanted
        if self.hazards is not None or self.is_examining:
            return

        def place(task: Task) -> Layout:
            asked = layers_of(result.stack, layers)
            return lay_out(printer, result.stack, asked, antialias=antialias, cancel=task.cancel)

        def check(task: Task) -> list[str]:
            return print_hazards(
                replace(result.stack, checks=checks),
                self._slicer,
                printer=printer,
                layers=layers,
                antialias=antialias,
                parts=separate_parts(result.request.plate, result.solid),
                progress=task.progress,
                cancel=task.cancel,
            )

        def placed(layout: Layout) -> None:
            self.export_layout = layout
            if not layout.mask_refusal:
                found = partial(setattr, self, "hazards")
                self._engine.submit(_HAZARDS, "Checking the print", check, found, failed)
            else:
                self.hazards = []

        def failed(message: str) -> None:
            self.hazards = [f"The print could not be checked for islands, traps and cups. {message}"]

        self._background.submit(_EXPORT, "Fitting", place, placed, failed)

    def stop_examining(self) -> None:
        _cancel(self._background, _EXPORT)
        _cancel(self._engine, _HAZARDS)

    def _forget_export(self) -> None:
        self.export_layout = self.hazards = None
        self.stop_examining()

    def _show_refusal(self, text: str | None) -> None:
        """A notice that was dismissed comes back only with other words."""
        if text is None:
            self._notices.dismiss(_FIT)
        elif text != self.refusal:
            self._notices.show(_FIT, Notice("warning", text))
        self.refusal = text

    def _judge_height(self) -> None:
        height = self._edit.project.settings.layer_height if self.printer else None
        if height == self._judged_height:
            return
        self._judged_height = height
        if height and (text := unusual_height(height)):
            use_usual = partial(self._edit.change_settings, layer_height=USUAL_LAYER_HEIGHT)
            self._notices.show(_HEIGHT, Notice("warning", text, (f"Use {USUAL_LAYER_HEIGHT} mm", use_usual)))
        else:
            self._notices.dismiss(_HEIGHT)


def _cancel(worker: Worker, key: str) -> None:
    """A worker announces each cancel, even of nothing."""
    if key in worker.tasks:
        worker.cancel(key)
