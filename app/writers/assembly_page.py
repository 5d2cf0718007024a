"""The page to print: which piece is on which sheet, in what order they go together, and the dowels."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import IO

import shapely

from app.kit.figures import dowel_text, dowels_of, lids_text, sheets_text
from app.kit.parts import Kit, Piece
from app.kit.sheets import Sheet, Sheets
from app.problems.wording import problem_text
from app.wording import counted, layer_span, thickness_text
from app.writers.sheet_files import path_data
from gpu_pipeline import CancelToken

_STYLE = """
body { font: 10.5pt/1.35 sans-serif; color: #000; background: #fff; max-width: 190mm; margin: 8mm auto }
h2 { margin: 1.2em 0 .4em; break-after: avoid }
figure { margin: 0 0 1em; break-inside: avoid }
svg { display: block; width: 100%; max-height: 230mm; overflow: visible }
table { border-collapse: collapse }
tr { break-inside: avoid }
th, td { padding: .1em 1.6em .1em 0; border-bottom: 1px solid #ccc; text-align: left }
"""
# As shares of a sheet's longer side.
_DETAIL, _SMALLEST_TEXT, _LARGEST_TEXT = 1 / 2000, 1 / 75, 1 / 35
_MOST_PROBLEMS = 100


def write_page(
    stream: IO[bytes], sheets: Sheets, names: Sequence[str], title: str, cancel: CancelToken
) -> None:
    """`names` are those of the sheets' files."""
    for line in _lines(sheets, names, escape(title)):
        cancel.raise_if_cancelled()
        stream.write(f"{line}\n".encode(errors="replace"))


def _lines(sheets: Sheets, names: Sequence[str], title: str) -> Iterator[str]:
    yield f'<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n<title>{title}</title>'
    yield f"<style>{_STYLE}</style>\n</head>\n<body>\n<h1>{title}</h1>"
    yield from _overview(sheets)
    yield from _dowels(sheets)
    yield "<h2>Sheets</h2>"
    files = names[0] if len(names) == 1 else f"{names[0]} to {names[-1]}"
    yield f"<p>Cut {files}. Any other sheet beside this page is from another export.</p>"
    for sheet in sheets:
        yield from _picture(sheet, sheets.size)
    yield from _order(sheets)
    yield from _problems(sheets)
    yield "</body>\n</html>"


def _overview(sheets: Sheets) -> Iterator[str]:
    kit = sheets.kit
    thicknesses = [placed.piece.thickness for sheet in sheets for placed in sheet.placed]
    count = counted(len(thicknesses), "piece")
    if len(thicknesses) < len(kit.pieces):
        count += f" of the kit's {len(kit.pieces):,}"
    kerf = (
        f"The paths allow for a kerf of {kit.options.kerf:g} mm."
        if kit.options.kerf
        else "The paths do not allow for a kerf."
    )
    yield f"<p>{count}, {thickness_text(min(thicknesses), max(thicknesses))} thick, on {sheets_text(sheets)}."
    yield f"{'Engrave blue, then cut' if kit.options.marks else 'Cut'} red. {kerf}</p>"
    for warning in (*kit.warnings, *sheets.warnings):
        yield f"<p><strong>{escape(warning)}</strong></p>"


def _dowels(sheets: Sheets) -> Iterator[str]:
    if dowels := dowels_of(sheets.kit, sheets.layers):
        yield f"<h2>Dowels</h2>\n<p>{dowel_text(sheets.kit, sheets.layers)}."
        yield "Saw them a little short: one that stands proud holds the next piece up.</p>"
        if lids := lids_text(sheets.kit, sheets.layers):
            yield f"<p>{lids}.</p>"
        yield from _table(
            ["Length", "From piece", "To piece", "Through"],
            (
                [f"{one.length:g} mm", one.pieces[0], one.pieces[-1], layer_span(one.first, one.last)]
                for one in dowels
            ),
        )


def _picture(sheet: Sheet, size: tuple[float, float]) -> Iterator[str]:
    """Styled by attributes, since not every program that prints a page applies its style to pictures."""
    (width, height), detail = size, max(size) * _DETAIL
    shapes = [placed.cut.simplify(detail) for placed in sheet.placed]
    yield f"<figure>\n<figcaption>Sheet {sheet.number}: {counted(len(sheet.placed), 'piece')}</figcaption>"
    yield f'<svg viewBox="0 0 {width:g} {height:g}">'
    yield f'<g fill="#eee" fill-rule="evenodd" stroke="#aaa" stroke-width="{2 * detail:g}">'
    yield f'<rect width="{width:g}" height="{height:g}" fill="none"/>'
    for shape in shapes:
        rings = (path_data(shapely.get_coordinates(ring), height, 2) for ring in shapely.get_rings(shape))
        yield f'<path d="{" ".join(rings)}"/>'
    yield '</g>\n<g text-anchor="middle" font-family="sans-serif">'
    for placed, shape in zip(sheet.placed, shapes, strict=True):
        radius = shapely.maximum_inscribed_circle(shape, 2 * detail)
        text_size = min(max(radius.length, max(size) * _SMALLEST_TEXT), max(size) * _LARGEST_TEXT)
        x, y = radius.coords[0]
        place = f'x="{x:.2f}" y="{height - y + text_size / 3:.2f}"'
        yield f'<text {place} font-size="{text_size:.2f}">{placed.piece.number}</text>'
    yield "</g>\n</svg>\n</figure>"


def _order(sheets: Sheets) -> Iterator[str]:
    yield "<h2>Order</h2>"
    yield "<p>Stack the pieces by number from the bottom, with the side up that was up in the cutter."
    if sheets.kit.options.marks:
        yield "The line that is engraved on a piece shows where the next one lies."
    yield "</p>"
    found = sorted(
        ((one.piece, sheet) for sheet in sheets for one in sheet.placed), key=lambda pair: pair[0].number
    )
    yield from _table(
        ["Piece", "Sheet", "Layer", "Lies on", "Pin holes"],
        (
            [
                piece.number,
                sheet.number,
                piece.layer + 1,
                _support(piece, sheets.kit),
                len(piece.pins) or ("None: a lid" if piece.is_lid else "–"),
            ]
            for piece, sheet in found
        ),
    )


def _support(piece: Piece, kit: Kit) -> str:
    if piece.below or not piece.above or piece.layer == kit.pieces[0].layer:
        return ", ".join(map(str, piece.below)) or "–"
    return f"Nothing: glue it under {', '.join(map(str, piece.above))}"


def _problems(sheets: Sheets) -> Iterator[str]:
    if problems := sheets.kit.problems:
        yield "<h2>Problems</h2>\n<ul>"
        for row in range(len(problems))[:_MOST_PROBLEMS]:
            yield f"<li>{escape(problem_text(problems, row))}</li>"
        if len(problems) > _MOST_PROBLEMS:
            yield f"<li>And {len(problems) - _MOST_PROBLEMS:,} more.</li>"
        yield "</ul>"


def _table(headings: list[str], rows: Iterable[list[object]]) -> Iterator[str]:
    yield f"<table>\n<thead><tr>{''.join(f'<th>{one}</th>' for one in headings)}</tr></thead>"
    for row in rows:
        yield f"<tr>{''.join(f'<td>{one}</td>' for one in row)}</tr>"
    yield "</table>"
