"""The file of a reproducer: one JSON object, described in docs/reference/trace.md."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from app.plate.model import Model
from app.readers.input_file import checked_size, describe_wrong_format, errors_naming, quoted_whole
from gpu_pipeline import Fallback, InputError, Mesh, Reproducer, Settings, toolkit

FORMAT, VERSION = "layerscope-reproducer", 1
MAX_BYTES = 32 << 20
MAX_OPERATIONS = 4096

# What is shown to the user has no control characters.
Text = Annotated[str, Meta(pattern=r"\A[^\x00-\x1f\x7f-\x9f]*\Z", max_length=4000)]
Number = Annotated[int, Meta(ge=0, lt=1 << 31)]
Step = Annotated[int, Meta(gt=-(1 << 31), lt=1 << 31)]
FarStep = Annotated[int, Meta(ge=-(1 << 53), le=1 << 53)]
Segment = tuple[Step, Step, Step, Step]
Length = Annotated[float, Meta(gt=-1e30, lt=1e30)]
Point = tuple[Length, Length]
Engine = Literal["gpu", "hybrid", "cpu"]


class _Header(Struct):
    format: str
    version: int


class StoredSettings(Struct, forbid_unknown_fields=True):
    layer_height: Length
    resolution: Annotated[float, Meta(gt=1e-30, lt=1e30)]
    fill: Text
    close_holes: bool
    offset: Length
    closing: Length
    max_gap: Length | None
    engine: Engine


class StoredGroup(Struct, forbid_unknown_fields=True, omit_defaults=True):
    fill: Text | None = None
    close_holes: bool | None = None
    offset: Length | None = None


class StoredAdapter(Struct):
    name: Text
    kind: Text
    backend: Text
    driver: Text


class StoredOutcome(Struct):
    engine: Engine
    state: Literal["gpu", "bridged", "cpu"]
    fallback: Literal["open", "budget", "capacity", "unsettled", "self-check"] | None
    reason: Text | None
    digest: Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]


class StoredOperation(Struct):
    kind: Literal["cut", "union", "difference"]
    inputs: tuple[Number, ...]
    group: Number
    negative: bool


class StoredGaps(Struct):
    reason: Text
    places: list[Point]
    bridges: list[tuple[Point, Point]]
    open_chains: list[Annotated[list[Point], Meta(min_length=2)]]
    inner_chains: tuple[Number, ...]
    boxes: list[tuple[Point, Point]]


class StoredCut(Struct, omit_defaults=True):
    segments: list[Segment]
    bridged: list[Segment] | None = None
    bridges: Number = 0
    gaps: StoredGaps | None = None


class StoredReproducer(_Header):
    layerscope: Text
    adapter: StoredAdapter | None
    index: Number
    z: Length
    outcome: StoredOutcome
    left_out: Annotated[tuple[Text, ...], Meta(max_length=8)]
    settings: StoredSettings
    origin: tuple[FarStep, FarStep]
    groups: Annotated[list[StoredGroup], Meta(max_length=MAX_OPERATIONS)]
    operations: Annotated[list[StoredOperation], Meta(max_length=MAX_OPERATIONS)]
    cuts: Annotated[list[StoredCut], Meta(max_length=MAX_OPERATIONS)]


def read_reproducer(path: str | os.PathLike[str]) -> Reproducer:
    """An InputError's message starts with the file's name."""
    path = Path(path)
    with errors_naming(path):
        require_small(checked_size(path))
        text = path.read_bytes()
        try:
            return decoded(text)
        except InputError as error:
            raise InputError(describe_wrong_format(path, text[:1024]) or str(error)) from error


def require_small(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"A reproducer of {size:,} bytes is past the limit of {MAX_BYTES >> 20} MiB.")


def decoded(text: bytes) -> Reproducer:
    try:
        header = msgspec.json.decode(text, type=_Header)
        if header.format != FORMAT:
            raise InputError("It is not a reproducer.")
        if header.version != VERSION:
            raise InputError(
                f"It has version {header.version} of the format, and only {VERSION} can be read."
            )
        stored = msgspec.json.decode(text, type=StoredReproducer)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(
            f"It is damaged, or is not a reproducer: {quoted_whole(str(error)[:200])}."
        ) from error
    outcome = stored.outcome
    return Reproducer(
        settings=Settings(**msgspec.structs.asdict(stored.settings)),
        origin=stored.origin,
        groups=tuple(map(msgspec.to_builtins, stored.groups)),
        cuts=tuple(map(_cut, stored.cuts)),
        operations=tuple(toolkit.Operation(*msgspec.structs.astuple(one)) for one in stored.operations),
        index=stored.index,
        z=stored.z,
        outcome=toolkit.Outcome(outcome.engine, outcome.state, outcome.fallback, outcome.digest),
        reason=outcome.reason,
        adapter=msgspec.to_builtins(stored.adapter),
        version=stored.layerscope,
        left_out=stored.left_out,
    )


def model_of(path: Path) -> Model:
    """Its solid is a wall on each segment, which is only drawn. A job replays the segments themselves."""
    reproducer = read_reproducer(path)
    feet = reproducer.grid.to_mm(np.concatenate([cut.segments for cut in reproducer.cuts])).reshape(-1, 2)
    heights = np.repeat([0.0, reproducer.settings.layer_height], len(feet))
    starts, up = np.arange(0, len(feet), 2)[:, None], len(feet)
    faces = (starts + np.array([0, 1, up + 1, 0, up + 1, up])).reshape(-1, 3)
    return Model(path, Mesh(np.c_[np.tile(feet, (2, 1)), heights], faces), True, reproducer=reproducer)


def _cut(stored: StoredCut) -> toolkit.Cut:
    bridged = None if stored.bridged is None else _pairs(stored.bridged, np.int32)
    gaps = None if stored.gaps is None else _gaps(stored.gaps)
    return toolkit.Cut(_pairs(stored.segments, np.int32), bridged, stored.bridges, gaps)


def _gaps(stored: StoredGaps) -> Fallback:
    if any(number >= len(stored.open_chains) for number in stored.inner_chains):
        raise InputError("It is damaged: an inner chain is not among the open chains.")
    return Fallback(
        "open",
        stored.reason,
        places=np.array(stored.places, float).reshape(-1, 2),
        bridges=_pairs(stored.bridges, float),
        open_chains=tuple(map(np.array, stored.open_chains)),
        inner_chains=stored.inner_chains,
        boxes=_pairs(stored.boxes, float),
    )


def _pairs(rows: list[Any], dtype: type) -> NDArray[Any]:
    return np.array(rows, dtype).reshape(-1, 2, 2)
