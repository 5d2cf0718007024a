"""The kinds of problem, in the order in which they are listed."""

from dataclasses import KW_ONLY, dataclass

from gpu_pipeline import toolkit

LEFT_OPEN, HOLE, GAVE_UP = "left_open", "hole", "gave_up"
ISLAND, OVERHANG, BRIDGE, THIN_WALL, EMPTY = "island", "overhang", "bridge", "thin_wall", "empty"
TRAP, CUP, UNSUPPORTED, OVERLOADED = "trap", "cup", "unsupported", "overloaded"
OVERSIZED_PIECE = "oversized_piece"
SMALL_PIECE, THIN_PIECE, NARROW_SLOT, LOOSE_PIECE = "small_piece", "thin_piece", "narrow_slot", "loose_piece"
NO_PIN, UNPINNED_JOINT, CROWDED_JOINT, LOST_PIN = "no_pin", "unpinned_joint", "crowded_joint", "lost_pin"
EXPOSED_DOWEL = "exposed_dowel"
UNSUPPORTABLE = "unsupportable"
ONLY_FIRST, ONLY_SECOND = "only_first", "only_second"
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
    _: KW_ONLY
    help: str
    """What one problem is, for the manual."""
    sentence: str
    """Its tooltip, with fields for its `amount`, `layers`, `span` and `piece`."""


