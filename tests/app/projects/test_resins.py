import json

import pytest

from app.cli import main
from app.document.preferences import Preferences
from app.printers import load_printer
from app.projects import (
    SavedProject,
    delete_resin,
    load_resin,
    read_project,
    rename_resin,
    save_resin,
    saved_resins,
)
from app.projects.resins import resin_folder
from gpu_pipeline import InputError, LayerscopeError
from tests.pictures import block, save

MARS = load_printer("mars-5")
GREY = (
    SavedProject()
    .with_printer(MARS.with_settings(exposure=3.1, lift=7))
    .with_settings(layer_height=0.1, elephant_foot=0.15, shrinkage=1.5, shrinkage_z=0)
)


def names(printer=MARS):
    return [one.name for one in saved_resins(printer)[0]]


def written(content):
    resin_folder(MARS).mkdir(parents=True, exist_ok=True)
    (path := resin_folder(MARS) / "Mine.toml").write_bytes(content)
    return path


def test_any_name_is_kept_within_the_printer_s_folder():
    given = ["../up", "50/50 %41", "a:b?", "CON", "Grau ä.", "<b>&"]
    for name in given:
        assert save_resin(name, GREY) == load_resin(name.upper(), MARS)
    assert names() == sorted(given, key=str.casefold) and names(load_printer("sl1")) == []
    assert len(list(resin_folder(MARS).parent.rglob("*"))) == len(given) + 1
    assert SavedProject().with_printer(MARS).with_resin(load_resin("con", MARS)) == GREY
    for bad in ("", " ", "None", "a\0", "a" * 61):
        with pytest.raises(InputError, match="name"):
            save_resin(bad, GREY)


def test_saving_and_renaming_replace_a_resin_whatever_its_case():
    save_resin("grey", GREY.with_settings(layer_height=0.03))
    save_resin("Grey", GREY)
    save_resin("Clear", GREY.with_settings(layer_height=0.02))
    assert names() == ["Clear", "Grey"] and load_resin("grey", MARS).values["layer_height"] == 0.1
    rename_resin("clear", "GREY", MARS)
    rename_resin("grey", "grey", MARS)
    assert names() == ["grey"] and load_resin("grey", MARS).values["layer_height"] == 0.02
    with pytest.raises(InputError, match=r"no resin named 'Clear'\. It has 'grey'"):
        delete_resin("Clear", MARS)


def test_what_a_file_leaves_out_is_the_printer_s_default_or_off():
    written(b"version = 1\nexposure = 4\nshrinkage = 0\n")
    project = GREY.with_resin(load_resin("mine", GREY.printer))
    assert project == SavedProject().with_printer(MARS.with_settings(exposure=4))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "version = 1"),
        (b"\xff\0", "decode"),
        (b"version = 1\nexposure = ", "Invalid value"),
        (b"version = 1\nlayer_height = 0.05", "no exposure"),
        (b"version = 2\nexposure = 2", "newer"),
        (b"version = 1\nexposure = 2\nshrinkge = 1", "Is shrinkage meant"),
        (b"version = 1\nexposure = 2\nshrinkage = true", "must be a number"),
        (b"version = 1\nexposure = 2\nlayer_height = nan", "layer height"),
        (b"version = 1\nexposure = 900", "0.1 to 60 s"),
    ],
)
def test_a_damaged_one_is_named_is_never_replaced_and_spoils_no_other(content, message):
    path = written(content)
    save_resin("Grey", GREY)
    for attempt, given in ((load_resin, [MARS]), (save_resin, [GREY])):
        with pytest.raises(InputError, match=f"Mine.toml cannot be used.*{message}"):
            attempt("mine", *given)
    with pytest.raises(InputError, match="another name"):
        rename_resin("Grey", "mine", MARS)
    assert names() == ["Grey"] and len(saved_resins(MARS)[1]) == 1 and path.read_bytes() == content


def test_a_full_disk_leaves_the_saved_one(monkeypatch):
    saved = save_resin("Grey", GREY)

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(LayerscopeError, match="No space"):
        save_resin("Grey", GREY.with_settings(layer_height=0.02))
    assert saved_resins(MARS) == ([saved], []) and len(list(resin_folder(MARS).iterdir())) == 1


def test_typed_options_win_and_a_project_outlives_its_resin(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "a.stl", block((0, 0, 0), (4, 4, 0.4)))
    save_resin("Grey", GREY)

    def saved(line):
        assert main(["slice", *line.split(), "--engine", "cpu", "-o", "b.layerscope"]) == 0
        return read_project("b.layerscope").resin.values

    typed = saved("a.stl --exposure 2 --elephant-foot 0 --printer mars-5 --resin grey")
    assert typed == GREY.resin.values | {"exposure": 2, "elephant_foot": None}
    summary = capsys.readouterr().out
    assert "4 × 4 × 0.4 mm" in summary and "1.52% in X and Y and 0% in Z, to 4.06091 ×" in summary
    assert saved("b.layerscope --resin grey") == GREY.resin.values
    delete_resin("Grey", MARS)
    assert saved("b.layerscope") == GREY.resin.values
    capsys.readouterr()
    assert main(["slice", "b.layerscope", "--shrinkage", "none", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["compensation"] == {"elephant_foot": 0.15, "scale": [1, 1, 1]}
    assert saved("b.layerscope --resin none") == SavedProject().with_printer(MARS).resin.values
    for line, message in (
        ("--resin grey", "needs --printer"),
        ("--resin grey --printer mars-5", "no resin named 'grey'"),
        ("--shrinkage 1 --sheet 99x99", "does not apply to a kit"),
        ("--supports light --printer mars-5 --sheet 99x99", "does not apply to a kit"),
    ):
        assert main(["slice", "a.stl", *line.split()]) and message in capsys.readouterr().err


def test_a_typed_shrinkage_goes_into_a_printer_s_file_though_the_project_has_a_kit(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "a.stl", block((0, 0, 0), (4, 4, 0.4)))
    line = "slice a.stl --engine cpu --printer mars-5 --sheet 99x99 -o kit.layerscope"
    assert main(line.split()) == 0
    typed = ["slice", "kit.layerscope", "--engine", "cpu", "--shrinkage", "10", "-o"]
    assert main([*typed, "kit.svg"]) and "does not apply to a kit" in capsys.readouterr().err
    assert main([*typed, "a.goo"]) == 0
    capsys.readouterr()
    assert main(["slice", "a.goo", "--engine", "cpu", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["layers"][0]["area"] == pytest.approx(16 / 0.81, rel=0.01)


def test_the_window_remembers_no_shrinkage_without_its_printer(tmp_path):
    for printer, shrinkage in ((MARS, 1.5), (None, None)):
        Preferences(GREY.plate_settings, printer=printer).save(tmp_path / "window.json")
        assert Preferences.load(tmp_path / "window.json").settings.shrinkage == shrinkage
