import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from app.document.preferences import Preferences
from app.plate.export_options import ExportChoices
from app.plate.settings import Checks
from app.printers import load_printer
from gpu_pipeline import InputError, Settings
from viewer.scene import Display


def test_everything_comes_back(tmp_path):
    saved = Preferences(
        Settings(layer_height=0.05, fill="evenodd", offset=-0.1),
        Checks(frozenset({"islands", "empty"}), {"min_wall": 0.8}),
        Display(contours=True),
        "light",
        ["/parts/歯車.stl", "/parts/not-unicode-\udcff.stl"],
        {"panels": "AAAA"},
        np.float64(2.5),
        ExportChoices(format="png", per_layer=True, zipped=True, image_size=(30, 40)),
    )
    saved.save(tmp_path / "new" / "window.json")
    assert Preferences.load(tmp_path / "new" / "window.json") == saved
    assert pickle.loads(pickle.dumps(replace(saved))) == saved


def test_a_file_of_the_first_release_is_read_whole_and_written_back_with_all_it_held(tmp_path):
    released = Path(__file__).with_name("window-version-1.json")
    stored, loaded = json.loads(released.read_text()), Preferences.load(released)
    assert loaded.settings == Settings(**stored["settings"])
    assert (len(loaded.checks.kinds), loaded.checks.limits_of("overhangs")) == (6, {"overhang_angle": 30})
    loaded.save(tmp_path / "window.json")
    written = json.loads((tmp_path / "window.json").read_text())
    stored["settings"]["gap_limit"] = stored["settings"].pop("max_gap")
    for name, part in stored.items():
        assert written[name].items() >= part.items() if isinstance(part, dict) else written[name] == part


def test_missing_and_unknown_fields_are_no_fault(tmp_path):
    (tmp_path / "window.json").write_text(
        json.dumps({"version": 1, "settings": {"axis": "x", "later": 1}, "kit": None})
    )
    assert Preferences.load(tmp_path / "window.json") == Preferences(Settings(axis="x"))


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\xff\xfe\x00garbage",
        b'{"version": 1, "sett',
        b"[]",
        b'{"version": 99}',
        b'{"version": 1, "settings": {"layer_height": -1}}',
        b'{"version": 1, "settings": {"layer_height": "thin"}}',
        b'{"version": 1, "settings": []}',
        b'{"version": 1, "checks": {"kinds": ["nonsense"]}}',
        b'{"version": 1, "theme": "pink"}',
        b'{"version": 1, "recent": 3}',
        b'{"version": 1, "least_area": "small"}',
        b'{"version": 1, "least_area": NaN}',
        b'{"version": 1, "checks": []}',
        b'{"version": 1, "checks": {"min_wall": "thin"}}',
        b'{"settings": {}}',
        b'{"version": 1, "export": {"pixel_size": 0}}',
    ],
)
def test_damage_is_one_error_that_names_the_file(tmp_path, content):
    (tmp_path / "window.json").write_bytes(content)
    with pytest.raises(InputError, match=r"window\.json"):
        Preferences.load(tmp_path / "window.json")


def test_recent_files_are_few_newest_first_and_never_twice(tmp_path):
    preferences = Preferences()
    for number in [*range(12), 5]:
        preferences.note_opened(tmp_path / str(number))
    assert preferences.recent == [str(tmp_path / str(number)) for number in (5, 11, 10, 9, 8, 7, 6, 4, 3, 2)]


def test_a_printer_that_was_given_by_its_path_does_not_become_a_built_in_one_of_that_name(tmp_path):
    (tmp_path / "saturn.toml").write_text('format = "sl1"\npixels = [400, 200]\nsize = [40, 30, 50]\n')
    own, built_in = load_printer(tmp_path / "saturn.toml"), load_printer("saturn")
    for stored, wanted in ((own, own), (replace(built_in, pixels=(9, 9)), built_in)):
        Preferences(printer=stored).save(tmp_path / "window.json")
        assert Preferences.load(tmp_path / "window.json").printer == wanted
