"""Small kits, and what their pieces measure."""

import numpy as np
import shapely

from app.kit import KitOptions, make_kit
from gpu_pipeline import Mesh, Settings, Slicer
from tests.shapes import prism

PIN, WALL = 4, 1.5


def stack_of(*meshes, **settings):
    with Slicer() as slicer:
        return slicer.slice(Mesh.joined(meshes), Settings(**{"engine": "cpu", "layer_height": 3, **settings}))


def kit_of(*meshes, **options):
    return make_kit(stack_of(*meshes), KitOptions(**options))


def flat_kit(*rings, **options):
    """One layer. Holes go clockwise."""
    with Slicer() as slicer:
        return make_kit(slicer.region(rings, Settings(engine="cpu")), KitOptions(**options))


def piled(*layers):
    """Each layer is a list of loops."""
    return [prism(loop, 3 * index, 3 * index + 3) for index, loops in enumerate(layers) for loop in loops]


def problems_of(kit):
    """But for the ends of dowels."""
    records = kit.problems.records()
    return [(one["kind"], one.get("piece")) for one in records if one["kind"] != "exposed_dowel"]


def shared_pins(kit, lower, upper):
    return sorted(set(kit.pieces[lower - 1].pins) & set(kit.pieces[upper - 1].pins))


def have_wall(shape, points, spare=0.0):
    points = shapely.points(np.reshape(points, (-1, 2)))
    return shapely.contains(shape, points) & (
        shapely.distance(shape.boundary, points) >= PIN / 2 + WALL + spare
    )
