"""Printer files, opened again. The writers are held to the formats by readers of their own, in `writers`."""

import io
import os
import pickle
import random
import struct
import tracemalloc
import zipfile
import zlib

import numpy as np
import pytest
import shapely
from PIL import Image

from app.printers import PrintSettings
from app.readers import read_model
from app.readers.model_file import load_file
from app.readers.prints.ctb import scrambled
from gpu_pipeline import CancelToken, InputError, Settings, Slicer, toolkit
from gpu_pipeline.cpu.masks import png_decoding, run_decoding
from tests.app.readers.print_files import FORMATS, HEIGHT, LAYERS, PIXEL, lopsided, patched, rezipped, written
from tests.app.writers.printer_files import read_masks
from tests.gpu_pipeline.expectations import as_bytes, made_by

pytestmark = pytest.mark.filterwarnings("error")

ROUNDS = int(os.environ.get("LAYERSCOPE_MUTATIONS", "300"))
CPU = Settings(engine="cpu", layer_height=HEIGHT)
GOO_LAYERS_AT = 195_477


@pytest.fixture(scope="module")
def slicer():
    with Slicer() as slicer:
        yield slicer


def model(path):
    return load_file(path, True, None, CancelToken()).model


def pixels_of(path):
    masks = model(path).print_file.masks
    layers = [np.repeat(*toolkit.layer_runs(masks, index)[::-1]) for index in range(len(masks))]
    return np.reshape(layers, (len(masks), *masks.screen.pixels[::-1]))


def refusal(path):
    with pytest.raises(InputError) as caught:
        pixels_of(path)
    return str(caught.value)


def u32(path, at):
    return struct.unpack_from("<I", path.read_bytes(), at)[0]


def row_at(path, index):
    """Where a layer's row of the index starts, or in a .goo the layer itself."""
    if path.suffix == ".ctb":
        return u32(path, 64) + 36 * index
    if path.suffix != ".goo":
        return u32(path, 36) + 20 + 32 * index
    at = GOO_LAYERS_AT
    for _ in range(index):
        at += 72 + struct.unpack_from(">I", path.read_bytes(), at + 66)[0]
    return at


def runs_at(path, index):
    row = row_at(path, index)
    return row + 71 if path.suffix == ".goo" else u32(path, row + 12 * (path.suffix == ".ctb"))


@pytest.mark.parametrize("antialias", [True, False])
@pytest.mark.parametrize(
    ("format", "fields"),
    [
        *((format, {}) for format in FORMATS),
        ("goo", {"mirror_x": False, "mirror_y": True}),
        ("ctb", {"mirror_x": False}),
        ("pwmx", {"pixels": (200, 175)}),
        ("sl1", {"portrait": True, "pixels": (250, 140)}),
        ("sl1", {"portrait": True, "mirror_x": False, "mirror_y": True}),
    ],
)
def test_a_part_keeps_its_hand_and_differs_by_under_a_pixel(slicer, tmp_path, format, fields, antialias):
    path = written(tmp_path, format, antialias, **fields)
    assert (pixels_of(path) == np.array(read_masks(path))).all()
    stack = made_by("gpu", slicer.outline(model(path).print_file.masks))
    exact = slicer.slice(lopsided(), CPU)
    assert stack.boundaries.tolist() == exact.boundaries.tolist()
    for layer, wanted in zip(stack, exact, strict=True):
        centred = shapely.transform(shapely.geometry.shape(wanted), lambda points: points - [56, 24.005])
        found = shapely.geometry.shape(layer)
        assert shapely.hausdorff_distance(found.boundary, centred.boundary) < PIXEL
        assert (layer.outers, layer.holes) == (wanted.outers, wanted.holes)


@pytest.mark.parametrize("format", ["goo", "sl1", "ctb", "pwmo", "pwmx"])
def test_the_printer_its_settings_and_its_preview(tmp_path, format):
    given = {"exposure": 2.2, "bottom_exposure": 41, "bottom_layers": 3, "transition_layers": 2, "wait": 1.5}
    given |= {"lift": 6, "lift_speed": 70, "bottom_lift": 8, "bottom_lift_speed": 40, "retract_speed": 170}
    file = model(written(tmp_path, format, settings=PrintSettings(**given))).print_file
    if format == "pwmo":
        given |= {"bottom_lift": 6, "bottom_lift_speed": 70}
    if format == "ctb":
        given |= {"transition_layers": 0, "light_off": given.pop("wait") + 360 / 70 + 360 / 170}
    assert file.settings == pytest.approx(given, abs=1e-3)
    assert (file.printer, file.pixels, file.layer_exposures) == (
        "Small <b>" * (format != "pwmo"),
        (200, 140),
        None,
    )
    assert file.size == (20, 14, 2 if format == "pwmo" else 90) and file.seconds > 3 * 41
    theirs = model(written(tmp_path, "sl1")).print_file.preview
    for picture in (file.preview, theirs):
        assert len(np.unique(picture.reshape(-1, 3), axis=0)) > 2
    assert np.abs(file.preview[0, 0].astype(int) - theirs[0, 0]).max() < 10
    assert toolkit.layer_runs(pickle.loads(pickle.dumps(file)).masks, LAYERS - 1).lengths.sum() == 200 * 140


