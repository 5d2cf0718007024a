"""One answer by every route. A new option belongs in `OPTIONS`, with what each route does for it."""

import json
import random
import shlex
import zipfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import ezdxf
import pytest

from app.arranging import arranged, copied, rotated, split, sunk
from app.arranging.asked import PlacingOptions
from app.cli import main
from app.job import run
from app.kit import KitOptions
from app.plate.settings import every_check
from app.printers import load_printer, print_hazards
from app.problems import list_problems
from app.projects import SavedProject, load_resin, project_of, read_project, save_resin, write_project
from app.readers import read_model
from app.writers import ExportOptions
from gpu_pipeline import Settings, Slicer
from tests.app.document.conftest import Driven
from tests.app.readers import files
from tests.app.readers.files import binary_stl, box, together, turned

TINY_PRINTER = 'format = "sl1"\npixels = [400, 300]\nsize = [80, 60, 60]\n'
# No two runs share these.
OF_ONE_RUN = ("timings_ms", "timing_clocks", "reused")


def open_box():
    vertices, faces = box((8, 8, 5), (30, 0, 0))
    return vertices, faces[:-1]


MODELS = {
    "overlap.stl": binary_stl(*together(box((10, 10, 10)), turned(box((10, 10, 10), (4, 4, 0))))),
    "trap.stl": binary_stl(*together(box((12, 12, 6), (0, 20, 0)), turned(box((6, 6, 2), (3, 23, 2))))),
    "floating.stl": binary_stl(*together(box((9, 9, 2), (16, 18, 0)), box((12, 6, 2), (16, 18, 4)))),
    "open.stl": binary_stl(*open_box()),
    "objects.3mf": files.bambu_plates({"a": box((7, 7, 4), (30, 12, 0)), "b": box((7, 7, 6), (34, 16, 0))}),
}


class Option(NamedTuple):
    """As flags, as an edit of a project in Python, and as what a user does in the window."""

    flags: str
    python: Callable
    window: Callable


def setting(**fields):
    ((name, value),) = fields.items()
    flag = f"--{name.replace('_', '-')}" + ("" if value is True else f" {value}")
    return Option(
        flag,
        lambda project: project.with_settings(**fields),
        lambda window: window.edit.change_settings(**fields),
    )


def kit(flags, **fields):
    def switch_on(window):
        window.kit_edit.remembered = KitOptions(**fields)
        window.kit_edit.switch(True)

    return Option(flags, lambda project: project.with_kit(KitOptions(**fields)), switch_on)


def each_part(flags, **fields):
    def in_window(window):
        for part in window.project.parts:
            window.edit.change_part(part.key, **fields)

    return Option(
        flags,
        lambda project: project.with_parts(*(replace(one, **fields) for one in project.parts)),
        in_window,
    )


def placing(flags, python, by_hand=None, **asked):
    def in_window(window):
        window.transform.select_all()
        if by_hand:
            by_hand(window.arranging, window.edit.selected.key)
        else:
            window.arranging.place_as_asked(PlacingOptions(**asked))
        window.settle()

    return Option(flags, python, in_window)


def choose_printer(window):
    """The window alone switches overhangs off for a printer."""
    overhangs = window.project.checks.kinds & {"overhangs"}
    window.printing.choose(load_printer("tiny.toml"))
    window.edit.change_checks(kinds=window.project.checks.kinds | overhangs)


CHECK = Option(
    "--check",
    lambda project: project.with_settings(check=True),
    lambda window: window.edit.change_checks(kinds=every_check(resin=window.project.printer is not None)),
)
PRINTER = Option(
    "--printer tiny.toml",
    lambda project: project.with_printer(load_printer("tiny.toml")),
    choose_printer,
)
# One of each row may be chosen.
OPTIONS = [
    [CHECK],
    [PRINTER],
    [setting(fill="positive"), setting(fill="evenodd")],
    [setting(offset=0.3), setting(offset=-0.2), setting(closing=0.4)],
    [setting(hollow=1.5), setting(close_holes=True)],
    [setting(drain=1.5), setting(fill_traps=True)],
    [setting(axis="x"), setting(max_gap=0.0)],
    [each_part("--fill-holes", fill_holes=True)],
    [kit("--sheet 60x40 --kerf 0.2", sheet=(60, 40), kerf=0.2), kit("--pins 2", pins=2.0)],
]
SPLIT = placing("--split", split, lambda arranging, key: arranging.split(key))
PLACINGS = [
    placing("--rotate 90,0,30", lambda project: rotated(project, (90, 0, 30)), rotate=(90, 0, 30)),
    placing("--sink 1", lambda project: sunk(project, 1), sink=1),
    placing("--arrange", arranged, lambda arranging, _: arranging.arrange()),
    placing("--copies 3", lambda project: copied(project, 3), lambda arranging, key: arranging.copy(key, 3)),
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # A DXF file otherwise has its time of writing and a random identifier.
    monkeypatch.setattr(ezdxf.options, "write_fixed_meta_data_for_testing", True)
    Path("tiny.toml").write_text(TINY_PRINTER)
    for name, content in MODELS.items():
        Path(name).write_bytes(content)


@pytest.fixture
def window():
    document = Driven(layer_height=Settings.layer_height)
    yield document
    document.close()


@pytest.fixture
def command(capsys):
    def command(line):
        status, (out, _) = main(["slice", *shlex.split(line)]), capsys.readouterr()
        return json.loads(out) if status == 0 and "--json" in line else status

    return command


def lasting(report):
    """Only the command line advises on its flags."""
    warnings = [text for text in report["warnings"] if "add --arrange" not in text]
    return {name: value for name, value in report.items() if name not in OF_ONE_RUN} | {"warnings": warnings}


def content(path):
    """Of a file, a zip or a folder, less the time of writing. None if nothing was written."""
    if (folder := path.with_suffix("")).is_dir():
        return {file.name: file.read_bytes() for file in folder.iterdir()}
    if not path.exists():
        return None
    if path.suffix == ".json":
        return lasting(json.loads(path.read_text()))
    if not zipfile.is_zipfile(path):
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name).splitlines() for name in archive.namelist()}
    return {name: [line for line in lines if b"Timestamp" not in line] for name, lines in members.items()}


