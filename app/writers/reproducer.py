"""Writes a reproducer: all of it, or nothing."""

import os
from pathlib import Path
from typing import Any

import msgspec

from app.readers.input_file import REPRODUCER_EXTENSION, is_reproducer
from app.readers.reproducer import FORMAT, MAX_OPERATIONS, VERSION, StoredGaps, StoredSettings, require_small
from app.writers.staging import explained_errors, require_writable, staged_file
from gpu_pipeline import InputError, Reproducer, toolkit


def write_reproducer(reproducer: Reproducer, path: str | os.PathLike[str]) -> None:
    """An existing file is replaced only once the new one is whole. A failure is a `LayerscopeError`."""
    path = Path(path)
    check_reproducer_destination(path)
    # What could not be opened again is not saved.
    toolkit.require_within(len(reproducer.operations), MAX_OPERATIONS, "unions in one layer")
    text = _encoded(reproducer)
    require_small(len(text))
    with explained_errors(path), staged_file(path) as stream:
        stream.write(text)


def check_reproducer_destination(path: Path) -> None:
    if not is_reproducer(path):
        raise InputError(f"The name of a reproducer must end in {REPRODUCER_EXTENSION}, unlike {path}.")
    with explained_errors(path):
        require_writable(path, is_folder=False)


def _encoded(reproducer: Reproducer) -> bytes:
    """With a line for each field, so that all but the segments can be read at a glance."""
    outcome = reproducer.outcome
    fields = {
        "format": FORMAT,
        "version": VERSION,
        "layerscope": reproducer.version,
        "adapter": reproducer.adapter and {name: _line(text) for name, text in reproducer.adapter.items()},
        "index": reproducer.index,
        "z": reproducer.z,
        "outcome": outcome._asdict() | {"reason": reproducer.reason and _line(reproducer.reason)},
        "left_out": reproducer.left_out,
        "settings": {name: getattr(reproducer.settings, name) for name in StoredSettings.__struct_fields__},
        "origin": reproducer.origin,
        "groups": reproducer.groups,
        "operations": [
            {"kind": kind, "inputs": inputs, "group": group, "negative": is_negative}
            for kind, inputs, group, is_negative in reproducer.operations
        ],
        "cuts": [_cut(cut) for cut in reproducer.cuts],
    }
    encode = msgspec.json.Encoder(enc_hook=lambda array: array.tolist()).encode
    return b"{\n%b\n}\n" % b",\n".join(
        b"%b: %b" % (encode(name), encode(one)) for name, one in fields.items()
    )


def _cut(cut: toolkit.Cut) -> dict[str, Any]:
    fields: dict[str, Any] = {"segments": cut.segments.reshape(-1, 4)}
    if cut.bridged is not None:
        fields |= {"bridged": cut.bridged.reshape(-1, 4), "bridges": cut.bridges}
    if cut.gaps:
        shapes = {name: getattr(cut.gaps, name) for name in StoredGaps.__struct_fields__}
        fields["gaps"] = shapes | {"reason": _line(cut.gaps.reason)}
    return fields


def _line(text: str) -> str:
    """A driver's words may have line ends, which a reader refuses."""
    return "".join(one if one.isprintable() else " " for one in text[:4000])
