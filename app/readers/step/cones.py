"""Two rewritings that keep OpenCASCADE from dropping conical faces.

A face that goes all round a cone has a seam: an edge that its loop runs up and down again. If round-off puts
the seam a hair off the cone, OpenCASCADE may not mesh the face, whatever the tolerance.
"""

import re
from pathlib import Path

from app.readers.step.statements import Statements, listing
from gpu_pipeline import CancelToken

_ROUND_OFF = 1e-11
_COORDINATES = re.compile(rb"\s*#\d+\s*=\s*(?:DIRECTION|CARTESIAN_POINT)\b", re.IGNORECASE)
_SMALL_NUMBER = re.compile(rb"(?<=[(,\s])[-+]?(?:\d++\.?\d*+E-\d++|0?\.0{11}\d*+)(?=\s*[,)])", re.IGNORECASE)


def without_round_off(statement: bytes) -> bytes:
    """Sets tiny coordinates to zero, which is enough to save cones that lie along an axis."""
    if not _COORDINATES.match(statement):
        return statement
    return _SMALL_NUMBER.sub(
        lambda small: b"0." if abs(float(small[0])) < _ROUND_OFF else small[0], statement
    )


def remove_seams(path: Path, cancel: CancelToken) -> bool:
    """Rewrites the file, and returns whether it had seams. OpenCASCADE then makes exact ones of its own."""
    statements = Statements(path.read_bytes(), cancel)
    cones = {cone.number for cone in statements.of_kind(b"CONICAL_SURFACE")}
    changed = False
    for face in statements.of_kind(b"ADVANCED_FACE", b"FACE_SURFACE"):
        cancel.raise_if_cancelled()
        if face.link(2) in cones:
            bounds = [b"#%d" % number for number in face.links(1)]
            split = [new for number in face.links(1) for new in _seamless_bounds(statements, number)]
            if split != bounds:
                changed = True
                statements.replace(face._replace(parameters=[b"''", listing(split), *face.parameters[2:]]))
    if changed:
        with path.open("wb") as stream:
            stream.writelines([*statements.head, *statements.entities, *statements.tail])
    return changed


def _seamless_bounds(statements: Statements, number: int) -> list[bytes]:
    bound = statements[number]
    sides = statements[bound.link(1)].links(1)
    loops = _split_at_seams(sides, [statements[side].link(3) or -side for side in sides])
    if loops in ([], [sides]):
        return [b"#%d" % number]
    added = [statements.add(b"EDGE_LOOP", b"''", listing([b"#%d" % side for side in loop])) for loop in loops]
    return [statements.add(b"FACE_BOUND", b"''", loop, bound.parameter(2)) for loop in added]


def _split_at_seams(sides: list[int], edges: list[int]) -> list[list[int]]:
    """The sides between the two uses of an edge make a loop of their own."""
    loops: list[list[int]] = []
    rest: dict[int, int] = {}
    for side, edge in zip(sides, edges, strict=True):
        if edge not in rest:
            rest[edge] = side
            continue
        between = []
        while (last := rest.popitem())[0] != edge:
            between.append(last[1])
        loops.append(between[::-1])
    return [loop for loop in (*loops, list(rest.values())) if loop]
