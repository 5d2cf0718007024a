"""Slices lists of loops as they are, one list to a layer."""

import numpy as np

from benchmarks.soups import soup_mesh, soup_settings
from tests.shapes import rectangle


def pixels(picture):
    """A unit square for each true cell."""
    return [rectangle(*cell, *cell + 1) for cell in np.argwhere(picture)]


def slice_soups(slicer, soups, **settings):
    return slicer.slice(soup_mesh(soups), soup_settings(soups, **settings))
