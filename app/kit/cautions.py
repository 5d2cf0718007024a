"""What whoever cuts a kit must be told, though no single piece is at fault."""

from collections.abc import Iterator, Sequence

from app.kit.blanks import TOLERANCE
from app.kit.parts import Piece
from app.problems.flags import layers_left_open, widest_gaps
from app.wording import counted, named_layers
from gpu_pipeline import LayerStack


def cautions(stack: LayerStack, pieces: Sequence[Piece], left_out: int) -> Iterator[str]:
    fallbacks = stack.fallbacks
    if left_open := layers_left_open(fallbacks):
        yield (
            f"The kit may lack pieces, or parts of them: a contour stayed open in {named_layers(left_open)}. "
            "Mend the mesh before you cut."
        )
    if gaps := {index: gap for index, gap in widest_gaps(fallbacks).items() if gap > TOLERANCE}:
        yield (
            f"The kit's outlines are partly guessed in {named_layers(gaps)}, where gaps in the mesh of up to "
            f"{max(gaps.values()):.3g} mm were bridged. Look at them before you cut."
        )
    if left_out:
        yield f"The kit leaves out {counted(left_out, 'small piece')}."
    if not pieces:
        yield "The kit has no pieces."
        return
    filled = {piece.layer for piece in pieces}
    if empty := sorted(set(range(min(filled), max(filled))) - filled):
        yield f"The kit has no piece in {named_layers(empty)}, so nothing holds what is above."
    thicknesses = sorted({round(piece.thickness, 3) for piece in pieces})
    if len(thicknesses) > 1:
        yield (
            f"The kit's pieces have {len(thicknesses)} thicknesses, from {thicknesses[0]:g} to "
            f"{thicknesses[-1]:g} mm. Cut from one material, the stack and its dowels would not be true."
        )
