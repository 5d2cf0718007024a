"""What would spoil a print, and is worth a warning before its file is written."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from app.plate.printer import Printer
from app.printers.layout import about_lost_contours, filled_layers, lay_out
from app.printers.overlaps import Overlap, find_overlaps
from app.printers.recutting import only_layers
from app.problems.unsupportable import about_unsupportable
from app.progress import step_of
from app.wording import counted, millilitres, named_layers, place_text
from gpu_pipeline import Assembly, CancelToken, LayerStack, Mesh, Places, Progress, Slicer, toolkit

SCREEN_CHECKS = ("islands", "traps", "cups")
"""The checks whose findings depend on the printer's pixel."""
HAZARD_CHECKS = (*SCREEN_CHECKS, "unsupported", "overloaded")
_LEAST_CUP_MM3 = 500
# Anything smaller is a speck, such as a trap between stair steps, which the list of problems folds away too.
_LEAST_TRAPS_MM3 = _LEAST_UNSUPPORTED_MM2 = 0.1


def print_hazards(
    stack: LayerStack,
    slicer: Slicer,
    *,
    printer: Printer | None = None,
    layers: range | None = None,
    antialias: bool = True,
    screen_middle: tuple[float, float] | None = None,
    parts: Mapping[str, Mesh | Assembly] | None = None,
    progress: Progress | None = None,
    cancel: CancelToken | None = None,
) -> list[str]:
    """Sentences on islands, what will not hold, traps, large cups, lost contours and overlaps.

    It runs the checks that it lacks.
    `printer`, `layers`, `antialias` and `screen_middle` are those of the export. With no printer, the pixel
    is that of the stack's settings. `parts` are the separate models by name, as the slicer was given them.
    """
    cancel, whole = cancel or CancelToken(), range(len(stack))
    asked = whole[max(layers.start, 0) : layers.stop] if layers else whole
    kept = filled_layers(stack, asked)
    if printer and kept:
        kept = lay_out(printer, stack, asked, antialias=antialias, middle=screen_middle, cancel=cancel).layers
    about_lost = about_lost_contours(stack, asked)
    if not kept:
        return about_lost

    # The plate holds and seals the first layer of the file, whatever lies below that in the model.
    printed = stack if kept == filled_layers(stack, whole) else only_layers(slicer, stack, kept, cancel)
    pixel = printer.pixel if printer else stack.settings.pixel
    found = {
        kind: one
        for kind, one in printed.checks.items()
        if kind not in SCREEN_CHECKS or _holds_for_print(one, pixel, kept)
    }
    printed = replace(printed, settings=replace(printed.settings, resin=True, pixel=pixel))
    missing = [kind for kind in HAZARD_CHECKS if kind not in found]
    steps = len(missing) + (len(parts or ()) > 1)
    for done, kind in enumerate(missing):
        found[kind] = slicer.check(printed, kind, progress=step_of(progress, done, steps), cancel=cancel)
    sentences = list(_about_islands_and_traps(found["islands"], found["traps"]))
    if found["overloaded"].areas.any():
        sentences.append(
            _about_loads(slicer.places(printed, "overloaded", found["overloaded"], cancel=cancel))
        )
    if (area := found["unsupported"].areas.sum()) >= _LEAST_UNSUPPORTED_MM2:
        sentences.append(
            f"The print has {_amount(area)} mm² that is over {printed.reach:g} mm from any support, "
            f"in {_where(found['unsupported'])}."
        )
    if _is_large(found["cups"].volume):
        sentences += _about_cups(slicer.places(printed, "cups", found["cups"], cancel=cancel))
    sentences += about_unsupportable(stack, kept) + about_lost
    if parts and len(parts) > 1:
        its_progress = step_of(progress, len(missing), steps)
        overlaps = find_overlaps(slicer, printed, parts, stack.transform, its_progress, cancel)
        sentences += map(_about_overlap, overlaps)
    return sentences


def _holds_for_print(flagged: LayerStack, pixel: float | None, kept: range) -> bool:
    """Whether a check can be reused. One not run for resin takes blank first layers for a gap."""
    settings = flagged.settings
    return settings.pixel == pixel and (settings.resin or pixel is not None or kept.start == 0)


def _about_islands_and_traps(islands: LayerStack, traps: LayerStack) -> Iterator[str]:
    if count := np.count_nonzero(islands.ring_areas > 0):
        yield (
            f"The print has {counted(int(count), 'island')} with nothing to hold on to, "
            f"in {_where(islands)}. The largest is {_amount(islands.ring_areas.max())} mm²."
        )
    if traps.volume >= _LEAST_TRAPS_MM3:
        yield f"The print seals in {_amount(traps.volume)} mm³ of liquid resin, in {_where(traps)}."


def _about_loads(loads: Places) -> str:
    worst = int(loads.areas.argmax())
    others = f" So may {counted(len(loads) - 1, 'other')}." if len(loads) > 1 else ""
    return (
        f"A body may tear off at {place_text(loads.points[worst])}: its {_amount(loads.areas[worst])} mm² in "
        f"layer {loads.lasts[worst] + 1:,} hang on under 1/{toolkit.MOST_LOAD} of that area.{others}"
    )


def _about_cups(cups: Places) -> Iterator[str]:
    for cup in np.argsort(-cups.volumes, kind="stable"):
        if _is_large(cups.volumes[cup]):
            layers = named_layers(range(cups.firsts[cup], cups.lasts[cup] + 1))
            yield (
                f"A cup of {millilitres(cups.volumes[cup])} sucks at the film in {layers}, "
                f"at {place_text(cups.points[cup])}."
            )


def _about_overlap(overlap: Overlap) -> str:
    """It gives no advice, since a model and its supports overlap on purpose."""
    where = "at" if overlap.places == 1 else f"in {overlap.places:,} places, the largest at"
    return (
        f"{overlap.names[0]} and {overlap.names[1]} overlap, and print fused into one piece. They share "
        f"{_amount(overlap.volume)} mm³ in {named_layers(overlap.layers)}, "
        f"{where} {place_text(overlap.point)}."
    )


def _is_large(cup_volume: float) -> bool:
    return round(cup_volume) >= _LEAST_CUP_MM3


def _where(flagged: LayerStack) -> str:
    return named_layers(np.flatnonzero(np.diff(flagged.layer_offsets)).tolist())


def _amount(value: float) -> str:
    return f"{value:,.1f}" if value >= 1 else f"{value:.2g}"
