"""The document's findings in words."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from app.document.document import Document
from app.job.findings import HOLES
from app.plate.part import Part
from app.plate.project import SavedProject
from app.problems.flags import low_confidence_reason
from app.wording import counted
from gpu_pipeline import Layer, LayerStack, Polygon, Settings, toolkit
from viewer.geometry.measuring import Measure

SEPARATOR = "   ·   "
MEASURES = {"distance": "Distance", "square": "Across", "wall": "Wall", "gap": "Gap", "diameter": "Diameter"}


def area_text(mm2: float) -> str:
    if 0 < mm2 < 0.001:
        return f"{mm2 * 1e6:.3g} µm²"
    return f"{mm2:,.2f} mm²" if mm2 >= 1 else f"{mm2:.3g} mm²"


def volume_text(mm3: float) -> str:
    return f"{mm3:,.0f} mm³" if mm3 >= 100 else f"{mm3:.3g} mm³"


def quantity_text(layer: Layer, quantity: str) -> str:
    """The layer's area, or one of its costs."""
    if quantity == "area":
        return area_text(layer.area)
    counts = layer.stack.costs.get(quantity)
    if counts is None or counts[layer.index] < 0:
        return "Not counted"
    return counted(int(counts[layer.index]), quantity.removesuffix("s"))


def size_text(sides: Iterable[float]) -> str:
    """Sizes keep a hundredth of a millimetre or better, so that a kerf shows."""
    texts = (f"{side:.4g}" if side < 100 else f"{side:.2f}".rstrip("0").rstrip(".") for side in sides)
    return " × ".join(texts) + " mm"


def stack_text(stack: LayerStack) -> str:
    _, bridged, redone = np.bincount(stack.states, minlength=3).tolist()
    counts = [counted(len(stack), "layer")]
    if stack.engine == "cpu":
        counts += [f"{len(stack.fallbacks):,} flagged"] * bool(stack.fallbacks)
    else:
        counts += [f"{bridged:,} open"] * bool(bridged) + [f"{redone:,} redone on the CPU"] * bool(redone)
    return SEPARATOR.join([", ".join(counts), size_text(stack.size), volume_text(stack.volume)])


def time_text(ms: float) -> str:
    return f"{ms / 1000:.2f} s" if ms >= 1000 else f"{ms:.0f} ms" if ms >= 100 else f"{ms:.1f} ms"


def is_left_open(layer: Layer) -> bool:
    """Whether it may lack material, and so must not pass for one that was mended."""
    return bool(layer.fallback and layer.fallback.lost_chains)


def state_text(layer: Layer) -> str:
    if layer.state != "gpu":
        if layer.state == "bridged":
            name, united = "Left open" if is_left_open(layer) else "Bridged", " The GPU united it."
        else:
            name, united = "CPU" if layer.stack.engine == "cpu" else "Redone on the CPU", ""
        text = f"{name} – {layer.reason or 'The CPU engine was chosen.'}{united}"
        # A length stays on one line with its unit.
        return text.replace(" mm", "\N{NO-BREAK SPACE}mm")
    if layer.stack.stored_masks:
        return "GPU – Outlined at half grey on the CPU, united on the GPU."
    if layer.stack.engine == "hybrid":
        return "GPU – Cut on the CPU, united on the GPU."
    return "GPU – Exact, and self-checked."


def waiting_text(document: Document) -> str:
    """Why a view has no picture."""
    if document.tasks:
        return f"{document.tasks[0].label}…"
    if document.result:
        return "Drawing…"
    return "No layers" if document.project.shown else "Every model is hidden"


def checks_text(checks: Mapping[str, LayerStack], layer: Layer) -> str | None:
    """What the checks flag in one layer, and any reason to doubt that."""
    lines = []
    for kind, flagged in checks.items():
        if (found := flagged[layer.index]).outers:
            check = toolkit.CHECKS[kind]
            name = counted(found.outers, check.legend.lower()) if check.counted else check.legend
            redone = " (by the CPU)" if flagged.engine == "cpu" and layer.state != "cpu" else ""
            lines.append(f"{name}: {area_text(found.area)}{redone}")
    if doubt := low_confidence_reason(layer, checks.values()):
        lines.append(doubt)
    return "\n".join(lines) or None


