"""What the export dialog starts with, what it warns of, and when it lets the export go ahead."""

import os
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QDialogButtonBox, QWidget

from app import supports
from app.document.base.events import Change
from app.document.document import Document
from app.document.kit.wording import layers_text, resume_text, state_text, usage_text
from app.plate.export_options import ExportChoices
from app.plate.printer import UNTRIED
from app.printers.fit import unusual_height
from app.printers.schedule import fade_layers
from app.ui.dialogs.export_form import ExportForm, formats_for, has_sheets
from app.ui.dialogs.messages import close_button
from app.ui.widgets.controls import label, plain_tip, show_text
from app.ui.widgets.layouts import column
from app.wording import counted, thickness_text
from app.writers import check_destination
from gpu_pipeline import LayerscopeError

# More hazards would push the buttons off a small screen.
_MOST_HAZARDS = 8


class ExportDialog(ExportForm):
    """Kept between uses. `stem` gives the folder and the name from which the export's path is suggested."""

    def __init__(self, document: Document, parent: QWidget, stem: Callable[[], Path]) -> None:
        super().__init__(document, parent)
        self.setWindowTitle("Export layers")
        self.setMinimumWidth(520)
        self._stem = stem
        self._shown_choices: ExportChoices | None = None
        self._named_for: object = None
        self._named_job = ""
        self._offered_for: str | None = None
        self._offered_sheets = self._was_for_cutter = False
        self._refused: str | None = None
        self.caution, self.refusal = label(role="warning", wrap=True), label(role="error", wrap=True)
        self.untried = label(role="muted", wrap=True)
        buttons = close_button(self, "Cancel")
        self.export_button = buttons.addButton("Export", QDialogButtonBox.ButtonRole.AcceptRole)
        self.export_button.setDefault(True)
        buttons.accepted.connect(self.accept)
        items = self.boxes, self.untried, self.caution, self.refusal, None, buttons
        self._layout = column(*items, margins=(16, 16, 16, 12), spacing=10)
        self.setLayout(self._layout)
        for choice in (self.format, self.layers, self.packing):
            choice.changed.connect(self._show_choices)
        for box in (self.first, self.last):
            box.changed.connect(self._examine)
        self.antialias.toggled.connect(self._examine)
        self.path.textChanged.connect(self._follow_path)
        self.make_kit.clicked.connect(self._make_kit)
        self.finished.connect(lambda: document.printing.stop_examining())
        document.events.listen(Change.ACTIVITY, lambda: self._show_cautions() if self.isVisible() else None)
        document.events.listen(Change.RESULT | Change.PROJECT, self._follow_document)

    def ask(self, *, for_kit: bool = True) -> None:
        """Without `for_kit`, a printer's file is offered before a kit's sheets."""
        if (result := self._document.result) is None:
            return
        self.show_layers(new_range=True)
        project = self._document.project
        self.format.set_choices(formats_for(project))
        if (choices := self._document.exporting.choices) != self._shown_choices:
            self._shown_choices, self._was_for_cutter = choices, False
            self.take_up(choices)
        if (name := project.printer.name if project.printer else None) != self._offered_for:
            self._offered_for = name
            if project.printer:
                self.format.show_value(project.printer.format)
        if has_sheets(project) and project.printer and not for_kit:
            if self._offered_sheets or self.chosen_format.is_for_cutter:
                self.format.show_value(project.printer.format)
        elif has_sheets(project) and not self._offered_sheets:
            self._was_for_cutter = False
            if not self.chosen_format.is_for_cutter:
                self.format.show_value("svg")
        self._offered_sheets = has_sheets(project) and (for_kit or not project.printer)
        self._suggest_name(result.plate[0].part.key)
        self._show_choices()
        # Cancel would stay the default from last time, and Enter would press it.
        self.path.setFocus()
        self.export_button.setDefault(True)
        self.open()

    def accept(self) -> None:
        try:
            options, path = self.options(), self.destination()
            if path != self.typed_path():
                # The ending was added just now. If that file exists, show so before replacing it.
                self.path.setText(str(path))
                if self.export_button.text().startswith("Replace"):
                    return
            self._document.exporting.require_other_than_models(path)
            check_destination(path, options)
        except LayerscopeError as error:
            self._refused = str(error)
            self._show_cautions()
            return
        if self.is_on_screen and (self._document.slicing.stale or self._document.printing.hazards is None):
            self._examine()
        elif self._why_no_sheets() is None:
            self._document.exporting.choices = self._shown_choices = self.choices(options)
            self._document.exporting.start(path, options)
            super().accept()

    def _suggest_name(self, model: object) -> None:
        """Suggests a name when the model or the job has changed. A model keeps its chosen folder."""
        stem, job = self._stem(), "kit" if self._offered_sheets else "layers"
        if (model, stem) != self._named_for:
            self._put_path(Path(f"{stem}-{job}"))
        elif job != self._named_job:
            self._put_path(self.typed_path().parent / f"{stem.name}-{job}")
        self._named_for, self._named_job = (model, stem), job

    def _make_kit(self) -> None:
        """A new kit needs its material and its sheets, which are set in the window."""
        if self._document.project.kit:
            self._document.kit.resume()
        else:
            self.reject()
            self._document.kit_edit.switch(True)

    def _follow_document(self) -> None:
        """A slice may end, or a file be reloaded, while the dialog is open."""
        if self.isVisible():
            # If the layer count changed, the old numbers stand for other heights, so the range is reset.
            self.show_layers(new_range=self._document.cursor.count != self.last.maximum())
            self.format.set_choices(formats_for(self._document.project))
            self._examine()

    def _show_choices(self) -> None:
        is_for_cutter = self.chosen_format.is_for_cutter
        if is_for_cutter and not self._was_for_cutter and has_sheets(self._document.project):
            self.choose_packing("zipped sheets" if self._document.exporting.choices.zipped else "sheets")
        self._was_for_cutter = is_for_cutter
        self.show_rows()
        if self.typed_path().name:
            path, stem = self.path_for_choices(), self._stem().name
            suggested = f"{stem}-{self._named_job}", f"{stem}-finished"
            if path.stem in suggested:
                path = path.with_stem(suggested[self.chosen_format.is_mesh])
            self._put_path(path)
        self._examine()

    def _put_path(self, path: Path) -> None:
        """Only an ending that the user gives chooses a format."""
        with QSignalBlocker(self.path):
            self.path.setText(str(path))

    def _follow_path(self) -> None:
        self.follow_ending()
        self._was_for_cutter = self.chosen_format.is_for_cutter
        self.show_rows()
        self._examine()

    def _examine(self) -> None:
        document, layers = self._document, self.chosen_layers
        # A range whose ends are the wrong way round is refused by `options`.
        if self.is_on_screen and (layers is None or len(layers)):
            document.printing.examine(layers, antialias=self.antialias.isChecked())
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._refused = None
        self._show_cautions()

    def _show_figures(self) -> None:
        document = self._document
        layout, layers = document.printing.export_layout, self.chosen_layers
        if self.is_on_screen and layout:
            layers = layout.layers
        height = "Known after the slice"
        if document.result and not document.slicing.stale:
            every = document.result.stack.thicknesses
            written = every if layers is None else every[layers.start : layers.stop]
            height = thickness_text(written.min(), written.max()) if len(written) else "No layers"
        self.layer_height.setText(height)
        if printer := document.project.printer:
            settings = printer.settings
            bottom = f"{counted(settings.bottom_layers, 'layer')} of {settings.bottom_exposure:g} s"
            if printer.is_prusa:
                bottom = f"{settings.bottom_exposure:g} s, fading over {fade_layers(printer)} layers"
            self.estimate.setText(f"{printer.label}: {layout.estimate(printer) if layout else '…'}")
            self.exposure.setText(f"{settings.exposure:g} s")
            self.bottom_exposure.setText(bottom)

    def _show_kit(self) -> None:
        making, options = self._document.kit, self._document.project.kit
        if self.writes_sheets and making.nested:
            page = "" if making.nested.refusal else ", and a page of instructions"
            self.kit.setText(usage_text(making.nested.sheets) + page)
        else:
            self.kit.setText("No sheets yet" if self.writes_sheets else layers_text(options))
        is_offered = options is None or (self.writes_sheets and making.is_unfinished)
        self.make_kit.setText(resume_text(making) if options else "Make a kit")
        is_possible = self.chosen_format.is_for_cutter and not self._document.project.print_file
        self.make_kit.setVisible(is_offered and is_possible)

    def _why_no_sheets(self) -> str | None:
        """Why the sheets cannot be exported. Only the sheets that the window shows are ever written."""
        making = self._document.kit
        if not self.writes_sheets:
            return None
        if making.nested:
            return making.nested.refusal
        return state_text(making, is_slicing=bool(self._document.tasks)) or "There are no sheets."

    def _show_cautions(self) -> None:
        document, path = self._document, self.typed_path()
        exists = bool(path.name) and os.path.exists(path)  # noqa: PTH110 (Path's own raises for a long name)
        cautions = []
        if document.result and document.result.is_first_layer:
            cautions.append("Only the first layer is on show. The export reads them all.")
        elif document.slicing.stale:
            cautions.append("The layers on show are from before the last change. The export has it.")
        if document.files.are_behind(document.project):
            cautions.append("A model is stale: its file has changed since it was read.")
        if exists:
            ending = self.chosen_format.extension[1:].upper()
            files = f"{ending} sheets in it" if self.writes_sheets else "Layer files in it"
            cautions.append(f"{path.name} exists. {files if path.is_dir() else 'It'} will be replaced.")
        printing, is_print = document.printing, self.chosen_format.is_for_printer
        hazards = (printing.hazards or []) * self.is_on_screen
        is_waiting = self.is_on_screen and printing.is_examining
        obstacle, layout = self._why_no_sheets(), printing.export_layout
        if self.is_on_screen and layout:
            obstacle = layout.refusal if is_print else layout.mask_refusal
            cautions += filter(None, [layout.blank_notice])
            if is_print and (thick := unusual_height(layout.stack.settings.layer_height)):
                hazards.insert(0, thick)
        if self.is_on_screen and document.project.kit:
            cautions.append(
                "This print has the kit's layer height. To see it, or print finer, choose Make no kit."
            )
        if self.is_on_screen and document.slicing.stale:
            # Old layers with the present printer and exposure would make a print that nobody asked for.
            obstacle = "Wait for the slice." if document.slicing.running else "Slice again first."
        cautions += [*hazards[:_MOST_HAZARDS], *["Checking the print…"] * is_waiting]
        if rest := hazards[_MOST_HAZARDS:]:
            cautions.append(f"And {len(rest):,} more. Point here to read them.")
        self.caution.setToolTip(plain_tip("\n".join(rest)) if rest else "")
        if self.writes_sheets and obstacle and document.tasks:
            cautions, obstacle, is_waiting = [*cautions, obstacle], None, True
        self._show_figures()
        self._show_kit()
        is_supported = document.result and document.result.stack.supports
        self.untried.setText(f"{UNTRIED} {supports.UNTRIED}" if is_supported else UNTRIED)
        self.untried.setVisible(is_print)
        show_text(self.caution, "\n".join(cautions))
        show_text(self.refusal, self._refused or obstacle)
        self.export_button.setText(("Replace" if exists else "Export") + " anyway" * bool(hazards))
        self.export_button.setEnabled(not (is_waiting or obstacle))
        # Without this, the least height would still count the rows that were just hidden.
        self._layout.activate()
        self.resize(self.width(), self._layout.totalHeightForWidth(self.width()))
