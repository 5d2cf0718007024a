import pytest

from app.printers import load_printer
from app.printers.catalogue import PrinterOverrides, known_printers, own_folder
from gpu_pipeline import InputError

OWN = 'format = "goo"\npixels = [400, 200]\nsize = [40, 30, 50]\n'


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    own_folder().mkdir(parents=True)
    return own_folder()


def test_the_built_in_pixels_are_the_makers(folder):
    printers, complaints = known_printers()
    pixels = {one.name: one.pixel_text for one in printers}
    assert not complaints
    assert (pixels["saturn-4-ultra"], pixels["saturn-4-ultra-16k"]) == ("19 × 24 µm", "14 × 19 µm")
    assert [pixels[name] for name in ("mars-5", "sonic-mini-8k-s", "sl1s")] == ["35 µm", "22 µm", "50 µm"]


def test_the_user_s_own_is_found_by_name_or_path_and_a_broken_one_spoils_no_other(folder):
    (folder / "Mars-5.toml").write_text(f"\ufeff{OWN}[settings]\nexposure = 3\n", "utf-8")
    (folder / "broken.toml").write_text("=")
    printer = load_printer("MARS-5")
    assert printer == load_printer(folder / "Mars-5.toml")
    assert (printer.pitch, printer.settings.exposure) == ((0.1, 0.15), 3)
    printers, (complaint,) = known_printers()
    assert printer in printers and "broken.toml" in complaint


def test_the_user_s_own_file_wins_over_remembered_settings_and_a_built_in_one_does_not(folder):
    (folder / "mine.toml").write_text(f"{OWN}[settings]\nexposure = 7.5\n")
    for name, expected in (("mine", 7.5), (str(folder / "mine.toml"), 7.5), ("saturn-4-ultra-16k", 2.2)):
        typed, stored = PrinterOverrides.of(name, {}), load_printer(name, exposure=2.2, bottom_layers=8)
        for printer in (typed.over(stored), typed.over(None, {stored.name: stored.settings})):
            assert (printer.settings.exposure, printer.settings.bottom_layers) == (expected, 8)


def test_a_file_that_gives_a_prusa_a_wait_is_still_read(tmp_path):
    prusa = 'format = "sl1"\nmodel = "SL1"\npixels = [2560, 1440]\nsize = [120.96, 68.04, 150]\n'
    (tmp_path / "mine.toml").write_text(f"{prusa}[settings]\nwait = 2\n")
    printer = PrinterOverrides.of(str(tmp_path / "mine.toml"), {"exposure": 3}).over(None)
    assert (printer.settings.wait, printer.settings.exposure) == (2, 3)
    with pytest.raises(InputError, match="takes no wait"):
        printer.with_settings(wait=1)


def test_the_folder_is_beside_the_window_s_settings(folder, qapp):
    from app.ui.main import preferences_path

    assert folder.parent == preferences_path().parent


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "missing required field `format`"),
        ("format = goo", "line 1"),
        (OWN + "miror_x = true", "Is mirror_x meant"),
        (OWN + "exposure = 2", r"under \[settings\]"),
        (OWN + "[settings]\nexposure = 900", "from 0.1 to 60 s, not 900"),
        (OWN + 'label = "a\\nexpTime = 9"', "one line"),
        (OWN.replace("goo", "ctb") + "[settings]\ntransition_layers = 4", "holds no transition layers"),
        (OWN + "portrait = true", "cannot be portrait"),
        (OWN.replace("goo", "pm5"), "sl1"),
        (OWN.replace("400", "0"), "pixels must be"),
        (OWN.replace("400", "4.5"), "pixels"),
        (OWN.replace("50]", "nan]"), "side of the size"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=f"mine.toml cannot be used: .*{message}"):
        load_printer(tmp_path / "mine.toml")
