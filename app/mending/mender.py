"""Applies the engine's repairs to each mesh of a solid, and keeps count."""

from collections.abc import Callable

from app.mending.joined_mesh import JoinedMesh, compacted
from app.mending.tally import Tally, places
from gpu_pipeline import Assembly, CancelToken, Mesh, toolkit

Solid = Mesh | Assembly


class Mender:
    def __init__(self, is_3mf: bool, cancel: CancelToken) -> None:
        self._is_3mf, self._cancel = is_3mf, cancel
        self.tally = Tally()

    def turned(self, solid: Solid) -> Solid:
        return _each_mesh(solid, self._turned_objects)

    def filled(self, solid: Solid) -> Solid:
        return _each_mesh(solid, self._filled)

    def _turned_objects(self, mesh: Mesh) -> Solid:
        if not isinstance(mesh, JoinedMesh):
            return self._turned(mesh)
        before = self.tally
        objects = [self._turned(one) for one in mesh.objects()]
        if self.tally == before:
            return mesh
        plain = [one for one in objects if isinstance(one, Mesh)]
        carved = [one for one in objects if isinstance(one, Assembly)]
        bodies: list[Solid] = [JoinedMesh.of(plain), *carved] if plain else [*carved]
        return Assembly(bodies) if carved else bodies[0]

    def _turned(self, mesh: Mesh) -> Solid:
        self._cancel.raise_if_cancelled()
        found = toolkit.directions_of(mesh, self._cancel)
        if found.faces is None:
            return mesh
        turned, self.tally = found.inside_out_shells, self.tally + Tally(back_faces=found.back_faces)
        if not (self._is_3mf and found.overlaps.any()):
            self.tally += Tally(turned_shells=turned)
            return Mesh(mesh.vertices, found.faces)
        self.tally += Tally(turned_shells=turned - found.overlapping_shells, carving_objects=1)
        material, taken = (
            compacted(mesh.vertices, found.faces[found.overlaps == is_taken]) for is_taken in (0, 1)
        )
        return Assembly([material], [taken])

    def _filled(self, mesh: Mesh) -> Solid:
        self._cancel.raise_if_cancelled()
        if toolkit.is_watertight(mesh):
            return mesh
        filling = toolkit.filled(mesh, self._cancel)
        if len(filling.faces) == 0:
            self.tally += Tally(still_open=1)
            return mesh
        closed = compacted(mesh.vertices, filling.faces)
        self.tally += Tally(
            holes=filling.holes,
            patch_faces=filling.patch_faces,
            wall_faces=filling.wall_faces,
            walls=places(filling.walls),
            sheets=places(filling.sheets),
            joined=places(filling.joined),
            capped=places(filling.capped),
            backs=places(filling.backs),
            still_open=not toolkit.is_watertight(closed),
        )
        return closed


def _each_mesh(solid: Solid, change: Callable[[Mesh], Solid]) -> Solid:
    """Applies `change` to every mesh. Returns the same solid if no mesh changes."""
    if isinstance(solid, Mesh):
        return change(solid)
    bodies, negatives = (
        [_each_mesh(one, change) for one in parts] for parts in (solid.bodies, solid.negatives)
    )
    pairs = zip((*bodies, *negatives), (*solid.bodies, *solid.negatives), strict=True)
    return solid if all(new is old for new, old in pairs) else Assembly(bodies, negatives)
