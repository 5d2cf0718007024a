import json
import threading
from pathlib import Path

import numpy as np
import pytest

from app import mesh_report
from app.projects import merging
from app.writers import export
from gpu_pipeline import Mesh, Settings, Slicer
from tests.app.parts import block_with_hole, prism, rectangle, save, without_wall
from tests.gpu_pipeline.crowds import SPOT, fan, mesh_of


def areas(outcome):
    return [layer["area"] for layer in outcome.report["layers"]]


@pytest.fixture
def file_in_millimetres():
    """A 3MF, which declares its unit, of a 10 mm square beside part.stl."""
    model = prism(rectangle(-20, 0, -10, 10), 0, 2)
    with Slicer() as slicer:
        return export(slicer.slice(model, Settings(engine="cpu")), "square.3mf", model=model).path


@pytest.mark.parametrize("engine", ["gpu", "hybrid", "cpu"])
def test_the_report_of_each_engine(layerscope, engine):
    report = layerscope(f"slice part.stl --layer-height 2 --engine {engine} --json").report
    source = "cpu" if engine == "cpu" else "gpu"
    assert (report["format"], report["engine"], report["reason"], report["reused"]) == (
        1,
        engine,
        None,
        False,
    )
    assert bool(report["adapter"]) == (engine != "cpu")
    assert (report["triangles"], report["size"], report["volume"]) == (24, [20, 10, 4], 736)
    assert report["warnings"] == []
    assert report["timings_ms"]["load"] > 0 and report["timings_ms"]["slice"] > 0
    assert report["timing_clocks"].keys() == report["timings_ms"].keys()
    assert (report["counts"]["segments"], report["counts"]["points"]) == (32, 16)
    figures = {"area": 184, "outers": 1, "holes": 1, "source": source, "reason": None, "fallback": None}
    figures["state"] = source
    assert report["layers"] == [{"index": n, "z": 1 + 2 * n, "thickness": 2, **figures} for n in (0, 1)]
    assert report["problems"] == []


def test_the_summary_names_what_was_sliced_and_flagged(layerscope):
    save(without_wall(block_with_hole(), x=20), "open.stl")
    status, out, _ = layerscope("slice open.stl --layer-height 1 --check -o masks --format png")
    rows = {line[:10].strip(): line[12:] for line in out.splitlines()}
    assert status == 0
    assert rows["Model"] == "open.stl: 22 triangles, 20 × 10 × 4 mm"
    assert rows["Layers"] == "4 of 1 mm, 736.00 mm³ in all"
    assert rows["Engine"].startswith("gpu on ")
    assert rows["Open"] == "layers 1-4" and "On the CPU" not in rows
    assert rows["Islands"] == rows["Empty"] == "none"
    assert rows["Wrote"] == "masks (4 files)"


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ("--first-layer-height 3", [184, 184]),
        ("--fill negative", [0] * 4),
        ("--scale 0.5", [46] * 2),
        ("--units cm --layer-height 20", [18400] * 2),
        ("--axis x --layer-height 10", [24, 40]),
        ("--closing 2.5", [200] * 4),
        ("--offset -6", [0] * 4),
        ("--resolution 2 --layer-height 4", [184]),
    ],
)
def test_options_reach_the_slicer(slice_on_cpu, options, wanted):
    assert areas(slice_on_cpu(f"part.stl --json {options}")) == pytest.approx(wanted, abs=0.05)


def test_a_flagged_layer_says_where(slice_on_cpu):
    save(without_wall(prism(rectangle(0, 0, 4, 3), 0, 1), x=4), "open.stl")
    bridged = slice_on_cpu("open.stl --json").report
    (layer,) = bridged["layers"]
    assert layer["reason"] and layer["fallback"]["kind"] == "open"
    assert sorted(layer["fallback"]["places"]) == sorted(layer["fallback"]["bridges"][0]) == [[4, 0], [4, 3]]
    assert (bridged["mesh"]["bodies"], bridged["mesh"]["open_edges"]) == (1, 4)
    (layer,) = slice_on_cpu("open.stl --json --max-gap 2").report["layers"]
    assert (layer["area"], layer["fallback"]["bridges"], len(layer["fallback"]["open_chains"])) == (0, [], 1)


def test_an_inside_out_file_does_not_cancel_another(slice_on_cpu):
    block = prism(rectangle(0, 0, 30, 10), 0, 4)
    save(Mesh(block.vertices, block.faces[:, ::-1]), "inverted.stl")
    assert areas(slice_on_cpu("part.stl inverted.stl --json")) == [300] * 4


def test_a_slice_with_nothing_in_it_says_so(slice_on_cpu):
    assert slice_on_cpu("part.stl --offset -6 --json").report["warnings"] == ["Every layer is empty."]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--min-wall 1", "need --check"),
        ("-o - --format csv", "go to files"),
        ("-o /dev/stdout --format csv", "go to files"),
    ],
)
def test_options_that_would_not_do_what_they_seem_to_are_refused(slice_on_cpu, options, words):
    assert words in slice_on_cpu(f"part.stl {options}").refusal


