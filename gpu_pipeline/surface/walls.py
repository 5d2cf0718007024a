"""Finds the inner walls and fins that leave a face too many on some edges.

Where a wall meets the skin of a solid, three sheets share an edge, and nothing there says which is the
wall. Walls that cross each other must go together or not at all. So the choice is an integer program:
remove the least area that balances the edges on the rims of walls, and leaves all other edges as they are.
"""

import numpy as np

from gpu_pipeline.arrays.threads import column_bounds
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.surface.grouping import Array, components
from gpu_pipeline.surface.holes import Holes
from gpu_pipeline.surface.measures import cone_volumes, sums_by

# Times the area of a circle with the same length of outline. A sheet with more bulges like a body.
_MOST_AREA = 3
_VOLUME_COST = 0.3
_MOST_SHEETS, _MOST_BRANCHES = 20_000, 100


def inner_walls(holes: Holes, cancel: CancelToken) -> Array:
    """A mask over the faces."""
    edges = holes.edges
    if not holes.is_of_wall.any():
        return np.zeros(len(edges.faces), bool)
    from scipy.optimize import LinearConstraint, milp  # Slow to import, and few meshes need it.
    from scipy.sparse import coo_array, eye_array, hstack

    sides, regions = edges.odd_sides, edges.regions
    starts, stops = edges.ends(sides).T
    lengths = np.linalg.norm(holes.vertices[stops].astype(float) - holes.vertices[starts], axis=1)
    sheets, sheet_of_side = np.unique(regions[sides // 3], return_inverse=True)
    areas = sums_by(regions, holes.face_areas, len(regions))[sheets]
    could_be_wall = areas <= _MOST_AREA * np.bincount(sheet_of_side, lengths) ** 2 / (4 * np.pi)

    crowded = (edges.uses_at(sides) > 2) & could_be_wall[sheet_of_side]
    seams, firsts, seam_of_side = np.unique(
        edges.edge_of_side[sides[crowded]], return_index=True, return_inverse=True
    )
    signs, sheet_of_side = np.sign(stops - starts)[crowded], sheet_of_side[crowded]
    on_wall_rim = holes.rims.sides[holes.is_of_wall[holes.hole_of_side]]
    on_wall_rim = on_wall_rim[np.isin(edges.edge_of_side[on_wall_rim], seams)]
    excess = np.bincount(
        np.searchsorted(seams, edges.edge_of_side[on_wall_rim]),
        np.sign(np.diff(edges.ends(on_wall_rim)).ravel()),
        len(seams),
    )

    # Only the sheets that are linked to such an edge, by way of others, can matter.
    groups = components(len(sheets) + len(seams), sheet_of_side, len(sheets) + seam_of_side, cancel)
    matters = np.isin(groups, groups[len(sheets) :][excess != 0])
    columns, rows = np.flatnonzero(matters[: len(sheets)]), np.flatnonzero(matters[len(sheets) :])
    if not 0 < len(columns) <= _MOST_SHEETS:
        return np.zeros(len(edges.faces), bool)
    removes = coo_array((signs, (seam_of_side, sheet_of_side)), (len(seams), len(sheets))).tocsr()
    slack = eye_array(len(rows))
    # What is left over, either way, costs its length. All the area together costs a typical edge.
    tolls = lengths[crowded][firsts[rows]]
    sizes = (areas + _volume_costs(holes)[sheets])[columns]
    costs = sizes / sizes.sum() * np.median(tolls)
    solved = milp(
        np.concatenate([costs, tolls, tolls]) / np.median(tolls) * len(columns),
        constraints=LinearConstraint(
            hstack([removes[rows][:, columns], slack, -slack]), excess[rows], excess[rows]
        ),
        integrality=np.arange(len(columns) + 2 * len(rows)) < len(columns),
        bounds=(0, np.append(np.ones(len(columns)), np.full(2 * len(rows), np.inf))),
        options={"node_limit": _MOST_BRANCHES},
    )
    chosen = [] if solved.x is None else columns[solved.x[: len(columns)] > 0.5]
    return np.isin(regions, sheets[chosen])


def _volume_costs(holes: Holes) -> Array:
    """By region: a little for its volume, so that of two like sheets the inner one goes.

    A cone to the middle has at most a third of its area times the radius, so no sheet's cost is negative.
    """
    faces, regions = holes.edges.faces, holes.edges.regions
    low, high = column_bounds(holes.vertices).astype(float)
    cones = cone_volumes(holes.vertices, faces, (low + high)[None] / 2, np.zeros(len(faces), np.int8))
    radius = np.linalg.norm(high - low) / 2
    return _VOLUME_COST * np.sign(cones.sum()) * sums_by(regions, cones, len(regions)) / radius
