"""One solid cut at one height, to tell whether a place is its own."""

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import Assembly, Mesh, toolkit

Array = NDArray[np.float64]
Solid = Mesh | Assembly


class Sections:
    """`transform` takes the solids to the coordinates of the layers, which are those of each point.

    It cuts the meshes itself, so that it never waits for the slicer.
    """

    def __init__(self, transform: Array) -> None:
        self._transform = transform
        self._spans: dict[int, tuple[Mesh, Array, Array]] = {}
        """By a mesh's id: the mesh, and each face's lowest and highest point."""

    def holds(self, solid: Solid, point: Array) -> bool:
        """Whether the point is in its material. A sum of angles, unlike a ray, is not misled by a gap."""
        if isinstance(solid, Assembly):
            return any(self.holds(one, point) for one in solid.bodies) and not any(
                self.holds(one, point) for one in solid.negatives
            )
        starts, ends = (self._cut(solid, point) @ (1, 1j)).T
        return bool(abs(np.angle(ends * starts.conj()).sum()) > np.pi)

    def distance(self, solid: Solid, point: Array) -> float:
        """The distance from the point to the outlines of the solid's bodies, at the point's height."""
        starts, ends = (self._outlines(solid, point) @ (1, 1j)).T
        steps = ends - starts
        along = (-starts * steps.conj()).real / np.maximum(abs(steps) ** 2, 1e-300)
        return float(abs(starts + along.clip(0, 1) * steps).min(initial=np.inf))

    def area_around(self, solid: Solid, point: Array) -> float:
        """The area within the solid's innermost closed outline around the point. Infinite for none."""
        import shapely  # Slow to import.

        lines = shapely.node(shapely.multilinestrings(self._outlines(solid, point)))
        faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(lines)))
        around = shapely.get_exterior_ring(faces[shapely.intersects_xy(faces, 0, 0)])
        return float(shapely.area(shapely.polygons(around)).min()) if len(around) else np.inf

    def _outlines(self, solid: Solid, point: Array) -> Array:
        return np.concatenate([self._cut(mesh, point) for mesh in Assembly([solid]).meshes()])

    def _cut(self, mesh: Mesh, point: Array) -> Array:
        """(n, 2, 2): directed segments at the point's height, with the point as their origin."""
        if id(mesh) not in self._spans:
            heights = toolkit.transform_points(mesh.vertices, self._transform)[:, 2][mesh.faces.T]
            self._spans[id(mesh)] = mesh, heights.min(axis=0), heights.max(axis=0)
        _, lows, highs = self._spans[id(mesh)]
        crossed = mesh.vertices[mesh.faces[(lows <= point[2]) & (point[2] < highs)]].reshape(-1, 3)
        corners = (toolkit.transform_points(crossed, self._transform) - point).reshape(-1, 3, 3)
        following = np.roll(corners, -1, axis=1)
        is_above, is_next_above = corners[..., 2] > 0, following[..., 2] > 0
        falls, rises = is_above & ~is_next_above, is_next_above & ~is_above
        # Both faces of an edge go from its lower end, and so find the very same point.
        low = np.stack([following[falls], corners[rises]], axis=1)
        high = np.stack([corners[falls], following[rises]], axis=1)
        segments: Array = (low + (high - low) * low[..., 2:] / (low - high)[..., 2:])[..., :2]
        return segments
