"""Keeping only the outermost rings of each mesh's layers."""

from dataclasses import replace

import numpy as np
import pytest
import shapely

from gpu_pipeline import Assembly, CancelledError, CancelToken, Mesh, Settings
from gpu_pipeline.model.settings import ENGINES
from gpu_pipeline.operations import shaping
from tests.gpu_pipeline.expectations import as_bytes, assert_regions, made_by, shapes_of
from tests.gpu_pipeline.soups import slice_shapes
from tests.shapes import box, inside_out, rectangle, without_faces

CLOSED = Settings(layer_height=1, close_holes=True)


def tube(x=0, wall=2):
    bore = box((x + wall, wall, 0), (x + 10 - wall, 10 - wall, 10))
    return Mesh.joined([box((x, 0, 0), (x + 10, 10, 10)), inside_out(bore)])


def bars(gap=0):
    """Four that stand end to side around a square of 6 mm."""
    corners = (0, 0, 8, 2), (8, 0, 10, 8), (2, 8, 10, 10), (0, 2, 2, 10)
    return [box((x + gap, y + gap, 0), (right, top, 10)) for x, y, right, top in corners]


@pytest.fixture(scope="module")
def rings_in_rings():
    random, shapes = np.random.default_rng(24), []
    for _ in range(12):
        centres, radii = shapely.points(random.uniform(0, 30, (9, 2))), random.uniform(0.5, 12, 9)
        rims = shapely.buffer(shapely.boundary(shapely.buffer(centres, radii, quad_segs=4)), 0.2, quad_segs=1)
        shapes.append(shapely.set_precision(shapely.union_all(rims), 0.001))
    return shapes


def test_the_layers_are_what_shapely_s_exteriors_surround(slicer, engine, rings_in_rings):
    stack = made_by(engine, slice_shapes(slicer, rings_in_rings, close_holes=True, engine=engine))
    exteriors = [shapely.get_exterior_ring(shapely.get_parts(one)) for one in rings_in_rings]
    expected = [shapely.union_all(shapely.polygons(rings)) for rings in exteriors]
    assert sum(map(len, exteriors)) > shapely.get_num_geometries(expected).sum()
    assert_regions(stack)
    for layer, shape in zip(stack, expected, strict=True):
        assert shapely.geometry.shape(layer).symmetric_difference(shape).area < 1e-6
    added = shapely.area(expected) - shapely.area(rings_in_rings)
    assert stack.closed_volume == pytest.approx(added @ stack.thicknesses)


def test_all_engines_give_the_same_rings(slicer, rings_in_rings):
    gpu, hybrid, cpu = (
        made_by(engine, slice_shapes(slicer, rings_in_rings, close_holes=True, engine=engine))
        for engine in ENGINES
    )
    assert as_bytes(gpu) == as_bytes(hybrid)
    assert shapes_of(gpu) == shapes_of(cpu)


@pytest.mark.parametrize("gap", [0, 1e-6])
@pytest.mark.parametrize("scale", [1, 0.01])
def test_a_space_that_parts_surround_only_together_stays_open(slicer, engine, gap, scale):
    settings = replace(CLOSED, layer_height=scale, scale=scale, engine=engine)
    apart = made_by(engine, slicer.slice(Assembly(bars(gap / scale)), settings))
    assert (apart[5].holes, apart.closed_volume) == (1, 0)
    assert slicer.slice(Mesh.joined(bars(gap / scale)), settings)[5].area == pytest.approx(100 * scale**2)


def test_a_negative_cuts_afterwards_and_keeps_its_own_hole(slicer, engine):
    negative = Mesh.joined([box((3, 3, -1), (7, 7, 11)), inside_out(box((4, 4, -1), (6, 6, 11)))])
    model = Assembly([Assembly([tube()], [negative]), tube(20)])
    stack = made_by(engine, slicer.slice(model, replace(CLOSED, engine=engine)))
    assert (stack.areas.tolist(), stack.closed_volume) == ([200 - 16 + 4] * 10, 720)


def test_hollowing_and_drain_holes_cut_afterwards(slicer):
    settings = replace(CLOSED, layer_height=0.25, hollow=1, holes=[((0, 5, 5), (1, 0, 0), 2)])
    stack = made_by("gpu", slicer.slice(tube(), settings))
    solid = slicer.slice(box((0, 0, 0), (10, 10, 10)), replace(settings, close_holes=False))
    assert shapes_of(stack) == shapes_of(solid)
    assert (len(stack.drilled), stack.closed_volume) == (1, 360)


def test_a_group_has_its_own_switch(slicer, engine):
    for plate, first, second in ((True, {}, {"close_holes": False}), (False, {"close_holes": True}, {})):
        settings = replace(CLOSED, close_holes=plate, engine=engine)
        stack = made_by(engine, slicer.slice_groups([(tube(), first), (tube(20, 4), second)], settings))
        assert (stack[5].area, stack.closed_volume) == (196, 360)


def test_the_fill_rule_comes_first(slicer):
    nested = Mesh.joined([box((0, 0, 0), (10, 10, 10)), box((2, 2, 0), (12, 8, 10))])
    assert slicer.slice(nested, replace(CLOSED, fill="evenodd")).closed_volume == 0
    assert slicer.slice(inside_out(tube()), CLOSED).areas.tolist() == [100] * 10


def test_an_open_mesh_keeps_its_flags(slicer, engine):
    torn, settings = without_faces(tube(), 0), replace(CLOSED, engine=engine)
    stack, plain = (slicer.slice(torn, replace(settings, close_holes=on)) for on in (True, False))
    assert stack.areas.tolist() == [100] * 10
    assert [layer.reason for layer in stack] == [layer.reason for layer in plain]
    assert len(stack.fallbacks) == 10


def test_the_checks_see_the_closed_layers(slicer):
    sealed = Mesh.joined([box((0, 0, 0), (10, 10, 10)), inside_out(box((2, 2, 2), (8, 8, 8)))])
    traps = slicer.slice(sealed, replace(CLOSED, check_kinds=["traps"])).checks["traps"]
    assert (traps.volume, traps.closed_volume) == (0, 0)


def test_plain_polygons_are_closed_too(slicer, engine):
    rings = [rectangle(0, 0, 10, 10), rectangle(2, 2, 8, 8)[::-1]]
    stack = made_by(engine, slicer.region(rings, replace(CLOSED, offset=-1, engine=engine)))
    assert (stack[0].area, stack.closed_volume) == (64, 36)


def test_it_can_be_cancelled_between_its_unions(slicer, engine, monkeypatch):
    cancel, close = CancelToken(), shaping.without_holes

    def cancelled(*arguments, **options):
        cancel.cancel()
        close(*arguments, **options)
        pytest.fail("The holes were closed all the same.")

    monkeypatch.setattr(shaping, "without_holes", cancelled)
    with pytest.raises(CancelledError):
        slicer.slice(tube(), replace(CLOSED, engine=engine), cancel=cancel)
