"""The boxes of the export dialog, and the options and the path that they stand for."""

import os
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QPushButton, QWidget

from app.document.document import Document
from app.job.output import require_possible
from app.plate.export_options import ExportChoices
from app.plate.printer_formats import FILE_FORMATS, UNWRITTEN_FORMATS
from app.plate.project import SavedProject
from app.ui.widgets.controls import icon_button, label
from app.ui.widgets.inputs import ChoiceBox, NumberBox, Tick
from app.ui.widgets.layouts import form, row
from app.wording import counted
from app.writers import FORMATS, ZIP, ExportOptions, Format
from app.writers.printing import formats_of, require_printer
from gpu_pipeline import InputError, toolkit

_FIRST_GAP_MM = 5
_SHEETS = {"sheets": "The kit's sheets, in a folder", "zipped sheets": "The kit's sheets, in a zip"}
_PER_LAYER = {"folder": "A file per layer, in a folder", "zip": "A file per layer, in a zip"}
_PACKINGS = {
    "tiled": "One file, layers side by side",
    **_PER_LAYER,
    "file": "One file, layers on top of each other",
}
_ENDINGS = {"folder": "", "zip": ZIP, "sheets": "", "zipped sheets": ZIP}
"""The path's ending, for the packings that do not take their format's extension."""


