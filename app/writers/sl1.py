"""Prusa's .sl1 and .sl1s: a zip of two lists of settings, a PNG for each layer, and thumbnails."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from io import BytesIO
from typing import IO
from zipfile import ZipFile

from app.printers import Printer
from app.printers.schedule import fade_layers, lift_of, print_seconds
from app.writers import printing
from app.writers.content import Content, plain_number
from app.writers.preview import resized

# The firmware prints every PNG whose name starts with this, so it is never the user's name for the file.
_JOB = "layer"
_THUMBNAILS = ((400, 400), (800, 480))
_SHARE_OF_SCREEN_TO_TILT_SLOWLY = 0.35


def write(stream: IO[bytes], content: Content) -> None:
    digits = max(5, len(str(len(content.indices) - 1)))
    with ThreadPoolExecutor(1) as beside, ZipFile(stream, "w") as archive:
        picture = printing.start_preview(beside, content)
        archive.writestr("config.ini", _lines(_job(content)))
        archive.writestr("prusaslicer.ini", _lines(_profile(content) | _for_uvtools(content)))
        for number, file in enumerate(printing.png_files(content)):
            archive.writestr(f"{_JOB}{number:0{digits}}.png", file)
        for width, height in _THUMBNAILS:
            thumbnail = BytesIO()
            resized(picture.result(), (width, height)).convert("RGBA").save(
                thumbnail, "png", compress_level=1
            )
            archive.writestr(f"thumbnail/thumbnail{width}x{height}.png", thumbnail.getvalue())


def _job(content: Content) -> dict[str, object]:
    printer, layers, height = printing.printer_of(content), content.indices, printing.layer_height_of(content)
    large = _SHARE_OF_SCREEN_TO_TILT_SLOWLY * printer.size[0] * printer.size[1]
    slow = int((content.stack.areas[layers.start : layers.stop] > large).sum())
    return {
        "action": "print",
        "jobDir": _JOB,
        "expTime": printer.settings.exposure,
        "expTimeFirst": printer.settings.bottom_exposure,
        "expUserProfile": 0,
        "fileCreationTimestamp": f"{datetime.now(UTC):%Y-%m-%d at %H:%M:%S} UTC",
        "hollow": int(content.stack.hollowed_volume > 0),
        "layerHeight": height,
        "layerHeightFirst": height,
        "materialName": "Resin",
        "numFade": _fade(printer),
        "numFast": len(layers) - slow,
        "numSlow": slow,
        "printProfile": f"{height:g} mm",
        "printTime": round(print_seconds(printer, len(layers)), 3),
        "printerModel": printer.model,
        "printerProfile": printer.label,
        "printerVariant": "default",
        "prusaSlicerVersion": f"Layerscope-{printing.software_version()}",
        "usedMaterial": printing.volume_of(content) / 1000,
    }


def _profile(content: Content) -> dict[str, object]:
    printer, height = printing.printer_of(content), printing.layer_height_of(content)
    return {
        "display_height": printer.size[1],
        "display_mirror_x": int(printer.mirror_x),
        "display_mirror_y": int(printer.mirror_y),
        "display_orientation": "portrait" if printer.portrait else "landscape",
        "display_pixels_x": printer.pixels[0],
        "display_pixels_y": printer.pixels[1],
        "display_width": printer.size[0],
        "exposure_time": printer.settings.exposure,
        "faded_layers": _fade(printer),
        "initial_exposure_time": printer.settings.bottom_exposure,
        "initial_layer_height": height,
        "layer_height": height,
        "max_print_height": printer.size[2],
        "printer_model": printer.model,
        "printer_technology": "SLA",
    }


def _fade(printer: Printer) -> int:
    """UVtools reads this figure as the number of bottom layers."""
    return fade_layers(printer) if printer.is_prusa else printer.settings.bottom_layers


def _for_uvtools(content: Content) -> dict[str, object]:
    """What the format has no key for, UVtools reads from the notes. It makes up whatever is missing there."""
    printer = printing.printer_of(content)
    if printer.is_prusa:
        return {}
    keywords: dict[str, object] = {"TransitionLayerCount": printer.settings.transition_layers}
    for prefix in ("Bottom", ""):
        lift = lift_of(printer, bottom=bool(prefix))
        keywords |= {
            f"{prefix}WaitTimeBeforeCure": printer.settings.wait,
            f"{prefix}LiftHeight": lift.distance,
            f"{prefix}LiftSpeed": lift.speed,
            f"{prefix}RetractSpeed": lift.retract_speed,
        }
    if printer.converted_version:
        keywords["FILEVERSION"] = printer.converted_version
    if printer.converts_to:
        keywords["FILEFORMAT"] = printer.converts_to.upper()
    return {
        "gamma_correction": int(content.options.antialias),
        # The separator is a backslash and an n, as PrusaSlicer escapes a line break.
        "printer_notes": r"\n".join(f"{name}_{_text(value)}" for name, value in keywords.items()),
        "printer_settings_id": printer.model,
    }


def _lines(values: Mapping[str, object]) -> str:
    return "".join(f"{key} = {_text(value)}\n" for key, value in values.items())


def _text(value: object) -> str:
    return plain_number(value).removesuffix(".0") if isinstance(value, float) else str(value)
