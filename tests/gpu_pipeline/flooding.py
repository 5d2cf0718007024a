"""Traps and cups by flood fills of voxels, which share no code with the engine's."""

import numpy as np
import shapely
from scipy import ndimage

from gpu_pipeline import Mesh
from tests.shapes import box


def flooded(solid):
    """The voxels of the traps and of the cups. `solid` is indexed by layer first."""
    void = ~np.pad(solid, ((0, 0), (1, 1), (1, 1)))
    labels = ndimage.label(np.pad(void, ((1, 1), (0, 0), (0, 0)), constant_values=True))[0]
    traps, sealed = void & (labels[1:-1] != labels[0, 0, 0]), np.zeros_like(void)
    for layer in range(len(void)):
        labels = ndimage.label(void[: layer + 1])[0]
        sealed[layer] = void[layer] & (labels[layer] != labels[0, 0, 0])
    return traps[:, 1:-1, 1:-1], (sealed & ~traps)[:, 1:-1, 1:-1]


def volumes_of(voxels, thicknesses):
    """Of each connected part, rising, for voxels 1 mm wide."""
    labels, count = ndimage.label(voxels)
    return sorted(ndimage.sum(voxels * thicknesses[:, None, None], labels, range(1, count + 1)))


def voxels_of(stack, width, pitch):
    """Of the square from the origin."""
    y, x = (np.mgrid[: round(width / pitch), : round(width / pitch)] + 0.5) * pitch
    return np.array([shapely.contains_xy(shapely.geometry.shape(layer), x, y) for layer in stack])


def random_solid(seed, shape, share):
    solid = np.random.default_rng(seed).random(shape) < share
    solid[[0, -1], 0, 0] = True
    return solid


def mesh_of(solid, heights=None, pitch=1):
    """A box for each voxel."""
    heights = np.arange(len(solid) + 1) * pitch if heights is None else heights
    return Mesh.joined(
        [
            box((x * pitch, y * pitch, heights[z]), ((x + 1) * pitch, (y + 1) * pitch, heights[z + 1]))
            for z, y, x in np.argwhere(solid).tolist()
        ]
    )
