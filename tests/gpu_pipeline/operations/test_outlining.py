"""Outlines of masks, against marching squares done one cell at a time."""

import io
import pickle
import time
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import shapely
from PIL import Image
from scipy.ndimage import gaussian_filter

from gpu_pipeline import CancelledError, CancelToken, InputError, Settings, toolkit
from gpu_pipeline.arrays.processes import Pool, Weights
from gpu_pipeline.cpu.masks import outlines, run_decoding
from gpu_pipeline.cpu.masks import outlining as task
from gpu_pipeline.operations import outlining
from tests.gpu_pipeline.expectations import as_bytes, made_by
from tests.gpu_pipeline.stored_masks import stored

CPU = Settings(engine="cpu")


def marched(picture):
    """The solid part of each square between four pixels' middles. Solid corners of a square are joined."""
    greys, cells = np.pad(picture, 1).astype(float), []
    for row, column in np.ndindex(len(greys) - 1, greys.shape[1] - 1):
        corners = np.add([(0, 0), (0, 1), (1, 1), (1, 0)], [row, column])
        ring = []
        for here, there in zip(corners, np.roll(corners, -1, axis=0), strict=True):
            own, other = greys[*here] - 127.5, greys[*there] - 127.5
            ring += [here] * bool(own > 0) + [here + (there - here) * own / ((own - other) or 1)] * bool(
                own * other < 0
            )
        if ring:
            cells.append(shapely.Polygon([(x - 0.5, 0.5 - y) for y, x in ring]))
    return shapely.union_all(cells)


def random_pictures(seed):
    chance = np.random.default_rng(seed)
    noise = chance.random((37, 21))
    blobs = (gaussian_filter(chance.normal(size=noise.shape), 2) * 3000 + 128).clip(0, 255)
    coarse = chance.choice([0, 100, 160, 255], (13, 7)).repeat(3, axis=0).repeat(3, axis=1)[:37]
    stripes = 255 * (noise[:, :1] > 0.4).repeat(21, axis=1)
    plain = [0 * noise, 0 * noise + 255, 0 * noise + 127]
    return np.array([255 * (noise > 0.5), 256 * noise, blobs, *plain, coarse, stripes], np.uint8)


@pytest.mark.parametrize("seed", range(3))
def test_with_no_point_dropped_they_are_those_of_marching_squares(slicer, monkeypatch, seed):
    monkeypatch.setattr(outlines, "TOLERANCE", 0)
    pictures = random_pictures(seed)
    for layer, picture in zip(made_by("gpu", slicer.outline(stored(pictures))), pictures, strict=True):
        assert (
            shapely.geometry.shape(layer).symmetric_difference(marched(picture)).area
            < 1e-4 * layer.perimeter + 1e-9
        )


def test_dropped_points_stay_within_an_eighth_of_a_pixel(slicer, engine):
    pictures = random_pictures(3)
    stack = made_by(engine, slicer.outline(stored(pictures), Settings(engine=engine)))
    for layer, picture in zip(stack, pictures, strict=True):
        exact = marched(picture)
        wrong = shapely.geometry.shape(layer).symmetric_difference(exact)
        assert wrong.is_empty or exact.boundary.buffer(0.127).contains(wrong)


def test_a_rectangle_has_eight_points_however_large_it_is(slicer):
    stack = made_by("gpu", slicer.outline(stored([np.pad(np.full((300, 700), 255), 2)])))
    assert (len(stack.points), stack.areas.tolist(), stack.size) == (8, [300 * 700 - 0.5], (700, 300, 0.25))


@pytest.mark.parametrize(
    ("across", "down"),
    [pair for pair in product(("+x", "-x", "+y", "-y"), repeat=2) if pair[0][1] != pair[1][1]],
)
def test_they_make_the_same_mask_again_on_any_screen(slicer, across, down):
    picture = random_pictures(4)[0]
    masks = stored([picture], across=across, down=down, pitch=(0.05, 0.07), anchor="centre", point=(3, -2))
    (mask,) = slicer.outline(masks, CPU).masks(masks.screen, antialias=False)
    assert (np.repeat(*mask.runs[::-1]).reshape(picture.shape) == picture).all()


def test_batches_change_nothing(slicer, monkeypatch):
    masks, fractions = stored(np.concatenate([random_pictures(seed) for seed in range(12)])), []
    whole = slicer.outline(masks, CPU)
    monkeypatch.setattr(outlining, "_BATCH_BYTES", 1000)
    monkeypatch.setattr(outlining, "_MOST_RUNS_SHARED", 500)
    assert as_bytes(slicer.outline(masks, CPU, fractions.append)) == as_bytes(whole)
    assert fractions == sorted(fractions) and fractions[0] < 0.7 and fractions[-1] == 1


