"""Hollowing and draining leave the outside of a part alone. Shapely, which neither uses, is the judge."""

from dataclasses import replace

import numpy as np
import pytest
import shapely
from manifold3d import CrossSection, Manifold, OpType
from scipy.cluster.hierarchy import DisjointSet

from gpu_pipeline import Mesh, Settings
from tests.gpu_pipeline.expectations import made_by

LAYER, HAIRLINE = 0.25, 0.003
# "HO" in strokes: an outline with corners, and one that encloses material.
LETTERS = shapely.MultiLineString(
    [[(0, 0), (0, 3)], [(0, 1.5), (2, 1.5)], [(2, 0), (2, 3)], [(3, 0), (5, 0), (5, 3), (3, 3), (3, 0)]]
)


def block(low, high):
    return Manifold.cube(np.subtract(high, low)).translate(low)


def rod(radius, low, high):
    return Manifold.cylinder(high - low, radius, radius, 20).translate((0, 0, low))


def lettering(depth):
    """Reaches this far to both sides of z = 0."""
    strokes = shapely.orient_polygons(LETTERS.buffer(0.25, cap_style="square", join_style="mitre"))
    rings = [shapely.get_coordinates(ring)[:-1] for ring in shapely.get_rings(shapely.get_parts(strokes))]
    return CrossSection(rings).extrude(2 * depth).translate((-2.5, -1.5, -depth))


def featured_part(seed):
    """A part of four pieces, and the open voids that were cut into it or lie between them."""
    random = np.random.default_rng(seed)
    uniform, height = random.uniform, random.uniform(9, 12)
    places = random.permutation([(x, y, 0) for x in (-8, 0, 8) for y in (-4.5, 4.5)]) + uniform(
        -0.7, 0.7, (6, 3)
    )
    through, blind, socket, pocket, underside, axle = places * (1, 1, 0)
    pin, gap, depth = uniform(0.8, 1.5), uniform(0.15, 0.5), uniform(0.2, 0.6)
    voids = [
        rod(uniform(0.3, 1.5), -1, 20).translate(through),
        rod(uniform(0.3, 1.2), height - uniform(1, 7), 20).translate(blind),
        rod(uniform(0.5, 2), -1, uniform(1, 4)).translate(socket),
        block((-2.5, -2, height - uniform(0.5, 6)), (2.5, 2, 20)).translate(pocket),
        lettering(depth).translate(underside),
        lettering(depth).rotate((90, 0, 0)).translate((uniform(-8, 8), -9, 3)),
        rod(uniform(0.3, 1), 10, 14).rotate((0, -90, 0)).translate((0, uniform(-6, 6), uniform(2, 5))),
        rod(pin + gap, -1, 20).translate(axle),
        block((13, -9, 0), (13 + gap, 9, height)),
    ]
    body = block((-13, -9, 0), (13, 9, height))
    if seed % 2:
        body = body.trim_by_plane((0, -1, 1), -uniform(4, 5.5))
    ring = (rod(6, 0, 6) - rod(uniform(1, 2), -1, 7)).translate((0, 15 + gap, 0))
    pieces = body - Manifold.batch_boolean(voids, OpType.Add)
    pieces += rod(pin, 0, height).translate(axle) + block((13 + gap, -9, 0), (15, 9, height)) + ring
    turn = (0, 0, uniform(0, 360))
    mesh = pieces.rotate(turn).to_mesh()
    return Mesh(mesh.vert_properties[:, :3], mesh.tri_verts), [void.rotate(turn) for void in voids]


def shapes_in(stack):
    return np.array([shapely.geometry.shape(layer) for layer in stack])


def frame_of(hole):
    """The hole's direction outward, and two across it."""
    axis = np.subtract(hole.outer_end, hole.inner_end)
    return axis / np.linalg.norm(axis), np.linalg.svd(axis[None])[2][1:]


def circles_of(hole, shares, margin=0):
    """(shares, 48, 3): round the hole, at these shares of the way from its inner end."""
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    circle = (hole.diameter / 2 + margin) * np.c_[np.cos(angles), np.sin(angles)] @ frame_of(hole)[1]
    return (hole.inner_end + np.outer(shares, np.subtract(hole.outer_end, hole.inner_end)))[:, None] + circle


