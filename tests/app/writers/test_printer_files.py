from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from app.printers import PrintSettings, load_printer
from app.writers import ExportOptions, export
from gpu_pipeline import Assembly, InputError, Mesh, Settings, Slicer
from tests.app.parts import prism, rectangle
from tests.app.writers.bracket import AREAS, bracket
from tests.app.writers.printer_files import decoded, read_goo, read_masks, read_sl1, small_printer

TUNED = {"exposure": 2, "bottom_exposure": 20, "bottom_layers": 2, "transition_layers": 3, "wait": 0.5}
LIFTS = {"lift": 4, "lift_speed": 60, "bottom_lift": 6, "bottom_lift_speed": 30, "retract_speed": 120}


def written(stack, path, printer, **options):
    return export(stack, path, ExportOptions(printer=printer, **options)).path


def test_the_reader_knows_the_published_runs():
    pixels = decoded(bytes.fromhex("55 05 DC 12 41 80 28 01 38 EA"))
    assert pixels.tolist() == [0] * 5 + [255] * 300 + [128] + [0] * 5000


@pytest.mark.parametrize("engine", ["gpu", "hybrid", "cpu"])
def test_every_format_of_256_greys_holds_the_layers_mirrored_and_in_the_middle(tmp_path, engine):
    with Slicer() as slicer:
        stack = slicer.slice(bracket(), Settings(layer_height=1, engine=engine))
        assert stack.engine == engine
        first, *others = (
            read_masks(written(stack, tmp_path / f"a.{key}", small_printer(key)))
            for key in ("goo", "prz", "sl1", "sl1s")
        )
    assert all(np.array_equal(first, other) for other in others)
    assert [mask.sum() / 255 * 0.0125 for mask in first] == pytest.approx(AREAS, abs=0.01)
    # The arm at the least X and the greatest Y: x from -15 to -7 and y from 0 to 10 about the middle.
    arm = np.zeros((160, 640))
    arm[80:, 390:470] = 255
    assert np.array_equal(first[0][:160], arm)


@pytest.mark.parametrize(
    ("name", "shape", "whole", "post"),
    [
        ("saturn-4-ultra", (5120, 11520), (2143, 4970, 2977, 6550), (2143, 6338, 2352, 6550)),
        ("sl1s", (2560, 1620), (980, 610, 1580, 1010), (1500, 910, 1580, 1010)),
    ],
)
def test_hand_and_place_are_those_that_prusaslicer_gave(sliced, tmp_path, name, shape, whole, post):
    """See benchmarks/resin_peer.py. The boxes are top, left, bottom and right."""
    model = Mesh.joined([prism(rectangle(0, 0, 30, 20), 0, 0.05), prism(rectangle(0, 15, 4, 20), 0, 0.1)])
    printer = load_printer(name)
    masks = read_masks(written(sliced(model, layer_height=0.05), tmp_path / f"a.{printer.format}", printer))
    for mask, box in zip(masks, (whole, post), strict=True):
        rows, columns = (np.flatnonzero(mask.any(axis=axis)) for axis in (1, 0))
        assert (mask.shape, (rows[0], columns[0], rows[-1] + 1, columns[-1] + 1)) == (shape, box)


@pytest.mark.parametrize("portrait", [False, True])
@pytest.mark.parametrize(("x", "y"), [(False, False), (False, True), (True, True)])
def test_mirrors_come_before_the_turn(stack, tmp_path, portrait, x, y):
    usual = read_masks(written(stack, tmp_path / "a.sl1", small_printer("sl1")))[0]
    printer = small_printer("sl1", mirror_x=x, mirror_y=y, portrait=portrait)
    expected = np.rot90(usual[:: -1 if y else 1, :: 1 if x else -1], -portrait)
    assert np.array_equal(read_masks(written(stack, tmp_path / "b.sl1", printer))[0], expected)


