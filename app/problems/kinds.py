"""The kinds of problem, in the order in which they are listed."""

from dataclasses import dataclass

LEFT_OPEN, HOLE, GAVE_UP = "left_open", "hole", "gave_up"


@dataclass(frozen=True)
class Kind:
    title: str
    unit: str
    """Of its amount."""
    colour: str
    """A name in the palette."""


KINDS = {
    LEFT_OPEN: Kind("Left open", "layers", "open_chain"),
    HOLE: Kind("Hole", "mm", "open_edges"),
    GAVE_UP: Kind("GPU gave up", "layers", "cpu"),
}
