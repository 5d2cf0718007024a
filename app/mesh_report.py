"""What is wrong with a mesh, and where."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import CancelToken, Mesh, toolkit


@dataclass(frozen=True, eq=False)
class MeshReport:
    bodies: int
    """Sets of faces that are joined by edges."""
    open_edges: NDArray[np.intp]
    """(n, 2) vertex indices of the edges with one face."""
    non_manifold_edges: NDArray[np.intp]
    """(n, 2) vertex indices of the edges with more than two faces."""
    flipped_faces: NDArray[np.intp]
    """The faces that repair would turn over."""
    degenerate_faces: NDArray[np.intp]
    """The faces without area."""
    rim_vertices: NDArray[np.intp]
    """The vertex indices round each hole, one hole after another."""
    rim_sizes: NDArray[np.intp]
    """The number of vertices round each hole."""

    def counts(self) -> dict[str, int]:
        return {
            "bodies": self.bodies,
            "open_edges": len(self.open_edges),
            "non_manifold_edges": len(self.non_manifold_edges),
            "flipped_faces": len(self.flipped_faces),
            "degenerate_faces": len(self.degenerate_faces),
        }


def inspect_mesh(mesh: Mesh, cancel: CancelToken | None = None) -> MeshReport:
    """Corners at the same place count as one vertex, so the mesh need not be welded."""
    cancel = cancel or CancelToken()
    topology = toolkit.Topology(mesh, cancel, survey=toolkit.survey_if_open(mesh, cancel))
    with np.errstate(all="ignore"):
        rims = toolkit.Rims(mesh.vertices, topology.edges, cancel)
    return MeshReport(
        topology.body_count(),
        topology.open_edges(),
        topology.non_manifold_edges(),
        topology.flipped_faces(),
        topology.degenerate_faces(),
        rims.corners[rims.is_open[rims.rim_of_side]].astype(np.intp),
        rims.sizes[rims.is_open],
    )
