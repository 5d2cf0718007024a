"""Where layers are and what they show, under every engine."""

from fractions import Fraction

import numpy as np
import pytest

from gpu_pipeline import InputError, Mesh, Settings
from tests.gpu_pipeline import clipper
from tests.gpu_pipeline.exact import canonical, exact_rings
from tests.gpu_pipeline.expectations import as_bytes, assert_regions, grid_rings, made_by, shapes_of
from tests.shapes import box, circle, inside_out, loft, prism, rectangle, tetrahedron, unwelded

CUBE = box((0, 0, 0), (10, 10, 10))


@pytest.fixture
def cut(slicer, engine):
    return lambda mesh, **settings: made_by(engine, slicer.slice(mesh, Settings(engine=engine, **settings)))


def bounds_of(layer):
    points = np.concatenate(layer.rings)
    return [*points.min(axis=0).tolist(), *points.max(axis=0).tolist()]


def test_layers_are_cut_at_their_middle_from_the_lowest_point_and_x_and_y_stay(cut, engine):
    stack = cut(box((-3, 5, 7), (1.5, 6, 8)))
    assert stack.z.tolist() == [0.1, 0.3, 0.5, 0.7, 0.9]
    assert [layer.top for layer in stack] == [0.2, 0.4, 0.6, 0.8, 1.0]
    assert (stack.size, stack.triangles, stack.warnings) == ((4.5, 1, 1), 12, ())
    assert stack.volume == pytest.approx(4.5)
    for layer in stack:
        assert (bounds_of(layer), len(layer.rings[0]), layer.area, layer.perimeter) == (
            [-3, 5, 1.5, 6],
            4,
            4.5,
            11,
        )
        assert (layer.source, layer.reason) == ("cpu" if engine == "cpu" else "gpu", None)


@pytest.mark.parametrize(
    ("height", "layers"), [(0.1001, 1), (0.3, 1), (0.3001, 2), (0.7, 3), (0.9, 4), (1.0, 5)]
)
def test_there_is_a_layer_for_every_cut_below_the_top(cut, height, layers):
    assert cut(box((0, 0, 0.1), (1, 1, 0.1 + height))).areas.tolist() == [1] * layers


def test_the_first_layer_may_differ(cut):
    stack = cut(CUBE, layer_height=3, first_layer_height=1)
    assert (stack.z.tolist(), stack.boundaries.tolist()) == ([0.5, 2.5, 5.5, 8.5], [0, 1, 4, 7, 10])


@pytest.mark.parametrize("height", [0, 0.05, 0.1])
def test_a_model_with_no_layer_is_too_thin(cut, height):
    with pytest.raises(InputError, match="too thin"):
        cut(box((0, 0, 0), (5, 5, height)))


def test_a_plane_in_a_flat_face_shows_what_is_just_above(cut):
    steps = Mesh.joined(
        [box((0, 0, 0), (4, 4, 0.3)), box((0, 0, 0.3), (2, 2, 0.7)), box((0, 0, 0.7), (3, 3, 1))]
    )
    assert cut(steps).areas.tolist() == [16, 4, 4, 9, 9]
    assert cut(steps, heights=[-1e12, -0.0001, 0, 0.2999, 0.3, 1, 1e12]).areas.tolist() == [
        0,
        0,
        16,
        16,
        4,
        0,
        0,
    ]


def test_planes_through_tips_and_along_edges(cut):
    rim, tip = np.array([(2, 0), (0, 2), (-2, 0), (0, -2)]), np.zeros((4, 2))
    octahedron = Mesh.joined([loft(tip, rim, 0, 2), loft(rim, tip, 2, 4)])
    stack = cut(octahedron, heights=[0, 1, 2, 3, 4])
    assert [(layer.area, layer.outers) for layer in stack] == [(0, 0), (2, 1), (8, 1), (2, 1), (0, 0)]


def test_heights_closer_than_the_grid_are_the_same_cut(cut):
    assert cut(CUBE, heights=[1, 1.00001, 1.00002]).areas.tolist() == [100] * 3


