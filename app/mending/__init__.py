"""The repairs that change a mesh's shape: closing its holes, and turning shells that are inside out."""

from __future__ import annotations

from dataclasses import dataclass

from app.mending.joined_mesh import JoinedMesh
from app.mending.mender import Mender
from app.mending.readings import reading_notes
from app.mending.tally import Tally
from gpu_pipeline import Assembly, CancelToken, LayerStack, Mesh, toolkit

__all__ = ["JoinedMesh", "Mended", "Tally", "has_inverted_object", "mend", "needs_turning", "reading_notes"]


@dataclass(frozen=True, eq=False)
class Mended:
    solid: Mesh | Assembly
    """The same object that was given, if there was nothing to mend."""
    tally: Tally


def mend(
    solid: Mesh | Assembly, *, fill_holes: bool, turn_shells: bool, is_3mf: bool, cancel: CancelToken
) -> Mended:
    mender = Mender(is_3mf, cancel)
    # Directions come first, since they decide what is a hole.
    if turn_shells:
        solid = mender.turned(solid)
    if fill_holes:
        solid = mender.filled(solid)
    return Mended(solid, mender.tally)


def needs_turning(stack: LayerStack, solid: Mesh | Assembly) -> bool:
    """Whether the slice of `solid` gave cause to examine its shells, which a clean mesh is spared."""
    return not {toolkit.INSIDE_OUT, toolkit.TWO_SIDED}.isdisjoint(stack.warnings) or has_inverted_object(
        solid
    )


def has_inverted_object(solid: Mesh | Assembly) -> bool:
    meshes = Assembly([solid]).meshes(negatives=True)
    return any(isinstance(mesh, JoinedMesh) and mesh.has_inverted_object for mesh in meshes)
