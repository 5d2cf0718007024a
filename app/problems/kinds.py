"""The kinds of problem, in the order in which they are listed."""

from dataclasses import dataclass

from gpu_pipeline import toolkit

LEFT_OPEN, HOLE, GAVE_UP = "left_open", "hole", "gave_up"
ISLAND, OVERHANG, BRIDGE, THIN_WALL, EMPTY = "island", "overhang", "bridge", "thin_wall", "empty"
TRAP, CUP = "trap", "cup"
OVERSIZED_PIECE = "oversized_piece"
SMALL_PIECE, THIN_PIECE, NARROW_SLOT, LOOSE_PIECE = "small_piece", "thin_piece", "narrow_slot", "loose_piece"
NO_PIN, UNPINNED_JOINT, CROWDED_JOINT, LOST_PIN = "no_pin", "unpinned_joint", "crowded_joint", "lost_pin"
EXPOSED_DOWEL = "exposed_dowel"
LAYERS, LENGTH, AREA, VOLUME = "layers", "mm", "mm²", "mm³"

DEFAULT_LEAST_AREA = 0.1
"""In mm². It is a little less than the dot that a 0.4 mm nozzle leaves."""


@dataclass(frozen=True)
class Kind:
    title: str
    plural: str
    """The plural in lower case, to follow a number."""
    unit: str
    """The unit of a problem's amount."""
    colour: str
    """A name in the palette."""
    check: str | None = None
    """The check whose flagged area it is made of."""


KINDS = {
    LEFT_OPEN: Kind("Left open", "left open", LAYERS, "open_chain"),
    HOLE: Kind("Hole", "holes", LENGTH, "open_edges"),
    GAVE_UP: Kind("GPU gave up", "layers on the CPU", LAYERS, "cpu"),
    ISLAND: Kind("Island", "islands", AREA, "islands", "islands"),
    OVERHANG: Kind("Overhang", "overhangs", AREA, "overhangs", "overhangs"),
    BRIDGE: Kind("Bridge", "bridges", AREA, "bridges", "overhangs"),
    THIN_WALL: Kind("Thin wall", "thin walls", AREA, "thin_walls", "thin_walls"),
    EMPTY: Kind("Empty", "empty layers", LAYERS, "empty"),
    TRAP: Kind("Trap", "traps", VOLUME, "traps", "traps"),
    CUP: Kind("Cup", "cups", VOLUME, "cups", "cups"),
}
# A check with no kind of its own above has one that is named after it.
KINDS |= {
    name: Kind(check.legend, check.label.lower(), AREA, name, name)
    for name, check in toolkit.CHECKS.items()
    if check.is_fault and all(kind.check != name for kind in KINDS.values())
}
KIT_KINDS = {
    OVERSIZED_PIECE: Kind("Oversized piece", "oversized pieces", AREA, "outside"),
    SMALL_PIECE: Kind("Small piece", "small pieces", AREA, "hard_to_cut"),
    THIN_PIECE: Kind("Thin piece", "thin pieces", AREA, "hard_to_cut"),
    NARROW_SLOT: Kind("Narrow slot", "narrow slots", AREA, "hard_to_cut"),
    LOOSE_PIECE: Kind("Loose piece", "loose pieces", AREA, "loose"),
    NO_PIN: Kind("Unpinned piece", "unpinned pieces", AREA, "unpinned"),
    UNPINNED_JOINT: Kind("Unpinned joint", "unpinned joints", AREA, "unpinned"),
    CROWDED_JOINT: Kind("Crowded joint", "crowded joints", AREA, "unpinned"),
    LOST_PIN: Kind("Lost pin", "lost pins", LENGTH, "loose"),
    EXPOSED_DOWEL: Kind("Exposed dowel end", "exposed dowel ends", AREA, "exposed"),
}
KINDS |= KIT_KINDS


def number_of(kind: str) -> int:
    return list(KINDS).index(kind)
