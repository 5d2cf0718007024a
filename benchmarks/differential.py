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
from gpu_pipeline import Mesh, Settings, Slicer, support

Loops = list[NDArray[np.int64]]
Flat = tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.int64]]
"""Points, ring offsets and layer offsets."""

_LAYERS_PER_SEED = 2500
_FULL_RANGE = (1 << 30) - 64


def compare_random_layers(slicer: Slicer, count: int) -> None:
    seeds = range(-(-count // _LAYERS_PER_SEED))
    kinds: Counter[str] = Counter()
    with ProcessPoolExecutor(CORES, multiprocessing.get_context("spawn")) as pool:
        verdicts = []
        for seed, arrays in zip(seeds, pool.map(_walls, seeds), strict=True):
            stack = require_engine(slicer.slice(Mesh(*arrays), _settings(seed, "gpu")))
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
    return Settings(
        layer_height=2, resolution=1, engine=engine, fill=support.FILL_RULES[seed % len(support.FILL_RULES)]
    )


def _disagreements(seed: int, made_by_gpu: Flat) -> list[str]:
    with Slicer() as slicer:
        stack = slicer.slice(Mesh(*_walls(seed)), _settings(seed, "cpu"))
    made_by_cpu = stack.to_mm(stack.points), stack.ring_offsets, stack.layer_offsets
    found = []
    for number, (loops, gpu, cpu) in enumerate(
        zip(_layers(seed), _split(made_by_gpu), _split(made_by_cpu), strict=True)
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


def _walls(seed: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """A triangle standing on each edge, whose cut at the middle of its layer is exactly that edge."""
    layers = _layers(seed)
    starts = np.concatenate([loop for loops in layers for loop in loops])
    ends = np.concatenate([np.roll(loop, -1, axis=0) for loops in layers for loop in loops])
    cuts = np.repeat(2 * np.arange(len(layers)) + 1, [sum(map(len, loops)) for loops in layers])
    # A plane shows what is just above it, so the edge itself lies in the plane.
    triangles = np.stack([np.c_[starts, cuts], np.c_[ends, cuts], np.c_[starts, cuts + 1]], axis=1)
    floor = triangles[:1] * [1, 1, 0]
    vertices = np.concatenate([floor, triangles]).reshape(-1, 3)
    return vertices, np.arange(len(vertices)).reshape(-1, 3)


def _layers(seed: int) -> list[Loops]:
    random = np.random.default_rng(seed)
    makers = _lattice_loops, _voxels, _pencil, _nudged_copies
    layers = []
    for number in range(_LAYERS_PER_SEED):
        loops = makers[number % len(makers)](random)
        # Scaling keeps the ties, and makes a wrong face far larger than what rounding may change.
        most = _FULL_RANGE // max(1, *(int(loop.max()) for loop in loops))
        scale = min(most, random.choice([1, 3, 1000, 100_003, most]))
        layers.append([loop * scale for loop in loops])
    return layers


def _lattice_loops(random: np.random.Generator) -> Loops:
    side = random.integers(3, 12)
    return [random.integers(0, side, (random.integers(3, 9), 2)) for _ in range(random.integers(1, 5))]


def _voxels(random: np.random.Generator) -> Loops:
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    boxes = square * random.integers(1, 3, (12, 1, 2)) + random.integers(0, 5, (12, 1, 2))
    return [box[::-1] if random.random() < 0.3 else box for box in boxes]


def _pencil(random: np.random.Generator) -> Loops:
    """Triangles that each have an edge through one point, which lies between four lattice points."""
    ends = random.integers(0, 20, (random.integers(3, 9), 2, 2))
    return [np.array([end, 19 - end, apex]) for end, apex in ends]


def _nudged_copies(random: np.random.Generator) -> Loops:
    """Edges that cross at the flattest angles there are."""
    loop = random.integers(2, random.choice([1000, 1 << 20, _FULL_RANGE - 2]), (random.integers(3, 6), 2))
    return [(loop + random.integers(-2, 3, loop.shape))[:: random.choice([1, 1, -1])] for _ in range(3)]