def assert_one_answer(command, window, models, options, endings):
    flags = "--engine cpu " + " ".join(one.flags for one in options)
    project = project_of(models).with_settings(engine="cpu")
    window.load(*map(Path, models))
    for option in options:
        project = option.python(project)
        option.window(window)
    for route in ("files", "saved", "window", "python", "resaved"):
        Path(route).mkdir()
    assert command(f"{' '.join(models)} {flags} -o typed.layerscope") == 0
    write_project(window.project, "window.layerscope")
    lines = {
        "files": f"{' '.join(models)} {flags}",
        "saved": "typed.layerscope",
        "resaved": "window.layerscope",
    }

    report = lasting(run(project).report)
    for route, line in lines.items():
        assert lasting(command(f"{line} --json")) == report, route
    for name in (f"out{ending}" for ending in endings):
        if project.kit and name[4:] not in ("json", "svg", "dxf"):
            lines.pop("files", None)  # A kit's flags are refused with a format that has no use for them.
        # Before the window has settled, so that the export has to wait for the slice and the checks.
        window.exporting.start(Path("window", name), ExportOptions(kit=window.project.kit))
        statuses = {command(f"{line} -o {route}/{name}") for route, line in lines.items()}
        window.settle()
        assert statuses == {0} and not window.notices.texts("error")
        run(project, Path("python", name))
        written = content(Path("python", name))
        assert written
        for route in (*lines, "window"):
            assert content(Path(route, name)) == written, (route, name)
    assert window.problems.table.records() == report["problems"]
    return report


@pytest.mark.parametrize("seed", range(12))
def test_a_mix_of_models_and_options_gives_one_answer(command, window, seed):
    chance = random.Random(seed)
    models = chance.sample(sorted(MODELS), chance.randint(1, 3))
    options = [chance.choice(row) for row in OPTIONS if chance.random() < 0.4]
    chance.shuffle(options)
    endings = [
        ".json",
        chance.choice([".svg", ".dxf", ".csv", ".cli", ".3mf"]),
        *[".sl1"] * (PRINTER in options),
    ]
    assert_one_answer(command, window, models, [*options, setting(layer_height=1.0)], endings)


