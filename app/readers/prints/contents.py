"""What the readers of printers' files share: bytes that are read within bounds, and the header's limits."""

import math
import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from app.plate.print_file import PrintFile
from app.plate.printer import require_screen, screen_of
from app.readers.input_file import cut_off
from gpu_pipeline import InputError, toolkit

Picture = NDArray[np.uint8]
MOST_PREVIEW_SIDE = 2048
_THINNEST_MM, _TALLEST_MM, _FINEST_PIXEL_MM = 0.001, 2000, 0.001
# Writers add heights up in 32 bits. A layer this close to the header's thickness is taken to have it.
_ROUND_OFF_MM = 0.0005


@dataclass
class Contents:
    data: bytes
    warnings: list[str] = field(default_factory=list)

    def span(self, start: int, length: int, what: str) -> NDArray[np.uint8]:
        if start + length > len(self.data):
            raise cut_off(f"it ends before the end of {what}")
        return np.frombuffer(self.data, np.uint8, length, start)

    def unpack(self, layout: str, start: int, what: str = "its header") -> tuple[Any, ...]:
        """A number of 32 bits becomes the shortest decimal that stands for it, as its writer had it."""
        values = struct.unpack(layout, self.span(start, struct.calcsize(layout), what).data)
        return tuple(float(str(np.float32(one))) if isinstance(one, float) else one for one in values)

    def table(self, row: np.dtype[Any], start: int, count: int) -> NDArray[Any]:
        """The index of the layers."""
        require_layers(count)
        whole = max(len(self.data) - start, 0) // row.itemsize
        return self.span(start, count * row.itemsize, f"the index, at layer {whole + 1:,}").view(row)

    def layers(self, starts: Iterable[int], lengths: Iterable[int]) -> list[NDArray[np.uint8]]:
        places = enumerate(zip(starts, lengths, strict=True), 1)
        return [self.span(int(start), int(length), f"layer {number:,}") for number, (start, length) in places]

    def preview(self, read: Callable[[], Picture]) -> Picture | None:
        """A damaged preview is only a warning, since the layers are of use without it."""
        try:
            return read()
        except InputError:
            self.warnings.append("Its preview is damaged.")
            return None

    def print_file(
        self,
        *,
        pixels: tuple[int, int],
        size: Sequence[float],
        mirror_x: bool,
        mirror_y: bool = False,
        portrait: bool = False,
        layer_height: float,
        thicknesses: ArrayLike,
        weights: ArrayLike,
        code: str,
        layer: Callable[[int], NDArray[np.uint8]],
        printer: bytes | str,
        settings: Mapping[str, float],
        layer_exposures: NDArray[Any] | None = None,
        seconds: float,
        **fields: Any,
    ) -> PrintFile:
        """Takes the header's figures as they stand, and refuses those that no printer has."""
        width, depth, height = size
        require_screen(pixels, (width, depth))
        if min(width / pixels[0], depth / pixels[1]) < _FINEST_PIXEL_MM:
            raise InputError(
                f"Its pixels are under {1000 * _FINEST_PIXEL_MM:g} µm wide, so its header is damaged."
            )
        boundaries = _boundaries(np.array(thicknesses, float), layer_height)
        screen = screen_of(pixels, (width, depth), mirror_x, mirror_y, portrait)
        exposures = [] if layer_exposures is None else layer_exposures[np.isfinite(layer_exposures)].tolist()
        return PrintFile(
            printer=_name(printer),
            pixels=pixels,
            size=(width, depth, height if boundaries[-1] < height <= _TALLEST_MM else float(boundaries[-1])),
            mirror_x=mirror_x,
            mirror_y=mirror_y,
            settings={
                name: round(value, 4)
                for name, value in settings.items()
                # A second stage that goes no distance is not used, whatever its speed.
                if math.isfinite(value)
                and (not name.startswith("second_") or settings[name.removesuffix("_speed")])
            },
            layer_exposures=(round(min(exposures), 4), round(max(exposures), 4)) if exposures else None,
            seconds=seconds if 0 < seconds < math.inf else None,
            masks=toolkit.StoredMasks(screen, boundaries, np.array(weights, np.int64), code, layer),
            file_bytes=len(self.data),
            **fields,
        )


def unreadable(what: str) -> InputError:
    return InputError(
        f"It is {what}, which Layerscope cannot read. Convert it to .sl1 or .goo with UVtools, and open that."
    )


def require_layers(count: int) -> None:
    if count < 1:
        raise InputError("It has no layers.")
    toolkit.require_within(count, toolkit.MAX_LAYERS, "layers")


def require_preview(width: int, height: int) -> None:
    if not (0 < width <= MOST_PREVIEW_SIDE and 0 < height <= MOST_PREVIEW_SIDE):
        raise InputError(f"A preview cannot be {width} × {height} pixels.")


def picture_of(words: NDArray[Any], width: int) -> Picture:
    """From five bits of red, six of green and five of blue."""
    most = np.array([31, 63, 31])
    return ((words.reshape(-1, width, 1) >> np.array([11, 5, 0]) & most) * 255 // most).astype(np.uint8)


def _name(stored: bytes | str) -> str:
    text = stored if isinstance(stored, str) else stored.partition(b"\0")[0].decode(errors="replace")
    return "".join(filter(str.isprintable, text)).strip()[:100]


def _boundaries(thicknesses: NDArray[np.float64], usual: float) -> NDArray[np.float64]:
    thicknesses = np.where(np.abs(thicknesses - usual) <= _ROUND_OFF_MM, usual, thicknesses.round(4))
    boundaries = np.append(0, thicknesses.cumsum()).round(9)
    if len(bad := np.flatnonzero(~((thicknesses >= _THINNEST_MM) & (boundaries[1:] <= _TALLEST_MM)))):
        if (thickness := thicknesses[bad[0]]) == 0 and bad[0]:
            raise InputError(
                f"Layer {bad[0] + 1:,} is at the height of the one before it. "
                "A file that exposes one height several times cannot be shown as layers."
            )
        raise toolkit.damaged_layer(int(bad[0]), f"it cannot be {thickness:.4g} mm thick")
    return boundaries
