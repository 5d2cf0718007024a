"""`layerscope repair`."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from app.cli.interrupts import cancel_on_interrupt
from app.cli.loading import Loaded, load, remarks_on
from app.cli.parsing import Parser, add_plate_option, add_setting
from app.cli.stored_meshes import add_meshes_option, files_to_follow, meshes_hints, require_project_for_meshes
from app.cli.summary import aligned
from app.cli.terminal import progress_bar, say
from app.readers.input_file import errors_naming, is_project
from app.wording import counted
from app.writers.mesh import MESH_EXTENSIONS, check_mesh_destination, left_out_of_mesh, write_mesh
from app.writers.overwriting import require_other_than
from gpu_pipeline import Assembly, CancelToken, toolkit


def run(arguments: Sequence[str]) -> int:
    options = _parser().parse_intermixed_args(arguments)
    check_mesh_destination(options.output)
    require_project_for_meshes(options.meshes, [options.model])
    require_other_than(options.output, [options.model])
    if is_project(options.model):
        read = _project(options)
    else:
        read = load([options.model], units=options.units, plate=options.plate)
    loaded = read.mended(fill_holes=True, turn_shells=True)
    factor, cancel = toolkit.MM_PER_UNIT[loaded.units], CancelToken()
    with cancel_on_interrupt(cancel.cancel):
        solid = loaded.solid.transformed(np.diag([factor, factor, factor, 1]))
        written = write_mesh(solid, options.output, cancel=cancel)

    triangles = sum(len(mesh.faces) for mesh in Assembly([read.solid]).meshes(negatives=True))
    done = list(loaded.models[0].warnings) or ["Nothing needed mending."]
    left = list(written.warnings) or ["No faults: the mesh is closed."]
    rows = [("Model", f"{options.model.name}: {counted(triangles, 'triangle')}")]
    for label, sentences in (("Done", done), ("Left", left)):
        rows += [("" if number else label, sentence) for number, sentence in enumerate(sentences)]
    print(aligned([*rows, ("Wrote", str(written.path))]), flush=True)
    for warning in (*loaded.notes, *loaded.hints):
        say(f"warning: {warning}")
    return 0


def _project(options: argparse.Namespace) -> Loaded:
    from app.projects import read_project  # Slow to import.

    follow = files_to_follow(options.meshes, is_saving=False)
    with progress_bar(f"Reading {options.model.name}") as progress:
        saved = read_project(options.model, follow=follow, progress=progress)
    require_other_than(options.output, saved.sources)
    with errors_naming(options.model):
        saved = saved.on_plate(options.plate)
        # Its warnings are listed as what was done to the mesh, which the remarks are not.
        model = replace(saved, remarks=()).as_model()
    notes, hints = remarks_on([model], units=options.units, scale=None, unchosen=None)
    about_files = [*(one.text for one in saved.remarks), *meshes_hints(saved)]
    return Loaded((model,), "mm", (*left_out_of_mesh(saved.settings), *about_files, *notes), hints, 0)


def _parser() -> Parser:
    parser = Parser(
        prog="layerscope repair",
        usage="%(prog)s MODEL -o FILE [options]",
        description="Fills the model's holes, turns what is inside out, and writes the mesh in millimetres.",
    )
    parser.add_argument(
        "model", type=Path, metavar="MODEL", help="a model file, such as part.stl, or a project"
    )
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE", help=", ".join(MESH_EXTENSIONS)
    )
    parser.add_argument("--fill-holes", action="store_true", help="as in slice; here it is always on")
    add_setting(parser, "units")
    add_plate_option(parser)
    add_meshes_option(parser)
    return parser