def test_goo_has_the_settings_in_its_header_and_in_each_layer(sliced, tmp_path):
    printer = small_printer("goo", label="Größe " * 9).with_settings(**TUNED, **LIFTS)
    file = read_goo(written(sliced(bracket(), layer_height=0.5), tmp_path / "a.goo", printer))
    assert (file.size, file.mirrors, file.layer_height) == ([64, 40, 500], [1, 0], 0.5)
    assert (file.exposures, file.counts, file.light) == ([2, 20], [2, 3], [255, 255])
    assert (file.switches, file.antialias, file.waits) == ([1, 0, 1], [8, 1, 0], [0, 0, 0, 0.5, 0, 0, 0.5])
    assert file.moves == [6, 30, 4, 60, 6, 120, 4, 120] + [0] * 8
    assert file.texts[0] == "Layerscope" and file.texts[2] == file.texts[3] == "Gr??e " * 4
    assert file.volume == pytest.approx(sum(AREAS))
    # Light, waits, two bottom moves of 12 + 3 s, and six of 4 + 2 s.
    assert file.seconds == 70 + 4 + 30 + 36
    assert [layer.exposure for layer in file.layers] == [20, 20, 14, 8, 2, 2, 2, 2]
    assert [layer.top for layer in file.layers] == [0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4]
    moves = [[6, 30, 0, 0, 6, 120, 0, 0]] * 2 + [[4, 60, 0, 0, 4, 120, 0, 0]] * 6
    assert [layer.moves for layer in file.layers] == moves
    assert all((one.pause, one.waits, one.light) == ((0, 500), [0, 0, 0, 0.5], 255) for one in file.layers)


def test_a_tilting_vat_with_no_greys(stack, tmp_path):
    printer = small_printer("prz", tilts=True).with_settings(**TUNED)
    file = read_goo(written(stack, tmp_path / "a.prz", printer, antialias=False))
    assert file.moves == pytest.approx([0.05] * 8 + [0] * 8) and file.seconds == 62 + 2 + 10
    assert file.antialias == [0, 0, 0] and set(np.unique(file.masks)) == {0, 255}


def test_sl1s_has_what_the_firmware_and_prusaslicer_read(stack, tmp_path):
    # With a wait, as a project may have stored it.
    tuned = replace(load_printer("sl1s"), settings=PrintSettings(**TUNED))
    file = read_sl1(written(stack, tmp_path / "thumb.sl1s", tuned))
    job = {"action": "print", "printerModel": "SL1S", "printerVariant": "default", "numFade": "5"}
    job |= {"layerHeight": "1", "layerHeightFirst": "1", "expTime": "2", "expTimeFirst": "20"}
    assert job.items() <= file.config.items()
    assert float(file.config["usedMaterial"]) == pytest.approx(sum(AREAS) / 1000)
    assert float(file.config["printTime"]) == 20 + 15.5 + 11 + 6.5 + 4 * 3
    display = {"pixels_x": "2560", "pixels_y": "1620", "width": "128", "height": "81"}
    display |= {"mirror_x": "1", "mirror_y": "0", "orientation": "portrait"}
    assert {key: file.profile[f"display_{key}"] for key in display} == display
    sizes = {"thumbnail/thumbnail400x400.png": (400, 400), "thumbnail/thumbnail800x480.png": (800, 480)}
    assert {name: image.size for name, image in file.thumbnails.items()} == sizes
    assert file.profile.keys().isdisjoint({"printer_notes", "printer_settings_id", "gamma_correction"})


def as_uvtools_reads(file):
    keywords = dict(line.rsplit("_", 1) for line in file.profile["printer_notes"].split("\\n"))
    return {"BottomLayerCount": int(file.config["numFade"])} | {k: float(v) for k, v in keywords.items()}


