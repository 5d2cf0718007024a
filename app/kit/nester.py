"""Fills one sheet with u-nesting.

The library holds the GIL for seconds and cannot be stopped, so it runs in a process of its own.
"""

import json
import math
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np
from shapely import Polygon

from app.kit.footprints import Position
from app.kit.turning import TOLERANCE, Floats
from gpu_pipeline import CancelToken, LayerscopeError

_PROGRAM = """
import json, sys, u_nesting
json.dump([u_nesting.solve_2d(*call) for call in json.load(sys.stdin)], sys.stdout)
"""
# By real shapes, and then in plain rows, which cost nothing and hold more where the pieces are boxes.
_WAYS = (("nfp", [0, 90, 180, 270]), ("blf", [0]), ("blf", [90]))
_SECONDS_BETWEEN_LOOKS = 0.02


def nested(outlines: Sequence[Polygon], room: Floats, cancel: CancelToken) -> dict[int, Position]:
    """For those that found a place, by index. The outlines may touch each other and the room's edges."""
    rings = [outline.exterior.coords[:-1] for outline in outlines]
    sheet = dict(zip(("width", "height"), (room + TOLERANCE / 2).tolist(), strict=True))
    calls = [
        [
            [{"id": str(index), "polygon": ring, "rotations": turns} for index, ring in enumerate(rings)],
            sheet,
            # With a time limit, a busy machine would give other sheets.
            {"strategy": strategy, "time_limit_ms": 0},
        ]
        for strategy, turns in _WAYS
    ]
    return max(
        map(_positions, _solved(calls, cancel)),
        key=lambda positions: math.fsum(outlines[index].area for index in positions),
    )


def _positions(result: dict[str, Any]) -> dict[int, Position]:
    if result["error"]:
        raise LayerscopeError(f"The nesting library refused the pieces: {result['error']}")
    return {
        int(one["geometry_id"]): Position(round(math.degrees(one["rotation"][0])), np.array(one["position"]))
        for one in result["placements"]
    }


def _solved(calls: list[Any], cancel: CancelToken) -> list[dict[str, Any]]:
    # -P keeps the user's folder off the import path. Its own session keeps Ctrl-C for us to handle.
    command, pipe = [sys.executable, "-P", "-c", _PROGRAM], subprocess.PIPE
    with (
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True) as process,
        ThreadPoolExecutor(1) as beside,
    ):
        try:
            answer = beside.submit(process.communicate, json.dumps(calls).encode())
            while wait([answer], _SECONDS_BETWEEN_LOOKS).not_done:
                cancel.raise_if_cancelled()
        finally:
            process.kill()
    output, errors = answer.result()
    if process.returncode:
        cause = errors.decode(errors="replace").strip().rpartition("\n")[2]
        raise LayerscopeError(f"The nesting library failed: {cause or f'status {process.returncode}'}")
    return json.loads(output)
