"""What a job says of a printer file that was opened: its printer, its settings and its preview."""

from base64 import b64encode
from io import BytesIO
from typing import Any

from app.plate.print_file import PrintFile
from app.plate.printer import pixel_text, size_text
from app.printers.schedule import NO_LIFT
from app.step import Step, SummaryRow
from app.wording import counted, duration_text

LABELS = (
    *("Printer", "Format", "Screen", "Pixels", "Mirrored", "Exposure", "Bottom", "Wait", "Light off"),
    *("Lift", "Bottom lift", "Retract", "By layer", "Estimate"),
)


def described(file: PrintFile) -> list[SummaryRow]:
    """A row for each of `LABELS` that the file says anything of."""
    settings, pitch = (
        file.settings,
        [side / count for side, count in zip(file.size, file.pixels, strict=False)],
    )

    def seconds(name: str) -> str | None:
        return f"{settings[name]:g} s" if name in settings else None

    mirrors = [axis for axis, is_on in zip("XY", (file.mirror_x, file.mirror_y), strict=True) if is_on]
    retracts = (f"{speed:g}" for stage in ("", "second_") if (speed := settings.get(f"{stage}retract_speed")))
    does_tilt = settings.get("lift") == NO_LIFT
    texts = (
        file.printer or "Not named",
        file.format,
        size_text(file.size[:2]),
        f"{file.pixels[0]} × {file.pixels[1]}, of {pixel_text(pitch)}",
        f"{'In' if file.states_mirroring else 'Presumably in'} {' and '.join(mirrors)}, which is undone"
        if mirrors
        else "No",
        seconds("exposure"),
        _bottom_text(file),
        seconds("wait"),
        seconds("light_off"),
        "None: the vat tilts" if does_tilt else _lift_text(file, "lift"),
        None if does_tilt else _lift_text(file, "bottom_lift"),
        None if does_tilt or not (speeds := ", then ".join(retracts)) else f"{speeds} mm/min",
        "Layers have settings of their own, with exposures of {:g} to {:g} s".format(*file.layer_exposures)
        if file.layer_exposures
        else None,
        duration_text(file.seconds) if file.seconds else None,
    )
    return [(label, text) for label, text in zip(LABELS, texts, strict=True) if text]


def _bottom_text(file: PrintFile) -> str | None:
    settings = file.settings
    if "bottom_exposure" not in settings:
        return None
    text = f"{settings['bottom_exposure']:g} s"
    if "bottom_layers" in settings:
        text += f" for {counted(round(settings['bottom_layers']), 'layer')}"
    if fading := settings.get("transition_layers") or settings.get("fade_layers"):
        text += f", fading over {counted(round(fading), 'layer')}"
    return text


def _lift_text(file: PrintFile, name: str) -> str:
    stages = ((file.settings.get(one), file.settings.get(f"{one}_speed")) for one in (name, f"second_{name}"))
    return ", then ".join(
        f"{mm:g} mm" + (f" at {speed:g} mm/min" if speed else "") for mm, speed in stages if mm
    )


def _report(file: PrintFile) -> dict[str, Any]:
    record = {
        "format": file.format,
        "printer": file.printer or None,
        "pixels": list(file.pixels),
        "screen": list(file.size[:2]),
        "mirror_x": file.mirror_x,
        "mirror_y": file.mirror_y,
        "settings": dict(file.settings),
        "layer_exposures": file.layer_exposures and list(file.layer_exposures),
        "seconds": file.seconds,
        "preview": _preview_text(file),
    }
    return {"printer_file": record}


def _preview_text(file: PrintFile) -> str | None:
    from PIL import Image  # Slow to import.

    if file.preview is None:
        return None
    Image.fromarray(file.preview).save(stream := BytesIO(), "png")
    return f"data:image/png;base64,{b64encode(stream.getvalue()).decode()}"


PRINT_FILE = Step(
    name="printer file",
    label="Reading",
    run=lambda _, file: file,
    inputs=lambda project, _: project.print_file,
    needs=(),
    lane=None,
    report=_report,
    summary=described,
)
