"""The report of a comparison. Scripts depend on its fields: never change one."""

from typing import Any

from app.comparing.comparison import Comparison
from gpu_pipeline import LayerStack

FORMAT_VERSION = 1


def report_of(comparison: Comparison) -> dict[str, Any]:
    """What `layerscope compare --json` prints. Its layers are the comparison's slabs."""
    slabs = comparison.only_second
    columns = {
        "index": range(len(slabs)),
        "z": slabs.z.tolist(),
        "thickness": slabs.thicknesses.tolist(),
        "only_first": comparison.only_first.areas.tolist(),
        "only_second": slabs.areas.tolist(),
        "first_layer": [None if layer < 0 else layer for layer in comparison.first_layers.tolist()],
        "second_layer": [None if layer < 0 else layer for layer in comparison.second_layers.tolist()],
    }
    return {
        "format": FORMAT_VERSION,
        **_engine_fields(slabs),
        "first": _side(comparison.first, comparison.shifts[0]),
        "second": _side(comparison.second, comparison.shifts[1]),
        "tolerance": comparison.tolerance,
        "only_first": comparison.only_first_volume,
        "only_second": comparison.only_second_volume,
        "warnings": list(comparison.warnings),
        "differences": comparison.differences.records(),
        "layers": [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)],
    }


def _side(stack: LayerStack, shift: tuple[float, float]) -> dict[str, Any]:
    return {**_engine_fields(stack), "layers": len(stack), "volume": stack.volume, "shift": list(shift)}


def _engine_fields(stack: LayerStack) -> dict[str, Any]:
    return {
        "engine": stack.engine,
        "reason": stack.reason,
        "adapter": stack.adapter,
        "resolution": stack.resolution,
    }
