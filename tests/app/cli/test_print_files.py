import base64
import io
import json
import zipfile
from pathlib import Path

import pytest
from PIL import Image

from app.job import run
from app.plate.kit_options import KitOptions
from app.printers import load_printer
from app.projects import project_of
from gpu_pipeline import InputError, Mesh
from tests.app.parts import prism, rectangle, save
from tests.app.readers.print_files import lopsided, patched, written


@pytest.fixture(autouse=True)
def files(folder_with_part):
    save(lopsided(), Path("model.stl"))
    return written(".", "goo"), written(".", "ctb", False)


@pytest.mark.parametrize("engine", ["gpu", "hybrid", "cpu"])
def test_the_report_has_the_layers_their_problems_and_the_file(layerscope, engine):
    report = layerscope(f"slice part.goo --check --json --engine {engine}").report
    assert (report["engine"], report["triangles"], report["mesh"], report["warnings"]) == (
        engine,
        0,
        {},
        [],
    )
    assert {layer["source"] for layer in report["layers"]} == {"cpu" if engine == "cpu" else "gpu"}
    assert all("trap_area" in layer for layer in report["layers"])
    (island,) = (one for one in report["problems"] if one["kind"] == "island")
    assert (island["first"], island["amount"]) == (4, pytest.approx(4, abs=0.05))
    file = report["printer_file"]
    assert (file["printer"], file["screen"], file["settings"]["lift"]) == ("Small <b>", [20, 14], 5)
    assert Image.open(io.BytesIO(base64.b64decode(file["preview"].partition(",")[2]))).size == (290, 290)

    from_python = run(project_of(["part.goo"]).with_settings(check=True, engine=engine)).report
    for name in ("layers", "problems", "printer_file", "volume"):
        assert json.loads(json.dumps(from_python[name])) == report[name]


def test_the_summary_and_exports(layerscope):
    outcome = layerscope("slice part.goo --engine cpu --layers 5 -o layer.svg")
    for words in (
        "part.goo: a printer file",
        "8 of 0.25 mm",
        "Small <b>",
        "32 s for 5 layers",
        "5 mm at 65 mm/min",
    ):
        assert words in outcome.out
    assert (outcome.status, outcome.err) == (0, "")
    assert Path("layer.svg").read_text().count("M") >= 3
    assert layerscope("slice part.goo --engine cpu -o masks.zip").status == 0
    assert len(zipfile.ZipFile("masks.zip").namelist()) == 8


@pytest.mark.parametrize(
    ("line", "words"),
    [
        *(
            (f"slice part.goo {flags}", f"layers are finished, so {flags.split()[0]} does not apply")
            for flags in (
                "--layer-height 0.2",
                "--hollow 1",
                "--scale 2",
                "--printer sl1",
                "--sink 0",
                "--kerf 1",
                "--no-repair",
            )
        ),
        ("part.goo --orient", "--orient does not apply"),
        ("compare part.goo part.ctb --offset 1", "--offset does not apply"),
        ("slice part.goo model.stl", "opens alone"),
        ("slice part.goo part.ctb", "opens alone"),
        ("slice part.goo -o out.stl", "holds no mesh"),
        ("slice part.goo -o out.3mf", "holds no mesh"),
        ("slice part.goo -o out.ctb", "its own pixels and settings would be lost"),
        ("slice part.goo --engine cpu -o out.layerscope", "cannot hold a printer file"),
        ("slice part.goo --layers 1 -o out.layercase", "cut of a mesh"),
        ("repair part.goo -o out.stl", "no mesh"),
    ],
)
def test_what_needs_a_mesh_is_refused(layerscope, line, words):
    assert words in layerscope(line).refusal
    assert not list(Path().glob("out.*"))


def test_python_refuses_the_same():
    project = project_of(["part.goo"]).with_settings(engine="cpu")
    for changed in (
        project.with_settings(hollow=1),
        project.with_printer(load_printer("sl1")),
        project.with_kit(KitOptions()),
    ):
        with pytest.raises(InputError, match="layers are finished"):
            run(changed)
    with pytest.raises(InputError, match="layers are finished"):
        project_of(["part.goo"], scale=2)
    for wanting_a_mesh in (project.as_model, lambda: run(project).solid):
        with pytest.raises(InputError, match="no mesh"):
            wanting_a_mesh()


def test_damage_that_only_decoding_finds_names_the_file_and_the_layer(layerscope, files):
    patched(files[0], 195_477 + 75, "B", 7)
    for line in ("slice part.goo", "compare model.stl part.goo"):
        assert layerscope(f"{line} --engine cpu").refusal.endswith(
            "error: part.goo: Layer 1 is damaged: its checksum is wrong. Copy or slice the file again."
        )


@pytest.mark.parametrize("pair", ["model.stl part.goo", "part.ctb model.stl", "part.goo part.ctb"])
def test_a_file_is_fitted_to_its_model_and_equals_it(layerscope, pair):
    report = layerscope(f"compare {pair} --json").report
    assert (report["engine"], report["tolerance"], report["differences"]) == ("gpu", 0.1, [])
    assert report["first"]["layers"] == report["second"]["layers"] == 8
    for name, side in zip(pair.split(), ("first", "second"), strict=True):
        shift = [56, 24] if "model" in pair and "model" not in name else [0, 0]
        assert report[side]["shift"] == pytest.approx(shift, abs=0.05)


def test_a_change_that_moves_the_middle_is_the_only_difference(layerscope):
    save(Mesh.joined([lopsided(), prism(rectangle(44, 20, 47, 22), 0, 1)]), Path("new.stl"))
    outcome = layerscope("compare part.goo new.stl --engine cpu --json")
    (difference,) = json.loads(outcome.out)["differences"]
    assert (outcome.status, difference["kind"], difference["amount"]) == (3, "only_second", pytest.approx(6))
    assert difference["place"][:2] == pytest.approx([45.5, 21], abs=1)


def test_the_other_hand_differs(layerscope, files):
    patched(files[0], 195_318, "?", False)
    assert layerscope("compare part.goo model.stl --engine cpu").status == 3


def test_a_supported_print_equals_the_model_with_the_same_options(layerscope):
    flags = "--printer mars-2-pro --supports light --layer-height 0.2 --engine cpu"
    assert layerscope(f"slice model.stl {flags} -o held.ctb").status == 0
    assert layerscope(f"compare held.ctb model.stl {flags}").status == 0
    bare = layerscope("compare held.ctb model.stl --engine cpu")
    assert bare.status == 3 and "If its part is raised on supports, compare it with its project" in bare.err


def test_a_model_that_is_lower_for_another_cause_is_not_taken_for_unsupported(layerscope):
    outcome = layerscope("compare part.goo model.stl --scale 0.4 --engine cpu")
    assert (outcome.status, outcome.err) == (3, "")