@pytest.mark.parametrize("own_format", ["goo", "sl1"])
def test_an_sl1_for_another_printer_converts_to_the_same_print(stack, tmp_path, own_format):
    printer = small_printer(own_format, model="Shop 6K").with_settings(**TUNED, **LIFTS)
    file = read_sl1(written(stack, tmp_path / "a.sl1", printer))
    assert as_uvtools_reads(file) == {
        **{"BottomLayerCount": 2, "TransitionLayerCount": 3},
        **{"WaitTimeBeforeCure": 0.5, "BottomWaitTimeBeforeCure": 0.5},
        **{"LiftHeight": 4, "LiftSpeed": 60, "RetractSpeed": 120},
        **{"BottomLiftHeight": 6, "BottomLiftSpeed": 30, "BottomRetractSpeed": 120},
    }
    assert file.profile["printer_settings_id"] == "Shop 6K"
    # Light, waits, two bottom moves of 12 + 3 s, and two of 4 + 2 s.
    assert float(file.config["printTime"]) == 62 + 2 + 30 + 12


def test_a_converted_file_lifts_no_tilting_vat_even_if_its_model_is_named_as_prusa_s(stack, tmp_path):
    printer = small_printer("sl1", model="SL1", tilts=True).with_settings(wait=2)
    read = as_uvtools_reads(read_sl1(written(stack, tmp_path / "a.sl1", printer)))
    assert {value for key, value in read.items() if "Lift" in key or "Retract" in key} == {0.05}
    assert (read["BottomLayerCount"], read["WaitTimeBeforeCure"]) == (5, 2)


def test_the_preview_stands_upright_and_is_not_mirrored(sliced, tmp_path):
    model = Mesh.joined([prism(rectangle(0, 0, 30, 4), 0, 2), prism(rectangle(0, 0, 4, 4), 0, 30)])
    for picture in read_goo(written(sliced(model), tmp_path / "a.goo", small_printer("goo"))).previews:
        is_model, half = (picture != picture[0, 0]).any(axis=2), len(picture) // 2
        assert is_model[:half, :half].any() and is_model[half:, half:].any()
        assert not is_model[:half, half:].any()
        assert picture[is_model][:, 2].mean() > picture[is_model][:, 0].mean()


def test_a_range_starts_on_the_plate(stack, tmp_path):
    printer = small_printer("goo")
    result = export(stack, tmp_path / "a.goo", ExportOptions(printer=printer, layers=range(1, 4)))
    lit = [(one.top, one.pixels.any()) for one in read_goo(result.path).layers]
    assert lit == [(1, True), (2, False), (3, True)] and "only layers 2–4" in " ".join(result.warnings)
    (only,) = read_goo(written(stack, tmp_path / "b.goo", printer, layers=range(2, 4))).layers
    assert only.top == 1 and only.pixels.any()


def plain_block(bottom=3):
    return prism(rectangle(0, 0, 8, 6), bottom, bottom + 2)


def with_face(*corners):
    return Mesh.joined([plain_block(), Mesh(corners, [[0, 1, 2]])])


BLANK_ENDS = {
    "negative": (Assembly([prism(rectangle(0, 0, 8, 6), 0, 5)], [prism(rectangle(-1, -1, 9, 7), -1, 3)]), 0),
    "loose triangle": (with_face((1, 1, 0), (2, 1, 0), (1, 2, 0)), 0),
    "face without area": (with_face((1, 1, 0), (1, 1, 4), (1, 1, 9)), 0),
    "offset": (Mesh.joined([prism(rectangle(-1, -1, 9, 7), 3, 5), prism(rectangle(1, 1, 2, 2), 0, 9)]), -1),
    "unlit hair": (Mesh.joined([plain_block(), prism(rectangle(1, 1, 1.002, 1.002), 0, 9)]), 0),
}


