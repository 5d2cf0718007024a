from itertools import pairwise

import numpy as np
import pytest
from scipy.ndimage import label

from benchmarks.soups import random_soups
from gpu_pipeline.geometry.edges import HAIRLINE_STEPS
from gpu_pipeline.operations import islands as islands_module
from gpu_pipeline.operations.searching import surely_overlapping
from gpu_pipeline.stages import search
from tests.gpu_pipeline import clipper
from tests.gpu_pipeline.exact import canonical, exact_rings
from tests.gpu_pipeline.expectations import grid_rings, made_by, shapes_of
from tests.gpu_pipeline.internals import before_each_run
from tests.gpu_pipeline.sabotage import CHANGES, last_write
from tests.gpu_pipeline.soups import pixels, slice_soups
from tests.shapes import circle, rectangle

# In grid steps. An overlap of a few steps may be rounding, and holds nothing up.
UNIT = 40


def enlarged(loops):
    return [UNIT * np.array(loop) for loop in loops]


@pytest.fixture(scope="module")
def pictured():
    """Soups of random voxels, and their islands as found in the pictures."""
    shares = np.tile([0.6, 0.1, 0.4, 0.02, 0.7], 6)[:, None, None]
    pictures = np.random.default_rng(1).random((30, 9, 9)) < shares
    islands = [[]]
    for below, above in pairwise(pictures):
        pieces = label(above)[0]
        islands.append(exact_rings(pixels(above & ~np.isin(pieces, pieces[below]), UNIT)))
    return [pixels(picture, UNIT) for picture in pictures], islands


@pytest.mark.parametrize("batch_segments", [None, 300])
def test_random_voxels_against_their_pictures(tuned, engine, pictured, batch_segments):
    slicer, (soups, expected) = tuned(batch_segments=batch_segments), pictured
    stack = slice_soups(slicer, soups, engine=engine)
    assert shapes_of(made_by(engine, slicer.check(stack, "islands"))) == expected


def test_random_polygons_against_pyclipper(slicer, engine):
    soups = random_soups(2, 120, ["thirty_bits", "spread_lattice"])
    stack = slice_soups(slicer, soups[::2] + soups[1::2], engine=engine, fill="evenodd")
    islands, verdicts = made_by(engine, slicer.check(stack, "islands")), set()
    for below, layer in pairwise(stack):
        found = canonical(island.outer for island in islands[layer.index].polygons)
        for polygon in layer.polygons:
            overlap = clipper.area(
                clipper.combined("intersection", [polygon.outer, *polygon.holes], grid_rings(below))
            )
            # An overlap no wider than a hairline may be rounding.
            if not 0 < overlap <= HAIRLINE_STEPS * clipper.length([polygon.outer]):
                assert (canonical([polygon.outer])[0] in found) == (overlap == 0), layer
                verdicts.add(overlap == 0)
    assert verdicts == {False, True}


FRAME, POST = [rectangle(0, 0, 9, 9), rectangle(2, 2, 7, 7)[::-1]], [rectangle(3, 3, 6, 6)]
WEDGE = [np.array([(0, 0), (9, 0), (0, 6)])]
# What is below, what is above, and the islands.
CASES = {
    "flared, with no corner over the layer below": (POST, [rectangle(0, 0, 9, 9)], []),
    "crossed, with no corner in each other": ([rectangle(4, 0, 5, 9)], [rectangle(0, 4, 9, 5)], []),
    "held only at the rim of its hole": ([rectangle(1, 1, 8, 8)], FRAME, []),
    "the same": (FRAME, FRAME, []),
    "around what is below": (POST, FRAME + POST, FRAME),
    "in a hole": (FRAME, FRAME + POST, POST),
    "just filling a hole": (FRAME, [rectangle(2, 2, 7, 7)], [rectangle(2, 2, 7, 7)]),
    "touching a side": ([rectangle(6, 0, 9, 9)], POST, POST),
    "touching a corner": ([rectangle(6, 6, 9, 9)], POST, POST),
    "touching a slanted side": ([[(12, -2), (9, 9), (3, 4)]], WEDGE, WEDGE),
    "just over": ([rectangle(5, 5, 9, 9)], POST, []),
    "over nothing": ([], FRAME + POST, FRAME + POST),
}


@pytest.mark.parametrize("case", CASES)
def test_what_is_an_island(slicer, engine, case):
    below, above, islands = map(enlarged, CASES[case])
    stack = slice_soups(slicer, [enlarged(POST), below, above], engine=engine)
    assert shapes_of(made_by(engine, slicer.check(stack, "islands")))[2] == canonical(islands)


@pytest.mark.parametrize("tuning", [{"most_tests": 256}, {"device_bytes": 500_000}], ids=str)
def test_layers_that_the_gpu_gives_up_are_still_judged(tuned, tuning):
    # Many, to pass the memory budget, and some of them crowded at one point, to pass the work budget.
    spikes = [np.array([(0, 40 * n), (1000, 40 * n), (0, 40 * n + 9)]) for n in range(1000)]
    spikes += [np.array([(-10, 0), (-1000, 20 * n + 9), (-1000, 20 * n)]) for n in range(150)]
    stack = slice_soups(tuned(), [spikes[::2], spikes, spikes])
    islands = tuned(**tuning).check(stack, "islands")
    assert (islands.engine, islands[1].source) == ("gpu", "cpu")
    assert shapes_of(islands) == [[], canonical(spikes[1::2]), []]


@pytest.mark.parametrize("change", CHANGES)
def test_a_corrupt_mark_hides_no_island(slicer, monkeypatch, change):
    post, frame = enlarged(POST), enlarged(FRAME)
    stack, spoilt = slice_soups(slicer, [frame, post]), []

    def spoil(_, recording):
        if search.PROBE[-1] in (kernel for _, kernel in recording.commands):
            spoilt.append(last_write(recording, "answers", 0))
            spoilt[-1].spoil(recording, change)

    before_each_run(monkeypatch, spoil)
    assert shapes_of(slicer.check(stack, "islands")) == [[], canonical(post)]
    assert spoilt


def test_fine_rings_are_ruled_out_by_a_sample_or_else_by_the_intersection(slicer, monkeypatch):
    """Wholly held, held at a few corners that no sample meets, and not held."""
    discs = [np.rint(circle(10_000, 320, (x, 0))).astype(int) for x in (0, 30_000, 60_000)]
    below = [rectangle(-11_000, -11_000, 11_000, 11_000), rectangle(39_000, 700, 41_000, 2500)]
    stack, asked = slice_soups(slicer, [below, discs]), []
    monkeypatch.setattr(
        islands_module,
        "surely_overlapping",
        lambda *given: asked.append(surely_overlapping(*given)) or asked[-1],
    )
    assert shapes_of(made_by("gpu", slicer.check(stack, "islands")))[1] == exact_rings(discs[2:])
    assert [found.tolist() for found in asked] == [[True, False, False]]
