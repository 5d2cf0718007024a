"""Reads a model file."""

import os
from dataclasses import dataclass
from pathlib import Path

from gpu_pipeline import Assembly, CancelToken, InputError, Mesh, Progress

EXTENSIONS = (".stl", ".obj", ".ply", ".off", ".3mf", ".glb", ".gltf", ".step", ".stp")


@dataclass(frozen=True)
class Model:
    path: Path
    solid: Mesh | Assembly
    """In millimetres with Z up if the file declares its units, else as stored."""
    declares_units: bool = False
    warnings: tuple[str, ...] = ()
    likely_units: str | None = None
    """ "in" or "m" when a file without units is too small to be in millimetres."""


def read_model(
    path: str | os.PathLike[str],
    *,
    repair: bool = True,
    progress: Progress | None = None,
    cancel: CancelToken | None = None,
) -> Model:
    import trimesh

    path = Path(path)
    try:
        mesh = trimesh.load_mesh(path, process=False)
    except Exception as error:
        raise InputError(f"{path.name}: {error}") from error
    return Model(path, Mesh(mesh.vertices, mesh.faces))
