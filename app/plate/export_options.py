"""What an export is asked to be, and the part of that which is kept."""

from dataclasses import dataclass

from app.plate.kit_options import KitOptions
from app.plate.printer import Printer
from app.wording import counted
from gpu_pipeline import InputError, LayerStack, toolkit

TO_THE_TOP = toolkit.MAX_LAYERS + 1
"""As the end of a range of layers, it stands for that of the stack."""


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    """A format reads `layers` and the fields that its `Format.options` names, and ignores the rest."""

    format: str | None = None
    """A key of `FORMATS`. None takes it from the path's extension."""
    layers: range | None = None
    """Consecutive layer indices. None is all."""
    per_layer: bool = False
    """A file for each layer, in a folder or a zip."""
    tile: float | None = None
    """Lays the layers of one file side by side, this many millimetres apart."""
    pixel_size: float = 0.05
    antialias: bool = True
    image_size: tuple[int, int] | None = None
    """Width and height in pixels, with the model in the middle. None fits the model."""
    printer: Printer | None = None
    """Printer files need it. PNG masks take its screen in place of the pixel size and the image size."""
    screen_middle: tuple[float, float] | None = None
    """The point of the layers that lies in the middle of the printer's screen. None centres the layers."""
    base_layer: bool = False
    """Common Layer Interface: an empty layer at the bottom, which gives the first layer its thickness."""
    kit: KitOptions | None = None
    """SVG and DXF: the kerf and the pins. A sheet's size takes the place of `per_layer` and `tile`."""

    def __post_init__(self) -> None:
        toolkit.require_positive("pixel_size", self.pixel_size)
        if self.tile is not None:
            toolkit.require_not_negative("gap between tiles", self.tile)
        for number in self.screen_middle or ():
            toolkit.require_finite("middle of the screen", number)
        for side in self.image_size or ():
            toolkit.require_positive("image_size", side)
        if not isinstance(self.layers, range | None):
            raise InputError(f"The layers to export must be a range, not {self.layers!r}.")
        if self.layers is not None and (not self.layers or self.layers.step != 1):
            raise InputError("The layers to export must be one or more in a row, lowest first.")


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


def layers_of(stack: LayerStack, layers: range | None) -> range:
    indices = layers or range(len(stack))
    if indices.stop == TO_THE_TOP:
        indices = range(indices.start, max(indices.start + 1, len(stack)))
    if indices.start < 0 or indices.stop > len(stack):
        missing = indices.start + 1 if indices.start < 0 else indices.stop
        raise InputError(f"There is no layer {missing}: the model has {counted(len(stack), 'layer')}.")
    return indices
