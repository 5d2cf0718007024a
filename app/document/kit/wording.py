"""The kit in words, for its settings and its sheets."""

from app.document.kit.making import KitMaking, too_many_text
from app.kit import Kit, KitOptions, Piece
from app.kit.sheets import Sheets
from app.wording import counted, named_numbers


def state_text(making: KitMaking, *, is_slicing: bool) -> str | None:
    """Why the kit or its sheets are missing, or None if both are ready."""
    if making.too_many:
        return too_many_text(making.too_many)
    if making.is_unfinished:
        return making.failure or f"{'Nesting' if making.made else 'Making the kit'} was cancelled."
    if making.running:
        return "Nesting…" if making.made else "Making the kit…"
    if making.made is None:
        return "Waiting for the layers…" if is_slicing else "There are no current layers to make a kit of."
    return None


def resume_text(making: KitMaking) -> str:
    return "Make it anyway" if making.too_many else "Try again"


def pieces_text(kit: Kit) -> str:
    left_out = f", and {len(kit.left_out):,} left out" if kit.left_out else ""
    return counted(len(kit.pieces), "piece") + left_out


def usage_text(sheets: Sheets) -> str:
    text = (
        f"{counted(len(sheets), 'sheet')}, {sheets.used:.0%} used, {sheets.cut_length / 1000:,.1f} m of cut"
    )
    return text + (f"; no room for {counted(len(sheets.misfits), 'piece')}" if sheets.misfits else "")


def layers_text(options: KitOptions | None) -> str:
    """What the kit does to layers that are written without sheets."""
    if options is None:
        return "None: no numbers, pins or sheets"
    kerf = f"a kerf of {options.kerf:g} mm" if options.kerf else "no kerf"
    return f"With {kerf}" + (f", and holes for pins of {options.pins:g} mm" if options.pins else "")


def dowels_text(kit: Kit) -> str | None:
    if kit.options.pins is None:
        return None
    # No-break spaces keep each count on one line with its length.
    lengths = [f"{count} × {mm:g} mm".replace(" ", "\N{NO-BREAK SPACE}") for mm, count in kit.dowel_lengths()]
    dowels = f"{counted(len(kit.dowels), 'dowel')} of {kit.options.pins:g} mm"
    lids = [piece.number for piece in kit.pieces if piece.is_lid]
    glued = f". Glued on as {'lids' if lids[1:] else 'a lid'}: {named_numbers('piece', lids)}" if lids else ""
    return f"{dowels}: {', '.join(lengths)}{glued}" if lengths else "There are no dowels."


def piece_text(piece: Piece, sheets: Sheets) -> str:
    found = sheets.find(piece.number)
    where = f"sheet {found[0].number}" if found else "fits no sheet"
    return f"Piece {piece.number}: layer {piece.layer + 1}, {where}"
