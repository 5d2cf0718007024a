import numpy as np
import pytest
import shapely
from trimesh.transformations import rotation_matrix

from app.mending import seams
from app.mending.seams import closed_seams
from app.readers import read_model
from app.writers import ExportOptions, export
from gpu_pipeline import Assembly, CancelToken, Mesh, Settings, Slicer
from tests.shapes import box, circle, prism, rectangle

OUTLINE = shapely.box(0, 0, 20, 30) | shapely.box(20, 5, 40, 22)


@pytest.fixture(scope="module")
def slicer():
    with Slicer() as made:
        yield made


def abutting(angle, gap=0.0):
    bodies = Mesh.joined([box((0, 0, 0), (20, 30, 12)), box((20 + gap, 5, 0), (40, 22, 12))])
    return bodies.transformed(rotation_matrix(angle, [0, 0, 1]))


def sliced(slicer, model, **settings):
    return slicer.slice(model, Settings(layer_height=1.1, engine="cpu", **settings))


def test_bodies_that_share_a_face_have_one_outline_however_they_are_turned(slicer):
    kinds = set()
    for angle in np.random.default_rng(1).uniform(0, 6, 12):
        expected = shapely.affinity.rotate(OUTLINE, angle, (0, 0), use_radians=True)
        for layer in sliced(slicer, abutting(angle)):
            closed = closed_seams(layer, CancelToken())
            kinds.add((layer.outers, layer.holes > 0, closed is not None))
            (piece,) = closed or layer.polygons
            shape = shapely.geometry.shape(piece)
            assert (piece.holes, shape.exterior.is_ccw) == ((), True)
            assert shape.length == pytest.approx(expected.length, abs=0.2)
            assert (shape ^ expected).area < 0.02
    # Parted, with a slit within, with a slit from the outside, and whole.
    assert kinds >= {(2, False, True), (1, True, True), (1, False, True), (1, False, False)}


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        (abutting(0.7, gap=0.002), {}),
        (abutting(0.7, gap=0.02), {"resolution": 0.005}),
        (Mesh.joined([prism(rectangle(0, 0, 5, 5), 0, 2), prism(rectangle(5, 5, 9, 9), 0, 2)]), {}),
        (Mesh.joined([prism(circle(5, 64), 0, 2), prism(circle(5, 64, (10, 0)), 0, 2)]), {}),
    ],
    ids=["a designed slit", "a coarse grid", "corners that meet", "wheels that touch"],
)
def test_other_layers_stay_as_they_are(slicer, model, settings):
    for layer in sliced(slicer, model, **settings):
        assert (layer.outers, closed_seams(layer, CancelToken())) == (2, None)


def test_a_seam_changes_nothing_else_in_its_layer(slicer):
    wheels = [prism(circle(5, 64, (x, -20)), 0, 12) for x in (0, 10)]
    bores = [prism(circle(1, 8, at), -1, 13) for at in [(-5, 25), (-5, 15), (12, 25)]]
    layer = sliced(slicer, Assembly([abutting(0.7), *wheels], bores))[2]
    assert (layer.outers, layer.holes) == (4, 3)
    *others, joined = sorted(closed_seams(layer, CancelToken()), key=lambda piece: piece.area)
    kept = [*joined.holes, *(wheel.outer for wheel in others)]
    assert len(kept) == 5
    assert {ring.tobytes() for ring in kept} < {ring.tobytes() for ring in layer.rings}
    assert joined.area == pytest.approx(OUTLINE.area - 3 * 2 * np.sqrt(2), abs=0.02)


def test_seams_close_among_many_bodies_and_within_holes(slicer):
    random = np.random.default_rng(2)
    for _ in range(8):
        cells = np.argwhere(random.random((7, 7)) < 0.6) * 4
        # Unequal heights part the shared faces into different triangles.
        bodies = [box((x, y, 0), (x + 4, y + 4, random.uniform(3, 5))) for x, y in cells]
        angle = random.uniform(0, 6)
        model = Mesh.joined(bodies).transformed(rotation_matrix(angle, [0, 0, 1]))
        squares = shapely.union_all([shapely.box(x, y, x + 4, y + 4) for x, y in cells])
        expected = shapely.affinity.rotate(squares, angle, (0, 0), use_radians=True)
        layer = sliced(slicer, model)[1]
        pieces = [shapely.Polygon(one.outer, one.holes) for one in closed_seams(layer, CancelToken())]
        assert layer.perimeter > expected.length + 7
        assert shapely.length(pieces).sum() == pytest.approx(expected.length, abs=0.2)
        assert (shapely.union_all(shapely.make_valid(pieces)) ^ expected).area < 0.05


@pytest.mark.parametrize("limit", ["_POINTS_PER_SCAN", "_LAYERS_PER_SCAN", "_CROSSINGS_PER_SCAN"])
def test_a_scan_of_many_layers_finds_those_with_a_seam(slicer, monkeypatch, limit):
    monkeypatch.setattr(seams, limit, 2)
    # One body stands throughout but for a break, and others abut it at two heights.
    spans = [(0, 0, 22), (0, 27.5, 33), (20, 3.3, 5.5), (20, 16.5, 19.8)]
    model = Mesh.joined([box((x, x / 4, low), (x + 20, 30 - x / 3, high)) for x, low, high in spans])
    stack = sliced(slicer, model.transformed(rotation_matrix(0.7, [0, 0, 1])))
    layers = range(2, len(stack))
    found = list(seams.seams_closed_in(stack, layers, CancelToken()))
    assert [index for index, closed in zip(layers, found, strict=True) if closed] == [3, 4, 15, 16, 17]


def test_the_slices_of_a_3mf_have_no_seam(slicer, tmp_path):
    stack = sliced(slicer, model := abutting(0.7))
    export(stack, tmp_path / "a.3mf", ExportOptions(layers=range(3)), model=model)
    again = sliced(slicer, read_model(tmp_path / "a.3mf").solid)
    assert ([layer.outers for layer in stack][:3], [layer.outers for layer in again]) == ([2] * 3, [1] * 3)
