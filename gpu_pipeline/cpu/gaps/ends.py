"""The open ends of all layers at once, and their pairing across the mesh's own holes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, ranges, rising_order, run_offsets
from gpu_pipeline.cpu.cut import points_on_edges
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.model.requirements import MAX_SEGMENTS, require_within
from gpu_pipeline.surface.grouping import scrambled
from gpu_pipeline.surface.openings import LOOSE

# With more gaps than this in one hole and layer, the ends are left to find partners by distance.
_MOST_GAPS_MATCHED = 1024
# Added to a bridge that stays on one rim of a band. It is more grid steps than any bridge is long.
_CAP_TOLL = 2.0**32


@dataclass(frozen=True, eq=False)
class Ends:
    """Ordered by layer, and then by side."""

    layers: Indices
    sides: Indices
    points: NDArray[np.int32]
    is_stop: NDArray[np.bool_]
    """A chain stops where the side rises through the plane, and starts where it falls."""

    @staticmethod
    def of(sides: NDArray[np.int32], planes: NDArray[np.int32]) -> "Ends":
        """Cuts (n, 2, 3) unbalanced sides. A layer whose ends all meet is closed, so has none."""
        rises = sides[:, 0, 2] < sides[:, 1, 2]
        edges = upright(sides)
        firsts, stops = np.searchsorted(planes, edges[:, :, 2].T)
        require_within((stops - firsts).sum(), MAX_SEGMENTS, "open ends")
        layers = ranges(firsts, stops - firsts)
        order = rising_order(layers)
        layers, numbers = layers[order], np.repeat(np.arange(len(sides)), stops - firsts)[order]
        points = points_on_edges(edges.take(numbers, axis=0), planes.take(layers))
        is_stop = rises.take(numbers)

        offsets = run_offsets(layers)
        hashes = scrambled(scrambled(scrambled(points.view(np.uint64).ravel() + np.uint64(1))))
        balances = np.add.reduceat(np.where(is_stop, hashes, -hashes), offsets[:-1])
        kept = np.repeat(balances != 0, np.diff(offsets))
        return Ends(layers[kept], numbers[kept], points.compress(kept, axis=0), is_stop[kept])

    def paired(
        self, gap_of_side: Indices, mouth_of_side: NDArray[np.int8], cancel: CancelToken
    ) -> tuple[Indices, Indices]:
        """Stops, rising, and their starts: within each hole and layer, by the shortest total length.

        Where a hole is the band between two rims, as many as can be go from the one to the other.
        """
        gaps = gap_of_side.take(self.sides)
        offsets = run_offsets(self.layers << 32 | (gaps - LOOSE))
        counts = np.add.reduceat(self.is_stop, offsets[:-1], dtype=np.int64)
        sizes = np.diff(offsets)
        is_whole = (2 * counts == sizes) & (gaps[offsets[:-1]] != LOOSE) & (counts <= _MOST_GAPS_MATCHED)
        usable = np.repeat(is_whole, sizes)
        stops, starts = np.flatnonzero(usable & self.is_stop), np.flatnonzero(usable & ~self.is_stop)
        counts = counts[is_whole]
        firsts = np.cumsum(counts) - counts

        def lengths(these: Indices, those: Indices) -> NDArray[np.float64]:
            one, other = stops[these], starts[those]
            is_cap = mouth_of_side[self.sides[one]] * mouth_of_side[self.sides[other]] > 0
            return np.linalg.norm(self.points[one] - self.points[other], axis=-1) + _CAP_TOLL * is_cap

        a = firsts[counts == 2]
        a = a[lengths(a, a + 1) + lengths(a + 1, a) < lengths(a, a) + lengths(a + 1, a + 1)]
        starts[a], starts[a + 1] = starts[a + 1], starts[a]
        for first, count in zip(firsts[counts > 2].tolist(), counts[counts > 2].tolist(), strict=True):
            from scipy.optimize import linear_sum_assignment  # Slow to import, and few meshes need it.

            cancel.raise_if_cancelled()
            own = np.arange(first, first + count)
            starts[own] = starts[own[linear_sum_assignment(lengths(own[:, None], own))[1]]]
        return stops, starts


def upright(sides: NDArray[np.int32]) -> NDArray[np.int32]:
    """The sides with their lower ends first."""
    return np.where((sides[:, 0, 2] < sides[:, 1, 2])[:, None, None], sides, sides[:, ::-1])
