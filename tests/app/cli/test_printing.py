from pathlib import Path

import pytest

from app.projects import read_project
from gpu_pipeline import Mesh
from tests.app.parts import prism, rectangle, save, without_wall
from tests.app.writers.printer_files import read_goo


@pytest.fixture(autouse=True)
def own_printer(folder_with_part):
    Path("mine.toml").write_text('format = "goo"\npixels = [400, 200]\nsize = [40, 30, 50]\n')


@pytest.fixture
def flawed():
    """A trap of 8 mm³, and an island."""
    cavity = prism(rectangle(1, 1, 3, 3)[::-1], 1, 3)
    parts = [prism(rectangle(0, 0, 4, 4), 0, 4), cavity, prism(rectangle(8, 0, 9, 1), 2, 3)]
    return save(Mesh.joined(parts), Path("flawed.stl"))


def test_printers_are_listed(layerscope):
    assert "saturn-4-ultra " in layerscope("printers").out


def test_a_printer_brings_its_layer_height_and_takes_typed_settings(layerscope):
    outcome = layerscope("slice part.stl --engine cpu --printer mine.toml --exposure 3 --lift 7 -o a.goo")
    file = read_goo(Path("a.goo"))
    assert (len(file.layers), file.exposures[0], file.moves[2]) == (80, 3, 7)
    assert "0.74 ml of resin" in outcome.out and "tried on a printer" in outcome.out
    assert "unusually" not in outcome.err


def test_hazards_are_said_first_without_check(slice_on_cpu, flawed):
    island, trap, *others = slice_on_cpu(f"{flawed} --printer mine.toml -o a.goo").err.splitlines()
    assert "1 island" in island and "8.0 mm³" in trap and "unusually thick" in others[0]
    assert "1 island" in str(slice_on_cpu(f"{flawed} --printer mine.toml -o a.goo --json").report["warnings"])
    save(without_wall(prism(rectangle(0, 0, 4, 4), 0, 2), x=4), Path("open.stl"))
    assert "lacks contours" in slice_on_cpu("open.stl --max-gap 0 --printer mine.toml -o a.goo").err


@pytest.mark.parametrize("model", ["flawed.stl", "a.layerscope"])
def test_only_a_printer_adds_traps_to_check(slice_on_cpu, flawed, model):
    slice_on_cpu(f"{flawed} -o a.layerscope")
    for printer, expected in (("", False), ("--printer mars-5", True)):
        problems = slice_on_cpu(f"{model} --check --json {printer}").report["problems"]
        assert any(one["kind"] == "trap" for one in problems) == expected


def test_a_misfit_is_only_a_warning_with_no_file(slice_on_cpu):
    report = slice_on_cpu("part.stl --scale 2.5 --printer mine.toml --json").report
    assert not report["printer"]["fits"] and "10 mm too wide" in report["warnings"][0]


def test_a_project_keeps_a_printer_whose_file_is_gone(layerscope):
    layerscope("slice part.stl --engine cpu --printer mine.toml --exposure 4 -o a.layerscope")
    layerscope("slice a.layerscope --printer mine.toml --wait 2 -o b.layerscope")
    Path("mine.toml").unlink()
    assert read_project("b.layerscope").settings.layer_height == 0.05
    assert layerscope("slice b.layerscope --bottom-exposure 9 --layers 1 -o a.goo").status == 0
    file = read_goo(Path("a.goo"))
    assert (file.exposures, file.waits[-1], file.size) == ([4, 9], 2, [40, 30, 50])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o a.ctb", "UVtools"),
        ("-o a.PWMX --format png", "UVtools"),
        ("-o a.ctb --format sl1 --printer mars-5", "UVtools"),
        ("-o a.goo --format png", "named as a printer's file"),
        ("-o a.prz", "--printer: sonic-mini-8k-s"),
        ("-o a.goo --printer sl1s", "takes .sl1s files"),
        ("-o a.zip --printer sl1s --pixel-size 1", "sets the screen"),
        ("-o a.goo --printer mine.toml --scale 3", "20 mm too wide"),
        ("--printer saturn4", "Is saturn-4 meant?"),
        ("--printer gone.toml", "no such file"),
        ("--exposure 2", "needs --printer"),
        ("--printer mars-5 --exposure nan", "from 0.1 to 60 s"),
        ("--printer sl1s --lift 4", "tilts its vat"),
    ],
)
def test_refusals(slice_on_cpu, options, message):
    assert message in slice_on_cpu(f"part.stl {options}").refusal
    assert not list(Path().glob("a*"))
