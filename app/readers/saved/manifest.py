"""The manifest of a project, as docs/reference/project-format.md describes it.

Every later release must read what this one writes. Add fields with defaults. Any other change needs a new
version, and a step in migration.py.
"""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from app.plate.export_options import ExportChoices
from app.plate.kit_options import KitOptions
from app.plate.layer_heights import LayerHeights
from app.plate.model import OwnSettings
from app.plate.printer import Printer, PrintSettings
from app.plate.settings import GAP_KEY, LIMITS, SETTINGS, SETTINGS_LEFT_OUT
from app.plate.view import Coordinate, Index, View
from app.readers.input_file import some_quoted
from app.readers.saved.migration import migrated_manifest
from gpu_pipeline import InputError, toolkit

NAME = "layerscope.json"
FORMAT = "layerscope-project"
VERSION = 2


Count = Annotated[int, Meta(gt=0, lt=1 << 31)]
Triple = tuple[float, float, float]


class StoredMesh(Struct, frozen=True):
    name: str
    """Its arrays are the members NAME.vertices, NAME.faces and, if it has objects, NAME.offsets."""
    vertices: Count
    faces: Count
    precision: Literal["float32", "float64"]
    objects: Count | None = None


class StoredAssembly(Struct, frozen=True):
    bodies: tuple[Index | StoredAssembly, ...]
    negatives: tuple[Index | StoredAssembly, ...] = ()


StoredSolid = int | StoredAssembly
"""A number is an index into the manifest's meshes."""


class StoredObject(Struct, frozen=True):
    name: str
    solid: Index | StoredAssembly
    plate: Annotated[int, Meta(ge=0, le=100_000)] = 1
    own: OwnSettings = OwnSettings()


class Link(Struct, frozen=True):
    absolute: str
    relative: str | None
    size: int
    modified_ns: int


class Source(Struct, frozen=True):
    """What was read from one file."""

    name: str | None
    """None for the sample."""
    objects: Annotated[tuple[StoredObject, ...], Meta(min_length=1)]
    link: Link | None = None
    repaired: bool = True
    declares_units: bool = False
    likely_units: Annotated[str, Meta(pattern=r"\A(in|m)\Z")] | None = None
    warnings: tuple[str, ...] = ()
    plates: tuple[str, ...] = ()
    layer_heights: LayerHeights | None = None


class StoredPart(Struct, frozen=True):
    """The fields of `Part` that are the user's, under the same names."""

    object_name: str = ""
    copy: Count = 1
    units: str = "mm"
    scale: float = 1.0
    stretch: Triple = (1.0, 1.0, 1.0)
    rotation: Triple = (0.0, 0.0, 0.0)
    position: Triple = (0.0, 0.0, 0.0)
    visible: bool = True
    negative: bool = False
    fill_holes: bool = False
    holes: tuple[tuple[Triple, Triple, float], ...] = ()
    cures: tuple[tuple[Triple, str, float], ...] = ()
    hollow: float | None = None
    drain: float | None = None
    offset: float | None = None
    fill: str | None = None
    close_holes: bool | None = None
    sink: float = 0.0
    owner: Index | None = None
    """An index among the parts of all models."""
    shear: Triple = (0.0, 0.0, 0.0)
    group: Index | None = None
    supports: str | None = None
    tips: tuple[tuple[Triple, float, str], ...] = ()
    free_faces: tuple[tuple[Triple, float], ...] = ()


class StoredModel(Struct, frozen=True):
    """The parts that came from opening one file once."""

    source: Index | str
    """An index into the sources, or the name of a built-in shape."""
    parts: tuple[StoredPart, ...]
    plate: Index | None = None


class StoredChecks(Struct, frozen=True):
    kinds: tuple[str, ...] = ()
    limits: dict[str, Any] = {}


class Manifest(Struct, frozen=True):
    format: str
    version: int
    meshes: tuple[StoredMesh, ...]
    sources: tuple[Source, ...]
    models: tuple[StoredModel, ...]
    repair: bool = True
    settings: dict[str, Any] = {}
    checks: StoredChecks = StoredChecks()
    export: ExportChoices | None = None
    view: View = View()
    printer: Printer | None = None
    """Stored whole, since another machine may lack the printer's file."""
    kit: KitOptions | None = None
    height_before_kit: float | None = None
    bed: Coordinate | None = None
    """With None, the bed lies under the lowest body that is shown."""
    screens: tuple[tuple[Index, Coordinate, Coordinate], ...] = ()


def damaged(detail: object) -> InputError:
    return InputError(f"The project is damaged: {str(detail).rstrip('.')}.")


def to_json(value: object) -> bytes:
    """Unlike msgspec's encoder, `json` can escape a file name that is not valid Unicode."""
    plain = msgspec.to_builtins(value, enc_hook=lambda number: number.tolist())
    return json.dumps(plain, indent=1, allow_nan=False).encode()


def from_json(text: str | bytes) -> Any:
    try:
        return json.loads(text, parse_float=_finite, parse_constant=_finite)
    except (ValueError, RecursionError) as error:
        raise damaged(f"its manifest is not valid JSON ({error})") from error


def checked(plain: Any) -> Manifest:
    if not isinstance(plain, dict) or plain.get("format") != FORMAT:
        raise InputError("It is not a Layerscope project.")
    version = plain.get("version")
    if type(version) is not int or version < 1:
        raise damaged("it has no version")
    if version > VERSION:
        raise _newer(f"its format is version {version}, and this one reads up to {VERSION}")
    plain = migrated_manifest(plain)
    manifest: Manifest = converted(plain, Manifest)
    unknown = [
        *_unknown(plain, manifest),
        *_used(manifest.settings, (*SETTINGS, *SETTINGS_LEFT_OUT, GAP_KEY)),
        *_used(manifest.checks.limits, LIMITS),
        *(kind for kind in manifest.checks.kinds if kind not in toolkit.ALL_CHECKS),
    ]
    if unknown:
        raise _newer(f"it uses {some_quoted(list(dict.fromkeys(unknown)))}, which this one does not know")
    return manifest


def converted(plain: Any, kind: type[Any]) -> Any:
    try:
        return msgspec.convert(plain, kind)
    except (ValueError, OverflowError, RecursionError) as error:
        raise damaged(error) from error


def _newer(detail: str) -> InputError:
    return InputError(f"It was saved by a newer Layerscope: {detail}. Update Layerscope to open it.")


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError("a number is not finite")
    return number


def _unknown(plain: Any, known: Any) -> Iterator[str]:
    """Fields that this release does not know, but for those of the view and the export.

    Ignoring any other could give different layers than were saved.
    """
    ahead = [(plain, known)]
    while ahead:
        plain, known = ahead.pop()
        if isinstance(known, Struct | Printer | PrintSettings | KitOptions) and not isinstance(known, View):
            names = known.__struct_fields__ if isinstance(known, Struct) else tuple(vars(known))
            yield from _used(plain, names)
            ahead += [(plain[name], getattr(known, name)) for name in names if name in plain]
        elif isinstance(known, tuple):
            ahead += zip(plain, known, strict=True)


def _used(plain: dict[str, Any], known: tuple[str, ...]) -> list[str]:
    """The unknown names whose values are set. An option that is switched off need not be understood."""
    unknown = {name: value for name, value in plain.items() if name not in known}
    return [name for name, value in unknown.items() if value is not False and value not in (None, "", [], {})]
