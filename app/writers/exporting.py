"""Runs an export: which layers, into which files, and what the user should know about them."""

import os
import zipfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import IO, Any

import numpy as np

from app.kit import Kit
from app.kit.sheets import Sheets
from app.plate.export_options import TO_THE_TOP, ExportOptions, layers_of
from app.printers.layout import Layout, lay_out
from app.problems.flags import layers_left_open, widest_gaps
from app.wording import named_layers
from app.writers.content import Content
from app.writers.formats import ZIP, Format, format_for
from app.writers.notices import leftover_warnings, thickness_warnings
from app.writers.printing import print_notices, require_printer
from app.writers.report import report_head
from app.writers.staging import explained_errors, require_writable, staged_file, staged_folder
from gpu_pipeline import Assembly, CancelToken, InputError, LayerStack, Mesh, Progress, toolkit

_COARSEST_SILENT_STEP_MM = 0.001
_KIT_SHARE, _MESH_SHARE = 0.5, 0.95
_EMPTY = "Every exported layer is empty."
_ONLY_WHOLE = "A mesh holds the whole part, so it takes no range of layers."

_Files = Iterator[tuple[str, Callable[[IO[bytes]], object]]]
"""Each file's name, and what writes it."""


@dataclass(frozen=True)
class ExportResult:
    path: Path
    """The file, or the folder that holds the files."""
    files: tuple[Path, ...]
    warnings: tuple[str, ...]
    layers: range | None = None
    """The indices of the layers that were written. A printer gets no blank ones at either end."""


def export(
    stack: LayerStack,
    path: str | os.PathLike[str],
    options: ExportOptions | None = None,
    *,
    model: Mesh | Assembly | None = None,
    report: Mapping[str, Any] | None = None,
    kit: Kit | Sheets | None = None,
    progress: Progress | None = None,
    cancel: CancelToken | None = None,
) -> ExportResult:
    """Writes everything or changes nothing. A failure is a `LayerscopeError` that names its cause.

    A file per layer goes into a zip if `path` ends in .zip, and otherwise into the folder `path`, less the
    format's extension. 3MF needs the `model` that was sliced. JSON takes its head from `report`, if given.
    With `options.kit`, SVG and DXF make the kit and nest it, unless `kit` brings what is made already.
    Sheets go into a zip or a folder, as layers do. A piece that fits no sheet is an `InputError`.
    A mesh of the finished part keeps the triangles of `model`, and without one is built from the layers.
    """
    options = options or ExportOptions()
    if kit is not None and options.kit is None:
        options = replace(options, kit=kit.options)
    indices = layers_of(stack, options.layers)
    place = _place(Path(path), replace(options, layers=indices))
    if place.format.is_mesh and len(indices) < len(stack):
        raise InputError(_ONLY_WHOLE)
    layout = _layout(stack, indices, options, place.format, cancel)
    indices = layout.layers if layout else indices
    kit_options = options.kit if place.format.is_for_cutter else None
    # The share of the work that comes before the first layer.
    head_start = _KIT_SHARE if kit_options and kit is None else 0.0
    advance = progress or (lambda _: None)

    def layer_written(index: int) -> None:
        advance(head_start + (1 - head_start) * (index + 1 - indices.start) / len(indices))

    content = Content(
        stack=stack,
        indices=indices,
        options=options,
        bounds=layout.bounds if layout else toolkit.stack_bounds(stack),
        model=model,
        report=report or report_head(stack),
        cancel=cancel or CancelToken(),
        layer_written=layer_written,
    )
    if place.format.is_mesh:
        return _written_mesh(place, content, advance)
    if kit_options is None:
        warnings = tuple(_notices(content, place.format, layout))
        content = replace(
            content, report={**content.report, "warnings": [*content.report["warnings"], *warnings]}
        )
        return _written(place, content, _layer_files(place.format, content), warnings)
    from app.writers import kits  # Slow to import.

    if kit_options.sheet is None:
        made = kits.kit_for(content, kit_options, kit, lambda done: advance(head_start * done))
        content = kits.with_pieces(content, made)
        warnings = (
            *made.warnings,
            *kits.overlap_warnings(content, made),
            *[_EMPTY] * (not content.ring_count),
        )
        return _written(place, content, _layer_files(place.format, content), warnings)
    sheets = kits.sheets_for(content, kit_options, kit, advance)
    files = kits.sheet_files(content, sheets, place.format.extension, Path(path).stem, advance)
    return _written(place, content, files, (*sheets.kit.warnings, *sheets.warnings))


def check_destination(path: str | os.PathLike[str], options: ExportOptions) -> None:
    """Raises now what `export` would raise for this path, so that no slice is made in vain."""
    format = format_for(Path(path), options.format, sheets=bool(options.kit and options.kit.sheet))
    if format.is_mesh and options.layers:
        raise InputError(_ONLY_WHOLE)
    # For masks up to the top layer, only the slice can tell whether the path is one file or a folder.
    if not (format.always_per_layer and options.layers and options.layers.stop == TO_THE_TOP):
        _place(Path(path), options)


@dataclass(frozen=True)
class _Place:
    format: Format
    path: Path
    is_folder: bool
    is_zip: bool