def test_a_cancel_leaves_the_later_layers_unread(slicer, monkeypatch):
    monkeypatch.setattr(outlining, "_BATCH_BYTES", 1)
    masks, cancel, read = stored(np.zeros((500, 2, 2))), CancelToken(), []

    def cancelling(index):
        read.append(index)
        cancel.cancel()
        return masks.layer(index)

    with pytest.raises(CancelledError):
        slicer.outline(replace(masks, layer=cancelling), CPU, cancel=cancel)
    assert read == [0]


def test_only_the_engine_and_the_checks_apply_and_they_go_by_the_pixel(slicer):
    below, above = np.zeros((2, 20, 20))
    below[2:8, 2:8] = above[2:8, 7:14] = 255
    asked = Settings(layer_height=3, offset=2, scale=5, check_kinds=["islands"])
    stack = made_by("gpu", slicer.outline(stored([below, above]), asked))
    assert (stack.areas.tolist(), stack.settings.layer_height) == ([35.5, 41.5], 0.25)
    assert stack.checks["islands"].areas.tolist() == [0, pytest.approx(41.5, abs=1)]
    assert stack.checks["islands"].stored_masks is None
    assert toolkit.layer_runs(pickle.loads(pickle.dumps(stack)).stored_masks, 0).lengths.sum() == 400


def test_too_many_points(slicer, monkeypatch):
    monkeypatch.setattr(outlining, "MAX_SEGMENTS", 100)
    with pytest.raises(InputError, match="past the limit of 100 points"):
        slicer.outline(stored(random_pictures(0)), CPU)


def test_the_rows_of_a_batch_are_bounded_though_its_layers_weigh_nothing(slicer, monkeypatch):
    monkeypatch.setattr(outlining, "_MOST_RUNS_SHARED", 300)
    masks, batches, decode = stored(np.full((9, 100, 4), 255)), [], run_decoding.decoded_runs

    def counting(code, layers, *others):
        batches.append(len(layers))
        return decode(code, layers, *others)

    monkeypatch.setattr(run_decoding, "decoded_runs", counting)
    slicer.outline(replace(masks, weights=np.full(9, 5)), CPU)
    assert batches == [3, 3, 3]


@pytest.fixture(scope="module")
def pool():
    usual = outlining.OUTLINERS
    pool = Pool(usual.work, usual._trial, usual._libraries, Weights(0, 0, 10_000))
    pool.size = 2
    pool.expect(2, 0)
    while len(pool.processes) < pool.size:
        time.sleep(0.01)
    assert pool.size == 2
    return pool


def as_png(picture, mode):
    Image.fromarray(picture).convert(mode).save(stream := io.BytesIO(), "png")
    return np.frombuffer(stream.getvalue(), np.uint8)


@pytest.mark.parametrize("code", ["elegoo", "png"])
def test_workers_change_nothing_and_leave_only_large_layers_to_the_caller(slicer, pool, monkeypatch, code):
    pictures = np.concatenate([random_pictures(seed) for seed in range(2)])
    masks, by_caller, loops_of = stored(pictures), [], task.half_grey_loops
    alone = slicer.outline(masks, CPU)
    if code == "png":
        masks = replace(
            masks, code=code, layer=lambda index: as_png(pictures[index], ("L", "RGB")[index % 2])
        )

    def counting(runs, *size):
        by_caller.append(len(runs.lengths))
        return loops_of(runs, *size)

    monkeypatch.setattr(task, "half_grey_loops", counting)
    monkeypatch.setattr(outlining, "OUTLINERS", pool)
    monkeypatch.setattr(outlining, "_BATCH_BYTES", 1)
    monkeypatch.setattr(outlining, "_MOST_RUNS_SHARED", 700)
    assert as_bytes(slicer.outline(masks, CPU)) == as_bytes(alone)
    assert len(by_caller) == 2 and min(by_caller) > 700


def test_the_first_damaged_layer_is_named_whoever_finds_a_later_one_sooner(slicer, pool, monkeypatch):
    masks = stored(random_pictures(0))

    def layer(index):
        if index == 4:
            raise toolkit.damaged_layer(index, "its checksum is wrong")
        return masks.layer(index)[: -5 if index in (2, 3) else None]

    monkeypatch.setattr(outlining, "OUTLINERS", pool)
    monkeypatch.setattr(outlining, "_BATCH_BYTES", 1)
    with pytest.raises(InputError, match="Layer 3 is damaged: its runs have"):
        slicer.outline(replace(masks, layer=layer), CPU)
    assert len(pool.processes) == 2
