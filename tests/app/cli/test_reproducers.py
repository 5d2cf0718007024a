import json
from pathlib import Path

import pytest

from tests.app.parts import block_with_hole, save, without_wall


@pytest.fixture
def case(layerscope):
    save(without_wall(block_with_hole(), 0), "secret.stl")
    line = "slice secret.stl --layer-height 0.5 --offset 0.1 --resolution 0.001"
    assert layerscope(f"{line} --layers 3 -o case.layercase").status == 0
    return layerscope(f"{line} --json").report["layers"][2]


@pytest.mark.parametrize("engine", ["gpu", "hybrid"])
def test_it_replays_with_its_settings_and_no_faults_of_a_mesh(layerscope, case, engine):
    report = layerscope(f"slice case.layercase --engine {engine} --fill-holes --json").report
    assert (report["engine"], report["resolution"], report["warnings"]) == (engine, 0.001, [])
    assert (report["layers"], case["state"]) == ([case | {"index": 0, "z": 0.25}], "bridged")
    assert (report["mesh"], report["problems"], report["replay"]["matches"]) == ({}, [], True)
    assert report["replay"]["recorded"]["adapter"]["name"] in report["adapter"]
    assert "matches, byte for byte" in layerscope("slice case.layercase").out
    assert "secret" not in Path("case.layercase").read_text()


def test_a_replay_that_differs_says_so_and_names_the_adapter(layerscope, case):
    stored = json.loads(Path("case.layercase").read_text())
    stored["outcome"] |= {"state": "cpu", "fallback": "budget", "digest": "0" * 64}
    stored["adapter"]["name"] = "Voodoo"
    Path("case.layercase").write_text(json.dumps(stored))
    done = layerscope("slice case.layercase --fill evenodd")
    assert "differs: it is bridged, and was made on the CPU (budget); its rings have other bytes" in done.out
    assert "recorded on Voodoo" in done.err
    assert "in place of yours for fill" in done.err


def test_the_cpu_engine_matches_a_layer_that_the_gpu_gave_up(layerscope, case):
    assert layerscope("slice case.layercase --engine cpu -o cpu.layercase").status == 0
    stored = json.loads(Path("cpu.layercase").read_text())
    stored["outcome"]["fallback"] = "budget"
    Path("cpu.layercase").write_text(json.dumps(stored))
    assert "matches, byte for byte" in layerscope("slice cpu.layercase --engine cpu").out


def test_another_axis_is_named_as_the_cause(layerscope, case):
    assert "Slice it along z, not x." in layerscope("slice case.layercase --axis x").err


def test_a_reproducer_of_a_reproducer_is_the_same_layer(layerscope, case):
    assert layerscope("slice case.layercase -o again.layercase").status == 0
    first, second = (json.loads(Path(f"{name}.layercase").read_text()) for name in ("case", "again"))
    assert second == first | {"index": 0, "z": 0.25}


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("slice part.stl --engine cpu -o new.layercase", "--layers N"),
        ("slice part.stl --layers 1-2 -o new.layercase", "--layers N"),
        ("slice part.stl --engine cpu --layers 99 -o new.layercase", "no layer 99"),
        ("slice part.stl --layers 1 --per-layer -o new.layercase", "does not apply"),
        ("slice case.layercase -o case.layercase", "the model itself"),
        ("slice case.layercase --scale 2", "as it was recorded"),
        ("slice case.layercase part.stl", "alone"),
        ("slice case.layercase -o new.layerscope", "cannot hold a reproducer"),
        ("repair case.layercase -o new.stl", "no mesh"),
    ],
)
def test_refusals(layerscope, slice_on_cpu, line, words):
    slice_on_cpu("part.stl --layers 1 -o case.layercase")
    before = Path("case.layercase").read_bytes()
    assert words in layerscope(line).refusal
    assert (Path("case.layercase").read_bytes(), list(Path().glob("new.*"))) == (before, [])
