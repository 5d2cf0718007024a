"""A small picture of the print, made from its layers with no adapter.

Each column of the picture is a vertical plane through the model. It crosses a layer in spans, and a span seen
from above at a slant is a run of pixels down that column, with a strip of wall at its near end. Where runs
overlap, the higher layer hides the lower.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import LayerStack, toolkit

if TYPE_CHECKING:
    from PIL.Image import Image

_SIDE = 290
_MARGIN = 0.06
_AZIMUTH, _ELEVATION = math.radians(30), math.radians(25)
_MOST_POINTS = 400_000
_BACKGROUND, _COLOUR = (25, 28, 33), (110, 185, 255)
_TOP = 255


def preview(stack: LayerStack, layers: range, bounds: NDArray[np.float64]) -> Image:
    """A square RGB picture of these layers."""
    from PIL import Image

    palette = np.outer(np.arange(256) / _TOP, _COLOUR).astype(np.uint8)
    palette[0] = _BACKGROUND
    return Image.fromarray(palette.take(_shades(stack, layers, bounds), axis=0))


def resized(picture: Image, size: tuple[int, int]) -> Image:
    from PIL import Image, ImageOps

    return ImageOps.pad(picture, size, Image.Resampling.BILINEAR, _BACKGROUND)


def packed_colours(picture: Image, size: tuple[int, int]) -> NDArray[np.uint16]:
    """The resized picture in 16 bits a pixel: from the top, 5 of red, 6 of green and 5 of blue."""
    red, green, blue = np.asarray(resized(picture, size), np.uint16).transpose(2, 0, 1)
    return np.asarray(red >> 3 << 11 | green >> 2 << 5 | blue >> 3)


def _shades(stack: LayerStack, layers: range, bounds: NDArray[np.float64]) -> NDArray[np.uint8]:
    """The picture's brightness, in rows from the top. Zero is the background."""
    cos, sin = math.cos(_AZIMUTH), math.sin(_AZIMUTH)
    turn = np.array([[cos, sin], [-sin, cos]]) * [[1], [math.sin(_ELEVATION)]]
    heights = stack.boundaries[layers.start : layers.stop + 1] * math.cos(_ELEVATION)
    extent = np.abs(turn) @ np.ptp(bounds, axis=0) + [0, heights[-1] - heights[0]]
    scale = _SIDE * (1 - 2 * _MARGIN) / extent.max()
    heights = (heights - (heights[0] + heights[-1]) / 2) * scale

    starts = stack.ring_offsets[stack.layer_offsets[[layers.start, layers.stop]]]
    thinned = len(layers) * _MOST_POINTS / max(starts[1] - starts[0], 1)
    count = math.ceil(min(len(layers), heights[-1] - heights[0], thinned))
    levels = np.linspace(heights[0], heights[-1], count + 1)
    chosen = layers.start + np.searchsorted(heights, (levels[:-1] + levels[1:]) / 2) - 1

    points, offsets, ring_levels = _rings_of(stack, chosen)
    steps = (points - (bounds.mean(axis=0) - stack.to_mm(np.zeros(2))) / stack.resolution).astype(np.float32)
    across, up = (turn * scale * stack.resolution).astype(np.float32) @ steps.T + _SIDE / 2
    level, column, row, shade = _crossings(across, up, offsets, ring_levels)

    # Rows count upward until the end. A pixel keeps the greatest of its levels, with the shade below that.
    near, far = (np.rint(row[end::2] + levels[level[::2] + 1]).astype(np.int64) for end in (0, 1))
    foot = np.minimum(np.rint(row[::2] + levels[level[::2]]).astype(np.int64), near - 1)
    picture, key, base = np.zeros(_SIDE * _SIDE, np.int32), level[::2] << 8, column[::2] * _SIDE
    for low, high, shades in ((near, far, _TOP), (foot, near, shade[::2])):
        pixels = toolkit.ranges(base + low, high - low)
        np.maximum.at(picture, pixels, np.repeat((key + shades).astype(np.int32), high - low))
    return picture.astype(np.uint8).reshape(_SIDE, _SIDE).T[::-1]


def _rings_of(
    stack: LayerStack, chosen: NDArray[np.int64]
) -> tuple[NDArray[np.int32], NDArray[np.int64], NDArray[np.int64]]:
    """The points and ring offsets of the `chosen` layers, and each ring's position in `chosen`."""
    firsts, ends = stack.layer_offsets[chosen], stack.layer_offsets[chosen + 1]
    rings = toolkit.ranges(firsts, ends - firsts)
    cuts = zip(stack.ring_offsets[firsts].tolist(), stack.ring_offsets[ends].tolist(), strict=True)
    points = np.concatenate([stack.points[start:stop] for start, stop in cuts])
    offsets = toolkit.offsets_of(stack.ring_offsets[rings + 1] - stack.ring_offsets[rings])
    return points, offsets, np.repeat(np.arange(len(chosen)), ends - firsts)


def _crossings(
    across: NDArray[np.float32],
    up: NDArray[np.float32],
    offsets: NDArray[np.int64],
    ring_levels: NDArray[np.int64],
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64], NDArray[np.int64]]:
    """Level, column, row and shade where edges cross columns. In this order, each pair is a span."""
    following, columns = toolkit.cyclic_next(offsets), np.ceil(across).astype(np.int32)
    starts = np.flatnonzero(columns != columns[following])
    ends = following[starts]
    counts = np.abs(columns[ends] - columns[starts])
    column = toolkit.ranges(np.minimum(columns[starts], columns[ends]), counts)
    run, rise = across[ends] - across[starts], up[ends] - up[starts]
    # The light comes from the front left.
    facing = np.arctan2(rise / math.sin(_ELEVATION), run) + math.radians(35)
    shades = (_TOP * (0.52 + 0.3 * np.cos(facing) * np.abs(np.cos(facing)))).astype(np.int64)
    edge = np.repeat(np.arange(len(starts)), counts)
    row = up[starts][edge] + (column - across[starts][edge]) * (rise / run)[edge]
    level = ring_levels[np.searchsorted(offsets, starts, "right") - 1][edge]
    order = np.argsort((level * _SIDE + column) * float(2 * _SIDE) + row, kind="stable")
    return level[order], column[order], row[order], shades[edge[order]]
