"""Supports on random tilted solids. LAYERSCOPE_SUPPORT_SEEDS=100 tries that many, and not the usual few."""

import os
from dataclasses import replace

import numpy as np
import pytest
from manifold3d import CrossSection, Manifold
from scipy.spatial.transform import Rotation

from gpu_pipeline import Mesh, Screen, Settings, Slicer
from tests.app.supports.mask_judge import TIPS_AND_REACHES, VOXEL, Print

LIFT = 6
# A place that is owned up to excuses a lack of support this far from it, but never a support that does harm.
EXCUSED_MM, EXCUSABLE = 3, ("island", "reach", "load", "stance")


def tilted(solid, random):
    """With its middle over the origin. One in four lies nearly level, which is the hardest to reach."""
    turn = Rotation.random(random_state=random)
    if random.random() < 0.25:
        turn = Rotation.from_euler("xyz", random.uniform(-1, 1, 3) * (4, 4, 180), degrees=True)
    solid = solid.transform(np.c_[turn.as_matrix(), np.zeros(3)])
    low, high = np.reshape(solid.bounding_box(), (2, 3))
    return solid.translate((*-(low + high)[:2] / 2, LIFT - low[2]))


def box(random):
    return tilted(Manifold.cube(random.uniform((4, 4, 1.5), (11, 9, 6))), random)


def ball(random):
    return tilted(Manifold.sphere(random.uniform(2.5, 5), 32), random)


def rod(random):
    return tilted(Manifold.cylinder(random.uniform(8, 14), random.uniform(1, 2), -1, 24), random)


def ring(random):
    section = CrossSection.circle(random.uniform(1, 1.6), 16).translate((random.uniform(3.5, 5), 0))
    return tilted(section.revolve(32), random)


def ell(random):
    first, second, width, thickness = random.uniform((7, 6, 3, 1.5), (11, 9, 5, 2.5))
    return tilted(
        Manifold.cube((first, width, thickness)) + Manifold.cube((thickness, width, second)), random
    )


def pair(random):
    left, right = (tilted(Manifold.cube(random.uniform(3, 6, 3)), random) for _ in range(2))
    shift = left.bounding_box()[3] - right.bounding_box()[0] + random.uniform(0.6, 2)
    return left + right.translate((shift, 0, 0))


def hollowed(random):
    return tilted(Manifold.cube(random.uniform((8, 8, 6), (10, 10, 8))), random)


SHAPES = (box, ball, rod, ring, ell, pair, hollowed)
SEEDS = range(int(os.environ.get("LAYERSCOPE_SUPPORT_SEEDS", len(SHAPES))))


def case(seed):
    """Any 21 seeds in a row have each shape in each strength. Later ones are larger, and so slower."""
    random, shape = np.random.default_rng(seed), SHAPES[seed % len(SHAPES)]
    solid, scale = shape(random), random.uniform(1, 2.2) if seed >= 49 else 1
    made = solid.scale((scale,) * 3).translate((0, 0, LIFT * (1 - scale))).to_mesh64()
    mesh = Mesh(made.vert_properties, made.tri_verts)
    screen = mesh.bounds[:, :2] + random.uniform(2, 5, (2, 2)) * [[-1], [1]]
    return mesh, Settings(
        engine="cpu",
        layer_height=VOXEL,
        pixel=VOXEL,
        bed=0,
        supports=list(TIPS_AND_REACHES)[seed % 3],
        support_area=screen.tolist(),
        **({"hollow": 1.2, "drain": 2} if shape is hollowed else {}),
    )


@pytest.fixture(scope="module")
def slicer():
    with Slicer() as slicer:
        yield slicer


