import numpy as np

from app.mesh_report import inspect_mesh
from gpu_pipeline import Mesh, Settings, Slicer
from resources.sample import sample_arrays


def test_only_the_layers_through_the_hole_need_the_cpu():
    with Slicer() as slicer:
        stack = slicer.slice(Mesh(*sample_arrays()))
    assert stack.engine == "gpu"
    assert list(stack.fallbacks) == np.flatnonzero((stack.z > 22) & (stack.z < 26)).tolist()
    assert all(len(found.bridges) == 1 and not found.open_chains for found in stack.fallbacks.values())


def test_its_bodies_overlap_and_have_no_other_fault():
    mesh = Mesh(*sample_arrays())
    with Slicer() as slicer:
        united, alternating = (
            slicer.slice(mesh, Settings(engine="cpu", layer_height=2, fill=fill))
            for fill in ("nonzero", "evenodd")
        )
    assert united.volume > alternating.volume + 100
    assert inspect_mesh(mesh).counts() == {
        "bodies": 15,
        "open_edges": 14,
        "non_manifold_edges": 0,
        "flipped_faces": 0,
        "degenerate_faces": 0,
    }
