"""What mending did, in numbers and in words."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from app.wording import counted, listed

Places = tuple[tuple[float, ...], ...]
"""Points in the coordinates of the mesh."""
_MOST_NAMED = 5


def places(points: NDArray[Any]) -> Places:
    return tuple(map(tuple, points.tolist()))


@dataclass(frozen=True)
class Tally:
    turned_shells: int = 0
    carving_objects: int = 0
    """3MF objects in which an inside-out shell was taken away from the others."""
    back_faces: int = 0
    holes: int = 0
    patch_faces: int = 0
    wall_faces: int = 0
    walls: Places = ()
    sheets: Places = ()
    joined: Places = ()
    """A point between each pair of matching rims that was joined."""
    capped: Places = ()
    """A point between each pair of matching rims that was capped."""
    backs: Places = ()
    """A point on the hidden back of each open shell that was closed as a boss."""
    still_open: int = 0
    """Meshes that filling could not close."""

    def __add__(self, other: Tally) -> Tally:
        return Tally(**{name: mine + getattr(other, name) for name, mine in vars(self).items()})

    def sentences(self) -> list[str]:
        said: list[tuple[object, str]] = [
            (self.turned_shells, f"Turned {counted(self.turned_shells, 'inside-out shell')} over."),
            (
                self.carving_objects,
                f"In {counted(self.carving_objects, 'object')}, an inside-out shell overlaps another. "
                "As 3MF's positive fill rule says, it takes material away and adds none.",
            ),
            (
                self.back_faces,
                f"A body had every face twice, once each way. Dropped {counted(self.back_faces, 'face')}.",
            ),
            (
                self.holes,
                f"Filled {counted(self.holes, 'hole')} with {counted(self.patch_faces, 'triangle')}.",
            ),
            (
                self.joined,
                f"Joined {counted(len(self.joined), 'pair')} of matching rims, as the walls of an opening or "
                f"the side of a post, instead of capping them: {_named(self.joined)}.",
            ),
            (
                self.capped,
                f"Capped {counted(len(self.capped), 'pair')} of matching rims, as the faces of a solid, "
                f"instead of joining them: {_named(self.capped)}.",
            ),
            (
                self.backs,
                f"Closed the hidden back of {counted(len(self.backs), 'open shell')}, as a boss on another "
                f"body, instead of removing a sheet: {_named(self.backs)}.",
            ),
            (
                self.wall_faces,
                f"Removed {counted(self.wall_faces, 'face')} of inner walls, fins or second copies: "
                f"{_named(self.walls)}.",
            ),
            (self.sheets, f"Removed {counted(len(self.sheets), 'stray sheet')}: {_named(self.sheets)}."),
            (self.still_open, "The mesh is still not closed: some of its edges bound no hole in a solid."),
        ]
        return [sentence for count, sentence in said if count]


def _named(points: Places) -> str:
    return f"at {named_places(points)} in the model's file"


def named_places(points: Places) -> str:
    # Adding zero turns -0.0 into 0.0.
    named = [f"({', '.join(f'{round(one, 4) + 0:.5g}' for one in point)})" for point in points[:_MOST_NAMED]]
    more = [counted(len(points) - _MOST_NAMED, "other place")] if len(points) > _MOST_NAMED else []
    return listed([*named, *more])
