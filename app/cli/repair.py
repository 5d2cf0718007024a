"""`layerscope repair`."""

from collections.abc import Sequence
from pathlib import Path

from app.cli.interrupts import cancel_on_interrupt
from app.cli.opening import add_meshes_option, open_files
from app.cli.options import Parser, add_plate_option, add_setting, given_fields
from app.cli.summary import aligned, labelled
from app.cli.terminal import say
from app.plate.assembling import reader_warnings
from app.projects.overrides import Overrides
from app.wording import counted
from app.writers.mesh import MESH_EXTENSIONS, check_mesh_destination, left_out_of_mesh, write_mended
from app.writers.overwriting import require_other_than
from gpu_pipeline import Assembly, CancelToken, Settings


def run(arguments: Sequence[str]) -> int:
    options = _parser().parse_intermixed_args(arguments)
    check_mesh_destination(options.output)
    require_other_than(options.output, [options.model])
    overrides = Overrides(given_fields(options, Settings), repair=True, plate=options.plate)
    project, cancel = open_files([options.model], overrides, options.meshes, is_saving=False), CancelToken()
    with cancel_on_interrupt(cancel.cancel):
        mended, written = write_mended(project, options.output, cancel)

    solids = Assembly(placed.source.solid for placed in project.placed)
    triangles = sum(len(mesh.faces) for mesh in solids.meshes(negatives=True))
    done = [*reader_warnings(project.placed), *mended] or ["Nothing needed mending."]
    left = list(written.warnings) or ["No faults: the mesh is closed."]
    rows = [("Model", f"{options.model.name}: {counted(triangles, 'triangle')}")]
    rows += labelled("Done", done) + labelled("Left", left)
    print(aligned([*rows, ("Wrote", str(written.path))]), flush=True)
    for warning in (
        *left_out_of_mesh(project),
        *(one.text for one in project.remarks if one.kind != "heights"),
    ):
        say(f"warning: {warning}")
    return 0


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
