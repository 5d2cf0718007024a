"""`layerscope` with no command: the window."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from app.cli import COMMANDS
from app.cli.options import (
    Parser,
    add_kit_options,
    add_placing_options,
    add_printer_options,
    add_slicing_options,
    overrides_of,
    require_none_shaping,
)
from app.kit import KitOptions
from app.plate.settings import with_zero_as_off
from app.readers import EXTENSIONS
from app.readers.input_file import is_print_file, is_project
from app.supervision import link
from gpu_pipeline import InputError, LayerscopeError, Settings

_USAGE = """\
%(prog)s [MODEL ...] [options] [--screenshot FILE.png]
       %(prog)s slice MODEL ... [options] [--json] [-o FILE]
       %(prog)s compare FIRST SECOND [options] [--tolerance MM] [--json]
       %(prog)s repair MODEL -o FILE
       %(prog)s devices
       %(prog)s printers"""
_DESCRIPTION = """\
Slices 3D models exactly on the GPU, and opens a window to inspect every layer.

commands:
  slice     slice and export with no window (see layerscope slice --help)
  compare   list what only one of two models, projects or printer files has
  repair    mend a mesh, and write it as STL, 3MF, OBJ or PLY
  devices   list the graphics adapters
  printers  list the resin printers"""


def run(arguments: Sequence[str]) -> int:
    options, unknown = _parser().parse_known_intermixed_args(arguments)
    if unknown:
        raise InputError(f"The window has no option {unknown[0]}. For --json and -o, use layerscope slice.")
    overrides = overrides_of(options)
    # A bad value is refused before any window opens. What a project or the window has stored may complete it.
    Settings(**with_zero_as_off(overrides.settings))
    if any(map(is_print_file, options.models)):
        require_none_shaping(overrides)
    if not any(map(is_project, options.models)):
        KitOptions(**overrides.kit)
    # A window that resumes another does not open them, and they may be gone by now.
    for path in () if link.earlier.handover else options.models:
        _check_model_path(path)
    if options.screenshot:
        _check_picture_path(options.screenshot)
    try:
        from app.ui.main import run_window
    except ImportError as error:
        raise LayerscopeError(f"The window cannot start, since a library is missing: {error}") from error
    return run_window(options.models, overrides, screenshot=options.screenshot)


def _parser() -> Parser:
    parser = Parser(prog="layerscope", usage=_USAGE, description=_DESCRIPTION)
    kinds = f"{', '.join(EXTENSIONS)}; with none, a sample opens"
    parser.add_argument("models", nargs="*", type=Path, metavar="MODEL", help=kinds)
    parser.add_argument(
        "--screenshot", type=Path, metavar="FILE.png", help="save the window once sliced, and exit"
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {version('layerscope')}")
    add_slicing_options(parser)
    add_placing_options(parser)
    add_printer_options(parser)
    add_kit_options(parser)
    return parser


def _check_model_path(path: Path) -> None:
    if path.exists():
        return
    if str(path) in COMMANDS:
        raise InputError(f"The command {path} must come first, before any option or model.")
    raise InputError(f"There is no {'file' if path.suffix else 'file or command'} named {path}.")


def _check_picture_path(path: Path) -> None:
    if path.suffix.lower() != ".png":
        raise InputError(f"The name of the screenshot must end in .png, unlike {path}.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
