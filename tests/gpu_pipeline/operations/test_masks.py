import pickle
import zlib
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import shapely

from benchmarks.soups import random_soups
from gpu_pipeline import CancelledError, CancelToken, InputError, Screen, Settings
from gpu_pipeline.model.mask_codes import CODES
from gpu_pipeline.runtime.recording import Recording
from gpu_pipeline.stages import coverage, run_code
from tests.app.writers.indexed_files import anycubic_pixels, ctb_pixels
from tests.gpu_pipeline.internals import before_each_run, transfers
from tests.gpu_pipeline.sabotage import last_write
from tests.gpu_pipeline.soups import slice_shapes, slice_soups
from tests.shapes import rectangle

DIRECTIONS = {"+x": (1, 0), "-x": (-1, 0), "+y": (0, 1), "-y": (0, -1)}
TURNS = [(across, down) for across, down in product(DIRECTIONS, repeat=2) if across[1] != down[1]]
SCREEN = Screen(pixels=(31, 23), pitch=(0.43, 0.59), point=(106, -44))


def tangles(seed, count=3):
    corners = np.random.default_rng(seed).uniform((100, -50), (112, -38), (count, 12, 2))
    return [shapely.make_valid(shapely.Polygon(one), method="structure") for one in corners]


def masks_by(source, stack, *arguments, **options):
    masks = list(stack.masks(*arguments, **options))
    assert {mask.source for mask in masks} == {source}
    return masks


def on_cpu(stack):
    """A copy has no slicer."""
    return pickle.loads(pickle.dumps(stack))


def contents(masks):
    return [(mask.index, mask.data, mask.area, mask.lit_pixels) for mask in masks]


def picture(mask, screen):
    lengths, greys = mask.runs
    assert lengths.all() and np.diff(greys).all()
    return np.repeat(greys, lengths).reshape(screen.pixels[::-1])


def upright(width, height):
    """A unit is a pixel, and Y runs down the rows."""
    return Screen(pixels=(width, height), pitch=(1, 1), anchor="corner", down="+y")


@pytest.mark.parametrize(("seed", "turn"), list(enumerate(TURNS)))
def test_greys_are_the_covered_areas_whichever_way_the_screen_lies(slicer, seed, turn):
    screen = Screen(pixels=(31, 23), pitch=(0.43, 0.59), point=(106, -44), across=turn[0], down=turn[1])
    sides = np.array([DIRECTIONS[one] for one in turn]) * [[0.43], [0.59]]
    centres = (np.indices((31, 23)).T - [15, 11]) @ sides + [106, -44]
    half = np.abs(sides).sum(axis=0) / 2
    boxes = shapely.box(*np.moveaxis(centres - half, 2, 0), *np.moveaxis(centres + half, 2, 0))
    stack = slice_shapes(slicer, shapes := tangles(seed))
    soft, hard = (masks_by("gpu", stack, screen, antialias=antialias) for antialias in (True, False))
    for shape, grey, white in zip(shapes, soft, hard, strict=True):
        shares = shapely.area(shapely.intersection(boxes, shape)) / shapely.area(boxes)
        # Half a level is the rounding of the grey itself.
        assert picture(grey, screen) == pytest.approx(255 * shares, abs=0.9)
        assert grey.area == pytest.approx(picture(grey, screen).sum() / 255 * 0.43 * 0.59)
        clear = shapely.distance(shapely.points(centres), shape.boundary) > 0.001
        assert np.array_equal(picture(white, screen)[clear], 255 * shapely.contains_xy(shape, centres[clear]))


@pytest.mark.parametrize(("code", "antialias"), list(product(CODES, (True, False))))
def test_both_engines_give_the_same_bytes_in_any_batches_and_bands(tuned, monkeypatch, code, antialias):
    monkeypatch.setattr("gpu_pipeline.cpu.masks.coverage._STEPS_PER_BAND", 2000)
    monkeypatch.setattr("gpu_pipeline.cpu.masks.run_code._RUNS_PER_CHUNK", 777)
    monkeypatch.setattr("gpu_pipeline.operations.masking._LAYERS_PER_WINDOW", 5)
    stack = slice_soups(tuned(batch_segments=5000), [*random_soups(3, 6), [], [rectangle(0, 0, 9, 9)]])
    low, high = stack.to_mm(stack.points).min(axis=0), stack.to_mm(stack.points).max(axis=0)
    screen = Screen(pixels=(700, 300), pitch=tuple((high - low) / (700, 300)), point=tuple((low + high) / 2))
    made = [
        masks_by(*one, screen, code, antialias=antialias) for one in (("gpu", stack), ("cpu", on_cpu(stack)))
    ]
    assert contents(made[0]) == contents(made[1])
    assert [mask.index for mask in made[0]] == list(range(8))


