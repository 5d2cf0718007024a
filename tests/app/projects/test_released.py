"""What earlier releases wrote. Never write the files in `released` again: they stand for users' own."""

import json
import shutil
from dataclasses import asdict, replace
from pathlib import Path

import pytest

from app.document.preferences import Preferences
from app.kit import make_kit
from app.projects import read_project, write_project
from app.readers.saved import manifest
from gpu_pipeline import InputError, Settings
from tests.app.projects.plates import members, rewrite, sliced

RELEASED = Path(__file__).with_name("released")
FORMER_GAPS = [(10.0, None), (10, None), (0.0, 0), (3.0, 3), (10.5, 10.5)]


def manifest_of(path):
    return json.loads(members(path)[manifest.NAME])


def holds(new, old):
    """Whether all that `old` has is in `new`, which may have more keys at any depth."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    return len(new) == len(old) and all(map(holds, new, old)) if isinstance(old, list) else new == old


def with_new_gap_key(stored, limit):
    del stored["settings"]["max_gap"]
    stored["settings"]["gap_limit"] = limit
    return stored


@pytest.mark.parametrize("name", ["by-hand", "kit", "kit-edited", "resin", "uneven"])
def test_a_project_is_written_back_with_all_that_it_held(name, tmp_path):
    released, again = RELEASED / f"{name}.layerscope", tmp_path / "again.layerscope"
    shutil.copy(released, again)
    write_project(read_project(again), again)
    before, after = with_new_gap_key(manifest_of(released), None), manifest_of(again)
    assert holds(after, before | {"version": 2})
    assert members(again) | {manifest.NAME: b""} == members(released) | {manifest.NAME: b""}


@pytest.mark.parametrize(
    ("name", "layers", "first", "last"),
    [("by-hand", 44, 412.495, 89.79), ("kit", 10, 3736.61, 176.588), ("uneven", 15, 394.962, 165.944)],
)
def test_a_project_gives_the_layers_that_it_gave_then(name, layers, first, last):
    areas = sliced(read_project(RELEASED / f"{name}.layerscope")).areas
    assert (len(areas), areas[0], areas[-1]) == pytest.approx((layers, first, last), abs=0.01)


def test_a_kit_has_the_dowels_that_it_had_then_with_those_edited_by_hand(tmp_path):
    write_project(read_project(RELEASED / "kit-edited.layerscope"), again := tmp_path / "again.layerscope")
    for saved in map(read_project, (RELEASED / "kit-edited.layerscope", again)):
        kit = make_kit(sliced(saved), saved.kit)
        assert [(one.x, one.y, one.first, one.last, one.added) for one in kit.dowels] == [
            (0.806, 1.611, 0, 9, None),
            (5.169, 10.338, 0, 6, None),
            (18, -9, 0, 3, 0),
        ]
        assert {one["kind"] for one in kit.problems.records()} == {"exposed_dowel"}


def test_a_kit_that_had_no_pins_will_hide_their_ends(tmp_path):
    project = Path(shutil.copy(RELEASED / "kit.layerscope", tmp_path))
    rewrite(project, lambda plain, _: plain["kit"].update(pins=None))
    write_project(read_project(project), project)
    assert read_project(project).kit.hide_ends


@pytest.mark.parametrize(("name", "gap"), [("first", 3), ("resin", None)])
def test_a_window_s_file_is_written_back_with_all_that_it_held(name, gap, tmp_path):
    released = RELEASED / f"window-{name}.json"
    loaded, before = Preferences.load(released), json.loads(released.read_text())
    assert loaded.settings == Settings(**before["settings"] | {"max_gap": gap})
    if printer := before.pop("printer", None):
        # The rest of a printer is read from its own file, which may have been corrected.
        assert asdict(loaded.printer.settings).items() >= printer["settings"].items()
        assert loaded.printer.name == printer["name"]
    loaded.save(tmp_path / "window.json")
    after = json.loads((tmp_path / "window.json").read_bytes())
    for key, part in with_new_gap_key(before, gap).items():
        assert after[key].items() >= part.items() if isinstance(part, dict) else after[key] == part


@pytest.mark.parametrize(("stored", "meant"), FORMER_GAPS)
def test_a_former_gap_of_10_is_automatic_and_any_other_stays(stored, meant, tmp_path):
    project = Path(shutil.copy(RELEASED / "kit.layerscope", tmp_path))
    rewrite(project, lambda plain, _: plain["settings"].update(max_gap=stored))
    (window := tmp_path / "window.json").write_text(
        json.dumps({"version": 1, "settings": {"max_gap": stored}})
    )
    assert read_project(project).settings.max_gap == Preferences.load(window).settings.max_gap == meant


@pytest.mark.parametrize("gap", [None, 0.0, 10.0, 11.0])
def test_any_gap_that_is_stored_now_comes_back(gap, tmp_path):
    saved, project = read_project(RELEASED / "kit.layerscope"), tmp_path / "p.layerscope"
    write_project(saved.with_settings(max_gap=gap), project)
    Preferences(Settings(max_gap=gap)).save(window := tmp_path / "window.json")
    assert read_project(project).settings == replace(saved.settings, max_gap=gap)
    assert Preferences.load(window).settings.max_gap == gap


@pytest.mark.parametrize("gap", [-1, "wide", [10]])
def test_a_stored_gap_that_is_no_length_is_damage(gap, tmp_path):
    project = Path(shutil.copy(RELEASED / "kit.layerscope", tmp_path))
    rewrite(project, lambda plain, _: with_new_gap_key(plain, gap))
    with pytest.raises(InputError, match="damaged"):
        read_project(project)
