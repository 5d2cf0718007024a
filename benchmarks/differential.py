"""Random degenerate layers, united by the GPU and by the CPU, which must agree within the contract."""

import multiprocessing
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise

import numpy as np
from manifold3d import CrossSection
from numpy.typing import NDArray

from benchmarks.measuring import print_table, require_engine
from benchmarks.peer import CORES
from benchmarks.soups import WIDEST, Soup, random_soups, soup_mesh
from gpu_pipeline import Mesh, Settings, Slicer, toolkit

Flat = tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.int64]]
"""Points, ring offsets and layer offsets."""

_LAYERS_PER_SEED = 2500


def compare_random_layers(slicer: Slicer, count: int) -> None:
    seeds = range(-(-count // _LAYERS_PER_SEED))
    kinds: Counter[str] = Counter()
    with ProcessPoolExecutor(CORES, multiprocessing.get_context("spawn")) as pool:
        verdicts = []
        for seed, walls in zip(seeds, pool.map(_walls, seeds), strict=True):
            stack = require_engine(slicer.slice(walls, _settings(seed, "gpu")))
            kinds.update(fallback.kind for fallback in stack.fallbacks.values())
            flat = stack.to_mm(stack.points), stack.ring_offsets, stack.layer_offsets
            verdicts.append(pool.submit(_disagreements, seed, flat))
        found = [line for verdict in verdicts for line in verdict.result()]
    print_table(
        "GPU against CPU",
        ["layers", "fallbacks", "disagreements"],
        [[f"{len(seeds) * _LAYERS_PER_SEED:,}", dict(kinds) or 0, len(found)]],
    )
    if found:
        raise SystemExit("\n".join(found[:50]))


def _settings(seed: int, engine: str) -> Settings:
    fill = toolkit.FILL_RULES[seed % len(toolkit.FILL_RULES)]
    return Settings(heights=range(_LAYERS_PER_SEED), resolution=1, engine=engine, fill=fill)


def _disagreements(seed: int, made_by_gpu: Flat) -> list[str]:
    layers = _layers(seed)
    with Slicer() as slicer:
        stack = slicer.slice(soup_mesh(layers), _settings(seed, "cpu"))
    made_by_cpu = stack.to_mm(stack.points), stack.ring_offsets, stack.layer_offsets
    found = []
    for number, (loops, gpu, cpu) in enumerate(
        zip(layers, _split(made_by_gpu), _split(made_by_cpu), strict=True)
    ):
        length = sum(np.hypot(*(np.roll(loop, 1, axis=0) - loop).T).sum() for loop in loops)
        # Under the even-odd rule, the rings of both together enclose just what only one has.
        if (area := CrossSection.even_odd(gpu + cpu).area() if gpu or cpu else 0) > 2 * length:
            found.append(f"seed {seed}, layer {number}: {area:g} square steps, for a cut of {length:g} steps")
    return found


def _split(flat: Flat) -> Iterator[list[NDArray[np.float64]]]:
    points, ring_offsets, layer_offsets = flat
    rings = [points[start:stop] for start, stop in pairwise(ring_offsets.tolist())]
    return (rings[start:stop] for start, stop in pairwise(layer_offsets.tolist()))


def _layers(seed: int) -> list[Soup]:
    """Scaling keeps the ties, and makes a wrong face far larger than what rounding may change."""
    random, layers = np.random.default_rng([seed, 1]), []
    for soup in random_soups(seed, _LAYERS_PER_SEED):
        most = max(1, WIDEST // max(1, *(int(loop.max()) for loop in soup)))
        scale = min(most, random.choice([1, 3, 1000, 100_003, most]))
        layers.append([loop * scale for loop in soup])
    return layers


def _walls(seed: int) -> Mesh:
    return soup_mesh(_layers(seed))