def test_check_gives_what_each_layer_adds_and_removes(slice_on_cpu):
    save(Mesh.joined([prism(rectangle(0, 0, 9, 2), 0, 1), prism(rectangle(4, 0, 10, 2), 1, 2)]), "step.stl")
    layers = slice_on_cpu("step.stl --check --json").report["layers"]
    assert [(layer["added_area"], layer["removed_area"]) for layer in layers] == [(0, 0), (2, 8)]


def test_check_adds_its_figures(slice_on_cpu):
    parts = [
        (rectangle(0, 0, 10, 10), 0, 1),
        (rectangle(0, 0, 13, 10), 1, 2),
        (rectangle(0, 0, 0.3, 10), 3, 4),
    ]
    save(Mesh.joined([prism(*part) for part in parts]), "tower.stl")

    def column(name, options=""):
        return [layer[name] for layer in slice_on_cpu(f"tower.stl --json --check {options}").report["layers"]]

    assert column("islands") == [0, 0, 0, 1]
    assert column("overhang_area") == pytest.approx([0, 20, 0, 3], abs=0.01)
    assert column("overhang_area", "--overhang-angle 0") == pytest.approx([0, 30, 0, 3], abs=0.01)
    assert column("thin_wall_area") == pytest.approx([0, 0, 0, 3], abs=0.01)
    assert column("thin_wall_area", "--min-wall 0.2") == [0] * 4
    assert slice_on_cpu("tower.stl --json --check").report["empty_layers"] == [2]
    assert "1 in layer 4" in slice_on_cpu("tower.stl --check").out
    assert "islands" not in slice_on_cpu("tower.stl --json").report["layers"][0]


def test_repair_is_said_aloud_and_can_be_switched_off(slice_on_cpu):
    box = prism(rectangle(0, 0, 9, 9), 0, 1)
    on_wall = (box.vertices[box.faces, 0] == 9).all(axis=1, keepdims=True)
    save(Mesh(box.vertices, np.where(on_wall, box.faces[:, ::-1], box.faces)), "flipped.stl")
    repaired, left = (slice_on_cpu(f"flipped.stl --json {flag}").report for flag in ("", "--no-repair"))
    assert repaired["warnings"] and repaired["layers"][0]["fallback"] is None
    assert left["mesh"]["flipped_faces"] == 2 and left["layers"][0]["fallback"]["kind"] == "open"


def test_several_models_unite_with_options_between_them(slice_on_cpu):
    save(prism(rectangle(15, 0, 25, 10), 0, 2), "more.stl")
    outcome = slice_on_cpu("part.stl --json more.stl")
    assert areas(outcome) == [234, 234, 184, 184]
    assert outcome.report["mesh"]["bodies"] == 3


def test_units_apply_only_to_files_that_declare_none(slice_on_cpu, file_in_millimetres):
    alone = slice_on_cpu(f"{file_in_millimetres} --units cm --json")
    assert areas(alone) == [100, 100]
    assert "--units cm was ignored" in alone.report["warnings"][0]
    mixed = slice_on_cpu(f"part.stl {file_in_millimetres} --units cm --json")
    assert areas(mixed) == [18500] * 2 + [18400] * 38
    assert [warning.partition(":")[0] for warning in mixed.report["warnings"]] == ["square.3mf"]


def test_a_tiny_model_gets_a_hint(slice_on_cpu):
    save(prism(rectangle(0, 0, 1, 1.5), 0, 1), "inches.stl")
    save(prism(rectangle(0, 0, 0.02, 0.03), 0, 0.01), "metres.stl")
    assert "warning: The model is so small that it may be in inches" in slice_on_cpu("inches.stl").err
    assert slice_on_cpu("inches.stl --units mm").err == slice_on_cpu("inches.stl --scale 25.4").err == ""
    assert "too thin" in (refusal := slice_on_cpu("metres.stl").refusal) and "--units m." in refusal


def test_the_device_starts_while_the_file_is_read(slice_on_cpu, monkeypatch):
    meeting, read_model = threading.Barrier(2, timeout=30), merging.load_file
    monkeypatch.setattr(Slicer, "warm_up", lambda *_: meeting.wait())
    monkeypatch.setattr(merging, "load_file", lambda *a, **k: (meeting.wait(), read_model(*a, **k))[1])
    assert slice_on_cpu("part.stl").status == 0


def test_the_mesh_is_inspected_while_it_is_sliced(slice_on_cpu, monkeypatch):
    meeting, inspect, slice_model = (
        threading.Barrier(2, timeout=30),
        mesh_report.inspect_mesh,
        Slicer.slice_groups,
    )
    monkeypatch.setattr("app.job.findings.inspect_mesh", lambda *a: (meeting.wait(), inspect(*a))[1])
    monkeypatch.setattr(Slicer, "slice_groups", lambda *a: (meeting.wait(), slice_model(*a))[1])
    assert slice_on_cpu("part.stl --json").report["mesh"]["bodies"] == 2


