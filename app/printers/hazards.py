"""What would spoil a print, and is worth a warning before its file is written."""

from collections.abc import Mapping

import numpy as np

from app.gaps import layers_left_open
from app.progress import step_of
from app.wording import counted, named_layers
from gpu_pipeline import CancelToken, LayerStack, Progress, Slicer

_KINDS = ("islands", "traps")


def print_hazards(
    stack: LayerStack, slicer: Slicer, *, progress: Progress | None = None, cancel: CancelToken | None = None
) -> list[str]:
    """A sentence each for islands, traps and lost contours. It runs the checks that the stack lacks."""
    missing, found = [kind for kind in _KINDS if kind not in stack.checks], dict(stack.checks)
    for done, kind in enumerate(missing):
        found[kind] = slicer.check(stack, kind, progress=step_of(progress, done, len(missing)), cancel=cancel)
    return _sentences(stack, found)


def _sentences(stack: LayerStack, found: Mapping[str, LayerStack]) -> list[str]:
    islands, traps = (found[kind] for kind in _KINDS)
    sentences = []
    if count := np.count_nonzero(islands.ring_areas > 0):
        sentences.append(
            f"The print has {counted(int(count), 'island')} with nothing to hold on to, "
            f"in {_where(islands)}. The largest is {_amount(islands.ring_areas.max())} mm²."
        )
    if len(traps.points):
        sentences.append(
            f"The print seals in {_amount(traps.volume)} mm³ of liquid resin, in {_where(traps)}."
        )
    if lost := layers_left_open(stack.fallbacks):
        sentences.append(f"The print lacks contours that stayed open, in {named_layers(lost)}.")
    return sentences


def _where(flagged: LayerStack) -> str:
    return named_layers(np.flatnonzero(np.diff(flagged.layer_offsets)).tolist())


def _amount(value: float) -> str:
    return f"{value:,.1f}" if value >= 1 else f"{value:.2g}"
