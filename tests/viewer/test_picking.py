from tests.pictures import frame_and_post
from viewer.geometry.picking import region_at


def test_a_point_picks_its_own_region_even_inside_the_hole_of_another(scene_of):
    layer = scene_of(frame_and_post(), 1).layer
    frame, post = region_at(layer, (2, 5)), region_at(layer, (9, 10))
    assert (frame.area, len(frame.holes), post.area, len(post.holes)) == (400, 1, 16, 0)
    assert region_at(layer, (20, 10)) is None
    assert region_at(layer, (-1, 5)) is None
