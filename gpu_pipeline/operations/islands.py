"""Islands: the polygons that overlap nothing in the layer below."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.batching.device_overlap import surely_overlapping
from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.ring_tree import RingTree
from gpu_pipeline.operations.measuring import shapes_of
from gpu_pipeline.operations.nesting import ring_tree
from gpu_pipeline.operations.region import Region
from gpu_pipeline.operations.shaping import difference


def unsupported(job: Job, grid: Grid, upper: RingSet, lower: RingSet) -> Region:
    """An island is a polygon that stays whole when the layer below is taken away."""
    supported = np.zeros(upper.ring_count, bool)
    if job.engine != "cpu":
        supported = surely_overlapping(job, upper, lower)
        is_outer = shapes_of(job, upper).doubled_areas > 0
        unclear = upper.layers_with(is_outer & ~supported)[upper.ring_layers]
        upper, supported = upper.selected(unclear), supported[unclear]
    tree = ring_tree(job, upper)
    outers = np.where(tree.depths & 1, tree.parents, np.arange(len(tree.parents)))
    doubtful = ~np.isin(outers, outers[supported])
    below = lower.in_layers(upper.layers_with(doubtful))
    remains = difference(job, grid, Region(upper.selected(doubtful)), Region(below))

    # A polygon that stayed whole kept its area. Layers with no ring of such an area need no nesting.
    is_outer = doubtful & (tree.doubled_areas > 0)
    alike = np.isin(shapes_of(job, remains.rings).doubled_areas, tree.doubled_areas[is_outer])
    left = remains.rings.in_layers(remains.rings.layers_with(alike))
    left_tree = ring_tree(job, left)
    whole = np.zeros(len(outers), bool)
    left_keys = _polygon_keys(left, left_tree, np.isin(left_tree.doubled_areas, tree.doubled_areas[is_outer]))
    whole[is_outer] = np.isin(_polygon_keys(upper, tree, is_outer), left_keys)
    return Region(upper.selected(whole[outers]), remains.fallbacks)


def _polygon_keys(rings: RingSet, tree: RingTree, outers: NDArray[np.bool_]) -> NDArray[Any]:
    """For the given outer rings: layer, box, area and area net of holes, as one comparable value."""
    is_hole = tree.depths & 1 == 1
    net_areas = tree.doubled_areas.copy()
    np.add.at(net_areas, tree.parents[is_hole], tree.doubled_areas[is_hole])
    columns = rings.ring_layers, tree.boxes.reshape(-1, 4), tree.doubled_areas, net_areas
    table = np.column_stack([column[outers] for column in columns])
    return table.view(f"V{8 * table.shape[1]}").ravel()
