"""The CPU union of many long slanted edges, which it shears upright first."""

import numpy as np
import pytest

from gpu_pipeline.cpu.union import upright_shear
from tests.gpu_pipeline import clipper
from tests.gpu_pipeline.exact import FILLS, edges_of
from tests.gpu_pipeline.expectations import assert_regions, grid_rings, made_by, shapes_of
from tests.gpu_pipeline.soups import pixels, slice_soups
from tests.shapes import circle, rectangle, turned


def shear_of(soup):
    return upright_shear(np.array(edges_of(soup)) - np.concatenate(soup).min(axis=0))


def comb(random, length, jitter):
    """With jitter, its teeth cross."""
    degrees = random.uniform(10, 80) + 90 * random.integers(4)
    teeth = [np.rint(turned(rectangle(0, 4 * n, length, 4 * n + 3), degrees)).astype(int) for n in range(66)]
    return [
        (tooth + random.integers(-jitter, jitter + 1, (4, 2)))[:: random.choice([1, -1])] for tooth in teeth
    ]


@pytest.mark.parametrize("fill", FILLS)
def test_slivers_at_any_angle_are_within_the_bound_of_the_gpus(slicer, fill):
    random = np.random.default_rng(1)
    soups = [comb(random, length, jitter) for length in (3e4, 1e6, 5e7) for jitter in (0, 2)]
    assert all(map(shear_of, soups))
    gpu, cpu = (made_by(name, slice_soups(slicer, soups, engine=name, fill=fill)) for name in ("gpu", "cpu"))
    assert_regions(cpu)
    for soup, on_gpu, on_cpu in zip(soups, gpu, cpu, strict=True):
        # The teeth are three steps wide, so the contract's bound would allow them all to be lost.
        assert abs(on_gpu.area - on_cpu.area) <= clipper.length(soup) / 20
        assert clipper.area_between(grid_rings(on_gpu), grid_rings(on_cpu)) <= clipper.length(soup) / 20


@pytest.mark.parametrize(
    "slant", [[(1000, 1000), (0, 1)], [(987, -610), (-610, 377)], [(-3000, 7001), (-3, 7)]]
)
def test_slanted_voxels_are_exact(slicer, slant):
    soups = [
        [square @ slant for square in pixels(picture)]
        for picture in np.random.default_rng(2).random((4, 12, 12)) < 0.6
    ]
    assert all(map(shear_of, soups))
    gpu, cpu = (made_by(name, slice_soups(slicer, soups, engine=name)) for name in ("gpu", "cpu"))
    assert shapes_of(cpu) == shapes_of(gpu)


def test_a_shear_keeps_grid_points_and_directions():
    there, back = shear_of(comb(np.random.default_rng(3), 1e6, 0))
    assert np.array_equal(there, np.rint(there))
    assert np.array_equal(there @ back, np.eye(2))
    assert np.linalg.det(there) > 0


def test_round_and_upright_outlines_are_left_alone():
    assert shear_of([np.rint(circle(1e6, 300)).astype(int)]) is None
    assert shear_of([rectangle(4 * n, 0, 4 * n + 3, 10**6) for n in range(70)]) is None
