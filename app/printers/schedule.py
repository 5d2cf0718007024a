"""What a printer does for each layer, and how long that takes."""

from typing import NamedTuple

from app.plate.printer import Printer
from app.wording import duration_text, millilitres

_TILT_SECONDS = 2.5
# For a vat that tilts, Elegoo's own files give this as every distance and speed.
NO_LIFT = 0.05
_FADE_LAYERS = (3, 200)


class Lift(NamedTuple):
    distance: float
    speed: float
    retract_speed: float


def lift_of(printer: Printer, *, bottom: bool) -> Lift:
    settings = printer.settings
    if printer.tilts:
        return Lift(NO_LIFT, NO_LIFT, NO_LIFT)
    if bottom:
        return Lift(settings.bottom_lift, settings.bottom_lift_speed, settings.retract_speed)
    return Lift(settings.lift, settings.lift_speed, settings.retract_speed)


def fade_layers(printer: Printer) -> int:
    """Prusa's files have no bottom layers. The exposure falls from the first layer to this one."""
    fewest, most = _FADE_LAYERS
    return min(max(printer.settings.bottom_layers + printer.settings.transition_layers, fewest), most)


def exposure_of(printer: Printer, index: int) -> float:
    settings = printer.settings
    held, falling = settings.bottom_layers, settings.transition_layers
    if printer.is_prusa:
        held, falling = 1, fade_layers(printer) - 1
    if index < held:
        return settings.bottom_exposure
    steps = falling + printer.file_format.fades_between
    fallen = min((index + 1 - held) / max(steps, 1), 1)
    return settings.bottom_exposure + fallen * (settings.exposure - settings.bottom_exposure)


def print_seconds(printer: Printer, layers: int) -> float:
    """An estimate, which leaves out acceleration."""
    settings = printer.settings
    varied = min(layers, _FADE_LAYERS[1])
    lit = sum(exposure_of(printer, index) for index in range(varied)) + (layers - varied) * settings.exposure
    bottom = min(layers, settings.bottom_layers)
    moving = bottom * move_seconds(printer, bottom=True)
    moving += (layers - bottom) * move_seconds(printer, bottom=False)
    return lit + moving + layers * settings.wait


def estimate_text(printer: Printer, layers: int, volume: float) -> str:
    return f"{millilitres(volume)} of resin, about {duration_text(print_seconds(printer, layers))}"


def move_seconds(printer: Printer, *, bottom: bool) -> float:
    if printer.tilts:
        return _TILT_SECONDS
    lift = lift_of(printer, bottom=bottom)
    return 60 * lift.distance * (1 / lift.speed + 1 / lift.retract_speed)