def test_empty_layers_keep_their_place(cut):
    stack = cut(Mesh.joined([box((0, 0, 0), (1, 1, 1)), box((0, 0, 3), (2, 2, 4))]), layer_height=1)
    assert (stack.areas.tolist(), stack.empty_layers) == ([1, 0, 0, 4], [1, 2])
    assert (stack[1].rings, stack[1].polygons, stack[1].z) == ([], [], 1.5)


def test_a_stack_may_be_wholly_empty(cut):
    stack = cut(CUBE, heights=[20, 30], offset=1, closing=1, check=True)
    assert (stack.areas.tolist(), stack.empty_layers, len(stack.nesting.parents)) == ([0, 0], [], 0)


@pytest.mark.parametrize(
    ("fill", "area"), [("nonzero", 175 + 4), ("evenodd", 150 + 4), ("positive", 175), ("negative", 4)]
)
def test_fill_rules(cut, fill, area):
    bodies = Mesh.joined([CUBE, box((5, 5, 0), (15, 15, 10)), inside_out(box((20, 0, 0), (22, 2, 10)))])
    assert cut(bodies, layer_height=5, fill=fill).areas.tolist() == [area] * 2


def test_a_cavity_is_a_hole(cut):
    stack = cut(Mesh.joined([CUBE, inside_out(box((2, 2, 4), (5, 5, 6)))]), layer_height=2)
    assert [(layer.area, layer.holes) for layer in stack] == [(100, 0)] * 2 + [(91, 1)] + [(100, 0)] * 2


def test_faces_need_not_be_welded(cut):
    twisted = loft(circle(5, 17), np.roll(circle(3, 17, (1, 1)), 2, axis=0), 0, 3)
    assert as_bytes(cut(unwelded(twisted))) == as_bytes(cut(twisted))


def test_the_grid_absorbs_round_off_between_repeated_vertices(cut):
    loose = unwelded(CUBE)
    noise = np.random.default_rng(1).uniform(-1e-6, 1e-6, loose.vertices.shape)
    assert cut(Mesh(loose.vertices + noise, loose.faces), layer_height=5).areas.tolist() == [100] * 2


def test_degenerate_faces_and_unused_vertices_change_nothing(cut):
    vertices = np.r_[CUBE.vertices, [(np.nan, 0, np.inf), (1e30, -1e30, -1e30)]]
    mesh = Mesh(vertices, np.r_[CUBE.faces, [(0, 0, 0), (0, 6, 6), (0, 4, 0)]])
    assert as_bytes(cut(mesh, layer_height=3)) == as_bytes(cut(CUBE, layer_height=3))


@pytest.mark.parametrize(
    ("axis", "bounds", "layers"), [("z", [1, 2, 2, 4], 3), ("x", [2, 3, 4, 6], 1), ("y", [1, -6, 2, -3], 2)]
)
def test_an_axis_is_turned_up_and_never_mirrored(cut, axis, bounds, layers):
    stack = cut(box((1, 2, 3), (2, 4, 6)), axis=axis, layer_height=1, fill="positive")
    assert [bounds_of(layer) for layer in stack] == [bounds] * layers
    assert (stack.transform @ [1, 2, 3, 1])[2] == 0


@pytest.mark.parametrize(
    ("units", "scale", "side"), [("mm", 2, 2), ("cm", 1, 10), ("m", 0.5, 500), ("in", 1, 25.4)]
)
def test_units_and_scale(cut, units, scale, side):
    stack = cut(box((1, 1, 1), (2, 2, 2)), units=units, scale=scale, layer_height=side / 2)
    assert stack.size == pytest.approx((side,) * 3)
    assert [bounds_of(layer) for layer in stack] == [[side, side, 2 * side, 2 * side]] * 2


def test_a_model_far_from_the_origin_keeps_its_detail(cut):
    far = np.array([3e8, -7e8, 5e8])
    stack = cut(box(far, np.add(far, (1.0003, 2, 1))), layer_height=0.5)
    assert (stack.resolution, stack.warnings, stack.areas.tolist()) == (0.0001, (), [2.0006] * 2)
    assert bounds_of(stack[0]) == [3e8, -7e8, 300_000_001.0003, -699_999_998]


