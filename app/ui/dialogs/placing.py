"""Where a dialog goes so that a view stays in sight."""

from PySide6.QtCore import QMargins, QRect, QSize

# A window's own frame is not known until it is shown.
_FRAME = QMargins(4, 32, 4, 6)


def place_beside(view: QRect, screen: QRect, least: QSize, best: QSize) -> QRect:
    """On the side with the most room. It covers some of the view only if no side has the `least` size."""
    room, kept_free = screen.marginsRemoved(_FRAME), view.marginsAdded(_opposite(_FRAME))

    def size_within(width: int, height: int) -> QSize:
        return QSize(width, height).expandedTo(least).boundedTo(best)

    right = size_within(room.right() - kept_free.right(), room.height())
    left = size_within(kept_free.left() - room.left(), room.height())
    below = size_within(room.width(), room.bottom() - kept_free.bottom())
    above = size_within(room.width(), kept_free.top() - room.top())
    corners = (
        (kept_free.right() + 1, view.top(), right),
        (kept_free.left() - left.width(), view.top(), left),
        (view.left(), kept_free.bottom() + 1, below),
        (view.left(), kept_free.top() - above.height(), above),
    )
    places = (_moved_into(room, *corner) for corner in corners)
    return min(places, key=lambda place: (_area(place.intersected(kept_free)), -_area(place)))


def _opposite(margins: QMargins) -> QMargins:
    return QMargins(margins.right(), margins.bottom(), margins.left(), margins.top())


def _moved_into(room: QRect, x: int, y: int, size: QSize) -> QRect:
    x, y = min(x, room.right() + 1 - size.width()), min(y, room.bottom() + 1 - size.height())
    return QRect(max(x, room.left()), max(y, room.top()), size.width(), size.height())


def _area(rect: QRect) -> int:
    return rect.width() * rect.height()
