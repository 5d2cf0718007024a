"""What `layerscope slice` is to do, once its options and files have been read."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from app.cli.export_options import Output, chosen_output
from app.cli.kit_options import chosen_kit, in_effect
from app.cli.loading import Loaded, load
from app.cli.parsing import flag_of, given_fields, require_adaptive
from app.cli.printers import typed_printer
from app.kit import KitOptions
from app.plate.printer import USUAL_LAYER_HEIGHT
from app.printers import Printer
from app.problems import DEFAULT_LEAST_AREA
from app.wording import listed
from app.writers import ExportResult
from gpu_pipeline import InputError, Settings, toolkit

if TYPE_CHECKING:
    from app.plate.part import Placed


@dataclass(frozen=True, kw_only=True)
class Order:
    read: Loaded
    settings: Settings
    repair: bool
    least_area: float
    output: Output | None
    printer: Printer | None = None
    fill_holes: bool = False
    """Whether that is still to be done."""
    some_checks: tuple[str, ...] = ()
    """Those of a project that has not all switched on."""
    turns: Sequence[tuple[str, str]] = ()
    """The summary's rows about `--orient`."""
    save: Callable[[], ExportResult] | None = None
    """Writes the project."""
    kit: KitOptions | None = None
    plate: Sequence["Placed"] = ()
    """The parts that were read as one model, if it is a project's."""

    @property
    def kit_to_make(self) -> KitOptions | None:
        """A project's kit has no bearing on its masks, for one."""
        options = self.output and self.output.options
        return self.kit if not options or options.kit or options.format == "json" else None


def model_order(options: argparse.Namespace, warm_up: Callable[[Settings], object]) -> Order:
    printer = typed_printer(options).over(None)
    for_resin: dict[str, Any] = (
        {"layer_height": USUAL_LAYER_HEIGHT, "resin": True, "pixel": printer.pixel} if printer else {}
    )
    settings = Settings(**for_resin | given_fields(options, Settings))
    require_adaptive(options, settings)
    require_checks_for_limits(options, settings.check)
    kit = in_effect(chosen_kit(options))
    least_area, output = least_area_of(options, settings.check), chosen_output(options, printer, kit)
    warm_up(settings)
    read = load(
        options.models,
        units=options.units,
        scale=options.scale,
        repair=options.repair,
        plate=options.plate,
        unchosen=settings if options.layer_height is None else None,
    )
    return Order(
        read=read,
        settings=settings,
        repair=options.repair,
        least_area=least_area,
        output=output,
        printer=printer,
        fill_holes=options.fill_holes,
        kit=kit,
    )


def require_checks_for_limits(options: argparse.Namespace, has_checks: bool) -> None:
    limits = toolkit.settings_in("checks")
    if not has_checks and any(getattr(options, name) is not None for name in limits):
        raise InputError(f"{listed([flag_of(name) for name in limits])} need --check.")


def least_area_of(options: argparse.Namespace, has_checks: bool, stored: float | None = None) -> float:
    if options.least_area is None:
        return DEFAULT_LEAST_AREA if stored is None else stored
    if options.json or not has_checks:
        raise InputError("--least-area is for the summary of --check. The report lists every problem.")
    if not options.least_area >= 0:
        raise InputError(f"--least-area must be zero or more, not {options.least_area:g}.")
    return options.least_area
