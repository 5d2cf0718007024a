"""All the problems of a stack, in the report's order."""

from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from app.problems.holes import RimLoops, hole_problems
from app.problems.layers import check_problems, empty_problems, layer_problems
from app.problems.table import Located
from app.problems.unsupportable import unsupportable_problems
from gpu_pipeline import Assembly, CancelToken, LayerStack, Mesh, Slicer, toolkit


def list_problems(
    slicer: Slicer | None,
    stack: LayerStack,
    model: Mesh | Assembly | None = None,
    *,
    cancel: CancelToken | None = None,
) -> list[dict[str, Any]]:
    """The report's `problems`. Holes are listed only with the `model`. With no slicer, the CPU works."""
    cancel = cancel or CancelToken()
    rims = RimLoops() if model is None else RimLoops.of(model, cancel)
    parts = [layer_problems(stack, cancel), hole_problems(stack, rims.transformed(stack.transform))]
    parts.append(unsupportable_problems(stack))
    if stack.checks:
        with nullcontext(slicer) if slicer else Slicer() as joiner:
            for kind, flagged in stack.checks.items():
                if slicer is None:
                    flagged = replace(flagged, settings=replace(flagged.settings, engine="cpu"))
                parts.append(check_problems(joiner, stack, kind, flagged, cancel))
    if toolkit.EMPTY in toolkit.kinds_asked(stack.settings):
        parts.append(empty_problems(stack))
    return Located.joined(parts).table.records()