@pytest.mark.parametrize("seed", range(8))
def test_placing_gives_one_answer(command, window, seed):
    chance = random.Random(seed)
    models = chance.sample(["trap.stl", "floating.stl", "open.stl", "objects.3mf"], 2)
    placings = [*[SPLIT] * (seed % 2), PLACINGS[seed // 2]]
    options = [PRINTER, chance.choice(OPTIONS[4]), setting(layer_height=1.0), *placings]
    assert_one_answer(command, window, models, options, [".sl1"])


def test_supports_give_one_answer(command, window):
    options = [PRINTER, setting(layer_height=1.0), setting(supports="light"), setting(elevation=3.0)]
    report = assert_one_answer(command, window, ["open.stl"], [*options, *PLACINGS[1:3]], [".sl1"])
    assert report["supports"]["tips"] >= 3


def test_a_resin_gives_one_answer(command, window):
    values = {"layer_height": 1.0, "elephant_foot": 0.2, "shrinkage": 2.0, "shrinkage_z": 5.0}
    printer = load_printer("tiny.toml", exposure=4, bottom_layers=1, transition_layers=2)
    save_resin("Grey", SavedProject().with_printer(printer).with_settings(**values))
    resin = Option(
        "--resin grey",
        lambda project: project.with_resin(load_resin("Grey", project.printer)),
        lambda window: window.printing.resins.choose(window.printing.resins.named("Grey")),
    )
    options = [PRINTER, resin, setting(elephant_foot=0.3), PLACINGS[2]]
    report = assert_one_answer(command, window, ["trap.stl"], options, [".sl1", ".3mf"])
    assert report["compensation"] == {
        "elephant_foot": 0.3,
        "scale": pytest.approx([1 / 0.98] * 2 + [1 / 0.95]),
    }


@pytest.mark.parametrize(("fill", "volume"), [("nonzero", 1640), ("positive", 640)])
def test_a_shell_that_is_inside_out_is_turned_unless_directions_are_meant(command, window, fill, volume):
    report = assert_one_answer(command, window, ["overlap.stl"], [setting(fill=fill)], [".json"])
    saved = read_project("typed.layerscope")
    with Slicer() as slicer:
        of_file = slicer.slice(read_model("overlap.stl").solid, Settings(fill=fill, engine="cpu"))
        of_project = slicer.slice(saved.as_model(turn_shells=saved.repair).solid, saved.settings)
        without_settings = slicer.slice(read_model("typed.layerscope").solid, of_file.settings)
    volumes = [report["volume"], of_file.volume, of_project.volume, without_settings.volume]
    assert volumes == pytest.approx([volume] * 4)


def test_a_project_with_checks_that_gets_a_printer_lists_its_trap_in_layers_for_resin(command, window):
    report = assert_one_answer(command, window, ["trap.stl"], [CHECK, PRINTER], [".json"])
    assert len(report["layers"]) == 120 and "trap" in [one["kind"] for one in report["problems"]]
    assert command("trap.stl --engine cpu --check -o checked.layerscope") == 0
    assert lasting(command("checked.layerscope --printer tiny.toml --json")) == report
    saved = read_project("checked.layerscope").with_printer(load_printer("tiny.toml"))
    with Slicer() as slicer:
        stack = slicer.slice(solid := saved.as_model().solid, saved.settings)
        assert list_problems(slicer, stack, solid) == report["problems"]
        assert "seals in 72.0 mm³" in print_hazards(stack, slicer)[0]


def test_the_check_for_empty_layers_by_itself_lists_them(command, window):
    window.load(Path("floating.stl"))
    window.edit.change_checks(kinds=frozenset({"empty"}))
    window.exporting.start(Path("window.json"), ExportOptions())
    window.settle()
    write_project(window.project, "empty.layerscope")
    saved = read_project("empty.layerscope")
    with Slicer() as slicer:
        by_recipe = list_problems(slicer, slicer.slice(saved.as_model().solid, saved.settings))
    assert [(one["kind"], one["first"], one["last"]) for one in by_recipe] == [("empty", 10, 19)]
    reports = command("empty.layerscope --json"), run(saved).report, content(Path("window.json"))
    assert [one["problems"] for one in reports] == [by_recipe] * 3 == [window.problems.table.records()] * 3


def test_parts_with_things_of_their_own_give_one_answer(command, window):
    window.load(Path("overlap.stl"), Path("trap.stl"), Path("objects.3mf"))
    first, second, third, _ = window.project.parts
    window.edit.change_settings(layer_height=0.5)
    window.edit.change_part(first.key, hollow=1.5, drain=2.0)
    window.edit.change_part(second.key, offset=0.5, fill="evenodd")
    window.transform.set_height(third.key, -1.0)
    window.transform.select([second.key])
    window.transform.add_shape("cylinder", negative=True)
    window.transform.set_rotation(second.key, (0.0, 0.0, 30.0))
    window.exporting.start(Path("window.json"), ExportOptions())
    window.settle()
    write_project(window.project, "own.layerscope")
    assert command("own.layerscope -o saved.json") == 0
    run(read_project("own.layerscope"), "python.json")
    report = content(Path("window.json"))
    assert report["hollowed_volume"] and report["drilled"]
    assert content(Path("saved.json")) == content(Path("python.json")) == report


def test_the_plain_recipe_turns_an_object_of_a_3mf_that_a_slice_would_take_for_a_cavity():
    objects = files.mesh_object(1, box((9, 9, 4))) + files.mesh_object(2, turned(box((3, 3, 2), (3, 3, 1))))
    Path("a.3mf").write_bytes(
        files.package(files.model_xml(objects, '<item objectid="1"/><item objectid="2"/>'))
    )
    with Slicer() as slicer:
        stack = slicer.slice(read_model("a.3mf").solid, Settings(engine="cpu"))
        result = run(project_of(["a.3mf"]).with_settings(engine="cpu"), slicer=slicer)
    assert (stack.volume, list(stack.warnings)) == (pytest.approx(324), result.warnings)
