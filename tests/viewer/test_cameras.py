import numpy as np
import pytest

from viewer.geometry.cameras import STANDARD_VIEWS, OrbitCamera, PlanCamera

SIZE = (400, 300)
BOUNDS = np.array([[10.0, 20, 0], [50, 30, 25]])
CORNERS = np.stack(np.meshgrid(*BOUNDS.T), axis=-1).reshape(-1, 3)


def test_zooming_keeps_the_point_under_the_cursor_down_to_single_grid_steps():
    camera, cursor = PlanCamera.framing(BOUNDS), (311, 42)
    point = camera.to_mm(cursor, SIZE)
    for _ in range(100):
        camera = camera.zoomed(1.25, cursor, SIZE, grid_step=1e-4)
    assert camera.to_pixels(point, SIZE) == pytest.approx(cursor, abs=1e-3)
    assert 1e-4 / camera.mm_per_pixel(SIZE) == pytest.approx(80)


def test_the_plan_follows_a_drag_and_has_y_up():
    camera = PlanCamera.framing(BOUNDS)
    before = camera.to_pixels((30, 28), SIZE)
    assert before[1] < SIZE[1] / 2
    assert camera.panned(7, -9, SIZE).to_pixels((30, 28), SIZE) - before == pytest.approx((7, -9))


@pytest.mark.parametrize("view", STANDARD_VIEWS)
def test_every_standard_view_holds_the_whole_part_unmirrored(view):
    camera = OrbitCamera().framing(BOUNDS).turned_to(view)
    pixels = camera.to_pixels(CORNERS, SIZE)
    assert ((pixels >= 0) & (pixels <= SIZE)).all()
    assert np.linalg.det(camera.axes) == pytest.approx(1)


def test_the_standard_views_look_from_where_they_say():
    towards_eye = {view: OrbitCamera().turned_to(view).axes[2] for view in STANDARD_VIEWS}
    assert towards_eye["front"] == pytest.approx((0, -1, 0))
    assert towards_eye["right"] == pytest.approx((1, 0, 0))
    assert towards_eye["top"] == pytest.approx((0, 0, 1))


def test_orbit_zoom_closes_in_on_the_cursor():
    camera = OrbitCamera().framing(BOUNDS)
    point = camera.target + 5 * camera.axes[0] + 3 * camera.axes[1]
    cursor = camera.to_pixels(point, SIZE)
    assert camera.zoomed(3, cursor, SIZE).to_pixels(point, SIZE) == pytest.approx(cursor)
