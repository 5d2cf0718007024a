"""Slices lists of loops as they are, one list to a layer."""

import numpy as np
import shapely

from benchmarks.soups import soup_mesh
from gpu_pipeline import Settings
from tests.shapes import rectangle


def pixels(picture, size=1):
    """A square for each true cell."""
    return [size * rectangle(*cell, *cell + 1) for cell in np.argwhere(picture)]


def soup_settings(soups, **settings):
    """By default a unit is one grid step. The first soup must not be empty: it sets where z = 0 is."""
    return Settings(heights=range(len(soups)), **{"resolution": 1, **settings})


def slice_soups(slicer, soups, **settings):
    return slicer.slice(soup_mesh(soups), soup_settings(soups, **settings))


def slice_shapes(slicer, shapes, **settings):
    """A shapely shape to each layer of 1 mm, at the default resolution."""
    parts = [shapely.get_parts(shapely.orient_polygons(shape)) for shape in shapes]
    soups = [[np.array(ring.coords[:-1]) for ring in shapely.get_rings(one)] for one in parts]
    return slice_soups(slicer, soups, **{"resolution": Settings.resolution, **settings})
