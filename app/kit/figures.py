"""A kit's totals, for the summary, the report and the printed page."""

from collections import Counter

from app.kit.parts import Dowel, Kit, Piece
from app.kit.sheets import Sheets
from app.wording import counted, named_numbers


def pieces_of(kit: Kit, layers: range) -> list[Piece]:
    return [piece for piece in kit.pieces if piece.layer in layers]


def dowels_of(kit: Kit, layers: range) -> list[Dowel]:
    """The dowels that go through any of these layers."""
    return [dowel for dowel in kit.dowels if dowel.first < layers.stop and dowel.last >= layers.start]


def dowel_text(kit: Kit, layers: range) -> str:
    lengths = Counter(dowel.length for dowel in dowels_of(kit, layers))
    each = ", ".join(f"{count:,} × {length:g} mm" for length, count in sorted(lengths.items(), reverse=True))
    return f"{lengths.total():,} of {kit.options.pins:g} mm diameter: {each}" if lengths else "none"


def lids_text(kit: Kit, layers: range) -> str | None:
    if not (lids := [piece.number for piece in pieces_of(kit, layers) if piece.is_lid]):
        return None
    return f"{named_numbers('Piece', lids)}: glued on without pins, so that no dowel shows there"


def sheets_text(sheets: Sheets) -> str:
    return f"{counted(len(sheets), 'sheet')} of {size_text(sheets.size)}"


def size_text(size: tuple[float, float]) -> str:
    return " × ".join(f"{round(side, 3):g}" for side in size) + " mm"
