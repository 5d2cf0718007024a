"""What is wrong with a mesh, and where."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import CancelToken, Mesh


@dataclass(frozen=True, eq=False)
class MeshReport:
    bodies: int
    open_edges: NDArray[np.intp]
    """(n, 2) vertex indices."""
    non_manifold_edges: NDArray[np.intp]
    """(n, 2) vertex indices."""
    flipped_faces: NDArray[np.intp]
    degenerate_faces: NDArray[np.intp]

    def counts(self) -> dict[str, int]:
        return {
            "bodies": self.bodies,
            "open_edges": len(self.open_edges),
            "non_manifold_edges": len(self.non_manifold_edges),
            "flipped_faces": len(self.flipped_faces),
            "degenerate_faces": len(self.degenerate_faces),
        }


def inspect_mesh(mesh: Mesh, cancel: CancelToken | None = None) -> MeshReport:
    import trimesh

    _, first, welded = np.unique(mesh.vertices, axis=0, return_index=True, return_inverse=True)
    shape = trimesh.Trimesh(mesh.vertices, first[welded][mesh.faces], process=False)
    edges, uses = np.unique(shape.edges_sorted, axis=0, return_counts=True)
    fixed = shape.copy()
    trimesh.repair.fix_winding(fixed)
    return MeshReport(
        len(trimesh.graph.connected_components(shape.face_adjacency, nodes=np.arange(len(shape.faces)))),
        edges[uses == 1],
        edges[uses > 2],
        np.flatnonzero((fixed.faces != shape.faces).any(axis=1)),
        np.flatnonzero(shape.area_faces == 0),
    )