@pytest.mark.parametrize(("width", "resolution"), [(107_374, 0.0001), (107_375, 0.001), (5e7, 0.1)])
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_a_model_wider_than_the_grid_gets_a_coarser_one(cut, width, resolution, axis):
    size = np.roll([width, 10, 10], axis)
    stack = cut(box((0, 0, 0), size), heights=[size[2] * 0.7])
    assert (stack.resolution, stack[0].area) == (resolution, size[0] * size[1])
    assert ["coarser" in warning for warning in stack.warnings] == [True] * (resolution > 0.0001)


def test_vertices_are_rounded_to_the_resolution(cut):
    stack = cut(box((0.26, 0.24, 0), (3.3, 1.8, 2)), resolution=0.5, layer_height=2)
    assert bounds_of(stack[0]) == [0.5, 0, 3.5, 2]


def test_the_raw_cut_is_from_before_the_union(cut):
    stack = cut(Mesh.joined([CUBE, box((5, 5, 0), (15, 15, 10))]), layer_height=10)
    segments = stack.cut_segments(0)
    assert (len(segments), np.abs(np.diff(segments, axis=1)).sum()) == (16, 80)
    assert [stack.counts[name] for name in ("segments", "points")] == [16, 8]


def test_crossings_are_counted(cut):
    stack = cut(Mesh.joined([CUBE, box((4, 3, 0), (14, 13, 10))]), layer_height=10)
    assert stack.counts["crossings"] == 2


def exact_section(mesh, plane):
    """Of a convex body with integer corners: the rounded points on its edges, in the order of its faces."""
    following = {}
    for face in mesh.vertices[mesh.faces].astype(int).tolist():
        sides = [
            (a, b) for a, b in zip(face, face[1:] + face[:1], strict=True) if (a[2] > plane) != (b[2] > plane)
        ]
        if sides:
            up, down = (
                tuple(sorted(map(tuple, side))) for side in sorted(sides, key=lambda side: side[0][2])
            )
            following[down] = up
    loop, edge = [], next(iter(following), None)
    while edge in following:
        (a, b), edge = edge, following.pop(edge)
        share = Fraction(plane - a[2], b[2] - a[2])
        loop.append([(a[k] + share * (b[k] - a[k]) + Fraction(1, 2)) // 1 for k in (0, 1)])
    return loop


@pytest.mark.parametrize("span", [6, 1000, 1 << 29])
def test_random_tetrahedra_are_cut_exactly(cut, engine, span):
    random = np.random.default_rng(span)
    bodies = [tetrahedron(random.integers(0, span, (4, 3))) for _ in range(6)]
    mesh = Mesh.joined(bodies)
    floor, top = mesh.bounds[:, 2].astype(int).tolist()
    heights = np.unique(random.integers(0, top - floor, 25)).tolist()
    stack = cut(mesh, resolution=1, heights=heights, fill="positive")
    assert_regions(stack)
    for height, layer in zip(heights, stack, strict=True):
        loops = [loop for body in bodies if (loop := exact_section(body, floor + height))]
        expected = exact_rings(loops, lambda winding: winding > 0)
        if engine == "cpu":
            assert clipper.area_between(grid_rings(layer), expected) <= 2 * clipper.length(loops)
        else:
            assert canonical(grid_rings(layer)) == expected


def test_more_layers_than_one_batch_holds(cut):
    stack = cut(
        loft(rectangle(0, 0, 1, 1), rectangle(0, 0, 1, 10_001), 0, 10_000), layer_height=2, resolution=1
    )
    assert stack.areas.tolist() == list(range(2, 10_001, 2))


def test_slanted_bodies_that_share_their_faces_merge(cut):
    fan = [(0, 0), (7, 1), (5, 6), (-3, 7)]
    halves = [prism(np.array(fan)[corners], 0, 1) for corners in ([0, 1, 2], [0, 2, 3])]
    assert shapes_of(cut(Mesh.joined(halves), layer_height=1)) == [canonical([np.multiply(fan, 10_000)])]
