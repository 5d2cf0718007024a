"""The built-in box and cylinder. Saved projects name them, so their meshes must never change."""

from functools import cache
from pathlib import Path

from app.document.model.loaded_file import LoadedFile
from app.readers import Model
from gpu_pipeline import Mesh

SIZE_MM = 20.0
# A multiple of four, so that the cylinder is exactly as wide as the box.
_SIDES = 256


@cache
def shape_file(shape: str) -> LoadedFile:
    """Standing on z = 0, about the z axis."""
    from trimesh import creation  # Slow to import.

    made = (
        creation.box([SIZE_MM] * 3) if shape == "box" else creation.cylinder(SIZE_MM / 2, SIZE_MM, _SIDES)
    ).apply_translation([0, 0, SIZE_MM / 2])
    model = Model(path=Path(shape), solid=Mesh(made.vertices.round(12), made.faces), declares_units=True)
    return LoadedFile(model, None, True, 0.0)