@pytest.mark.parametrize(("model", "offset"), BLANK_ENDS.values(), ids=BLANK_ENDS)
def test_blank_ends_leave_the_file_of_the_plain_model(sliced, tmp_path, model, offset):
    options = ExportOptions(printer=small_printer("goo", size=(64, 40, 2)))
    result = export(sliced(model, offset=offset), tmp_path / "a.goo", options)
    file, plain = (
        read_goo(result.path),
        read_goo(export(sliced(plain_block()), tmp_path / "b.goo", options).path),
    )
    assert np.array_equal(file.masks, plain.masks) and [layer.top for layer in file.layers] == [1, 2]
    assert (file.seconds, file.volume) == (plain.seconds, plain.volume)
    assert np.abs(file.previews[1] - plain.previews[1]).mean() < 0.1
    assert result.layers == range(3, 5) and "on the build plate with layer 4" in " ".join(result.warnings)
    masks = export(sliced(model, offset=offset), tmp_path / "masks.png", options).files
    assert [path.name for path in masks] == ["layer-0004.png", "layer-0005.png"]


def test_a_dim_tip_is_material_only_if_the_file_shows_it(sliced, tmp_path):
    stack = sliced(Mesh.joined([plain_block(), prism(rectangle(3.99, 2.99, 4.02, 3.02), 0, 3)]))
    for antialias, count in ((True, 5), (False, 2)):
        masks = read_masks(written(stack, tmp_path / "a.sl1", small_printer("sl1"), antialias=antialias))
        assert len(masks) == count and masks[0].any()


@pytest.mark.parametrize("name", ["a.goo", "a.sl1", "a.zip"])
def test_a_print_with_no_material_is_refused(sliced, stack, tmp_path, name):
    with pytest.raises(InputError, match=r"nothing to print.* layer 3"):
        written(stack, tmp_path / name, small_printer("goo"), layers=range(2, 3))
    with pytest.raises(InputError, match=r"nothing to print.* any layer"):
        written(sliced(plain_block(), offset=-4), tmp_path / name, small_printer("goo"))
    assert not list(tmp_path.iterdir())


def test_layers_that_fit_are_written_though_the_whole_does_not(stack, tmp_path):
    printer = small_printer("goo", pixels=(100, 100), size=(10, 10, 9))
    (mask,) = read_masks(written(stack, tmp_path / "a.goo", printer, layers=range(3, 4)))
    assert mask.sum() / 255 * 0.01 == pytest.approx(AREAS[3], abs=0.01)


@pytest.mark.parametrize(
    ("size", "message"),
    [
        ((25, 40, 9), "is 5 mm too wide .* on the plate would make it fit"),
        ((30, 5, 20), "is 15 mm too deep .* on another side"),
        ((15, 15, 3), "15 mm too wide, 5 mm too deep and 1 mm too tall .* No quarter turn .* 50%"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(stack, tmp_path, size, message):
    with pytest.raises(InputError, match=message):
        written(stack, tmp_path / "a.goo", small_printer("goo", size=size))
    assert not list(tmp_path.iterdir())


def test_a_model_of_just_the_printer_s_size_fills_the_screen(sliced, tmp_path):
    stack = sliced(prism(rectangle(0.3, 0.7, 64.3, 40.7), 0, 2))
    assert (
        np.min(read_masks(written(stack, tmp_path / "a.goo", small_printer("goo", size=(64, 40, 2))))) == 255
    )


@pytest.mark.parametrize("uneven", [{"first_layer_height": 0.5}, {"height_ranges": [(1, 2, 0.5)]}])
def test_layers_of_varying_thickness_are_refused(sliced, tmp_path, uneven):
    with pytest.raises(InputError, match="one thickness"):
        written(sliced(bracket(), **uneven), tmp_path / "a.sl1", small_printer("sl1"))


def test_png_masks_take_the_printer_s_screen(stack, tmp_path):
    options = ExportOptions(printer=small_printer("goo"), layers=range(1))
    image = Image.open(export(stack, tmp_path / "a.png", replace(options, pixel_size=9)).path)
    assert np.array_equal(image, read_masks(export(stack, tmp_path / "a.goo", options).path)[0])
