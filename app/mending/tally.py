"""What mending did, in numbers and in words."""

from __future__ import annotations

from dataclasses import astuple, dataclass

from app.wording import counted


@dataclass(frozen=True)
class Tally:
    turned_shells: int = 0
    carving_objects: int = 0
    """3MF objects in which an inside-out shell was taken away from the others."""
    back_faces: int = 0
    holes: int = 0
    patch_faces: int = 0
    wall_faces: int = 0
    sheets: int = 0
    still_open: int = 0
    """Meshes that filling could not close."""

    def __add__(self, other: Tally) -> Tally:
        return Tally(*(mine + theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))

    def sentences(self) -> list[str]:
        said = [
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
                self.wall_faces,
                f"Removed {counted(self.wall_faces, 'face')} of inner walls, fins or second copies.",
            ),
            (self.sheets, f"Removed {counted(self.sheets, 'stray sheet')} that enclosed nothing."),
            (self.still_open, "The mesh is still not closed: some of its edges bound no hole in a solid."),
        ]
        return [sentence for count, sentence in said if count]