def test_a_second_stage_and_settings_by_layer(tmp_path):
    path = patched(patched(written(tmp_path, "goo"), 195_409, ">4f", 3, 200, 4, 210), 195_445, "?", True)
    file = model(path).print_file
    second = {name: value for name, value in file.settings.items() if name.startswith("second_")}
    assert second == {
        "second_bottom_lift": 3,
        "second_bottom_lift_speed": 200,
        "second_lift": 4,
        "second_lift_speed": 210,
    }
    assert file.layer_exposures == (pytest.approx(32 - 3 * 2.95), 32)


def test_anycubic_version_1_and_a_machine_size_that_is_a_little_off(tmp_path):
    wanted = pixels_of(path := written(tmp_path, "pwmo"))
    assert (pixels_of(patched(patched(path, 12, "<2I", 1, 4), 32, "<I", 0)) == wanted).all()
    path = written(tmp_path, "pwmx")
    assert model(patched(path, u32(path, 44) + 136, "<f", 20.1)).print_file.size[:2] == (20, 14)


def test_the_vector_of_scrambling_and_a_file_without(tmp_path):
    runs = np.frombuffer(bytes.fromhex("C9 64 D0 1A 34 23 DB 32 6F"), np.uint8)
    assert scrambled(runs, 1, 2).tobytes() == bytes.fromhex("80 05 FF 81 2C 40 80 93 88")
    assert scrambled(runs, 0, 2).tobytes() == runs.tobytes()


def test_a_goo_with_16_greys(tmp_path):
    path = patched(written(tmp_path, "goo"), 195_474, "?", False)
    wanted = pixels_of(path)
    assert (wanted == np.array(read_masks(written(tmp_path, "prz")))).all()
    content, runs = path.read_bytes(), bytes.fromhex("45 09 C5 26 06 D5")
    layer = struct.pack(">I", len(runs) + 2) + b"\x55" + runs + bytes([255 - sum(runs) % 256]) + b"\r\n"
    path.write_bytes(content[: GOO_LAYERS_AT + 66] + layer + content[row_at(path, 1) :])
    assert pixels_of(path)[0, 0, :11].tolist() == [153] * 5 + [255] * 5 + [0]


def test_layers_of_their_own_thickness(slicer, tmp_path):
    path = written(tmp_path, "pwmx")
    patched(patched(path, row_at(path, 0) + 20, "<f", 0.3), row_at(path, 1) + 20, "<f", 0.250001)
    stack = slicer.outline(model(path).print_file.masks, CPU)
    assert stack.thicknesses.tolist() == [0.3] + [HEIGHT] * 7


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "P", "I;16"])
def test_an_sl1_that_was_packed_again_with_other_pictures_and_line_ends(slicer, tmp_path, mode):
    def changed(name, data):
        if name.endswith(".ini"):
            return b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")
        picture, stream = Image.open(io.BytesIO(data)).convert("L"), io.BytesIO()
        wide = Image.fromarray(np.asarray(picture).astype(np.uint16) * 257)
        (wide if mode == "I;16" else picture.convert(mode)).save(stream, "png")
        return stream.getvalue()

    wanted = slicer.outline(model(path := written(tmp_path, "sl1")).print_file.masks, CPU)
    assert as_bytes(slicer.outline(model(rezipped(path, changed)).print_file.masks, CPU)) == as_bytes(wanted)


