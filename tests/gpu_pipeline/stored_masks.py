"""Pictures as a printer file's layers."""

from functools import partial

import numpy as np

from gpu_pipeline import Screen, toolkit


def stored(pictures, **fields):
    """By default a pixel is a millimetre, and the top left corner is at 0, 0."""
    pictures = np.array(pictures, np.uint8)
    plain = {"pixels": pictures.shape[:0:-1], "pitch": (1, 1), "anchor": "corner"}
    boundaries, weights = np.arange(len(pictures) + 1) / 4, np.full(len(pictures), pictures[0].size)
    screen = Screen(**plain | fields)
    return toolkit.StoredMasks(screen, boundaries, weights, "elegoo", partial(_coded, pictures))


def _coded(pictures, index):
    """Every run as Elegoo's longest token: a head with four bits of its length, its grey, and the rest."""
    pixels = pictures[index].ravel()
    starts = np.flatnonzero(np.append(True, pixels[1:] != pixels[:-1]))
    lengths = np.diff(starts, append=len(pixels))
    columns = [0x70 | lengths & 15, pixels[starts], lengths >> 20, lengths >> 12, lengths >> 4]
    return np.column_stack(columns).astype(np.uint8).ravel()
