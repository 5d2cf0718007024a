"""The export options that are kept, in projects and between runs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from app.writers.formats import FORMATS, ZIP, Format
from app.writers.options import ExportOptions


@dataclass(frozen=True, kw_only=True)
class ExportChoices:
    """`ExportOptions` less `layers`, whose numbers stand for other heights in the next slice.

    The printer and the kit's options are kept with the project.
    """

    format: str | None = None
    per_layer: bool = False
    zipped: bool = False
    """A file for each layer goes into a zip rather than a folder."""
    tile: float | None = None
    pixel_size: float = ExportOptions.pixel_size
    antialias: bool = ExportOptions.antialias
    image_size: tuple[int, int] | None = None
    base_layer: bool = False

    def __post_init__(self) -> None:
        ExportOptions(tile=self.tile, pixel_size=self.pixel_size, image_size=self.image_size)
        # A later release may know more formats.
        if self.format not in FORMATS:
            object.__setattr__(self, "format", None)

    def format_at(self, path: Path) -> str | None:
        """The chosen one, unless the path's extension stands for another."""
        if self.format is None:
            return None
        format = FORMATS[self.format]
        splits = format.always_per_layer or (self.per_layer and "per_layer" in format.options)
        return self.format if path.suffix.lower() in (format.extension, *(ZIP, "") * splits) else None

    def applying_to(self, format: Format) -> dict[str, Any]:
        """Fields of `ExportOptions`. How one format's layers were laid out says nothing about another's."""
        layout = () if format.key == self.format else ("per_layer", "tile")
        return {name: getattr(self, name) for name in format.options if name not in layout}