def plain_png(picture, chunk_bytes=999):
    """With no filters, as slicers write them."""
    packed = zlib.compress(np.pad(picture, ((0, 0), (1, 0))).tobytes())
    chunks = [b"IHDR" + struct.pack(">2I5B", *picture.shape[::-1], 8, 0, 0, 0, 0)]
    chunks += [b"IDAT" + packed[at : at + chunk_bytes] for at in range(0, len(packed), chunk_bytes)]
    framed = (
        struct.pack(">I", len(one) - 4) + one + zlib.crc32(one).to_bytes(4) for one in [*chunks, b"IEND"]
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


@pytest.mark.parametrize("is_plain", [True, False])
def test_an_sl1_that_is_lit_to_its_edges(tmp_path, monkeypatch, is_plain):
    monkeypatch.setattr(png_decoding, "_STRIP_BYTES", 3000)
    picture, stream = (
        np.random.default_rng(0).choice(np.array([0, 9, 255], np.uint8), (140, 200)),
        io.BytesIO(),
    )
    picture[40:90] = 255
    Image.fromarray(picture).save(stream, "png")
    if is_plain:
        monkeypatch.delattr(png_decoding, "_unpacked")
    new = plain_png(picture) if is_plain else stream.getvalue()
    path = rezipped(written(tmp_path, "sl1"), lambda name, data: new if "00002" in name else data)
    assert (pixels_of(path)[2] == picture).all()
    monkeypatch.setattr(run_decoding, "MAX_RUNS", 5000)
    assert "Layer 3 is past the limit" in refusal(path)


def test_a_picture_with_a_wrong_checksum_in_a_sound_archive(tmp_path):
    new = bytearray(plain_png(np.zeros((140, 200), np.uint8)))
    new[-17] ^= 1
    path = rezipped(written(tmp_path, "sl1"), lambda name, data: bytes(new) if "00002" in name else data)
    assert "Layer 3 is damaged" in refusal(path)


def test_a_file_with_the_wrong_name(tmp_path):
    wanted = pixels_of(path := written(tmp_path, "goo"))
    path = path.rename(tmp_path / "PART.CTB")
    assert (pixels_of(path) == wanted).all()
    assert model(path).warnings == ("It is named .ctb, but its format is Elegoo 3.0.",)
    with pytest.raises(InputError, match=r"printer file, which holds layers and no mesh"):
        read_model(path)
    with pytest.raises(InputError, match=r"Elegoo printer file\. Rename it to \.goo"):
        read_model(path.rename(tmp_path / "part.stl"))


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.goo", b"", "empty"),
        ("a.sl1", b"<!DOCTYPE html>", "a web page"),
        ("a.ctb", b"solid cube\n facet", "an STL file"),
        ("a.pwmx", b"something else", "does not begin as a .pwmx file does"),
        (
            "a.goo",
            b"V5.0" + bytes(99),
            "a .goo file of version V5.0, which Layerscope cannot read. Convert it",
        ),
        ("a.ctb", struct.pack("<2I", 0x12FD0106, 4), "a .ctb file of version 4, which"),
        ("a.ctb", struct.pack("<2I", 0x12FD0086, 2), "a .ctb file of version 2, which"),
        ("a.ctb", struct.pack("<2I", 0x12FD0107, 5), "an encrypted .ctb file, which"),
        ("a.cbddlp", struct.pack("<2I", 0x12FD0019, 2), "such as .cbddlp"),
        ("a.pm5", struct.pack("<12sI", b"ANYCUBIC", 517), "an Anycubic file of version 517, which"),
        ("a.pws", struct.pack("<12sI", b"ANYCUBIC", 1), "a .pws file, which"),
        (
            "a.pm7",
            b"PK\x03\x04",
            "a .pm7 file, which Layerscope cannot read. Convert it to .sl1 or .goo with UVtools",
        ),
    ],
)
def test_other_versions_and_contents_are_refused_by_name(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    assert words in (text := refusal(tmp_path / name)) and text.startswith(f"{name}: ")


@pytest.mark.parametrize("format", ["goo", "ctb", "pwmx"])
def test_a_damaged_or_cut_off_layer_is_named(tmp_path, format):
    path = written(tmp_path, format)
    content, at = path.read_bytes(), runs_at(path, 5)
    assert "Layer 6 is damaged" in refusal(patched(path, at + 1, "B", content[at + 1] ^ 4))
    path.write_bytes(content[: at + 9])
    assert "cut off: it ends before the end of layer 6." in refusal(path)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda name, data: None if "00005" in name else data, "Layer 6 is damaged: its picture is missing"),
        (lambda name, data: None if "00007" in name else data, "Layer 8 is damaged: its picture is missing"),
        (lambda name, data: None if "00000" in name else data, "Layer 1 is damaged: its picture is missing"),
        (lambda name, data: data[:200] if "00005" in name else data, "Layer 6 is damaged"),
        (
            lambda name, data: data.replace(b"_x = 200", b"_x = 201"),
            "has 200 × 140 pixels, and the screen 201 × 140",
        ),
        (lambda name, data: data.replace(b"display_mirror_x", b"other"), "display_mirror_x is missing"),
        (lambda name, data: None if name == "config.ini" else data, "no config.ini"),
    ],
)
def test_a_damaged_sl1(tmp_path, change, words):
    assert words in refusal(rezipped(written(tmp_path, "sl1"), change))


