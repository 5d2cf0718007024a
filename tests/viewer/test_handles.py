import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from viewer.cameras import STANDARD_VIEWS, OrbitCamera
from viewer.handles import Handles
from viewer.motions import Scale, Shift, Turn

MIDDLE = np.array([12.0, -7.0, 9.0])


def handles_from(azimuth, elevation):
    return Handles(MIDDLE, OrbitCamera((5, 0, 5), 40, azimuth, elevation), (500, 400), np.eye(3), True)


def find(handles, form, axis):
    return next(one for one in handles.all if (one.form, one.axis) == (form, axis))


@pytest.mark.parametrize("view", [(-28, 30), (140, -35), (55, 50)])
@pytest.mark.parametrize("axis", range(3))
def test_a_ring_turns_as_far_as_the_cursor_goes_round_it(view, axis):
    handles = handles_from(*view)
    ring = find(handles, "ring", axis)
    start = ring.points[(ring.points @ handles.camera.axes[2]).argmax()]
    assert handles.at(handles.pixels(start)) is ring
    grip = handles.grip(ring, handles.pixels(start))
    for degrees, snapped in ((43.7, 45), (-121.2, -120), (179, 180)):
        end = Rotation.from_rotvec(np.eye(3)[axis] * degrees, degrees=True).apply(start - MIDDLE) + MIDDLE
        assert [grip(handles.pixels(end), snaps) for snaps in (False, True)] == [
            Turn(axis, degrees),
            Turn(axis, snapped),
        ]


def test_a_ring_seen_edge_on_rolls_with_the_cursor():
    handles = handles_from(*STANDARD_VIEWS["front"])
    start = handles.pixels(MIDDLE)
    assert 30 <= handles.grip(find(handles, "ring", 2), start)(start + np.array([70, 0]), True).degrees <= 45


def test_the_point_that_was_taken_stays_under_the_cursor():
    handles = handles_from(-28, 30)
    grip, to = handles.grip_on_part(MIDDLE), handles.pixels(MIDDLE + np.array([14.27, -3.61, 0]))
    assert (grip(to, False), grip(to, True)) == (Shift(14.27, -3.61, 0), Shift(14, -4, 0))


@pytest.mark.parametrize("elevation", [0, 5, 12, -12, 90])
def test_no_drag_across_the_view_sends_a_part_out_of_reach(elevation):
    grip = handles_from(20, elevation).grip_on_part(MIDDLE)
    shifts = [grip((x, y), True) for x in (0, 500) for y in range(0, 401, 5)]
    assert 10 < max(np.hypot(one.x, one.y) for one in shifts) < 600


def test_the_arrow_lifts_and_the_squares_scale():
    handles = handles_from(-28, 30)
    arrow = find(handles, "arrow", 2)
    start, end = handles.pixels([arrow.points[0], arrow.points[0] + [0, 0, 6]])
    assert handles.grip(arrow, start)(end, True) == Shift(0, 0, 6)
    for axis in (None, 0, 1, 2):
        square, middle = find(handles, "square", axis), handles.pixels(MIDDLE)
        start = handles.pixels(square.points[0])
        assert handles.at(start) is square
        assert handles.grip(square, start)(middle + 1.51 * (start - middle), True) == Scale(1.5, axis)
        assert handles.grip(square, start)(2 * middle - start, True) == Scale(0.05, axis)
