"""`layerscope slice --orient`."""

from collections.abc import Sequence

from app.cli.summary import Row
from app.cli.terminal import progress_bar
from app.orienting.plate import Move, best_moves, cautions
from app.orienting.wording import figures_sentence
from app.plate import placing
from app.projects import SavedProject
from gpu_pipeline import CancelToken, Slicer

_MOST_NAMED = 12


def oriented(slicer: Slicer, saved: SavedProject) -> tuple[SavedProject, list[Row], list[str]]:
    """With each shown body in its best orientation; and the summary's rows and the warnings about that."""
    with progress_bar("Orienting") as progress:
        moves = best_moves(slicer, saved.placed, saved.settings, saved.printer, progress, CancelToken())
    turned = saved.with_parts(*(placed.part for move in moves for placed in move.group))
    return turned, _rows(moves, saved.settings.axis), cautions(moves)


def _rows(moves: Sequence[Move], axis: str) -> list[Row]:
    lines = [line for move in moves[:_MOST_NAMED] for line in _lines(move, axis)]
    if rest := moves[_MOST_NAMED:]:
        lines.append(
            f"and {len(rest):,} more, {sum(not move.orientation.is_present for move in rest):,} turned"
        )
    return [("" if number else "Oriented", line) for number, line in enumerate(lines)]


def _lines(move: Move, axis: str) -> tuple[str, str]:
    best, frame = move.orientation, placing.upright(axis)
    angles = zip(placing.angles_of(frame.T @ best.turn @ frame), "XYZ", strict=True)
    turns = ", ".join(f"{angle:.4g}° about {name}" for angle, name in angles if abs(angle) > 1e-4)
    done = "not turned" if best.is_present else f"turned {turns}"
    drop = f", and dropped {move.drop:,.4g} mm to the bed" if move.drop else ""
    doubt = ", of which some were open" if best.in_doubt else ""
    first, *others = (placed.part.name for placed in move.group)
    along = f", with {', '.join(others)}" if others else ""
    return (
        f"{first}{along}: {done}{drop}",
        f"  {figures_sentence(best)} (in layers of {best.layer_height:g} mm{doubt})",
    )