def test_known_elegoo_bytes(slicer, engine):
    source = "cpu" if engine == "cpu" else "gpu"
    stack = slice_shapes(slicer, [shapely.box(5, 0, 305.5, 1), shapely.Polygon()], engine=engine)
    assert masks_by(source, stack, upright(5306, 1), "elegoo")[0].data.hex() == "5505dc124180280138ea"
    assert masks_by(source, stack, upright(1620, 2560), "elegoo", range(1, 2))[0].data.hex() == "553003f48058"
    # The longest word: a grey of 2^20 + 0x2345 pixels.
    stack = slice_shapes(slicer, [shapely.box(0, 0, 0x102345, 0.5)], engine=engine, resolution=0.5)
    assert masks_by(source, stack, upright(0x102345, 1), "elegoo")[0].data.hex() == "557580010234d3"


def test_known_anycubic_and_chitubox_bytes(slicer, engine):
    def data(stack, width, height, code, layer=0):
        source = "cpu" if engine == "cpu" else "gpu"
        return masks_by(source, stack, upright(width, height), code, range(layer, layer + 1))[0].data

    stack = slice_shapes(slicer, [shapely.box(5, 0, 305.5, 1), shapely.Polygon()], engine=engine)
    assert data(stack, 5306, 1, "anycubic").hex() == "0005f12c810fff0389"
    assert data(stack, 5306, 1, "chitubox").hex() == "8005ff812c40809388"
    assert data(stack, 1620, 2560, "chitubox", 1).hex() == "80e03f4800"
    empty = data(stack, 11520, 5120, "anycubic", 1)
    assert len(empty) == 28_808 and empty == b"\x0f\xff" * 14_403 + (2115).to_bytes(2)


@pytest.mark.parametrize(
    ("code", "read", "bits"), [("anycubic", anycubic_pixels, 4), ("chitubox", ctb_pixels, 7)]
)
def test_codes_of_fewer_greys_hold_runs_about_each_limit_of_length(slicer, engine, code, read, bits):
    """A layer's bars are a black, a white and a grey run of one length, after zero to three single greys."""
    source, screen = "cpu" if engine == "cpu" else "gpu", upright(50_000, 1)
    lengths = [limit + more for limit in (2, 15, 30, 128, 4095, 8190, 16_384) for more in (-1, 0, 1)]
    shapes = [
        shapely.union_all(
            [shapely.box(x, 0, x + 1, 0.25 + x / 4) for x in range(first)]
            + [shapely.box(first + size, 0, first + 2 * size, 1)]
            + [shapely.box(first + 2 * size, 0, first + 3 * size, size % 13 / 16 + 0.125)]
        )
        for size, first in product(lengths, range(4))
    ]
    stack = slice_shapes(slicer, shapes, engine=engine, resolution=1 / 16)
    screens = screen, replace(screen, grey_bits=bits)
    made = (*(masks_by(source, stack, one) for one in screens), masks_by(source, stack, screen, code))
    for full, shown, coded in zip(*made, strict=True):
        levels = picture(full, screen)[0] >> 8 - bits
        wanted = 17 * levels if bits == 4 else 2 * levels + (levels > 0)
        assert np.array_equal(read(coded.data), wanted) and np.array_equal(picture(shown, screen)[0], wanted)
        assert (coded.lit_pixels, coded.area) == (np.count_nonzero(wanted), pytest.approx(wanted.sum() / 255))


def test_zlib_reads_runs_of_every_length_and_grey(slicer, engine):
    bars = [shapely.box(0, row, row + 1, row + 1 - row % 256 / 256) for row in range(530)]
    stack = slice_shapes(slicer, [shapely.union_all(bars), shapely.box(0, 0, 530, 530)], engine=engine)
    source, screen = "cpu" if engine == "cpu" else "gpu", upright(530, 530)
    plain, deflated = (masks_by(source, stack, screen, code) for code in ("runs", "zlib"))
    assert len(np.unique(picture(plain[0], screen))) == 256 and picture(plain[1], screen).min() == 255
    for runs, stream in zip(plain, deflated, strict=True):
        assert zlib.decompress(stream.data) == np.pad(picture(runs, screen), ((0, 0), (1, 0))).tobytes()


def test_a_large_screen_costs_one_small_trip(slicer, monkeypatch):
    stack = slice_shapes(slicer, [shapely.box(0, 0, 11520, 2000), shapely.box(9, 9, 10, 10)])
    moved = transfers(monkeypatch)
    lit, dark = masks_by("gpu", stack, upright(11520, 5120), "zlib")
    assert (moved["trips"], moved["down output"] < 300_000, len(dark.data) < 58_000) == (1, True, True)
    assert lit.area == pytest.approx(11520 * 2000)
    assert zlib.decompress(lit.data).count(255) == 11520 * 2000


