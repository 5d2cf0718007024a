"""The report of a slice, as JSON with rings and as CSV. Scripts depend on its fields: never change one."""

import codecs
import csv
import json
from collections.abc import Iterable
from dataclasses import asdict
from typing import IO, Any

from app.problems import list_problems
from app.problems.flags import low_confidence_reason
from app.writers.content import Content
from app.writers.text import Rows, Text, text_writer
from gpu_pipeline import Fallback, Layer, LayerStack, Timing, toolkit

FORMAT_VERSION = 1


def report_head(
    stack: LayerStack, *, warnings: Iterable[str] = (), load_ms: float | None = None
) -> dict[str, Any]:
    """All of the report but its problems and layers. The stack's own warnings are added to those given."""
    timings = [*([] if load_ms is None else [Timing("load", load_ms, "wall")]), *stack.timings]
    stage_ms: dict[str, float] = {}
    for timing in timings:
        stage_ms[timing.stage] = stage_ms.get(timing.stage, 0.0) + timing.ms
    head = {
        "format": FORMAT_VERSION,
        "engine": stack.engine,
        "reason": stack.reason,
        "adapter": stack.adapter,
        "reused": stack.reused,
        "triangles": int(stack.triangles),
        "size": [float(extent) for extent in stack.size],
        "volume": stack.volume,
        "resolution": stack.resolution,
        "warnings": list(dict.fromkeys([*warnings, *stack.warnings])),
        "timings_ms": {stage: round(ms, 3) for stage, ms in stage_ms.items()},
        "timing_clocks": {timing.stage: timing.clock for timing in timings},
        "counts": {name: int(count) for name, count in stack.counts.items()},
        "mesh": None,
    }
    if stack.stairs:
        head["stairs"] = asdict(stack.stairs)
    settings = stack.settings
    head |= shaping_fields(
        stack,
        closes=settings.close_holes,
        hollows=bool(settings.hollow),
        drains=toolkit.treats_voids(settings),
    )
    if toolkit.EMPTY in toolkit.kinds_asked(settings):
        head["empty_layers"] = stack.empty_layers
    return head


def shaping_fields(stack: LayerStack, *, closes: bool, hollows: bool, drains: bool) -> dict[str, Any]:
    fields: dict[str, Any] = {"hollowed_volume": stack.hollowed_volume} if hollows else {}
    if closes:
        fields["closed_volume"] = stack.closed_volume
    if drains:
        # A round trip through JSON turns the points' tuples into lists, as a script reads them.
        listed = {
            name: list(map(asdict, getattr(stack, name))) for name in ("drilled", "filled", "left_solid")
        }
        fields |= json.loads(json.dumps(listed)) | {"filled_volume": stack.filled_volume}
    return fields


def layer_record(layer: Layer) -> dict[str, Any]:
    checks = layer.stack.checks.values()
    return {
        "index": layer.index,
        "z": layer.z,
        "thickness": layer.thickness,
        "area": layer.area,
        "outers": layer.outers,
        "holes": layer.holes,
        "source": layer.source,
        "state": layer.state,
        "reason": layer.reason,
        "fallback": _fallback_record(layer.fallback) if layer.fallback else None,
        **_check_figures(layer),
        **({"check_reason": low_confidence_reason(layer, checks)} if checks else {}),
    }


def _check_figures(layer: Layer) -> dict[str, float]:
    """The layer's figure for each check that was run."""
    found = {kind: stack[layer.index] for kind, stack in layer.stack.checks.items()}
    return {
        check.report_field: found[kind].outers if check.counted else found[kind].area
        for kind, check in toolkit.CHECKS.items()
        if kind in found
    }


def _fallback_record(fallback: Fallback) -> dict[str, Any]:
    return {
        "kind": fallback.kind,
        "places": fallback.places.tolist(),
        "bridges": fallback.bridges.tolist(),
        "open_chains": [chain.tolist() for chain in fallback.open_chains],
        **(
            {name: getattr(fallback, name) for name in ("measure", "amount", "limit")}
            if fallback.measure
            else {}
        ),
    }


@text_writer
def write_json(content: Content) -> Text:
    """Writes one layer to a line, so that neither writer nor reader needs more than one in memory."""
    head = {name: value for name, value in content.report.items() if name != "layers"}
    if "problems" not in head:
        head["problems"] = list_problems(None, content.stack, content.model, cancel=content.cancel)
    yield json.dumps(head | {"layers": []}).removesuffix("]}")
    for layer in content.layers():
        yield "\n" if layer.index == content.indices.start else ",\n"
        yield json.dumps(layer_record(layer) | {"rings": []}).removesuffix("]}")
        for number, ring in enumerate(layer.rings):
            yield from (", [" if number else "[", Rows("[%r, %r]", ring, ", "), "]")
        yield "]}"
    yield "\n]}\n"


def write_csv(stream: IO[bytes], content: Content) -> None:
    table = csv.writer(codecs.getwriter("utf-8")(stream))
    for layer in content.layers():
        row = {
            "layer": layer.index + 1,
            "z": layer.z,
            "thickness": layer.thickness,
            "area": layer.area,
            "perimeter": round(layer.perimeter, 9),
            "outers": layer.outers,
            "holes": layer.holes,
            "source": layer.source,
            "reason": layer.reason or low_confidence_reason(layer, layer.stack.checks.values()),
            "bridged_gaps": len(layer.fallback.bridges) if layer.fallback else 0,
            **_check_figures(layer),
        }
        if layer.index == content.indices.start:
            table.writerow(row.keys())
        table.writerow(row.values())
