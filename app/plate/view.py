"""Where a window's cameras and layer slider were when a project was saved."""

from __future__ import annotations

from typing import Annotated

from msgspec import Meta, Struct

Index = Annotated[int, Meta(ge=0, lt=1 << 31)]
Coordinate = Annotated[float, Meta(ge=-1e15, le=1e15)]
Length = Annotated[float, Meta(ge=1e-15, le=1e15)]


class Orbit(Struct, frozen=True):
    target: tuple[Coordinate, Coordinate, Coordinate]
    radius: Length
    azimuth: Coordinate
    elevation: Annotated[float, Meta(ge=-90, le=90)]


class Plan(Struct, frozen=True):
    x: Coordinate
    y: Coordinate
    width: Length
    height: Length


class Section(Struct, frozen=True):
    angle: Coordinate
    shift: Coordinate


class View(Struct, frozen=True):
    """The window chooses any field that is None."""

    orbit: Orbit | None = None
    plan: Plan | None = None
    section: Section | None = None
    handles: tuple[Coordinate, Coordinate] | None = None
    one_layer: bool = False
    display: dict[str, bool] = {}
    selected: Index | None = None
    """The selected part's index among the parts of all models."""
    least_area: Annotated[float, Meta(ge=0)] | None = None
    spread: Annotated[float, Meta(ge=0, le=1)] = 0.0
