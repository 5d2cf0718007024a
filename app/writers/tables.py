"""The report as JSON with rings, and its per-layer figures as CSV."""

import codecs
import csv
import json
from typing import IO

from app.doubts import check_doubt
from app.problems import RimLoops, find_problems
from app.report import check_figures, layer_record
from app.writers.content import Content


def write_json(stream: IO[bytes], content: Content) -> None:
    """A layer to a line, so that neither writer nor reader needs more than one in memory."""
    head = {name: value for name, value in content.report.items() if name != "layers"}
    if "problems" not in head:
        stack, cancel = content.stack, content.cancel
        rims = RimLoops.of(content.model, cancel) if content.model else RimLoops()
        head["problems"] = find_problems(stack, rims.transformed(stack.transform), cancel).records()
    stream.write(json.dumps(head | {"layers": []}).removesuffix("]}").encode())
    for layer in content.layers():
        record = layer_record(layer) | {"rings": [ring.tolist() for ring in layer.rings]}
        stream.write(b"\n" if layer.index == content.indices.start else b",\n")
        stream.write(json.dumps(record).encode())
    stream.write(b"\n]}\n")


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
            "reason": layer.reason or check_doubt(layer, layer.stack.checks.values()),
            "bridged_gaps": len(layer.fallback.bridges) if layer.fallback else 0,
            **check_figures(layer),
        }
        if layer.index == content.indices.start:
            table.writerow(row.keys())
        table.writerow(row.values())
