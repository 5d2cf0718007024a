"""Slices lists of loops as they are, one list to a layer."""

import numpy as np

from benchmarks.soups import soup_mesh
from gpu_pipeline import Settings
from tests.shapes import rectangle


def pixels(picture):
    """A unit square for each true cell."""
    return [rectangle(*cell, *cell + 1) for cell in np.argwhere(picture)]


def soup_settings(soups, **settings):
    """By default a unit is one grid step. The first soup must not be empty: it sets where z = 0 is."""
    return Settings(heights=range(len(soups)), **{"resolution": 1, **settings})


def slice_soups(slicer, soups, **settings):
    return slicer.slice(soup_mesh(soups), soup_settings(soups, **settings))