def test_material_past_the_screen_is_refused_before_any_mask(slicer):
    stack = slice_shapes(slicer, [shapely.box(0, 0, 4, 3), shapely.box(0, 0, 4.01, 3)])
    assert masks_by("gpu", stack, upright(4, 3), layers=range(1))[0].runs == ([12], [255])
    with pytest.raises(InputError, match=r"0\.01 mm past the screen of 4 × 3 mm"):
        stack.masks(upright(4, 3))


@pytest.mark.parametrize(
    ("fields", "arguments", "message"),
    [
        ({"pixels": (0, 4)}, (), "whole numbers"),
        ({"pixels": (4.5, 4)}, (), "whole numbers"),
        ({"pixels": (1 << 20, 1 << 20)}, (), "fewer than"),
        ({"pixels": (1 << 14, 1 << 14)}, ("elegoo",), "fewer than"),
        ({"pixels": (1 << 14, 1 << 14)}, ("chitubox",), "fewer than"),
        ({"grey_bits": 0}, (), "grey bits"),
        ({"pitch": 1}, (), "two numbers"),
        ({"pitch": (1, 0)}, (), "pitch"),
        ({"point": (0, np.nan)}, (), "point"),
        ({"down": "-x"}, (), "across and"),
        ({}, ("gif",), "code"),
        ({}, ("runs", range(2)), "layers"),
    ],
)
def test_impossible_requests(slicer, fields, arguments, message):
    stack = slicer.region([rectangle(0, 0, 1, 1)], Settings(engine="cpu"))
    with pytest.raises(InputError, match=message):
        stack.masks(Screen(**{"pixels": (4, 4), "pitch": (1, 1), **fields}), *arguments)


def test_a_stream_reports_progress_frees_its_slicer_and_can_be_cancelled(tuned):
    slicer, cancel, fractions = tuned(batch_segments=50), CancelToken(), []
    stack = slice_shapes(slicer, tangles(1, 4))
    masks = stack.masks(SCREEN, progress=fractions.append, cancel=cancel)
    assert [next(masks).source, next(masks).source] == ["gpu", "gpu"]
    slicer.close()
    assert (next(masks).reason, fractions) == ("The slicer is closed or busy.", [0.25, 0.5])
    cancel.cancel()
    with pytest.raises(CancelledError):
        next(masks)


def test_only_a_layer_too_large_for_the_device_goes_to_the_cpu(tuned):
    small, comb = (
        shapely.box(0, 0, 9, 9),
        shapely.union_all([shapely.box(x, 0, x + 1, 4000) for x in range(0, 40, 2)]),
    )
    stack = slice_shapes(tuned(device_bytes=4 << 20, batch_segments=1 << 20), [small, comb, small])
    masks = list(stack.masks(upright(40, 4000), "elegoo"))
    assert [mask.source for mask in masks] == ["gpu", "cpu", "gpu"] and "Too large" in masks[1].reason
    assert [mask.area for mask in masks] == pytest.approx([81, 80000, 81])


@pytest.mark.parametrize(
    ("code", "kernels"),
    [
        ("elegoo", (*coverage.STEP, *coverage.ORDER, *coverage.SUM, *run_code.KERNELS)),
        ("anycubic", run_code.KERNELS),
    ],
)
def test_a_kernel_that_does_nothing_makes_no_wrong_mask(slicer, monkeypatch, code, kernels):
    """The buffers hold another stack's results, which would look sound."""
    stack, other, run = slice_shapes(slicer, tangles(1)), slice_shapes(slicer, tangles(2)), Recording.run
    screen = replace(SCREEN, pixels=(31, 999)) if code == "anycubic" else SCREEN
    wanted = contents(masks_by("gpu", stack, screen, code))
    for skipped in kernels:
        masks_by("gpu", other, screen, code)
        with monkeypatch.context() as patch:
            patch.setattr(
                Recording,
                "run",
                lambda self, stage, *all, skipped=skipped: run(
                    self, stage, *(k for k in all if k is not skipped)
                ),
            )
            assert contents(stack.masks(screen, code)) == wanted, skipped.path


@pytest.mark.parametrize(("array", "field"), [("steps", "change"), ("output", None), ("totals", "pixels")])
def test_a_spoilt_word_is_noticed(slicer, monkeypatch, array, field):
    stack = slice_shapes(slicer, tangles(1))
    wanted = contents(masks_by("gpu", stack, SCREEN, "zlib"))
    before_each_run(monkeypatch, lambda _, one: last_write(one, array, 1, field).spoil(one, "one more"))
    masks = list(stack.masks(SCREEN, "zlib"))
    assert contents(masks) == wanted
    assert any("self-check" in mask.reason for mask in masks if mask.source == "cpu")