def problems_hint(document: Document) -> str | None:
    """An empty list must not pass for a clean result while a check is missing."""
    if document.result is None:
        return None
    if document.dragging:
        return "They are listed when you let go."
    if document.result.is_first_layer and not document.tasks:
        return "Not checked: only the first layer was read."
    if missing := document.steps.missing_checks:
        names = ", ".join(sorted(toolkit.CHECKS[kind].label.lower() for kind in missing))
        return f"Checking {names}…" if document.tasks else f"Not checked: {names}. Slice again to finish."
    if document.project.kit and document.kit.made is None:
        return "The kit's problems are listed once it is made."
    if document.problems.table:
        return None
    if document.problems.running or document.problems.table is None or document.steps.value(HOLES) is None:
        return "Looking…"
    project = document.project
    if not project.checks.kinds:
        return "None found." if project.kit else "None found. The print checks are off."
    if (
        project.is_for_resin or document.result.sliced.uses("hollow")
    ) and "traps" not in project.checks.kinds:
        where = "" if project.print_file else ", in the Resin job,"
        return f"None found. The check for traps{where} is off."
    if project.is_for_resin and "islands" not in project.checks.kinds:
        return "None found. The check for islands is off."
    if project.is_for_resin and not {"unsupported", "overloaded"} <= project.checks.kinds:
        return "None found. Tick both Unsupported and Overloaded to see whether it will hold."
    return "None found."


def region_text(region: Polygon) -> str:
    size = size_text(np.ptp(region.outer, axis=0))
    return f"{area_text(region.area)}, {counted(len(region.holes), 'hole')}\n{size}"


def measure_rows(measure: Measure) -> dict[str, str]:
    (x0, y0), (x1, y1), text_of = *measure.ends, measure.text_of
    lines = [text_of(measure.length)]
    if measure.kind == "distance":
        lines += [f"Δx {text_of(x1 - x0)}", f"Δy {text_of(y1 - y0)}"]
    elif measure.across_flats and text_of(measure.across_flats) != lines[0]:
        lines.append(f"{text_of(measure.across_flats)} at least")
    return {MEASURES[measure.kind]: "\n".join(lines)}


class Reminder(NamedTuple):
    text: str
    setting: str | None
    """Where it is set, as the settings panel names that. None is the part's placement."""
    parts: tuple[int, ...] = ()
    """The keys of the parts that have it, or none if it is the plate's."""


def setting_reminders(settings: Settings) -> list[Reminder]:
    """One for each of the plate's settings that change the shape of the layers and are easily forgotten."""
    texts = {
        name: setting.reminder(value)
        for name, setting in toolkit.SETTINGS.items()
        if setting.reminder and (value := getattr(settings, name)) != getattr(Settings, name)
    }
    first, ranges = settings.first_layer_height, len(settings.height_ranges)
    by_hand = [
        counted(len(found), noun)
        for found, noun in ((settings.holes, "hole"), (settings.cures, "cure"))
        if found
    ]
    tips = sum(tip.action != "remove" for tip in settings.tips)
    texts |= {
        "first_layer_height": f"First layer {first:g} mm" if first else None,
        "height_ranges": counted(ranges, "height range") if ranges else None,
        "layer_height": "Fixed layers" if settings.boundaries or settings.heights else None,
        "holes": f"{' and '.join(by_hand)} by hand" if by_hand else None,
        "tips": f"{counted(tips, 'tip')} by hand" if tips else None,
    }
    return [Reminder(text, name) for name, text in texts.items() if text]


def part_reminders(project: SavedProject) -> list[Reminder]:
    """One for each thing that shown parts have of their own, which names the part or counts them."""
    owners: dict[tuple[str, str | None], list[Part]] = defaultdict(list)
    for part in project.shown:
        for name, value in part.own_settings.items():
            setting = toolkit.SETTINGS[name]
            is_on = value and value != "none"
            text = setting.reminder(value) if is_on and setting.reminder else None
            owners[text or f"{setting.label} {'on' if is_on else 'off'}", name].append(part)
        for text, is_on in (("Holes filled", part.fill_holes), ("Sunk", part.sink)):
            if is_on:
                owners[text, None].append(part)
    return [
        Reminder(
            f"{text}: {counted(len(parts), 'part') if parts[1:] else parts[0].name}",
            setting,
            tuple(part.key for part in parts),
        )
        for (text, setting), parts in owners.items()
    ]
