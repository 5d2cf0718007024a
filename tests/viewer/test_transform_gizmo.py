import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from viewer.geometry.cameras import STANDARD_VIEWS, OrbitCamera
from viewer.gizmos.motions import Scale, Shift, Turn
from viewer.gizmos.transform import TransformGizmo

MIDDLE = np.array([12.0, -7.0, 9.0])


def gizmo_from(azimuth, elevation):
    return TransformGizmo(MIDDLE, OrbitCamera((5, 0, 5), 40, azimuth, elevation), (500, 400), np.eye(3))


def find(gizmo, form, axis):
    return next(one for one in gizmo.all if (one.form, one.axis) == (form, axis))


@pytest.mark.parametrize("view", [(-28, 30), (140, -35), (55, 50)])
@pytest.mark.parametrize("axis", range(3))
def test_a_ring_turns_as_far_as_the_cursor_goes_round_it(view, axis):
    gizmo = gizmo_from(*view)
    ring = find(gizmo, "ring", axis)
    start = ring.points[(ring.points @ gizmo.camera.axes[2]).argmax()]
    assert gizmo.at(gizmo.pixels(start)) is ring
    grip = gizmo.grip(ring, gizmo.pixels(start))
    for degrees, snapped in ((43.7, 45), (-121.2, -120), (179, 180)):
        end = Rotation.from_rotvec(np.eye(3)[axis] * degrees, degrees=True).apply(start - MIDDLE) + MIDDLE
        assert [grip(gizmo.pixels(end), snaps) for snaps in (False, True)] == [
            Turn(axis, degrees),
            Turn(axis, snapped),
        ]


def test_a_ring_seen_edge_on_rolls_with_the_cursor():
    gizmo = gizmo_from(*STANDARD_VIEWS["front"])
    start = gizmo.pixels(MIDDLE)
    assert 30 <= gizmo.grip(find(gizmo, "ring", 2), start)(start + np.array([70, 0]), True).degrees <= 45


def test_the_point_that_was_taken_stays_under_the_cursor():
    gizmo = gizmo_from(-28, 30)
    grip, to = gizmo.grip_on_part(MIDDLE), gizmo.pixels(MIDDLE + np.array([14.27, -3.61, 0]))
    assert (grip(to, False), grip(to, True)) == (Shift(14.27, -3.61, 0), Shift(14, -4, 0))


@pytest.mark.parametrize("elevation", [0, 5, 12, -12, 90])
def test_no_drag_across_the_view_sends_a_part_out_of_reach(elevation):
    grip = gizmo_from(20, elevation).grip_on_part(MIDDLE)
    shifts = [grip((x, y), True) for x in (0, 500) for y in range(0, 401, 5)]
    assert 10 < max(np.hypot(one.x, one.y) for one in shifts) < 600


def test_the_arrow_lifts_and_the_squares_scale():
    gizmo = gizmo_from(-28, 30)
    arrow = find(gizmo, "arrow", 2)
    start, end = gizmo.pixels([arrow.points[0], arrow.points[0] + [0, 0, 6]])
    assert gizmo.grip(arrow, start)(end, True) == Shift(0, 0, 6)
    for axis in (None, 0, 1, 2):
        square, middle = find(gizmo, "square", axis), gizmo.pixels(MIDDLE)
        start = gizmo.pixels(square.points[0])
        assert gizmo.at(start) is square
        assert gizmo.grip(square, start)(middle + 1.51 * (start - middle), True) == Scale(1.5, axis)
        assert gizmo.grip(square, start)(2 * middle - start, True) == Scale(0.05, axis)
