"""Choosing a printer, and knowing what stands between the layers and a print."""

from dataclasses import replace
from functools import partial
from typing import Any

from app.document.base.notices import Notice, Notices
from app.document.base.worker import Task, Worker
from app.document.edits.editing import Editor
from app.document.model.project import every_check
from app.layering import overlaid
from app.printers import Printer, PrintSettings, print_hazards
from app.printers.fit import refusal, unusual_height
from app.printers.printer import USUAL_LAYER_HEIGHT
from gpu_pipeline import LayerStack, Settings, Slicer, support
from viewer.build_volume import BuildVolume

_FIT, _HEIGHT, _HAZARDS = "printer fit", "printer layer height", "printer hazards"


class Printing:
    def __init__(
        self, edit: Editor, slicer: Slicer, engine: Worker, background: Worker, notices: Notices
    ) -> None:
        self._edit, self._slicer, self._notices = edit, slicer, notices
        self._engine, self._background = engine, background
        self._stack: LayerStack | None = None
        self._fitted: object = None
        self._judged_height: float | None = None
        self.tuned: dict[str, PrintSettings] = {}
        """By name: the settings that the user gave printers that were chosen before."""
        self.refusal: str | None = None
        """Why the current layers make no printer file."""
        self.hazards: list[str] | None = None
        """Of the current layers. None until they have been examined."""

    @property
    def printer(self) -> Printer | None:
        return self._edit.project.printer

    @property
    def is_examining(self) -> bool:
        return _HAZARDS in self._engine.tasks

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

    def update(self, stack: LayerStack | None) -> None:
        """After any change to the project or the result."""
        if stack is not self._stack:
            self._stack, self.hazards = stack, None
            self.stop_examining()
        self._judge_height()
        printer = self.printer
        if (fitted := (stack, printer and (printer.label, printer.size))) == self._fitted:
            return
        self._fitted = fitted
        if stack is None or printer is None:
            self._show_refusal(None)
            if _FIT in self._background.tasks:
                self._background.cancel(_FIT)
            return

        def fit(_: Task) -> str | None:
            return refusal(printer, stack, range(len(stack)), support.stack_bounds(stack))

        self._background.submit(_FIT, "Fitting", fit, self._show_refusal, self._show_refusal)

    def examine(self, checks: dict[str, LayerStack]) -> None:
        """Finds the hazards, unless they are known. `checks` are those that have been run already."""
        if self._stack is None or self.hazards is not None or self.is_examining:
            return
        stack = replace(self._stack, checks=checks)

        def work(task: Task) -> list[str]:
            return print_hazards(stack, self._slicer, progress=task.progress, cancel=task.cancel)

        def failed(message: str) -> None:
            self.hazards = [f"The print could not be checked for islands and traps. {message}"]

        self._engine.submit(_HAZARDS, "Checking the print", work, partial(setattr, self, "hazards"), failed)

    def stop_examining(self) -> None:
        if self.is_examining:
            self._engine.cancel(_HAZARDS)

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