def test_a_json_file_is_the_printed_report_with_rings(slice_on_cpu):
    save(without_wall(block_with_hole(), x=20), "open.stl")
    printed = slice_on_cpu("open.stl --json -o open.JSON").report
    written = json.loads(Path("open.JSON").read_text())
    assert [len(layer.pop("rings")) for layer in written["layers"]] == [2] * 4
    assert written == printed
    assert "were bridged in layers 1-4" in printed["warnings"][-1]


@pytest.mark.parametrize(
    ("options", "files"),
    [
        ("-o a.svg --tile 2", ["a.svg"]),
        ("-o a.3mf", ["a.3mf"]),
        ("-o a.txt --format cli", ["a.txt"]),
        ("-o a.dxf --per-layer --layers 2-3", ["a/layer-0002.dxf", "a/layer-0003.dxf"]),
        ("-o a/ --format png --layers 3-", ["a/layer-0003.png", "a/layer-0004.png"]),
        ("-o a.png --layers 2 --no-antialias --pixel-size 1 --image-size 40x30", ["a.png"]),
        ("-o a.zip --format svg", ["a.zip"]),
    ],
)
def test_exports_land_where_they_are_sent(slice_on_cpu, options, files):
    assert slice_on_cpu(f"part.stl {options}").status == 0
    assert sorted(path.as_posix() for path in Path().rglob("*.*")) == [*files, "part.stl"]


def test_an_export_never_replaces_its_model(slice_on_cpu, file_in_millimetres):
    before = file_in_millimetres.read_bytes()
    assert "is the model itself" in slice_on_cpu(f"square.3mf -o ../{Path.cwd().name}/square.3mf").refusal
    assert file_in_millimetres.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "MODEL"),
        ("missing.stl", "missing.stl"),
        ("part.stl --layer-hight 1", "--layer-hight"),
        ("part.stl --layer-height 0", "layer height"),
        ("part.stl --layer-height nan", "layer height"),
        ("part.stl --layer-height 0,2", "'0,2'"),
        ("part.stl --layer-height 0.000001", "limit of 100,000 layers"),
        ("part.stl --engine gpu --adapter no-such", "No adapter matches"),
        ("part.stl --units ft", "'ft'"),
        ("part.stl --layers 2", "needs -o"),
        ("part.stl -o a.svg --layers 0", "counted from 1"),
        ("part.stl -o a.svg --layers 3-2", "lowest first"),
        ("part.stl -o a.svg --layers 2-9", "no layer 9"),
        ("part.stl -o a.svg --layers 9-", "no layer 9"),
        ("part.stl -o a.svg --no-antialias", "--no-antialias does not apply to the svg"),
        ("part.stl -o a.zip --image-size 40", "3840x2400"),
        ("missing.stl -o a.gcode", "format of a.gcode"),
        ("missing.stl -o nowhere/a.svg", "no folder"),
    ],
)
def test_bad_input_gets_one_line_and_status_two(slice_on_cpu, arguments, message):
    assert message in slice_on_cpu(arguments).refusal
    assert [path.name for path in Path().iterdir()] == ["part.stl"]


def test_a_false_island_above_an_open_layer_does_not_look_clean(slice_on_cpu):
    square = rectangle(0, 0, 30, 30)
    save(Mesh.joined([without_wall(prism(square, 0, 1), 30), prism(square, 1, 3)]), "torn.stl")
    layers = slice_on_cpu("torn.stl --check --max-gap 1 --json").report["layers"]
    assert [(one["islands"], bool(one["check_reason"])) for one in layers] == [
        (0, False),
        (1, True),
        (0, False),
    ]
    assert (
        "layer 2: Compared with the layer below"
        in slice_on_cpu("torn.stl --check --max-gap 1 -o torn.csv").out
    )
    assert "Compared with the layer below" in Path("torn.csv").read_text().splitlines()[2]


def test_the_summary_and_the_report_say_where_the_gpu_gave_up_and_on_what_number(layerscope):
    save(mesh_of(fan()), "fan.stl")
    _, out, _ = layerscope("slice fan.stl --layer-height 1 -o fan.json")
    report = json.loads(Path("fan.json").read_text())
    (layer,), (problem,) = report["layers"], (one for one in report["problems"] if one["kind"] == "gave_up")
    fallback = layer["fallback"]
    assert (layer["state"], fallback["measure"], fallback["limit"]) == ("cpu", "segments in one cell", 4096)
    assert fallback["places"] == [problem["place"][:2]] == [SPOT.tolist()]
    assert (
        f"{fallback['amount']:,} segments meet one cell" in out and "4,096. The place is (13.7, -6.2)." in out
    )
