"""What the kernels' depths must satisfy, and can be told without measuring them again."""

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, cyclic_next, offsets_of, ranges
from gpu_pipeline.arrays.threads import chunks, map_threads, threads_for
from gpu_pipeline.cpu.cavity.depths import PER_PITCH, Depths
from gpu_pipeline.cpu.cavity.finding import Part
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.model.control import CancelToken

# In parts of a pitch: points, heights, nearest points and roots are each rounded to one.
_ROUNDING = 8
_CHUNK_NODES = 1 << 20


def are_plausible(depths: Depths, part: Part, cancel: CancelToken) -> bool:
    """Distances change no faster than the way between nodes, and each level has its layer's area inside."""
    lattice, outside = part.lattice, -round(part.wall * PER_PITCH)
    cuts, faces = (lattice.levels_at(heights) * PER_PITCH for heights in (part.z, part.boundaries))
    # A ring stands for its whole layer, but is measured at its cut.
    steepest = PER_PITCH + _ROUNDING + max((cuts - faces[:-1]).max(), (faces[1:] - cuts).max())

    def survey(levels: slice) -> tuple[int, list[int]]:
        cancel.raise_if_cancelled()
        # A row runs on into the next, where both are outside.
        flat, steps = depths[levels.start : levels.stop + 1].ravel(), [0]
        for stride in (1, depths.shape[2], depths[0].size):
            changes = flat[stride:] - flat[:-stride]
            steps += [int(changes.max(initial=0)), -int(changes.min(initial=0))]
        return max(steps), [int(np.count_nonzero(level != outside)) for level in depths[levels]]

    runs = chunks(len(depths), _CHUNK_NODES // depths[0].size + 1)
    steps, counts = zip(*map_threads(survey, runs, threads_for(depths.nbytes)), strict=True)
    return max(steps) <= steepest and _fit_areas(np.concatenate(counts), part, faces)


def _fit_areas(counts: Indices, part: Part, faces: NDArray[np.float64]) -> bool:
    """The nodes in a ring differ in number from its area by less than its length plus one, all in pitches."""
    heights = np.arange(len(counts)) * PER_PITCH
    layers, above = (np.searchsorted(faces, heights + side) - 1 for side in (-_ROUNDING, _ROUNDING))
    # A level on a floor or a roof is at no distance from it, like one outside.
    is_clear, is_within = layers == above, (layers >= 0) & (layers < len(part.z))
    rings, step = _of_layers(part.rings, layers[is_clear & is_within]), part.lattice.step
    edges = rings.points.take(cyclic_next(rings.ring_offsets), axis=0) - rings.points
    # No edge is longer than its run and its rise together.
    lengths = np.diff(offsets_of(np.abs(edges).ravel())[2 * rings.layer_point_offsets]) / step
    errors = counts[is_clear & is_within] - rings.doubled_layer_areas() / (2 * step**2)
    is_fit = np.abs(errors) <= lengths + np.diff(rings.layer_offsets)
    return bool(is_fit.all()) and not counts[is_clear & ~is_within].any()


def _of_layers(rings: Rings, layers: Indices) -> Rings:
    counts = np.diff(rings.layer_offsets)[layers]
    chosen = ranges(rings.layer_offsets[layers], counts)
    return Rings.gathered(
        rings.points, rings.ring_offsets[chosen], offsets_of(rings.ring_sizes[chosen]), offsets_of(counts)
    )
