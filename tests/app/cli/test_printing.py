from dataclasses import replace
from pathlib import Path

import pytest

from app.printers import PrintSettings, load_printer
from app.projects import read_project, write_project
from gpu_pipeline import Mesh, Slicer
from tests.app.parts import prism, rectangle, save, without_wall
from tests.app.writers.printer_files import read_goo, read_sl1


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
    for models, status in (("open.stl", 2), ("open.stl part.stl", 0)):
        outcome = slice_on_cpu(f"{models} --max-gap 0 --printer mine.toml -o a.goo")
        assert "lacks contours" in outcome.err and outcome.status == status


def test_a_printer_s_masks_get_its_hazards_too(slice_on_cpu, flawed):
    assert "1 island" in slice_on_cpu(f"{flawed} --printer mine.toml -o masks.zip").err
    assert "island" not in slice_on_cpu(f"{flawed} --printer mine.toml -o a.svg").err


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
    ("saved_with", "layers"),
    [("", 80), ("--layer-height 0.1", 40), ("--printer mine.toml --layer-height 0.2", 20)],
)
def test_a_project_s_first_printer_replaces_only_the_default_layer_height(layerscope, saved_with, layers):
    layerscope(f"slice part.stl --engine cpu {saved_with} -o a.layerscope")
    layerscope("slice a.layerscope --printer mine.toml -o a.goo")
    assert len(read_goo(Path("a.goo")).layers) == layers


def test_a_typed_file_wins_over_the_stored_printer_of_its_name(slice_on_cpu):
    plain = Path("mine.toml").read_text()
    Path("mine.toml").write_text(f"{plain}[settings]\nexposure = 2.2\n")
    slice_on_cpu("part.stl --printer mine.toml --wait 3 -o a.layerscope")
    for stated, flag, expected in ((7.5, "", 7.5), (2.5, "", 2.5), (7.5, "--exposure 4", 4)):
        Path("mine.toml").write_text(f"{plain}[settings]\nexposure = {stated}\n")
        slice_on_cpu(f"a.layerscope --printer mine.toml {flag} -o a.goo")
        file = read_goo(Path("a.goo"))
        assert (file.exposures[0], file.waits[-1]) == (expected, 3)


def test_a_wait_that_was_stored_for_a_prusa_still_opens(slice_on_cpu):
    slice_on_cpu("part.stl -o a.layerscope")
    stored = replace(load_printer("sl1s"), settings=PrintSettings(wait=2))
    write_project(read_project("a.layerscope").with_printer(stored), "b.layerscope")
    assert slice_on_cpu("b.layerscope --printer sl1s --exposure 3 --layers 1 -o a.sl1s").status == 0
    assert read_sl1(Path("a.sl1s")).config["expTime"] == "3"
    assert "takes no wait" in slice_on_cpu("b.layerscope --wait 1").refusal


def test_the_report_and_the_summary_are_those_of_the_file(slice_on_cpu):
    strays = Mesh(
        [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 90), (1, 0, 90), (0, 1, 90)], [[0, 1, 2], [3, 4, 5]]
    )
    save(Mesh.joined([prism(rectangle(0, 0, 10, 10), 40, 50), strays]), Path("stray.stl"))
    for flags, first in (("", 40), ("-o a.goo", 40), ("-o a.goo --layers 46-", 45)):
        record = slice_on_cpu(f"stray.stl --printer mine.toml --json {flags}").report["printer"]
        assert (record["fits"], record["first"], record["last"]) == (True, first, 49)
        assert not flags or record["seconds"] == read_goo(Path("a.goo")).seconds
    outcome = slice_on_cpu("stray.stl --printer mine.toml -o a.goo")
    assert f"1.0 ml of resin, about {round(read_goo(Path('a.goo')).seconds / 60)} min" in outcome.out
    assert "blank layers 1–40 and layers 51–90" in outcome.err


@pytest.mark.parametrize("models", ["part.stl post.stl", "a.layerscope"])
def test_files_that_overlap_are_named(slice_on_cpu, models):
    save(prism(rectangle(1.8, 0, 2.2, 0.2), 0, 0.6), Path("post.stl"))
    save(prism(rectangle(0, 0, 2, 1), 0, 0.4), Path("part.stl"))
    slice_on_cpu("part.stl post.stl --units cm -o a.layerscope")
    warnings = slice_on_cpu(f"{models} --units cm --printer mine.toml -o a.goo").err
    assert "part.stl and post.stl overlap" in warnings and "16.0 mm³ in layers 1-4, at (19, 1," in warnings


@pytest.mark.parametrize("output", ["a.goo", "a.zip", "a.goo --orient"])
def test_a_misfit_is_refused_from_a_few_layers(layerscope, monkeypatch, output):
    counts, real = [], Slicer.slice_groups

    def counting(*arguments, **keywords):
        counts.append(len(stack := real(*arguments, **keywords)))
        return stack

    monkeypatch.setattr(Slicer, "slice_groups", counting)
    outcome = layerscope(
        f"slice part.stl --engine cpu --scale 4 --layer-height 0.01 --printer mine.toml -o {output}"
    )
    assert "mm too" in outcome.refusal and max(counts) < 1600


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o a.ctb", "UVtools"),
        ("-o a.PM5 --format png", "UVtools"),
        ("-o a.cxdlp --format sl1 --printer mars-5", "UVtools"),
        ("-o a.pwmo --printer photon-mono-x", "takes .pwmx files"),
        ("--printer mars-2-pro --transition-layers 4", "holds no transition layers"),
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
        ("--printer sl1 --wait 2", "takes no wait"),
        ("-o a.goo --printer mine.toml --offset -9", "nothing to print"),
    ],
)
def test_refusals(slice_on_cpu, options, message):
    assert message in slice_on_cpu(f"part.stl {options}").refusal
    assert not list(Path().glob("a*"))


def test_what_draining_changes_is_listed_with_its_size_and_place(layerscope):
    cavity, bubble = prism(rectangle(2, 2, 10, 10)[::-1], 2, 8), prism(rectangle(14, 5, 15, 6)[::-1], 4, 5)
    save(Mesh.joined([prism(rectangle(0, 0, 20, 12), 0, 10), cavity, bubble]), Path("sealed.stl"))
    line = "slice sealed.stl --engine cpu --layer-height 1 --drain 2"
    said, report = layerscope(line).out, layerscope(f"{line} --json").report
    assert all(words in said for words in ("2 mm wide, from (", "1.00 mm³ at (14.5, 5.5, 4.5)"))
    assert report["filled"] == [{"place": [14.5, 5.5, 4.5], "volume": 1, "source": "drain"}]
    assert (len(report["drilled"]), report["left_solid"]) == (1, [])


def test_printers_are_listed_under_their_makers_with_their_routes(layerscope):
    lines = [" ".join(line.split()) for line in layerscope("printers").out.splitlines()]
    anycubic = "\n".join(lines[lines.index("Anycubic") : lines.index("Creality")])
    assert "photon-mono-x Anycubic Photon Mono X .pwmx 3840 × 2400" in anycubic
    assert "Photon Mono M5 .sl1, to convert to .pm5 " in anycubic and "Elegoo" not in anycubic
