"""Pictures as a printer file's layers."""

from functools import partial

import numpy as np

from gpu_pipeline import Screen, toolkit


def stored(pictures, **fields):
    """By default a pixel is a millimetre, and the top left corner is at 0, 0."""
    pictures = np.array(pictures, np.uint8)
    plain = {"pixels": pictures.shape[:0:-1], "pitch": (1, 1), "anchor": "corner"}
    boundaries, weights = np.arange(len(pictures) + 1) / 4, np.full(len(pictures), pictures[0].size)
    return toolkit.StoredMasks(Screen(**plain | fields), boundaries, weights, partial(_runs, pictures))


def _runs(pictures, layers):
    pixels = pictures[layers.start : layers.stop].ravel()
    is_first = np.append(True, pixels[1:] != pixels[:-1])
    is_first[:: pictures[0].size] = True
    return toolkit.Runs(np.diff(np.flatnonzero(is_first), append=len(pixels)), pixels[is_first])
