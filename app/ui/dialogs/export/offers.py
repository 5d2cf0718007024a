"""The formats and the packings that are offered, each list with its default first."""

from app.plate.export_options import ExportChoices
from app.plate.project import SavedProject
from app.writers import FORMATS, ZIP, Format
from app.writers.printing import formats_of

SHEETS = {"sheets": "The kit's sheets, in a folder", "zipped sheets": "The kit's sheets, in a zip"}
PER_LAYER = {"folder": "A file per layer, in a folder", "zip": "A file per layer, in a zip"}
PACKINGS = {
    "tiled": "One file, layers side by side",
    **PER_LAYER,
    "file": "One file, layers on top of each other",
}
ENDINGS = {"folder": "", "zip": ZIP, "sheets": "", "zipped sheets": ZIP}
"""Of the packings that do not end as their format does."""


def has_sheets(project: SavedProject) -> bool:
    return bool(project.kit and project.kit.sheet)


def formats_for(project: SavedProject) -> dict[str, str]:
    """The printer's own come first, and no other printer's are offered."""
    printer = project.printer
    keys = [
        *(formats_of(printer) if printer else ()),
        *(key for key, one in FORMATS.items() if not one.is_for_printer),
    ]
    labels = {key: FORMATS[key].label for key in keys}
    return labels | (
        {"sl1": "Prusa .sl1, for UVtools to convert"} if printer and printer.format != "sl1" else {}
    )


def packings_for(project: SavedProject, format: Format, *, is_one_layer: bool) -> dict[str, str]:
    """Empty if there is nothing to choose."""
    sheets = SHEETS if format.is_for_cutter and has_sheets(project) else {}
    if is_one_layer:
        return sheets and sheets | {"tiled": "One file"}
    if format.always_per_layer:
        return PER_LAYER
    return sheets | PACKINGS if "per_layer" in format.options else {}


def packing_of(choices: ExportChoices, format: Format) -> str:
    """Never layers on top of each other, which cannot be cut. Earlier releases stored that unasked."""
    if choices.per_layer or format.always_per_layer:
        return "zip" if choices.zipped else "folder"
    return "tiled"
