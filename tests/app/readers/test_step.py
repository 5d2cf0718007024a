import shlex
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from app.readers import step
from app.readers.step import merging
from gpu_pipeline import CancelledError, CancelToken
from tests.app.readers.files import BOX_VOLUME, Gltf, box, volume
from tests.app.readers.step_files import COUNTERSINK_VOLUME, assembly, countersink, step_box

needs_extra = pytest.mark.skipif(find_spec("cascadio") is None, reason="needs the step extra")


@pytest.fixture
def converter(monkeypatch):
    """Puts a script in the place of cascadio."""
    monkeypatch.setattr(step, "find_spec", lambda _: True)
    return lambda script: monkeypatch.setattr(step, "_CONVERT", script)


@needs_extra
@pytest.mark.parametrize(("prefix", "mm"), [(".MILLI.", 1), (".CENTI.", 10)])
def test_a_solid_in_its_own_unit_with_z_up(read, capfd, prefix, mm):
    model = read("деталь.STP", b"\xef\xbb\xbf" + step_box(prefix))
    assert model.solid.bounds[1] == pytest.approx(np.multiply([10.5, 20, 30], mm))
    assert volume(model.solid) == pytest.approx(BOX_VOLUME * mm**3)
    assert (model.declares_units, model.warnings, capfd.readouterr().out) == (True, (), "")


@pytest.mark.parametrize(
    ("installed", "command"),
    [
        ("pip", "{} -m pip install cascadio"),
        ("uv-receipt.toml", "uv pip install --python {} cascadio"),
        ("pipx_metadata.json", "pipx inject layerscope cascadio"),
    ],
)
def test_without_the_extra_the_command_for_this_python_is_given(
    refusal, monkeypatch, tmp_path, installed, command
):
    (prefix := tmp_path / "layerscope").mkdir()
    (prefix / installed).touch()
    monkeypatch.setattr(step, "find_spec", lambda name: name == installed or None)
    monkeypatch.setattr(sys, "prefix", str(prefix))
    monkeypatch.setattr(sys, "executable", "/my tools/python")
    advice = refusal("a.step", step_box()).partition("Install it with: ")[2]
    assert shlex.split(advice) == [word.format(sys.executable) for word in command.split()]


def test_a_cut_off_file_and_a_crash(refusal, converter):
    converter("raise SystemExit(139)")
    assert "cut off" in refusal("a.step", step_box()[:-200])
    assert "damaged" in refusal("a.step", step_box())


def test_the_converter_s_complaints_become_a_warning(read, converter, capfd):
    converter(f"open('model.glb', 'wb').write({Gltf(*box()).glb()!r}); print('*** ERR StepReaderData')")
    assert "damaged" in read("a.step", step_box()).warnings[0]
    assert capfd.readouterr().out == ""


def test_cancelling_ends_the_converter(read, converter, monkeypatch):
    converter("import time; time.sleep(600)")
    cancel, start = CancelToken(), step.subprocess.Popen
    monkeypatch.setattr(
        step.subprocess, "Popen", lambda *args, **named: cancel.cancel() or start(*args, **named)
    )
    with pytest.raises(CancelledError):
        read("a.step", step_box(), cancel=cancel)


@needs_extra
@pytest.mark.parametrize("turn", [(0, 0, 0), (0, 0, 0.3), (0.4, -1.1, 0.7)])
@pytest.mark.parametrize("round_off", [3e-14, 2e-10])
def test_round_off_loses_no_cone_however_the_part_lies(read, turn, round_off):
    model = read("a.step", countersink(Rotation.from_rotvec(turn), round_off))
    assert (volume(model.solid), model.warnings) == (pytest.approx(COUNTERSINK_VOLUME, rel=0.005), ())


@needs_extra
def test_a_solid_that_comes_out_open_is_named(read):
    (warning,) = read("a.step", step_box(sides=5)).warnings
    assert "'box' came out open, along 4 edges" in warning


@needs_extra
@pytest.mark.parametrize("form", ["file", "managed", "document"])
def test_parts_are_read_from_their_own_files_in_their_own_units(read, tmp_path, form):
    (tmp_path / "Parts").mkdir()
    (tmp_path / "Parts" / "pair.stp").write_bytes(assembly([("ü's.stp", 0), ("../big.stp", 20)], form))
    (tmp_path / "Parts" / "Ü's.STP").write_bytes(step_box())
    (tmp_path / "big.stp").write_bytes(step_box(".CENTI."))
    model = read("a.step", assembly([("parts\\pair.stp", 100), ("parts/pair.stp", 1000)], form))
    assert model.solid.bounds == pytest.approx(np.array([[100, 0, 0], [1125, 200, 300]]), abs=1e-3)
    assert (volume(model.solid), model.warnings) == (pytest.approx(2002 * BOX_VOLUME, rel=1e-5), ())


@needs_extra
def test_parts_that_cannot_be_had_are_named_and_none_is_read_from_elsewhere(read, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    for path in (tmp_path / "outside.stp", home / "box.stp"):
        path.write_bytes(step_box())
    (home / "link.stp").symlink_to(tmp_path / "outside.stp")
    (home / "loop.stp").write_bytes(assembly([("a.step", 0)]))
    (home / "half.stp").write_bytes(step_box()[:-200])
    missing = ["gone.stp", "../outside.stp", "link.stp", str(tmp_path / "outside.stp")]
    names = ["box.stp", "loop.stp", "half.stp", *missing]
    model = read("home/a.step", assembly([(name, 20 * index) for index, name in enumerate(names)]))
    assert volume(model.solid) == pytest.approx(BOX_VOLUME)
    damaged, cycle, not_found = model.warnings[:3]
    assert "'half.stp'" in damaged and "cut off" in damaged
    assert "'a.step'" in cycle and "cycle" in cycle
    assert all(name[:40] in not_found for name in missing)


@needs_extra
def test_a_part_named_on_its_author_s_disk_is_sought_beside_the_assembly(read, refusal, tmp_path):
    content = assembly([("C:\\work\\box.stp", 0)])
    assert "box.stp" in refusal("a.step", content)
    (tmp_path / "box.stp").write_bytes(step_box())
    model = read("a.step", content)
    assert volume(model.solid) == pytest.approx(BOX_VOLUME) and "beside" in model.warnings[0]


@needs_extra
def test_a_file_that_is_attached_to_a_solid_adds_nothing(read, tmp_path):
    (tmp_path / "stock.stp").write_bytes(step_box(".CENTI."))
    model = read("a.step", step_box(attached="stock.stp"))
    assert (volume(model.solid), model.warnings) == (pytest.approx(BOX_VOLUME), ())


def test_files_may_nest_only_so_deep(refusal, converter, tmp_path, monkeypatch):
    converter("")
    monkeypatch.setattr(merging, "MAX_DEPTH", 2)
    for level in range(3):
        (tmp_path / f"{level}.stp").write_bytes(assembly([(f"{level + 1}.stp", 0)]))
    assert "limit of 2" in refusal("a.step", assembly([("0.stp", 0)]))
