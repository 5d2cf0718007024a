"""What the printers' formats share: which printer takes which, and the layers on its screen."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO, TYPE_CHECKING

from app.plate.printer import UNTRIED
from app.plate.printer_formats import FILE_FORMATS, UNWRITTEN_FORMATS
from app.printers import Printer
from app.printers.catalogue import known_printers
from app.printers.fit import unusual_height
from app.printers.layout import screen_around
from app.wording import layer_span
from app.writers import png
from app.writers.content import Content
from app.writers.preview import preview
from gpu_pipeline import InputError, Mask, Screen

if TYPE_CHECKING:
    from PIL.Image import Image

GRAMS_PER_MM3 = 0.0011
_BYTES_PER_WRITE = 1 << 20


def require_honest_name(path: Path, format_key: str | None) -> None:
    """Refuses a printer's extension on another format, since a printer would trust the name."""
    extension = path.suffix.lower()
    if extension[1:] in UNWRITTEN_FORMATS:
        raise InputError(
            f"Layerscope cannot write {extension} files. Write an .sl1 file for your printer, "
            f"and convert it to {extension} with UVtools."
        )
    if extension[1:] in FILE_FORMATS and format_key not in (None, extension[1:]):
        raise InputError(f"{path.name} is named as a printer's file, but the format is {format_key}.")


def formats_of(printer: Printer) -> tuple[str, ...]:
    """The printer's own format, and .sl1, which converters read."""
    return tuple(dict.fromkeys((printer.format, "sl1")))


def require_printer(format_key: str, printer: Printer | None) -> None:
    if printer is None:
        names = ", ".join(one.name for one in known_printers()[0] if one.format == format_key)
        others = ". For any other, write an .sl1 file and convert it with UVtools"
        if format_key == "sl1":
            others = ", or any other for a converter"
        raise InputError(f"A .{format_key} file needs a printer. Choose one with --printer: {names}{others}.")
    if format_key not in formats_of(printer):
        route = " Write an .sl1 file, and convert it with UVtools." * bool(printer.converts_to)
        raise InputError(f"The {printer.label} takes .{_taken_by(printer)} files, not .{format_key}.{route}")


def _taken_by(printer: Printer) -> str:
    return printer.converts_to or printer.format


def print_notices(content: Content, asked: range, format_key: str) -> Iterator[str]:
    printer, layers = printer_of(content), content.indices
    if unusual := unusual_height(layer_height_of(content)):
        yield unusual
    if len(asked) < len(content.stack):
        yield f"The file holds only {layer_span(layers[0], layers[-1])}, starting on the build plate."
    if format_key != _taken_by(printer):
        yield f"The {printer.label} takes .{_taken_by(printer)} files. Convert this one with UVtools."
    yield UNTRIED


def printer_of(content: Content) -> Printer:
    assert content.options.printer is not None
    return content.options.printer


def screen_of(content: Content) -> Screen:
    return screen_around(printer_of(content), content.bounds, content.options.screen_middle)


def layer_height_of(content: Content) -> float:
    return float(content.stack.thicknesses[content.indices.start])


def volume_of(content: Content) -> float:
    layers = content.indices
    return float(content.stack.areas[layers.start : layers.stop].sum()) * layer_height_of(content)


def masks_of(content: Content, code: str) -> Iterator[Mask]:
    """Each layer's mask on the printer's screen, with progress and cancellation."""
    antialias = content.options.antialias
    for mask in content.stack.masks(
        screen_of(content), code, content.indices, antialias=antialias, cancel=content.cancel
    ):
        yield mask
        content.layer_written(mask.index)


def png_files(content: Content) -> Iterator[bytes]:
    """A PNG file for each layer: of the printer's screen, or with no printer framed around the model."""
    if content.options.printer is None:
        return png.files(content)
    screen = screen_of(content)
    return (png.png_file(mask, screen) for mask in masks_of(content, "zlib"))


@contextmanager
def in_large_writes(stream: IO[bytes]) -> Iterator[Callable[..., None]]:
    """Gives a function that takes bytes to write, and saves a system call for each layer."""
    pending = bytearray()

    def add(*parts: bytes) -> None:
        for part in parts:
            pending.extend(part)
        if len(pending) >= _BYTES_PER_WRITE:
            stream.write(pending)
            pending.clear()

    yield add
    stream.write(pending)


def start_preview(beside: ThreadPoolExecutor, content: Content) -> "Future[Image]":
    """Draws the preview on another thread, while the device makes the masks."""
    return beside.submit(preview, content.stack, content.indices, content.bounds)


@cache
def software_version() -> str:
    from importlib.metadata import version

    return version("layerscope")
