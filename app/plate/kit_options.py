"""What a kit is asked to be. These are plain values, so a project can store them and undo can hold them."""

from __future__ import annotations

from dataclasses import dataclass, replace

from gpu_pipeline import InputError, toolkit

Spot = tuple[float, float, float]
"""x, y and z, in the coordinates of the layers."""


@dataclass(frozen=True, kw_only=True)
class KitOptions:
    """Lengths are millimetres."""

    sheet: tuple[float, float] | None = None
    """Width and height."""
    margin: float = 5.0
    """Left free along the sheet's edges."""
    gap: float = 2.0
    """Between pieces on a sheet."""
    kerf: float = 0.0
    """The full width of the cut."""
    pins: float | None = None
    """The diameter of the dowels."""
    pin_wall: float = 1.5
    """The least material between a pin's hole and an outline or another hole."""
    hide_ends: bool = True
    """Keeps the ends of dowels under a piece. Otherwise they run as far as there is room."""
    marks: bool = True
    """Engraves numbers, and guides for glue."""
    least_size: float = 3.0
    """A piece that fits in a circle of this diameter is too small."""
    least_width: float = 1.0
    """A piece that is narrower than this everywhere, or at a neck, is too thin."""
    leave_out_small: bool = False
    added_pins: tuple[Spot, ...] = ()
    """A dowel goes through each. This field and the next two are set by `add_pin` and its kin."""
    removed_pins: tuple[Spot, ...] = ()
    """The automatic dowel that goes through each is left out."""
    pins_box: tuple[Spot, Spot] | None = None
    """The model's lowest and highest corner at the last edit, so that edits follow a move or a scaling."""

    def __post_init__(self) -> None:
        for name in ("margin", "gap", "kerf", "least_size", "least_width"):
            toolkit.require_not_negative(name, getattr(self, name))
        toolkit.require_positive("wall around a pin", self.pin_wall)
        if self.sheet is not None:
            self._check_sheet(self.sheet)
        if self.pins is not None:
            toolkit.require_positive("diameter of the pins", self.pins)
            if self.pins <= self.kerf:
                raise InputError(
                    f"A kerf of {self.kerf:g} mm cannot cut holes for pins of {self.pins:g} mm. "
                    "The pins must be wider than the kerf."
                )
        for name in ("added_pins", "removed_pins"):
            object.__setattr__(self, name, tuple(map(_spot, getattr(self, name))))
        if self.pins_box is not None:
            if len(self.pins_box) != 2:
                raise InputError(f"The box of the pins must be two corners, not {self.pins_box!r}.")
            object.__setattr__(self, "pins_box", tuple(map(_spot, self.pins_box)))

    @property
    def has_pin_edits(self) -> bool:
        return bool(self.added_pins or self.removed_pins)

    def _check_sheet(self, sheet: tuple[float, float]) -> None:
        if len(sheet) != 2:
            raise InputError(f"A sheet's size must be a width and a height, not {sheet!r}.")
        for name, side in zip(("width", "height"), sheet, strict=True):
            toolkit.require_positive(f"sheet's {name}", side)
        if min(sheet) <= 2 * self.margin:
            raise InputError(
                f"A margin of {self.margin:g} mm leaves nothing of a sheet of {sheet[0]:g} × {sheet[1]:g} mm."
            )
        object.__setattr__(self, "sheet", (float(sheet[0]), float(sheet[1])))


def _spot(values: Spot) -> Spot:
    if not isinstance(values, tuple | list) or len(values) != 3:
        raise InputError(f"The place of a pin must be three numbers, not {values!r}.")
    for value in values:
        toolkit.require_finite("place of a pin", value)
    return float(values[0]), float(values[1]), float(values[2])


def automatic_pins(options: KitOptions) -> KitOptions:
    """The options without the pins that were added or removed by hand."""
    return replace(options, added_pins=(), removed_pins=(), pins_box=None)


def changes_outlines(options: KitOptions | None) -> bool:
    return bool(options and (options.sheet or options.kerf or options.pins or options.leave_out_small))