def _place(path: Path, options: ExportOptions) -> _Place:
    has_sheet = bool(options.kit and options.kit.sheet)
    format = format_for(path, options.format, sheets=has_sheet)
    has_sheet &= format.is_for_cutter
    if format.is_for_printer:
        require_printer(format.key, options.printer)
    can_split = format.always_per_layer or "per_layer" in format.options
    is_zip = path.suffix.lower() == ZIP
    if is_zip and not can_split:
        raise InputError(f"{format.label} is always one file. End its name in {format.extension}, not {ZIP}.")
    named_as_file = path.suffix.lower() == format.extension
    if format.always_per_layer:
        is_folder = not is_zip and not (named_as_file and len(options.layers or ()) == 1)
    else:
        is_folder = not is_zip and can_split and (options.per_layer or has_sheet)
    if is_folder and named_as_file:
        path = path.with_suffix("")
    with explained_errors(path):
        require_writable(path, is_folder=is_folder)
    return _Place(format, path, is_folder, is_zip)


def _layout(
    stack: LayerStack, asked: range, options: ExportOptions, format: Format, cancel: CancelToken | None
) -> Layout | None:
    """The layers on the printer's screen, or None if there is no screen. Raises if they cannot print."""
    if options.printer is None or not format.takes_screen:
        return None
    layout = lay_out(
        options.printer,
        stack,
        asked,
        antialias=options.antialias,
        middle=options.screen_middle,
        cancel=cancel,
    )
    if fault := layout.refusal if format.is_for_printer else layout.mask_refusal:
        raise InputError(fault)
    return layout


def _layer_files(format: Format, content: Content) -> _Files:
    made = format.files(content) if format.files else [None] * len(content.indices)
    for index, data in zip(content.indices, made, strict=True):
        name, alone = content.layer_name(index) + format.extension, range(index, index + 1)
        yield name, methodcaller("write", data) if data else partial(_write_layer, format, content, alone)


def _write_layer(format: Format, content: Content, indices: range, stream: IO[bytes]) -> None:
    format.write(stream, replace(content, indices=indices))


def _written(place: _Place, content: Content, files: _Files, warnings: tuple[str, ...]) -> ExportResult:
    """Writes `files` into a folder or a zip, or else the whole `content` into one file."""
    with explained_errors(place.path):
        if place.is_folder:
            paths = _write_folder(place, content, files)
            leftovers = leftover_warnings(place.path, paths)
            return ExportResult(place.path, paths, (*warnings, *leftovers), content.indices)
        _write_file(place, content, files)
    return ExportResult(place.path, (place.path,), warnings, content.indices)


def _written_mesh(place: _Place, content: Content, advance: Progress) -> ExportResult:
    from app.writers.finished_mesh import finished_mesh  # Slow to import.

    mesh, remarks = finished_mesh(content, place.format.extension, lambda done: advance(_MESH_SHARE * done))
    warnings = (*_notices(content, place.format, None), *remarks)
    written = _written(place, replace(content, model=mesh), iter(()), warnings)
    advance(1.0)
    return written


def _write_file(place: _Place, content: Content, files: _Files) -> None:
    with staged_file(place.path) as stream:
        if place.is_zip:
            method = zipfile.ZIP_STORED if place.format.files else zipfile.ZIP_DEFLATED
            with zipfile.ZipFile(stream, "w", method) as archive:
                for name, write in files:
                    with archive.open(name, "w") as member:
                        write(member)
        else:
            place.format.write(stream, content)
        content.cancel.raise_if_cancelled()


def _write_folder(place: _Place, content: Content, files: _Files) -> tuple[Path, ...]:
    paths = []
    with staged_folder(place.path) as folder:
        for name, write in files:
            with (folder / name).open("wb") as stream:
                write(stream)
            paths.append(place.path / name)
        content.cancel.raise_if_cancelled()
    return tuple(paths)


def _notices(content: Content, format: Format, layout: Layout | None) -> Iterator[str]:
    # A layer may be blank, and left out, because its contour was lost.
    asked = layout.asked if layout else content.indices
    fallbacks = {index: found for index, found in content.stack.fallbacks.items() if index in asked}
    if widest := widest_gaps(fallbacks):
        yield (
            f"Gaps of up to {max(widest.values()):.4g} mm were bridged in {named_layers(widest)}. "
            "The exported outline there is a guess."
        )
    if left_open := layers_left_open(fallbacks):
        yield f"Contours stayed open in {named_layers(left_open)}. They add nothing to the exported outline."
    if not content.ring_count:
        yield _EMPTY
    yield from thickness_warnings(content, format.key)
    if layout and layout.blank_notice:
        yield layout.blank_notice
    if format.is_for_printer:
        yield from print_notices(content, asked, format.key)
    stack = content.stack
    if format.key == "3mf" and (stack.hollowed_volume or stack.drilled or stack.supports):
        yield (
            "Only the slices in this 3MF are hollowed, drilled or supported, and few slicers read them. "
            "For a mesh of the finished part, use STL or the format 3mf-mesh."
        )
    step = float(np.spacing(np.float32(np.abs(content.bounds).max())))
    if format.key == "cli-binary" and step > _COARSEST_SILENT_STEP_MM:
        yield f"This far from the origin the binary format has steps of {step:.2g} mm. The text one is exact."