class ExportForm(QDialog):
    """A subclass lays `boxes` out, and decides whether the export may go ahead."""

    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self._document = document
        self.format = ChoiceBox(formats_for(document.project))
        self.layers = ChoiceBox({"all": "All", "current": "Current layer", "range": "Range"})
        self.first, self.last = (NumberBox(1, toolkit.MAX_LAYERS, 1, decimals=0) for _ in range(2))
        self.packing = ChoiceBox(_PACKINGS)
        self.tile = NumberBox(0, 1e6, 1, " mm")
        self.tile.show_value(_FIRST_GAP_MM)
        self.pixel_size = NumberBox(1e-4, 1e3, 0.005, " mm")
        self.image_sides = [NumberBox(0, 1e6, 10, " px", decimals=0) for _ in range(2)]
        for side in self.image_sides:
            side.setSpecialValueText("Fit the model")
        self.antialias = Tick("Anti-aliased", "Grey pixels along the edges")
        self.base_layer = Tick(
            "Begin with an empty layer", "Some machines take the first layer's thickness from it"
        )
        self.estimate, self.kit = label(wrap=True), label(wrap=True)
        self.layer_height, self.exposure, self.bottom_exposure = label(), label(), label()
        self.make_kit = QPushButton(autoDefault=False)
        self.path = QLineEdit()
        self._rows = {
            "Format": row(self.format),
            "Files": row(self.packing),
            "Layers": row(self.layers),
            "From": row((self.first, 1), label("to"), (self.last, 1), spacing=8),
            "Gap between": row(self.tile),
            "Pixel size": row(self.pixel_size),
            "Image size": row((self.image_sides[0], 1), label("×"), (self.image_sides[1], 1), spacing=8),
            "Edges": row(self.antialias),
            "Base layer": row(self.base_layer),
            "Printer": row(self.estimate),
            "Layer height": row(self.layer_height),
            "Exposure": row(self.exposure),
            "Bottom layers": row(self.bottom_exposure),
            "Kit": row((self.kit, 1), self.make_kit),
            "Save as": row(self.path, icon_button("folder-open-outline", "Choose where", self._browse)),
        }
        self.boxes = form(self._rows.items(), spacing=8)

    @property
    def chosen_format(self) -> Format:
        return FORMATS[self.format.value()]

    @property
    def is_on_screen(self) -> bool:
        """Whether the layers become masks of the printer's screen."""
        return self.chosen_format.takes_screen and self._document.project.printer is not None

    @property
    def writes_sheets(self) -> bool:
        return self._packing in _SHEETS

    @property
    def chosen_layers(self) -> range | None:
        """None stands for all layers, which a kit's sheets and a mesh always hold."""
        index = self._document.cursor.index
        chosen = range(int(self.first.value()) - 1, int(self.last.value()))
        by_name = {"all": None, "current": range(index, index + 1), "range": chosen}
        return None if self._takes_all_layers else by_name[self.layers.value()]

    def options(self) -> ExportOptions:
        project = self._document.project
        width, height = (int(side.value()) for side in self.image_sides)
        if self._has_own_pixels and bool(width) != bool(height):
            raise InputError("Give both sides of the image, or neither.")
        kit = project.kit if self.chosen_format.is_for_cutter else None
        return ExportOptions(
            format=self.chosen_format.key,
            layers=self.chosen_layers,
            per_layer=self._packing in _PER_LAYER,
            tile=self.tile.value() if self._packing == "tiled" else None,
            pixel_size=self.pixel_size.value(),
            antialias=self.antialias.isChecked(),
            image_size=(width, height) if width and height else None,
            printer=project.printer,
            base_layer=self.base_layer.isChecked(),
            kit=kit if self.writes_sheets else kit and replace(kit, sheet=None),
        )

    def choices(self, options: ExportOptions) -> ExportChoices:
        """The packing is kept even when it did not apply, as for a single layer."""
        packing = self.packing.value()
        return ExportChoices(
            format=options.format,
            per_layer=packing in _PER_LAYER,
            zipped=_ENDINGS.get(packing) == ZIP,
            tile=self.tile.value() if packing == "tiled" else None,
            pixel_size=options.pixel_size,
            antialias=options.antialias,
            image_size=options.image_size,
            base_layer=options.base_layer,
        )

    def take_up(self, choices: ExportChoices) -> None:
        offered = formats_for(self._document.project)
        self.format.show_value(choices.format if choices.format in offered else next(iter(offered)))
        self.choose_packing(_packing_of(choices, self.chosen_format))
        self.tile.show_value(_FIRST_GAP_MM if choices.tile is None else choices.tile)
        self.pixel_size.show_value(choices.pixel_size)
        self.antialias.setChecked(choices.antialias)
        self.base_layer.setChecked(choices.base_layer)
        for box, pixels in zip(self.image_sides, choices.image_size or (0, 0), strict=True):
            box.show_value(pixels)

    def choose_packing(self, packing: str) -> None:
        """Offers every packing so that any can be chosen. `show_rows` then drops those that do not apply."""
        self.packing.set_choices(_SHEETS | _PACKINGS)
        self.packing.show_value(packing)

    def show_layers(self, *, new_range: bool) -> None:
        cursor = self._document.cursor
        if new_range:
            for box, index in ((self.first, cursor.bottom), (self.last, cursor.index)):
                box.setMaximum(cursor.count)
                box.show_value(index + 1)
        file = self._document.project.print_file
        count = len(file.masks) if file else cursor.count
        every, current = f"All {counted(count, 'layer')}", f"Current layer ({cursor.index + 1})"
        self.layers.set_choices({"all": every, "current": current, "range": "Range"})

    def show_rows(self) -> None:
        """Shows the rows that apply."""
        packings, format = self._packings(), self.chosen_format
        if self.layers.value() == "current" and packings and not self.writes_sheets:
            self.choose_packing("tiled")
        self.packing.set_choices(packings or _PACKINGS)
        for name, applies in (
            ("Layers", not self._takes_all_layers),
            ("From", self.layers.value() == "range" and not self._takes_all_layers),
            ("Files", bool(packings)),
            ("Gap between", self._packing == "tiled"),
            ("Pixel size", self._has_own_pixels),
            ("Image size", self._has_own_pixels),
            ("Edges", "antialias" in format.options),
            ("Base layer", "base_layer" in format.options),
            ("Printer", self.is_on_screen),
            ("Exposure", format.is_for_printer),
            ("Bottom layers", format.is_for_printer),
            ("Kit", format.is_for_cutter),
        ):
            self.boxes.setRowVisible(self._rows[name], applies)

    def follow_ending(self) -> None:
        """Chooses the format and the packing that the path's ending stands for, if they are on offer."""
        ending, project = self.typed_path().suffix.lower(), self._document.project
        if ending == self._ending:
            return
        if ending == ZIP:
            if not self._packings():
                self.format.show_value("png")
            self.choose_packing("zipped sheets" if self.writes_sheets else "zip")
        elif keys := [key for key in formats_for(project) if FORMATS[key].extension == ending]:
            is_kit = self.writes_sheets if self.chosen_format.is_for_cutter else has_sheets(project)
            if self.chosen_format.key not in keys:
                self.format.show_value(keys[0])
            if self.chosen_format.always_per_layer:
                self.choose_packing("folder")
            elif is_kit and self.chosen_format.is_for_cutter:
                self.choose_packing("sheets")
            elif self.packing.value() != "file":
                self.choose_packing("tiled")

    def typed_path(self) -> Path:
        return Path(os.path.expanduser(self.path.text()))  # noqa: PTH111 (Path's own raises for "~x")

    def destination(self) -> Path:
        """The typed path, with the ending that the choices call for. Another printer's ending is refused."""
        path, printer = self.typed_path(), self._document.project.printer
        key = path.suffix.lower()[1:]
        if key in FILE_FORMATS:
            require_possible(self._document.project, FORMATS[key])
            if printer is None:
                raise InputError(f"A .{key} file needs a printer. Choose one first.")
            require_printer(key, printer)
        return self.path_for_choices()

    def path_for_choices(self) -> Path:
        path = self.typed_path()
        if not path.name:
            raise InputError("Give a name to save as.")
        if path.suffix.lower()[1:] in UNWRITTEN_FORMATS:
            # The export refuses this ending, and tells how to convert to that format.
            return path
        known = path.suffix.lower() in (ZIP, *(one.extension for one in FORMATS.values()))
        if known and path.suffix.lower() == self._ending:
            return path
        return path.with_name((path.stem if known else path.name) + self._ending)

    @property
    def _takes_all_layers(self) -> bool:
        # A kit's layers are not numbered as those of its project's print, which may be raised or enlarged.
        is_print_of_kit = self.is_on_screen and self._document.project.kit is not None
        return self.writes_sheets or self.chosen_format.is_mesh or is_print_of_kit

    @property
    def _ending(self) -> str:
        return _ENDINGS.get(self._packing, self.chosen_format.extension)

    @property
    def _packing(self) -> str:
        packing: str = self.packing.value()
        is_one_file = self.layers.value() == "current" and packing not in _SHEETS
        return packing if self._packings() and not is_one_file else "file"

    @property
    def _has_own_pixels(self) -> bool:
        return "pixel_size" in self.chosen_format.options and self._document.project.printer is None

    def _packings(self) -> dict[str, str]:
        is_one_layer = self.layers.value() == "current"
        return _packings_for(self._document.project, self.chosen_format, is_one_layer=is_one_layer)

    def _browse(self) -> None:
        options = QFileDialog.Option.DontConfirmOverwrite
        if chosen := QFileDialog.getSaveFileName(self, "Export layers", self.path.text(), options=options)[0]:
            self.path.setText(chosen)