KINDS = {
    LEFT_OPEN: Kind(
        "Left open",
        "left open",
        LAYERS,
        "open_chain",
        help="A contour that stays open and adds no area",
        sentence="A contour stays open in {layers}, and adds no area",
    ),
    HOLE: Kind(
        "Hole",
        "holes",
        LENGTH,
        "open_edges",
        help="A rim of open edges. If no layer meets it, it names the nearest.",
        sentence="A hole in the mesh has {amount} of rim, at {layers}",
    ),
    GAVE_UP: Kind(
        "GPU gave up",
        "layers on the CPU",
        LAYERS,
        "cpu",
        help="A run of layers that the GPU handed over for another reason",
        sentence="The GPU handed {layers} to the CPU",
    ),
    UNSUPPORTABLE: Kind(
        "Unsupportable place",
        "unsupportable places",
        AREA,
        "islands",
        help="A place that needs a tip, or was given one, where no support fits",
        sentence="No support could be made for {amount} in {layers}",
    ),
    ISLAND: Kind(
        "Island",
        "islands",
        AREA,
        "islands",
        "islands",
        help="A piece that rests on nothing",
        sentence="An island of {amount} rests on nothing in {layers}",
    ),
    OVERLOADED: Kind(
        "Overload",
        "overloads",
        AREA,
        "overloaded",
        "overloaded",
        help=f"A body with a layer over {toolkit.MOST_LOAD} times the area of the weakest cut between it "
        "and the plate. The amount is that layer's, and the place is at the cut.",
        sentence=f"A layer of {{amount}} hangs on under 1/{toolkit.MOST_LOAD} of its area, in {{layers}}",
    ),
    UNSUPPORTED: Kind(
        "Unsupported",
        "unsupported",
        AREA,
        "unsupported",
        "unsupported",
        help="New material beyond the reach of firm material, where it continues from layer to layer",
        sentence="New material of {amount} is too far from any support in {layers}",
    ),
    OVERHANG: Kind(
        "Overhang",
        "overhangs",
        AREA,
        "overhangs",
        "overhangs",
        help="Overhanging pieces that continue each other and are not bridges",
        sentence="An overhang of {amount} reaches further than the angle allows in {layers}",
    ),
    BRIDGE: Kind(
        "Bridge",
        "bridges",
        AREA,
        "bridges",
        "overhangs",
        help="Overhanging pieces that are held on opposite sides",
        sentence="A bridge of {amount} spans {span} in {layers}",
    ),
    THIN_WALL: Kind(
        "Thin wall",
        "thin walls",
        AREA,
        "thin_walls",
        "thin_walls",
        help="Thin pieces that overlap. A small one between thicker material is a *neck*.",
        sentence="A wall of {amount} is thinner than the limit in {layers}",
    ),
    EMPTY: Kind(
        "Empty",
        "empty layers",
        LAYERS,
        "empty",
        help="A run of empty layers",
        sentence="There is no material in {layers}, though there is above and below",
    ),
    TRAP: Kind(
        "Trap",
        "traps",
        VOLUME,
        "traps",
        "traps",
        help="A void that is sealed in the finished part",
        sentence="A cavity of {amount} is sealed, and keeps its resin, in {layers}",
    ),
    CUP: Kind(
        "Cup",
        "cups",
        VOLUME,
        "cups",
        "cups",
        help="Any other void, over the layers in which it is sealed",
        sentence="A cup of {amount} has no vent, and sucks at the film, in {layers}",
    ),
}
# A check with no kind of its own above has one that is named after it.
KINDS |= {
    name: Kind(
        check.legend,
        check.label.lower(),
        AREA,
        name,
        name,
        help=check.help,
        sentence="The check flags {amount} in {layers}",
    )
    for name, check in toolkit.CHECKS.items()
    if check.is_fault and all(kind.check != name for kind in KINDS.values())
}
KIT_KINDS = {
    OVERSIZED_PIECE: Kind(
        "Oversized piece",
        "oversized pieces",
        AREA,
        "outside",
        help="A kit's piece that fits no sheet",
        sentence="Piece {piece}, of {amount}, fits no sheet, in {layers}",
    ),
    SMALL_PIECE: Kind(
        "Small piece",
        "small pieces",
        AREA,
        "hard_to_cut",
        help="A piece under `least_size`",
        sentence="Piece {piece}, of {amount}, is too small to cut and handle, in {layers}",
    ),
    THIN_PIECE: Kind(
        "Thin piece",
        "thin pieces",
        AREA,
        "hard_to_cut",
        help="A piece under `least_width`: everywhere, at a neck, or along a fin five times as long",
        sentence="Piece {piece} has {amount} that is too thin to cut, in {layers}",
    ),
    NARROW_SLOT: Kind(
        "Narrow slot",
        "narrow slots",
        AREA,
        "hard_to_cut",
        help="Holes narrower than the kerf, and such slots from three kerfs deep",
        sentence="Piece {piece} keeps {amount} of holes or slots narrower than the kerf, in {layers}",
    ),
    LOOSE_PIECE: Kind(
        "Loose piece",
        "loose pieces",
        AREA,
        "loose",
        help="A piece that touches nothing, or a group that stands on another level than the largest",
        sentence="Piece {piece}, with whatever is joined to it, touches nothing else, in {layers}",
    ),
    NO_PIN: Kind(
        "Unpinned piece",
        "unpinned pieces",
        AREA,
        "unpinned",
        help="A piece that touches another, has no pin, and is not a lid with a guide",
        sentence="Piece {piece}, of {amount}, has no pin, in {layers}",
    ),
    UNPINNED_JOINT: Kind(
        "Unpinned joint",
        "unpinned joints",
        AREA,
        "unpinned",
        help="A joint between two pinned groups that no pin holds together",
        sentence="No pin holds piece {piece} to the {amount} that it lies on, in {layers}",
    ),
    CROWDED_JOINT: Kind(
        "Crowded joint",
        "crowded joints",
        AREA,
        "unpinned",
        help="Any other joint that other holes leave short of pins",
        sentence="Other holes cost piece {piece} a pin in the {amount} that it lies on, in {layers}",
    ),
    LOST_PIN: Kind(
        "Lost pin",
        "lost pins",
        LENGTH,
        "loose",
        help="An added pin that no longer has room",
        sentence="A pin of {amount} that was placed by hand has no room any more in {layers}",
    ),
    EXPOSED_DOWEL: Kind(
        "Exposed dowel end",
        "exposed dowel ends",
        AREA,
        "exposed",
        help="A dowel's end that shows",
        sentence="A dowel's end shows over {amount} of piece {piece}, in {layers}",
    ),
}
KINDS |= KIT_KINDS
KINDS |= {
    ONLY_FIRST: Kind(
        "Only in first",
        "only in first",
        VOLUME,
        "only_first",
        help="In a comparison, material that only the first has",
        sentence="Only the first has {amount} in {layers}",
    ),
    ONLY_SECOND: Kind(
        "Only in second",
        "only in second",
        VOLUME,
        "only_second",
        help="In a comparison, material that only the second has",
        sentence="Only the second has {amount} in {layers}",
    ),
}


def number_of(kind: str) -> int:
    return list(KINDS).index(kind)


DIFFERENCES = (number_of(ONLY_FIRST), number_of(ONLY_SECOND))
