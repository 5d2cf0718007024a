"""Asks which layers to export, in what form, and where to."""

import os
from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QHBoxLayout,
    QLineEdit,
    QWidget,
)

from app.document.document import Document
from app.document.events import Change
from app.printers import Printer
from app.printers.printer import UNTRIED
from app.printers.schedule import estimate_text
from app.ui.widgets.controls import check_box, icon_button, label, show_text
from app.ui.widgets.inputs import Choice, NumberBox
from app.ui.widgets.layouts import column, form, row
from app.wording import counted
from app.writers import FORMATS, ZIP, ExportOptions, Format, check_destination
from app.writers.choices import ExportChoices
from app.writers.printing import UNWRITTEN_EXTENSIONS, formats_of
from gpu_pipeline import InputError, LayerscopeError, support

_PACKINGS = {
    "file": "One file, layers on top of each other",
    "tiled": "One file, layers side by side",
    "folder": "A file per layer, in a folder",
    "zip": "A file per layer, in a zip",
}
_FIRST_GAP_MM = 5


class ExportDialog(QDialog):
    """Kept between uses. `stem` gives the place and name that the export is to be called after."""

    def __init__(self, document: Document, parent: QWidget, stem: Callable[[], Path]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export layers")
        self.setMinimumWidth(520)
        self._document, self._stem = document, stem
        self._shown_choices: ExportChoices | None = None
        self._named_for: object = None
        self._offered_for: str | None = None
        self._refused: str | None = None
        self.format = Choice(_formats_for(None))
        self.layers = Choice({"all": "All", "current": "Current layer", "range": "Range"})
        self.first, self.last = (NumberBox(1, support.MAX_LAYERS, 1, decimals=0) for _ in range(2))
        self.packing = Choice(_PACKINGS)
        self.tile = NumberBox(0, 1e6, 1, " mm")
        self.tile.show_value(_FIRST_GAP_MM)
        self.pixel_size = NumberBox(1e-4, 1e3, 0.005, " mm")
        self.image_sides = [NumberBox(0, 1e6, 10, " px", decimals=0) for _ in range(2)]
        for side in self.image_sides:
            side.setSpecialValueText("Fit the model")
        self.antialias = check_box("Anti-aliased", "Grey pixels along the edges")
        self.estimate = label(wrap=True)
        self.path = QLineEdit()
        self._rows = {
            "Format": row(self.format),
            "Layers": row(self.layers),
            "From": _pair(self.first, "to", self.last),
            "Files": row(self.packing),
            "Gap between": row(self.tile),
            "Pixel size": row(self.pixel_size),
            "Image size": _pair(self.image_sides[0], "×", self.image_sides[1]),
            "Edges": row(self.antialias),
            "Printer": row(self.estimate),
            "Save as": row(self.path, icon_button("folder-open-outline", "Choose where", self._browse)),
        }
        self._form = form(self._rows.items(), spacing=8)
        self.caution, self.refusal = label(role="warning", wrap=True), label(role="error", wrap=True)
        self.untried = label(UNTRIED, "muted", wrap=True)
        buttons = QDialogButtonBox()
        buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
        self.export_button = buttons.addButton("Export", QDialogButtonBox.ButtonRole.AcceptRole)
        self.export_button.setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.setLayout(
            column(
                self._form,
                self.untried,
                self.caution,
                self.refusal,
                None,
                buttons,
                margins=(16, 16, 16, 12),
                spacing=10,
            )
        )
        for choice in (self.format, self.layers, self.packing):
            choice.changed.connect(self._show_choices)
        for box in (self.first, self.last):
            box.changed.connect(self._start_afresh)
        self.path.textChanged.connect(self._start_afresh)
        self.finished.connect(lambda: document.printing.stop_examining())
        document.events.listen(Change.ACTIVITY, lambda: self._show_cautions() if self.isVisible() else None)
        document.events.listen(Change.RESULT | Change.PROJECT, self._follow_document)

    def ask(self) -> None:
        if (result := self._document.result) is None:
            return
        self._show_layers(new_range=True)
        printer = self._document.project.printer
        self.format.set_choices(_formats_for(printer))
        if (choices := self._document.exporting.choices) != self._shown_choices:
            self._take_up(choices)
        if (name := printer.name if printer else None) != self._offered_for:
            self._offered_for = name
            if printer:
                self.format.show_value(printer.format)
        if (named_for := (result.request.plate[0].part.key, self._stem())) != self._named_for:
            self._named_for = named_for
            self.path.setText(f"{self._stem()}-layers")
        self._show_choices()
        self.open()

    def accept(self) -> None:
        try:
            options, path = self._options(), self._destination()
            if path != self._typed_path():
                # The ending was added just now. If that file exists, show so before replacing it.
                self.path.setText(str(path))
                if self.export_button.text().startswith("Replace"):
                    return
            if any(part.path and _same_file(part.path, path) for part in self._document.project.parts):
                raise InputError(f"{path.name} is an open model. Choose another name.")
            check_destination(path, options)
        except LayerscopeError as error:
            self._refused = str(error)
            self._show_cautions()
            return
        if self._format.is_for_printer and (
            self._document.slicing.stale or self._document.printing.hazards is None
        ):
            self._examine()
            return
        self._document.exporting.choices = self._shown_choices = self._choices(options)
        self._document.export(path, options)
        super().accept()

    def _choices(self, options: ExportOptions) -> ExportChoices:
        """The packing is kept even when it did not apply, as for a single layer."""
        packing = self.packing.value()
        return ExportChoices(
            format=options.format,
            per_layer=packing in ("folder", "zip"),
            zipped=packing == "zip",
            tile=self.tile.value() if packing == "tiled" else None,
            pixel_size=options.pixel_size,
            antialias=options.antialias,
            image_size=options.image_size,
        )

    def _take_up(self, choices: ExportChoices) -> None:
        self._shown_choices = choices
        offered = _formats_for(self._document.project.printer)
        self.format.show_value(choices.format if choices.format in offered else next(iter(offered)))
        self.packing.set_choices(_PACKINGS)
        if choices.per_layer or self._format.always_per_layer:
            self.packing.show_value("zip" if choices.zipped else "folder")
        else:
            self.packing.show_value("file" if choices.tile is None else "tiled")
        if choices.tile is not None:
            self.tile.show_value(choices.tile)
        self.pixel_size.show_value(choices.pixel_size)
        self.antialias.setChecked(choices.antialias)
        for box, pixels in zip(self.image_sides, choices.image_size or (0, 0), strict=True):
            box.show_value(pixels)

    @property
    def _format(self) -> Format:
        return FORMATS[self.format.value()]

    @property
    def _packing(self) -> str:
        return self.packing.value() if self._packings() else "file"

    @property
    def _has_own_pixels(self) -> bool:
        return "pixel_size" in self._format.options and self._document.project.printer is None

    def _packings(self) -> dict[str, str]:
        if self.layers.value() == "current":
            return {}
        if self._format.always_per_layer:
            return {key: _PACKINGS[key] for key in ("folder", "zip")}
        return _PACKINGS if "per_layer" in self._format.options else {}

    def _options(self) -> ExportOptions:
        index = self._document.cursor.index
        chosen = range(int(self.first.value()) - 1, int(self.last.value()))
        width, height = (int(side.value()) for side in self.image_sides)
        if self._has_own_pixels and bool(width) != bool(height):
            raise InputError("Give both sides of the image, or neither.")
        return ExportOptions(
            format=self._format.key,
            layers={"all": None, "current": range(index, index + 1), "range": chosen}[self.layers.value()],
            per_layer=self._packing in ("folder", "zip"),
            tile=self.tile.value() if self._packing == "tiled" else None,
            pixel_size=self.pixel_size.value(),
            antialias=self.antialias.isChecked(),
            image_size=(width, height) if width and height else None,
            printer=self._document.project.printer,
        )

    def _typed_path(self) -> Path:
        return Path(os.path.expanduser(self.path.text()))  # noqa: PTH111 (Path's own raises for "~x")

    def _destination(self) -> Path:
        """The typed path, with the ending that the choices call for."""
        path = self._typed_path()
        if not path.name:
            raise InputError("Give a name to save as.")
        if path.suffix.lower() in UNWRITTEN_EXTENSIONS:
            # It is refused, with the way there.
            return path
        ending = {"folder": "", "zip": ZIP}.get(self._packing, self._format.extension)
        known = path.suffix.lower() in (ZIP, *(one.extension for one in FORMATS.values()))
        if known and path.suffix.lower() == ending:
            return path
        return path.with_name((path.stem if known else path.name) + ending)

    def _browse(self) -> None:
        options = QFileDialog.Option.DontConfirmOverwrite
        if chosen := QFileDialog.getSaveFileName(self, "Export layers", self.path.text(), options=options)[0]:
            self.path.setText(chosen)
            self._show_choices()

    def _follow_document(self) -> None:
        """A slice may end, or a file be reloaded, while the dialog is open."""
        if self.isVisible():
            # If the layer count changed, the old numbers stand for other heights, so the range is reset.
            self._show_layers(new_range=self._document.cursor.count != self.last.maximum())
            self.format.set_choices(_formats_for(self._document.project.printer))
            self._examine()
            self._start_afresh()

    def _show_layers(self, *, new_range: bool) -> None:
        cursor = self._document.cursor
        if new_range:
            for box, index in ((self.first, cursor.bottom), (self.last, cursor.index)):
                box.setMaximum(cursor.count)
                box.show_value(index + 1)
        self.layers.set_choices(
            {
                "all": f"All {counted(cursor.count, 'layer')}",
                "current": f"Current layer ({cursor.index + 1})",
                "range": "Range",
            }
        )

    def _show_choices(self) -> None:
        self.packing.set_choices(self._packings() or _PACKINGS)
        for name, applies in (
            ("From", self.layers.value() == "range"),
            ("Files", bool(self._packings())),
            ("Gap between", self._packing == "tiled"),
            ("Pixel size", self._has_own_pixels),
            ("Image size", self._has_own_pixels),
            ("Edges", "antialias" in self._format.options),
            ("Printer", "antialias" in self._format.options and not self._has_own_pixels),
        ):
            self._form.setRowVisible(self._rows[name], applies)
        if self._typed_path().name:
            self.path.setText(str(self._destination()))
        self._examine()
        self._start_afresh()

    def _examine(self) -> None:
        if self._format.is_for_printer:
            self._document.printing.examine(dict(self._document.checking.found))

    def _start_afresh(self) -> None:
        self._refused = None
        self._show_cautions()

    def _show_estimate(self) -> None:
        printer, result = self._document.project.printer, self._document.result
        if printer and result:
            index, chosen = (
                self._document.cursor.index,
                slice(int(self.first.value()) - 1, int(self.last.value())),
            )
            layers = {"all": slice(None), "current": slice(index, index + 1), "range": chosen}[
                self.layers.value()
            ]
            volumes = (result.stack.areas * result.stack.thicknesses)[layers]
            self.estimate.setText(f"{printer.label}: {estimate_text(printer, len(volumes), volumes.sum())}")

    def _show_cautions(self) -> None:
        path = self._typed_path()
        exists = bool(path.name) and os.path.exists(path)  # noqa: PTH110 (Path's own raises for a long name)
        cautions = (
            ["These layers are stale: they are from before the last change."] if self._document.stale else []
        )
        if exists:
            replaced = "Layer files in it will be replaced" if path.is_dir() else "It will be replaced"
            cautions.append(f"{path.name} exists. {replaced}.")
        printing, is_print = self._document.printing, self._format.is_for_printer
        hazards, is_waiting = (printing.hazards or []) * is_print, is_print and printing.is_examining
        unprintable = printing.refusal if is_print and self.layers.value() == "all" else None
        if is_print and self._document.slicing.stale:
            # With the printer and the exposure of now, they would make a print that nobody asked for.
            unprintable = "Wait for the slice." if self._document.slicing.running else "Slice again first."
        cautions += [*hazards, *["Checking for islands and traps…"] * is_waiting]
        self._show_estimate()
        self.untried.setVisible(is_print)
        show_text(self.caution, "\n".join(cautions))
        show_text(self.refusal, self._refused or unprintable)
        self.export_button.setText(("Replace" if exists else "Export") + " anyway" * bool(hazards))
        self.export_button.setEnabled(not (is_waiting or unprintable))
        self.resize(self.width(), self.sizeHint().height())


def _formats_for(printer: Printer | None) -> dict[str, str]:
    """The printer's own come first, and no other printer's are offered."""
    keys = [
        *(formats_of(printer) if printer else ()),
        *(key for key, one in FORMATS.items() if not one.is_for_printer),
    ]
    labels = {key: FORMATS[key].label for key in keys}
    return labels | (
        {"sl1": "Prusa .sl1, for UVtools to convert"} if printer and printer.format != "sl1" else {}
    )


def _pair(first: QWidget, between: str, second: QWidget) -> QHBoxLayout:
    layout = row(first, label(between), second, spacing=8)
    for widget in (first, second):
        layout.setStretchFactor(widget, 1)
    return layout


def _same_file(model: Path, destination: Path) -> bool:
    try:
        return model.samefile(destination)
    except OSError:
        return False