def test_a_cut_off_sl1(tmp_path):
    content = (path := written(tmp_path, "sl1")).read_bytes()
    path.write_bytes(content[: content.index(b"layer00005.png") + 50])
    assert "it ends in or after layer 6." in refusal(path)


def test_heights_that_do_not_rise_and_a_count_that_is_too_low(tmp_path):
    path = written(tmp_path, "ctb")
    assert "Layer 4 is at the height of the one before it" in refusal(
        patched(path, row_at(path, 3), "<f", 0.75)
    )
    assert "Layer 4 is damaged: it cannot be nan mm" in refusal(patched(path, row_at(path, 3), "<f", np.nan))
    assert "It goes on after layer 7," in refusal(patched(written(tmp_path, "goo"), 195_310, ">I", 7))


def test_a_damaged_preview_costs_only_the_preview(tmp_path):
    found = model(patched(written(tmp_path, "ctb"), 112, "<I", 1 << 30))
    assert (found.print_file.preview, found.warnings) == (None, ("Its preview is damaged.",))


@pytest.mark.parametrize(
    ("format", "at", "layout", "values", "words"),
    [
        ("goo", 195_310, ">I", [0xFFFFFFFF], "past the limit of 100,000 layers"),
        ("goo", 195_310, ">I", [100_000], "before the end of layer 9"),
        ("goo", 195_314, ">2H", [65_535, 65_535], "at most 268,435,455 in all"),
        ("goo", 195_314, ">2H", [16_000, 13_000], "Layer 1 is damaged"),
        ("goo", GOO_LAYERS_AT + 66, ">I", [0xFFFFFFF0], "before the end of layer 1"),
        ("ctb", 68, "<I", [99_999], "before the end of the index"),
        ("ctb", 68, "<I", [0], "no layers"),
        ("ctb", 8, "<f", [np.inf], "Each side of the size"),
    ],
)
def test_no_count_is_trusted_for_memory(tmp_path, format, at, layout, values, words):
    path = patched(written(tmp_path, format), at, layout, *values)
    tracemalloc.start()
    try:
        assert words in refusal(path)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


def mutated(content, chance, skipped=slice(0)):
    """`skipped` is left alone, since any bytes are good there."""
    content = bytearray(content)
    for _ in range(chance.randint(1, 3)):
        spans = [
            (0, 240),
            (skipped.stop, skipped.stop + 400),
            (min(skipped.stop, len(content)), len(content) + 1),
        ]
        at = min(chance.randrange(*chance.choice(spans)), len(content))
        new = chance.choice(
            [b"\xff" * 4, bytes(4), b"\x7f\xc0\0\0", b"\0\0\x80\x7f", b"1e99", chance.randbytes(1)]
        )
        content[at : at + (len(new) if chance.random() < 0.9 else chance.choice([0, 9, 1 << 20]))] = new
    return bytes(content)


@pytest.mark.parametrize("format", ["goo", "ctb", "pwmo", "pwmx", "sl1", "sl1 members"])
def test_whatever_is_done_to_a_file_it_gives_layers_or_an_input_error(slicer, tmp_path, format):
    path, chance, opened = written(tmp_path, format.split()[0]), random.Random(format), 0
    content = path.read_bytes()
    previews = slice(195_310 if format == "goo" else 0 if "sl1" in format else row_at(path, 0) - 170)
    for _ in range(rounds := ROUNDS // 3):
        path.write_bytes(content if "members" in format else mutated(content, chance, previews))
        if "members" in format:
            victim = chance.choice(["config.ini", "prusaslicer.ini", "00003", "400x400"])
            rezipped(
                path,
                lambda name, data, victim=victim: mutated(data, chance) if victim in name else data,
                zipfile.ZIP_STORED,
            )
        try:
            stack = slicer.outline(model(path).print_file.masks, CPU)
        except InputError:
            continue
        assert np.isfinite(stack.volume)
        opened += 1
    assert 0 < opened < rounds


def test_a_file_is_in_memory_only_once_while_it_is_read(tmp_path):
    path = written(tmp_path, "ctb")
    path.write_bytes(path.read_bytes() + bytes(size := 64 << 20))
    tracemalloc.start()
    try:
        model(path)
        assert tracemalloc.get_traced_memory()[1] < 1.4 * size
    finally:
        tracemalloc.stop()


def test_a_second_stage_of_the_retract_alone(tmp_path):
    settings = model(
        patched(written(tmp_path, "goo"), 195_417, ">6f", 0, 99, 0, 0, 1.5, 75)
    ).print_file.settings
    second = {name: value for name, value in settings.items() if name.startswith("second_")}
    assert second == {"second_retract": 1.5, "second_retract_speed": 75}
