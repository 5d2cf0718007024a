"""A model file as it was when it was last read."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from app.plate.model import NO_PLATE, Model, ModelObject, plates_warning
from gpu_pipeline import CancelToken, Mesh

Stamp = tuple[int, ...] | None
_BYTES_PER_TRIANGLE = 50


def source_paths(files: Mapping[Path | None, LoadedFile]) -> Iterator[Path]:
    """Every path that these files were read from, or where a project would look for them."""
    for path, file in files.items():
        origins = (file.origin.nearby, Path(file.origin.absolute)) if file.origin else ()
        yield from (one for one in (path, *origins) if one and one.is_absolute())


def stamp_of(path: Path) -> Stamp:
    """A value that changes when the file does, or None if the file is gone."""
    try:
        status = path.stat()
    except OSError:
        return None
    # The inode tells apart a replacement that has the same time and size.
    return status.st_mtime_ns, status.st_size, status.st_ino


@dataclass(frozen=True)
class Origin:
    """The file that a mesh was read from, and what it was like then."""

    absolute: str
    """The path, as spelt by the system that read the file."""
    nearby: Path | None
    """Where the file would be, had it moved with the project."""
    size: int
    modified_ns: int


@dataclass(frozen=True, eq=False)
class LoadedFile:
    model: Model
    stamp: Stamp
    """Taken before the file is read, so that a change during the reading is noticed."""
    repaired: bool
    load_ms: float
    origin: Origin | None = None
    """Only for meshes that came out of a project, in place of a file that is not there or not the same."""

    @property
    def is_detached(self) -> bool:
        """Whether there is no file to follow. Its path is then only a name."""
        return self.stamp is None and self.origin is not None

    def with_repair(self, repair: bool, cancel: CancelToken) -> LoadedFile:
        """Sets the repair switch without reading the file. Switching it off does not undo a repair."""
        model = self.model.with_faces_agreeing(cancel) if repair and not self.repaired else self.model
        return self if repair == self.repaired else replace(self, model=model, repaired=repair)

    def has_content_of(self, other: LoadedFile) -> bool:
        mine, theirs = (
            [(one.name, one.plate, one.own, one.solid) for one in file.objects.values()]
            for file in (self, other)
        )
        # A solid that only stands in for the content says nothing of it.
        return mine == theirs if self.model.has_mesh else self.model is other.model

    @cached_property
    def objects(self) -> dict[str, ModelObject]:
        """By name. A file that is not a slicer's project is one object, whose name is empty."""
        return {one.name: one for one in self.model.objects or [ModelObject("", self.model.solid)]}

    @cached_property
    def occupied_plates(self) -> list[int]:
        return sorted({one.plate for one in self.objects.values()} - {NO_PLATE})

    @cached_property
    def has_plate_choice(self) -> bool:
        return len({one.plate for one in self.objects.values()}) > 1

    @cached_property
    def warnings(self) -> list[str]:
        """The reader's warnings, less the one about plates: a project chooses its plate later."""
        about_plates = plates_warning(self.model.objects)
        return [warning for warning in self.model.warnings if warning != about_plates]

    @cached_property
    def triangles(self) -> int:
        """For a printer file, as many as would take its memory."""
        if print_file := self.model.print_file:
            return print_file.file_bytes // _BYTES_PER_TRIANGLE
        return sum(one.triangles for one in self.objects.values())


SIZE_MM = 20.0
# A multiple of four, so that the cylinder is exactly as wide as the box.
_SIDES = 256


@cache
def shape_file(shape: str) -> LoadedFile:
    """A built-in shape, standing on z = 0 and centred on the z axis."""
    from trimesh import creation  # Slow to import.

    made = (
        creation.box([SIZE_MM] * 3) if shape == "box" else creation.cylinder(SIZE_MM / 2, SIZE_MM, _SIDES)
    ).apply_translation([0, 0, SIZE_MM / 2])
    model = Model(path=Path(shape), solid=Mesh(made.vertices.round(12), made.faces), declares_units=True)
    return LoadedFile(model, None, True, 0.0)


def origin_for(path: Path, file: LoadedFile) -> Origin | None:
    if file.origin or file.stamp is None:
        return file.origin
    modified_ns, size, _ = file.stamp
    return Origin(str(path.absolute()), path.parent.resolve() / path.name, size, modified_ns)
