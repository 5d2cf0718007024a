"""The formats that layers can be written in."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from app.plate.export_options import ExportChoices
from app.plate.printer_formats import FILE_FORMATS
from app.writers import common_layer_interface as cli
from app.writers import dxf, printing, report, stl, svg, three_mf
from app.writers.content import Content
from gpu_pipeline import InputError, toolkit

ZIP = ".zip"


@dataclass(frozen=True)
class Format:
    key: str
    label: str
    extension: str
    write: Callable[[IO[bytes], Content], None] = field(repr=False)
    options: tuple[str, ...] = ()
    """The fields of `ExportOptions` that apply, beside `layers`."""
    files: Callable[[Content], Iterator[bytes]] | None = field(default=None, repr=False)
    """For a format whose file holds only one layer: makes all of them in one go, already compressed."""
    is_mesh: bool = False
    """Whether it holds the finished part in place of layers. It is given that as `Content.model`."""

    @property
    def always_per_layer(self) -> bool:
        return self.files is not None

    @property
    def is_for_printer(self) -> bool:
        return self.key in FILE_FORMATS

    @property
    def takes_outlines_alone(self) -> bool:
        """Whether it needs neither a mesh nor a printer."""
        return not (self.is_mesh or self.is_for_printer or self.key == "3mf")

    @property
    def takes_screen(self) -> bool:
        """Whether its layers are masks of the printer's screen, when there is a printer."""
        return "antialias" in self.options

    @property
    def is_for_cutter(self) -> bool:
        """Whether it reads `ExportOptions.kit`."""
        return self.options == _CUTTER_OPTIONS


def _write_png(stream: IO[bytes], content: Content) -> None:
    stream.writelines(printing.png_files(content))


def _write_for_printer(writer: str, stream: IO[bytes], content: Content) -> None:
    import_module(f"app.writers.{writer}").write(stream, content)


_PRINTER_OPTIONS = ("antialias",)
_CUTTER_OPTIONS = ("per_layer", "tile")
_BED_OPTIONS = ("base_layer",)
_MASK_OPTIONS = ("pixel_size", "antialias", "image_size")

# Of two formats with one extension, the first is the default.
FORMATS: Mapping[str, Format] = {
    one.key: one
    for one in (
        Format("svg", "SVG for cutters", ".svg", svg.write_outlines, _CUTTER_OPTIONS),
        Format("dxf", "DXF for cutters", ".dxf", dxf.write, _CUTTER_OPTIONS),
        Format("slic3r-svg", "Slic3r layered SVG", ".svg", svg.write_slic3r),
        Format("cli", "Common Layer Interface, text", ".cli", cli.write_text, _BED_OPTIONS),
        Format("cli-binary", "Common Layer Interface, binary", ".cli", cli.write_binary, _BED_OPTIONS),
        Format("png", "PNG masks", ".png", _write_png, _MASK_OPTIONS, files=printing.png_files),
        Format("3mf", "3MF with slices", ".3mf", three_mf.write),
        Format("stl", "STL of the finished part", ".stl", stl.write, is_mesh=True),
        Format("3mf-mesh", "3MF of the finished part", ".3mf", three_mf.write_finished, is_mesh=True),
        Format("json", "JSON report with rings", ".json", report.write_json),
        Format("csv", "CSV of per-layer figures", ".csv", report.write_csv),
        *(
            Format(key, one.label, f".{key}", partial(_write_for_printer, one.writer), _PRINTER_OPTIONS)
            for key, one in FILE_FORMATS.items()
        ),
    )
}


def format_for(path: Path, key: str | None = None, *, sheets: bool = False) -> Format:
    """The format with this key, or else the one that the path's extension stands for.

    A zip holds masks, unless it is for `sheets`.
    """
    printing.require_honest_name(path, key)
    if key is not None:
        toolkit.require_choice("format", key, FORMATS)
        return FORMATS[key]
    extension = path.suffix.lower()
    for one in FORMATS.values():
        if one.extension == extension:
            return one
    if sheets and extension in (ZIP, ""):
        return FORMATS["svg"]
    if extension == ZIP:
        return FORMATS["png"]
    known = ", ".join(dict.fromkeys(one.extension for one in FORMATS.values() if not one.is_for_printer))
    raise InputError(
        f"The format of {path} is not clear. Name one, or end the name in {known}, {ZIP} "
        "or the extension of your printer's files."
    )


def stored_format(choices: ExportChoices, path: Path) -> str | None:
    """The format that was chosen last, unless the path's extension stands for another."""
    if (format := FORMATS.get(choices.format or "")) is None:
        return None
    splits = format.always_per_layer or (choices.per_layer and "per_layer" in format.options)
    return format.key if path.suffix.lower() in (format.extension, *(ZIP, "") * splits) else None


def stored_options(choices: ExportChoices, format: Format) -> dict[str, Any]:
    """The stored fields of `ExportOptions` for this format. Another format's layout is not taken over."""
    layout = () if format.key == choices.format else ("per_layer", "tile")
    return {name: getattr(choices, name) for name in format.options if name not in layout}