def cylinder_of(hole, margin):
    overrun = margin / np.linalg.norm(np.subtract(hole.outer_end, hole.inner_end))
    return Manifold.hull_points(circles_of(hole, [-overrun, 1 + overrun], margin).reshape(-1, 3))


def sections_of(holes, heights):
    solids = [cylinder_of(hole, 0.02) for hole in holes]
    return [
        shapely.union_all(
            [shapely.Polygon(ring) for solid in solids for ring in solid.slice(z).to_polygons()]
        )
        for z in heights
    ]


def wider_than_a_hairline(shapes):
    return shapely.area(shapely.buffer(shapes, -HAIRLINE)) > 0


def linked_upward(layers):
    """After each layer: its parts by name, those that rest on none below, and what hangs together so far."""
    bodies, below = DisjointSet(), {}
    for index, layer in enumerate(layers):
        parts = {(index, row): part for row, part in enumerate(shapely.get_parts(layer))}
        new = []
        for name, part in parts.items():
            under = [other for other, shape in below.items() if (part & shape).area > HAIRLINE**2]
            bodies.add(name)
            for other in under:
                bodies.merge(name, other)
            new += [] if under else [name]
        yield parts, new, bodies
        below = parts


def islands_in(layers):
    return sum(len(new) for _, new, _ in list(linked_upward(layers))[1:])


def bodies_in(layers):
    *_, (_, _, bodies) = linked_upward(layers)
    return bodies.n_subsets


def sealed_parts(layers):
    """Of the voids, with their layers: those that neither their layer nor any below joins to the open air."""
    around = shapely.box(-99, -99, 99, 99)
    for index, (parts, _, bodies) in enumerate(linked_upward(shapely.difference(around, layers))):
        (air,) = (name for name, part in parts.items() if part.bounds == around.bounds)
        yield from ((index, part) for name, part in parts.items() if bodies[name] != bodies[air])


def assert_only_the_inside_is_gone(model, made, stack):
    assert not wider_than_a_hairline(shapely.difference(made, model)).any()
    cavity = shapely.difference(shapely.difference(model, made), sections_of(stack.drilled, stack.z))
    wall = stack.settings.hollow - 0.1
    assert not wider_than_a_hairline(shapely.difference(cavity, shapely.buffer(model, -wall))).any()
    padded = np.pad(model, reach := int(wall / LAYER - 0.5), constant_values=shapely.Polygon())
    for start in range(2 * reach + 1):
        assert not wider_than_a_hairline(shapely.difference(cavity, padded[start : start + len(model)])).any()


def assert_whole_and_short(hole, model, voids, stack):
    assert not any((cylinder_of(hole, 0.2) ^ void).volume() for void in voids)
    # Each line along its side begins in the model, and leaves it once.
    x, y, z = circles_of(hole, np.linspace(0, 1, 30)).T
    is_inside = shapely.contains_xy(model[(z / LAYER).astype(int).clip(0, len(model) - 1)], x, y)
    assert is_inside[:, 0].all()
    if frame_of(hole)[0][2] == 0:
        assert (np.diff(is_inside.astype(int)) <= 0).all()
    length = np.linalg.norm(np.subtract(hole.outer_end, hole.inner_end))
    assert length <= 2 * stack.settings.hollow + 1.5 * hole.diameter


@pytest.mark.parametrize(
    ("seed", "engine", "wall", "diameter"), [(1, "gpu", 1, 2), (2, "hybrid", 1.5, 3), (3, "cpu", 1, 1.5)]
)
def test_the_outside_is_the_models_except_at_the_listed_holes(slicer, seed, engine, wall, diameter):
    mesh, voids = featured_part(seed)
    plain = Settings(engine=engine, layer_height=LAYER)
    model = shapes_in(slicer.slice(mesh, plain))
    stack = made_by(engine, slicer.slice(mesh, replace(plain, hollow=wall, drain=diameter)))
    made = shapes_in(stack)

    assert stack.drilled and stack.hollowed_volume > 500
    assert_only_the_inside_is_gone(model, made, stack)
    for hole in stack.drilled:
        assert_whole_and_short(hole, model, voids, stack)
    # Nothing was added, so pieces cannot have fused, and the same count means that none was parted.
    assert bodies_in(made) == bodies_in(model) == 4
    assert islands_in(made) <= islands_in(model)
    assert not [index for index, void in sealed_parts(made) if wider_than_a_hairline(void & model[index])]
    assert stack.filled == () and any(sealed_parts(model))