def printed(slicer, mesh, settings):
    stack = slicer.slice(mesh, settings)
    low, high = np.add(settings.support_area, [[-1], [1]])
    size = np.ceil((high - low) / VOXEL).astype(int).tolist()
    screen = Screen(pixels=tuple(size), pitch=(VOXEL, VOXEL), point=tuple(low), anchor="corner", down="+y")

    def voxels(layers):
        runs = (mask.runs for mask in layers.masks(screen, antialias=False))
        images = np.array([np.repeat(greys > 0, lengths).reshape(size[::-1]) for lengths, greys in runs])
        return np.pad(images, ((0, len(stack) + 2 - len(images)), (0, 0), (0, 0)))

    solid = slicer.slice(mesh, replace(settings, supports="none", hollow=None, drain=None))
    part = stack.part_layers if settings.hollow else solid
    holes = tuple((one.outer_end, one.inner_end, one.diameter) for one in stack.drilled)
    masks = map(voxels, (stack, part, solid))
    return stack, Print(*masks, tuple(low), settings.supports, settings.support_area, holes)


def unexcused(faults, unsupportable):
    def is_excused(fault):
        distances = (np.linalg.norm(fault.places - one.point, axis=1).min() for one in unsupportable)
        return fault.kind in EXCUSABLE and any(one <= EXCUSED_MM for one in distances)

    return [
        f"{one.kind} {one.amount:.2f} at {one.places.mean(axis=0).round(1).tolist()}"
        for one in faults
        if not is_excused(one)
    ]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_solid_is_held_and_not_harmed(slicer, seed):
    stack, judged = printed(slicer, *case(seed))
    # Where a tip crosses the outline, rounding can tip a pixel that is just half covered.
    assert (judged.part & ~judged.whole).sum() <= 2
    assert bool(judged.holes) == bool(stack.settings.hollow)
    assert not unexcused(judged.faults(), stack.supports.unsupportable)
    # Nothing keeps a tip from these solids, so giving up on much of one is no way to pass.
    assert sum(one.area for one in stack.supports.unsupportable) < 2, stack.supports.unsupportable


@pytest.mark.parametrize("seed", [one for one in SEEDS[4:] if SHAPES[one % len(SHAPES)] is not hollowed])
def test_the_engines_make_the_same_struts(slicer, seed):
    """Hollowed solids are left out, since the engines' cavities, and so their holes, differ slightly."""
    mesh, settings = case(seed)
    on_cpu, on_gpu = (slicer.slice(mesh, replace(settings, engine=one)) for one in ("cpu", "gpu"))
    assert on_gpu.engine == "gpu" and not on_gpu.fallbacks
    ours, theirs = (np.concatenate([tree.struts for tree in one.supports.trees]) for one in (on_cpu, on_gpu))
    assert len(ours) and np.array_equal(ours, theirs)


def test_the_judge_finds_each_fault(slicer):
    made = Manifold.cube((9, 9, 2)).rotate((6, 0, 0)).translate((0, 0, LIFT)).to_mesh64()
    settings = replace(case(1)[1], support_area=((-3, -3), (12, 12)))
    _, sound = printed(slicer, Mesh(made.vert_properties, made.tri_verts), settings)
    assert not sound.faults()
    tips = sorted((one.voxels for one in sound.contacts), key=lambda voxels: voxels[:, 0].min())

    def without(removed):
        whole = sound.whole.copy()
        whole[tuple(np.concatenate(removed).T)] = False
        return replace(sound, whole=whole)

    def with_block(low, high, value=True):
        whole = sound.whole.copy()
        first, stop = (
            np.rint((np.subtract(one, (*sound.corner, 0))) / VOXEL).astype(int) for one in (low, high)
        )
        whole[tuple(map(slice, first[::-1], stop[::-1]))] = value
        return replace(sound, whole=whole)

    lowest = [one for one in tips if one[:, 0].min() <= tips[0][:, 0].min() + 1]
    assert any(without(lowest).islands())
    assert any(any(without([one]).beyond_reach()) for one in tips)
    assert any(without(tips[3:]).overloads())
    assert any(without(tips[2:]).stances())
    assert any(with_block((3, 3, 0), (6, 4, 7)).welds())
    assert any(with_block((9.3, 4, 0), (10, 5, 8)).grazes())
    assert any(with_block((4, 4, 0.3), (4.4, 4.4, 0.7), False).sealed())
    assert any(replace(sound, holes=(((0, 4, 3), (9, 4, 3), 4),)).blocked_holes())
    assert any(with_block((12, 4, 0), (12.5, 5, 1)).off_screen())