def has_sheets(project: SavedProject) -> bool:
    return bool(project.kit and project.kit.sheet)


def formats_for(project: SavedProject) -> dict[str, str]:
    """Labels by format. The chosen printer's formats come first, and no other printer's are offered."""
    printer = project.printer
    keys = [*formats_of(printer)] if printer else []
    keys += [key for key, one in FORMATS.items() if not one.is_for_printer]
    labels = {
        key: FORMATS[key].label for key in keys if FORMATS[key].takes_outlines_alone or not project.print_file
    }
    if printer and (printer.format != "sl1" or printer.converts_to):
        target = f" to .{printer.converts_to}" * bool(printer.converts_to)
        labels["sl1"] = f"Prusa .sl1, for UVtools to convert{target}"
    return labels


def _packings_for(project: SavedProject, format: Format, *, is_one_layer: bool) -> dict[str, str]:
    """Labels by packing, with the default first. Empty if there is nothing to choose."""
    sheets = _SHEETS if format.is_for_cutter and has_sheets(project) else {}
    if is_one_layer:
        return sheets and sheets | {"tiled": "One file"}
    if format.always_per_layer:
        return _PER_LAYER
    return sheets | _PACKINGS if "per_layer" in format.options else {}


def _packing_of(choices: ExportChoices, format: Format) -> str:
    """Never stacks the layers in one file: that cannot be cut, and old releases stored it unasked."""
    if choices.per_layer or format.always_per_layer:
        return "zip" if choices.zipped else "folder"
    return "tiled"
