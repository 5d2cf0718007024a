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
from app.ui.widgets.controls import check_box, icon_button, label, show_text
from app.ui.widgets.inputs import Choice, NumberBox
from app.ui.widgets.layouts import column, form, row
from app.wording import counted
from app.writers import FORMATS, ZIP, ExportOptions, Format, check_destination
from app.writers.choices import ExportChoices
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
        self.format = Choice({key: one.label for key, one in FORMATS.items()})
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
        self.path = QLineEdit()
        self._rows = {
            "Format": row(self.format),
            "Layers": row(self.layers),
            "From": _pair(self.first, "to", self.last),
            "Files": row(self.packing),
            "Gap between": row(self.tile),
            "Pixel size": row(self.pixel_size, self.antialias, spacing=12),
            "Image size": _pair(self.image_sides[0], "×", self.image_sides[1]),
            "Save as": row(self.path, icon_button("folder-open-outline", "Choose where", self._browse)),
        }
        self._form = form(self._rows.items(), spacing=8)
        self.caution, self.refusal = label(role="warning", wrap=True), label(role="error", wrap=True)
        buttons = QDialogButtonBox()
        buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
        self.export_button = buttons.addButton("Export", QDialogButtonBox.ButtonRole.AcceptRole)
        self.export_button.setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.setLayout(
            column(
                self._form, self.caution, self.refusal, None, buttons, margins=(16, 16, 16, 12), spacing=10
            )
        )
        for choice in (self.format, self.layers, self.packing):
            choice.changed.connect(self._show_choices)
        self.path.textChanged.connect(self._show_cautions)
        document.events.listen(Change.RESULT | Change.PROJECT, self._follow_document)

    def ask(self) -> None:
        if (result := self._document.result) is None:
            return
        self._show_layers(new_range=True)
        if (choices := self._document.exporting.choices) != self._shown_choices:
            self._take_up(choices)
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
                if self.export_button.text() == "Replace":
                    return
            if any(part.path and _same_file(part.path, path) for part in self._document.project.parts):
                raise InputError(f"{path.name} is an open model. Choose another name.")
            check_destination(path, options)
        except LayerscopeError as error:
            show_text(self.refusal, str(error))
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
        self.format.show_value(choices.format or next(iter(FORMATS)))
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
        if "image_size" in self._format.options and bool(width) != bool(height):
            raise InputError("Give both sides of the image, or neither.")
        return ExportOptions(
            format=self._format.key,
            layers={"all": None, "current": range(index, index + 1), "range": chosen}[self.layers.value()],
            per_layer=self._packing in ("folder", "zip"),
            tile=self.tile.value() if self._packing == "tiled" else None,
            pixel_size=self.pixel_size.value(),
            antialias=self.antialias.isChecked(),
            image_size=(width, height) if width and height else None,
        )

    def _typed_path(self) -> Path:
        return Path(os.path.expanduser(self.path.text()))  # noqa: PTH111 (Path's own raises for "~x")

    def _destination(self) -> Path:
        """The typed path, with the ending that the choices call for."""
        path = self._typed_path()
        if not path.name:
            raise InputError("Give a name to save as.")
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
            self._show_cautions()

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
            ("Pixel size", "pixel_size" in self._format.options),
            ("Image size", "image_size" in self._format.options),
        ):
            self._form.setRowVisible(self._rows[name], applies)
        if self._typed_path().name:
            self.path.setText(str(self._destination()))
        self._show_cautions()

    def _show_cautions(self) -> None:
        path = self._typed_path()
        exists = bool(path.name) and os.path.exists(path)  # noqa: PTH110 (Path's own raises for a long name)
        cautions = (
            ["These layers are stale: they are from before the last change."] if self._document.stale else []
        )
        if exists:
            replaced = "Layer files in it will be replaced" if path.is_dir() else "It will be replaced"
            cautions.append(f"{path.name} exists. {replaced}.")
        show_text(self.caution, "\n".join(cautions))
        show_text(self.refusal, None)
        self.export_button.setText("Replace" if exists else "Export")
        self.resize(self.width(), self.sizeHint().height())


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
