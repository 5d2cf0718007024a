"""Anycubic's files and .ctb, and the printers that take them."""

import time
from dataclasses import replace

import numpy as np
import pytest
import shapely

from app.plate.printer import MAKERS, by_maker
from app.printers import PrintSettings, load_printer
from app.printers.catalogue import known_printers
from app.writers import ExportOptions, export
from gpu_pipeline import InputError, Mesh, Settings, Slicer
from tests.app.parts import prism, rectangle
from tests.app.writers.bracket import AREAS, bracket
from tests.app.writers.indexed_files import anycubic_pixels, ctb_pixels, read_anycubic, read_ctb, unscrambled
from tests.app.writers.printer_files import read_masks, read_sl1, small_printer

TUNED = {"exposure": 2, "bottom_exposure": 20, "bottom_layers": 2, "wait": 0.5}
LIFTS = {"lift": 4, "lift_speed": 60, "retract_speed": 120}
BOTTOM_LIFT = {"bottom_lift": 6, "bottom_lift_speed": 30}
ANYCUBIC_RUNS, CTB_RUNS, SCRAMBLED_RUNS = map(
    bytes.fromhex, ("00 05 F1 2C 81 0F FF 03 89", "80 05 FF 81 2C 40 80 93 88", "C9 64 D0 1A 34 23 DB 32 6F")
)


def written(stack, folder, printer, **options):
    return export(stack, folder / f"a.{printer.format}", ExportOptions(printer=printer, **options)).path


def test_the_readers_know_the_published_runs():
    assert anycubic_pixels(ANYCUBIC_RUNS).tolist() == [0] * 5 + [255] * 300 + [136] + [0] * 5000
    assert ctb_pixels(CTB_RUNS).tolist() == [0] * 5 + [255] * 300 + [129] + [0] * 5000
    assert unscrambled(SCRAMBLED_RUNS, 1, 2) == CTB_RUNS


def test_files_hold_the_published_runs(sliced, tmp_path):
    stack = sliced(prism(rectangle(0.5, 0, 30.55, 1), 0, 3))
    screen = {"pixels": (5306, 1), "size": (530.6, 1, 9), "mirror_x": False}
    anycubic, ctb = (
        written(stack, tmp_path, small_printer(key, **screen), screen_middle=(265.3, 0.5))
        for key in ("pwmx", "ctb")
    )
    assert [(one.runs, one.lit) for one in read_anycubic(anycubic).layers] == [(ANYCUBIC_RUNS, 301)] * 3
    assert read_ctb(ctb).layers[2].stored == SCRAMBLED_RUNS


