"""What a drag does to a part, in the coordinates of the layers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Shift:
    x: float
    y: float
    z: float
    name = "Move"

    @property
    def is_nothing(self) -> bool:
        return not (self.x or self.y or self.z)

    def __str__(self) -> str:
        return f"{self.z:+.6g} mm" if self.z else f"{self.x:+.6g}, {self.y:+.6g} mm"


@dataclass(frozen=True)
class Turn:
    about: int
    degrees: float
    name = "Turn"

    @property
    def is_nothing(self) -> bool:
        return self.degrees == 0

    def __str__(self) -> str:
        return f"{self.degrees:+g}°"


@dataclass(frozen=True)
class Scale:
    factor: float
    own_axis: int | None
    """The axis of the part that is stretched. None scales all three."""
    name = "Scale"

    @property
    def is_nothing(self) -> bool:
        return self.factor == 1

    def __str__(self) -> str:
        return f"{100 * self.factor:g} %"


Motion = Shift | Turn | Scale
