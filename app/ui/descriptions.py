"""The document's findings in words."""

import math

import numpy as np

from app.document.comparison import Comparison
from app.document.document import Document
from app.document.project import EMPTY
from app.wording import counted
from gpu_pipeline import Layer, Polygon, Settings
from viewer.palette import MEANINGS
from viewer.scene import Point

FILL_NAMES = {"nonzero": "Non-zero", "evenodd": "Even-odd", "positive": "Positive", "negative": "Negative"}
ENGINE_NAMES = {"gpu": "GPU", "hybrid": "Hybrid", "cpu": "CPU"}


def area_text(mm2: float) -> str:
    return f"{mm2:,.2f} mm²" if mm2 >= 1 else f"{mm2:.3g} mm²"


def time_text(ms: float) -> str:
    return f"{ms / 1000:.2f} s" if ms >= 1000 else f"{ms:.0f} ms" if ms >= 100 else f"{ms:.1f} ms"


def source_text(layer: Layer) -> str:
    if layer.source == "gpu":
        return (
            "GPU: cut on the CPU, united on the GPU."
            if layer.stack.engine == "hybrid"
            else "GPU: exact, and self-checked."
        )
    return f"CPU: {layer.reason or 'the CPU engine was chosen.'}"


def checks_text(document: Document) -> str | None:
    """What the checks flag in the current layer."""
    index, lines = document.cursor.index, []
    for kind, flagged in document.checking.found.items():
        if (layer := flagged[index]).outers:
            amount = f"{layer.outers:,}, " if kind == "islands" else ""
            lines.append(f"{MEANINGS[kind]}: {amount}{area_text(layer.area)}")
    return "\n".join(lines) or None


def problems_hint(document: Document) -> str | None:
    """An empty list must not pass for a clean result while a check is missing."""
    if document.problems is None:
        return None
    if missing := document.project.checks.kinds - {EMPTY, *document.checking.found}:
        names = ", ".join(sorted(kind.replace("_", " ") for kind in missing))
        return f"Checking {names}…" if document.tasks else f"Not checked: {names}. Slice again to finish."
    return None if document.problems.runs else "None found."


def region_text(region: Polygon) -> str:
    width, depth = np.ptp(region.outer, axis=0)
    return f"{area_text(region.area)}, {counted(len(region.holes), 'hole')}\n{width:.4g} × {depth:.4g} mm"


def measure_text(ends: tuple[Point, Point]) -> str:
    (x0, y0), (x1, y1) = ends
    return f"{math.dist(*ends):.4f} mm\nΔx {x1 - x0:.4f}\nΔy {y1 - y0:.4f}"


def comparison_rows(comparison: Comparison, index: int) -> dict[str, str]:
    on_gpu, on_cpu = (stack.timings[-1].ms for stack in (comparison.on_gpu, comparison.on_cpu))
    worst = comparison.differences[comparison.worst_index]
    return {
        "GPU time": time_text(on_gpu),
        "CPU time": time_text(on_cpu),
        "CPU ÷ GPU": f"{on_cpu / on_gpu:.2f}",
        "Largest difference": f"{area_text(worst)}, layer {comparison.worst_index + 1}" if worst else "None",
        "In this layer": area_text(comparison.differences[index]),
    }


def unusual_settings(settings: Settings) -> list[str]:
    """Those that change the shape of the layers, and are easily forgotten."""
    return [
        text
        for applies, text in (
            (settings.fill != Settings.fill, f"Fill rule: {FILL_NAMES[settings.fill].lower()}"),
            (settings.offset, f"Offset {settings.offset:+g} mm"),
            (settings.closing, f"Closing {settings.closing:g} mm"),
        )
        if applies
    ]