@pytest.mark.parametrize("name", ["photon-mono", "photon-mono-x", "mars-2-pro"])
def test_a_lopsided_part_keeps_its_hand_and_is_true_within_a_pixel(tmp_path, name):
    outline = [(0, 0), (6, 0.4), (5.8, 1.3), (1.3, 1), (1.1, 2.2), (3, 2.5), (2.9, 3.1), (0.3, 4.2)]
    printer, shape, made = load_printer(name), shapely.Polygon(outline), []
    with Slicer() as slicer:
        for engine in ("gpu", "hybrid", "cpu"):
            stack = slicer.slice(prism(outline, 0, 0.05), Settings(layer_height=0.05, engine=engine))
            (mask,) = stack.masks(printer.screen(), printer.file_format.code)
            assert mask.source == ("cpu" if engine == "cpu" else "gpu")
            made += read_masks(written(stack, tmp_path, printer))
    assert all(np.array_equal(made[0], other) for other in made[1:])
    # The file is mirrored, so X falls along a row. Y falls from one row to the next.
    (down, across), pixel = made[0].shape, printer.pixel
    rows, columns = np.mgrid[down // 2 - 80 : down // 2 + 80, across // 2 - 80 : across // 2 + 80]
    x, y = 3 - (columns + 0.5 - across / 2) * pixel, 2.1 - (rows + 0.5 - down / 2) * pixel
    greys = made[0][rows, columns]
    is_wrong = (greys >= 128) != shapely.contains_xy(shape, x, y)
    assert (shapely.distance(shapely.points(x[is_wrong], y[is_wrong]), shape.boundary) < pixel / 2).all()
    assert greys.sum() == made[0].sum() and greys.sum() / 255 * pixel**2 == pytest.approx(shape.area, 1e-3)
    assert len(np.unique(greys)) >= 16


def test_version_516_has_the_settings_in_its_header_and_in_each_layer(sliced, tmp_path):
    printer = small_printer("pwmx", label="Größe " * 16)
    printer = printer.with_settings(**TUNED, **LIFTS, **BOTTOM_LIFT, transition_layers=2)
    file = read_anycubic(written(sliced(bracket(), layer_height=0.5), tmp_path, printer))
    assert (file.version, file.pixel, file.size, file.layer_height) == (516, 125, [64, 40, 500], 0.5)
    assert (file.exposures, file.wait, file.counts, file.per_layer) == ([2, 20], 0.5, [2, 2], 0)
    assert (file.moves, file.uses_stages) == ([4, 1, 2], 1)
    assert file.stages == [[6, 0.5, 2, 0, 0.5, 2], [4, 1, 2, 0, 1, 2]]
    assert (file.antialias, file.greys) == (16, list(range(15, 256, 16)))
    assert file.name == ("Gr??e " * 16)[:95]
    assert file.resin == pytest.approx([sum(AREAS) / 1000, sum(AREAS) * 0.0011, 0, "$"])
    # Light, waits, two bottom moves of 12 + 3 s, and six of 4 + 2 s.
    assert file.seconds == 70 + 4 + 30 + 36
    assert [one.exposure for one in file.layers] == [20, 20, 14, 8, 2, 2, 2, 2]
    assert [(one.lift, one.speed, one.thickness) for one in file.layers] == [(6, 0.5, 0.5)] * 2 + [
        (4, 1, 0.5)
    ] * 6
    assert [one.lit for one in file.layers] == [np.count_nonzero(one) for one in file.pictures()]


def test_one_lift_is_one_stage_and_no_greys_are_one_level(stack, tmp_path):
    printer = small_printer("pm3").with_settings(**LIFTS, bottom_lift=4, bottom_lift_speed=60)
    file = read_anycubic(written(stack, tmp_path, printer, antialias=False))
    assert (file.uses_stages, file.stages) == (0, [[4, 1, 0, 0, 0, 2]] * 2)
    assert (file.antialias, file.greys, set(np.unique([*file.pictures()]))) == (1, [255] * 16, {0, 255})


def test_version_515_lifts_all_layers_alike(stack, tmp_path):
    printer = small_printer("pwmo").with_settings(**TUNED, **LIFTS, transition_layers=0)
    file = read_anycubic(written(stack, tmp_path, printer))
    assert (file.version, file.pixel, file.moves, file.seconds) == (515, 100, [4, 1, 2], 44 + 2 + 24)
    assert {(one.lift, one.speed) for one in file.layers} == {(4, 1)}


def test_ctb_has_the_settings_in_its_header_and_in_each_layer(stack, tmp_path):
    printer = small_printer("ctb", model="Größe").with_settings(**TUNED, **LIFTS, **BOTTOM_LIFT)
    file = read_ctb(written(stack, tmp_path, printer))
    assert (file.size, file.heights, file.name, file.mirrored) == ([64, 40, 500], [4, 1], "Gr??e", 1)
    assert (file.exposures, file.bottom_layers, file.light) == ([2, 20], 2, [255, 255])
    assert (file.moves, file.mode, file.antialias) == ([6, 30, 4, 60, 120], 15, 8)
    assert file.resin == pytest.approx([sum(AREAS) / 1000, sum(AREAS) * 0.0011, 0])
    assert file.minutes == pytest.approx(time.time() / 60, abs=30)
    # A bottom layer's moves take 12 + 3 s and another's 4 + 2 s. The wait comes on top.
    assert (file.light_off, file.seconds) == ([6.5, 15.5, 6.5], 44 + 31 + 13)
    rows = [(one.top, one.exposure, one.light_off) for one in file.layers]
    assert rows == [(1, 20, 15.5), (2, 20, 15.5), (3, 2, 6.5), (4, 2, 6.5)]
    rest = [0, 0, 120, 0, 0, 0, 0, 0, 255]
    assert [one.moves for one in file.layers] == [[6, 30, *rest]] * 2 + [[4, 60, *rest]] * 2
    assert [one.shape for one in file.previews] == [(300, 400, 3), (125, 200, 3)]


def test_ctb_with_no_wait_no_greys_and_no_mirror(stack, tmp_path):
    printer = small_printer("ctb", mirror_x=False).with_settings(wait=0)
    file = read_ctb(written(stack, tmp_path, printer, antialias=False))
    assert (file.light_off, file.antialias, file.mirrored) == ([0, 0, 0], 1, 0)


@pytest.mark.parametrize(("key", "read"), [("pwmx", read_anycubic), ("ctb", read_ctb)])
def test_previews_stand_upright_and_are_not_mirrored(sliced, tmp_path, key, read):
    model = Mesh.joined([prism(rectangle(0, 0, 30, 4), 0, 2), prism(rectangle(0, 0, 4, 4), 0, 30)])
    for picture in read(written(sliced(model), tmp_path, small_printer(key))).previews:
        is_model, (row, column) = (picture != picture[0, 0]).any(axis=2), np.array(picture.shape[:2]) // 2
        assert is_model[:row, :column].any() and is_model[row:, column:].any()
        assert not is_model[:row, column:].any()
        red, green, blue = picture[is_model].mean(axis=0)
        assert red < green < blue


@pytest.mark.parametrize(("key", "count"), [("ctb", 5), ("pwmx", 2)])
def test_a_tip_below_the_dimmest_grey_does_not_start_the_print(sliced, tmp_path, key, count):
    """Each of the tip's four pixels is covered by 3%."""
    model = Mesh.joined([prism(rectangle(0, 0, 8, 6), 3, 5), prism(rectangle(3.98, 2.98, 4.02, 3.02), 0, 3)])
    masks = read_masks(written(sliced(model), tmp_path, small_printer(key)))
    assert len(masks) == count and masks[0].any()


@pytest.mark.parametrize(
    ("name", "setting", "value", "held"),
    [
        ("mars-2-pro", "transition_layers", 3, 0),
        ("photon-mono", "bottom_lift", 9, 6),
        ("photon-mono", "bottom_lift_speed", 30, 65),
    ],
)
def test_a_setting_that_the_file_cannot_hold_is_refused_unless_it_was_stored(name, setting, value, held):
    with pytest.raises(InputError, match=f"file holds no {setting.replace('_', ' ')}"):
        load_printer(name, **{setting: value})
    printer = load_printer(name, **{setting: held})
    stored = replace(printer, settings=replace(printer.settings, **{setting: value}))
    assert getattr(stored.settings, setting) == held


@pytest.mark.parametrize(
    ("key", "fields", "message"),
    [
        ("ctb", {"tilts": True}, "vat that tilts"),
        ("pwmx", {"portrait": True}, "cannot be portrait"),
        ("pwmo", {"pixels": (640, 320)}, "square pixels, not 100 × 125"),
        ("goo", {"converts_to": "pm5"}, "needs the format sl1"),
        ("sl1", {"converts_to": "pm5\\nLiftHeight_0"}, "an extension"),
        ("sl1", {"converted_version": 517}, "needs converts_to"),
    ],
)
def test_a_printer_that_the_file_cannot_describe_is_refused(key, fields, message):
    with pytest.raises(InputError, match=message):
        small_printer(key, **fields)


def test_layers_past_the_last_offset_are_refused(stack, tmp_path, monkeypatch):
    monkeypatch.setattr("app.writers.anycubic._MOST_BYTES", 76_000)
    with pytest.raises(InputError, match="holds 4 GB"):
        written(stack, tmp_path, small_printer("pwmx"))
    assert not list(tmp_path.iterdir())


def test_an_sl1_names_the_format_to_convert_it_to(stack, tmp_path):
    printer = replace(load_printer("photon-mono-m5s"), pixels=(1152, 512), settings=PrintSettings(lift=9))
    result = export(stack, tmp_path / "a.sl1", ExportOptions(printer=printer))
    profile = read_sl1(result.path).profile
    assert {"FILEFORMAT_PM5S", "FILEVERSION_518", "LiftHeight_9"} < set(profile["printer_notes"].split("\\n"))
    assert (profile["display_orientation"], profile["display_mirror_x"]) == ("landscape", "1")
    assert "takes .pm5s files. Convert this one with UVtools" in " ".join(result.warnings)
    for name in ("a.pm5s", "a.pwmx"):
        with pytest.raises(InputError, match=r"Write an \.sl1 .* UVtools"):
            export(stack, tmp_path / name, ExportOptions(printer=printer))


def test_every_built_in_printer_has_a_maker_and_mirrors():
    printers = known_printers()[0]
    groups = by_maker([small_printer("goo"), small_printer("sl1", label="ELEGOO Mars 3"), *printers])
    assert tuple(groups) == MAKERS and [one.label for one in groups["Others"]] == ["small"]
    routes = {one.label: one.route for one in groups["Elegoo"]}
    assert (routes["ELEGOO Mars 3"], routes["Elegoo Mars 2 Pro"]) == (".sl1, to convert", ".ctb")
    assert all(one.mirror_x and not one.mirror_y for one in printers)
