"""A resin: the named values that one printer needs to print with it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from app.plate.printer import ROWS, USUAL_LAYER_HEIGHT, Printer
from app.plate.settings import with_zero_as_off
from gpu_pipeline import Settings, toolkit

SLICING_KEYS = ("layer_height", *toolkit.COMPENSATIONS)
"""The fields of `Settings` that a resin sets."""


@dataclass(frozen=True)
class Resin:
    name: str
    values: Mapping[str, Any]
    """All of `SLICING_KEYS`, and each field of `PrintSettings` that the printer has a use for."""

    @staticmethod
    def of(name: str, printer: Printer, settings: Settings) -> Resin:
        values = {key: getattr(settings, key) for key in SLICING_KEYS}
        used = (key for key in ROWS if printer.why_unused(key) is None)
        return Resin(name, values | {key: getattr(printer.settings, key) for key in used})

    @staticmethod
    def checked(name: str, printer: Printer, given: Mapping[str, Any]) -> Resin:
        """What is not given is the printer's, the usual layer height, or off."""
        slicing = {key: given[key] for key in SLICING_KEYS if key in given}
        settings = Settings(**with_zero_as_off({"layer_height": USUAL_LAYER_HEIGHT} | slicing))
        return Resin.of(name, Resin(name, given).tuned(printer), settings)

    @property
    def slicing(self) -> dict[str, Any]:
        return {key: self.values[key] for key in SLICING_KEYS}

    @property
    def compensates(self) -> bool:
        return any(self.values[key] for key in toolkit.COMPENSATIONS)

    def tuned(self, printer: Printer) -> Printer:
        """The printer with this resin's exposures and lifts."""
        own = {key: value for key, value in self.values.items() if key in ROWS}
        return replace(printer, settings=replace(printer.settings, **own))
