import pytest
from PySide6.QtCore import QRect, QSize

from app.ui.dialogs.placing import place_beside

SCREEN, LEAST, BEST = QRect(0, 0, 1280, 720), QSize(350, 280), QSize(660, 560)


@pytest.mark.parametrize(
    "view",
    [QRect(240, 60, 400, 620), QRect(640, 60, 400, 620), QRect(240, 60, 800, 300), QRect(240, 380, 800, 300)],
)
def test_a_dialog_is_on_the_screen_and_off_the_view(view):
    place = place_beside(view, SCREEN, LEAST, BEST)
    assert SCREEN.contains(place) and not place.intersects(view)
    assert place.size().boundedTo(LEAST) == LEAST


def test_with_no_room_it_covers_only_an_edge():
    view = QRect(240, 60, 800, 620)
    place = place_beside(view, SCREEN, LEAST, BEST)
    assert SCREEN.contains(place) and place.intersected(view).width() < 120
