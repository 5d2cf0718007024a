"""The settings in a slicer's project that shape an object: those that are followed, and the others."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from app.plate.model import OwnSettings, Stance
from app.readers.input_file import quoted
from gpu_pipeline import InputError, toolkit

_MODES = ("", "regular", "even_odd", "close_holes")
# PrusaSlicer's defaults.
_WALL_MM, _CLOSING_DISTANCE_MM, _TIP_MM = 3.0, 2.0, 0.4
# Its profiles close cracks up to this radius, which is less than two pixels of any printer.
_HARMLESS_CLOSING_MM = 0.05
_SCALINGS = [
    f"{whose}_correction{axis}" for whose in ("relative", "material") for axis in ("", "_x", "_y", "_z")
]


@dataclass(frozen=True)
class StoredSettings:
    """The settings of one object, by the slicer's names: its own, over those of its project."""

    project: Mapping[str, str] = field(default_factory=dict)
    of_object: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_resin(self) -> bool:
        """Hollowing outlasts a change to a filament printer. With no printer stored, it must be meant."""
        return not self.project or self.project.get("printer_technology") == "SLA"

    @property
    def own(self) -> OwnSettings:
        mode, wall = self._text("slicing_mode"), None
        if self.is_resin and self._is_on("hollowing_enable"):
            wall = self._numbers("hollowing_min_thickness", _WALL_MM)[0]
            if wall <= 0:
                raise self._damaged("hollowing_min_thickness", "a positive number")
        return OwnSettings(
            hollow=wall,
            fill="evenodd" if mode == "even_odd" else None,
            close_holes=mode == "close_holes" or None,
            supports=self._strength,
        )

    @property
    def stance(self) -> Stance:
        if not self._strength:
            return Stance()
        elevation = self._numbers("support_object_elevation", Stance().elevation)[0]
        if elevation < 0:
            raise self._damaged("support_object_elevation", "zero or more")
        return Stance(0.0 if self._has_pad_around else elevation, self._has_pad)

    def not_followed(self) -> Iterator[str]:
        """What else shapes the print, as nouns."""
        if (mode := self._text("slicing_mode")) not in _MODES:
            yield f"slicing mode {quoted(mode)}"
        if not self.is_resin:
            return
        if self._is_on("pad_enable") and not (self._strength and self.stance.elevation):
            yield "pad"
        if self.own.hollow and any(self._numbers("hollowing_closing_distance", _CLOSING_DISTANCE_MM)):
            yield "closing distance for hollowing"
        if self._numbers("slice_closing_radius", 0)[0] > _HARMLESS_CLOSING_MM:
            yield "gap closing radius"
        is_scaled = any(factor != 1 for name in _SCALINGS for factor in self._numbers(name, 1))
        if is_scaled or any(self._numbers("absolute_correction", 0)):
            yield "size corrections"
        if any(self._numbers("elefant_foot_compensation", 0)):
            yield "elephant foot compensation"

    @property
    def _strength(self) -> str | None:
        """The strength whose tips are most like the project's. None if it has no supports."""
        if not (self.is_resin and self._is_on("supports_enable")):
            return None
        tip = self._numbers("support_head_front_diameter", _TIP_MM)[0]
        return min(toolkit.STRENGTHS, key=lambda name: abs(toolkit.STRENGTHS[name].tip - tip))

    @property
    def _has_pad(self) -> bool:
        return not self._text("pad_enable") or self._is_on("pad_enable")

    @property
    def _has_pad_around(self) -> bool:
        """The object then stands on the plate, whatever elevation is stored."""
        return self._has_pad and self._is_on("pad_around_object")

    def _text(self, name: str) -> str:
        return self.of_object.get(name, self.project.get(name, "")).strip()

    def _is_on(self, name: str) -> bool:
        if (text := self._text(name)) not in ("", "0", "1"):
            raise self._damaged(name, "0 or 1")
        return text == "1"

    def _numbers(self, name: str, default: float) -> list[float]:
        """Some settings have one for each axis."""
        try:
            values = [float(text) for text in (self._text(name) or str(default)).split(",")]
        except ValueError:
            values = [math.nan]
        if not all(map(math.isfinite, values)) or (values[1:] and name not in _SCALINGS):
            raise self._damaged(name, "a number")
        return values

    def _damaged(self, name: str, wanted: str) -> InputError:
        return InputError(f"The project's setting {name} must be {wanted}, not {quoted(self._text(name))}.")
