"""Where the panels are, and what is folded: as at first, or as the user left them."""

from collections.abc import Mapping

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtWidgets import QDockWidget, QLayout, QMainWindow, QWidget

from app.ui.views.split_view import SplitView
from app.ui.widgets.controls import label
from app.ui.widgets.fold import Fold
from app.ui.widgets.layouts import holding, row

_LEFT, _RIGHT = Qt.DockWidgetArea.LeftDockWidgetArea, Qt.DockWidgetArea.RightDockWidgetArea
# The first width of a panel at the side, or height of one at the bottom.
_PLACES = {
    "Models": (_LEFT, 244),
    "Settings": (_LEFT, 244),
    "Inspector": (_RIGHT, 274),
    "Timings": (Qt.DockWidgetArea.BottomDockWidgetArea, 132),
}
_FIRST_SIZE = QSize(1600, 1000)
# Room for the title bar and borders, which the system adds only once the window is shown.
_FRAME = QSize(16, 48)
_FOLD_STATES = ("folded", "open")


class Docks:
    def __init__(self, window: QMainWindow, views: SplitView) -> None:
        self._window, self._views = window, views
        self._first_state = QByteArray()
        self.panels: dict[str, QDockWidget] = {}
        self._give_corners_to_the_sides()

    def add(self, title: str, widget: QWidget, header: QLayout | None = None) -> None:
        dock = self.panels[title] = QDockWidget(title, self._window)
        dock.setObjectName(title.lower())
        dock.setWidget(widget)
        features = QDockWidget.DockWidgetFeature
        dock.setFeatures(features.DockWidgetClosable | features.DockWidgetMovable)
        dock.setTitleBarWidget(holding(header or row(label(title, "heading"), None, margins=(10, 7, 4, 5))))
        self._window.addDockWidget(_PLACES[title][0], dock)

    def saved(self) -> dict[str, str]:
        states = {
            "geometry": self._window.saveGeometry(),
            "panels": self._window.saveState(),
            "views": self._views.splitter.saveState(),
        }
        return {
            **{name: state.toBase64().toStdString() for name, state in states.items()},
            **{fold.objectName(): _FOLD_STATES[fold.isChecked()] for fold in self._window.findChildren(Fold)},
            "filling": self._views.filling or "",
        }

    def start_from(self, saved: Mapping[str, str]) -> None:
        window = self._window
        window.resize((window.screen().availableSize() - _FRAME).boundedTo(_FIRST_SIZE))
        self._give_first_sizes()
        self._first_state = window.saveState()
        self._restore_folds(saved)
        for name, restore in (
            ("geometry", window.restoreGeometry),
            ("panels", window.restoreState),
            ("views", self._views.splitter.restoreState),
        ):
            # Qt checks a saved state itself, and changes nothing if it is damaged.
            restore(QByteArray.fromBase64(saved.get(name, "").encode(errors="replace")))
        # A saved state sets the corners too, and those of the first release cut the inspector short.
        self._give_corners_to_the_sides()

    def reset(self) -> None:
        self._restore_folds({})
        self._window.restoreState(self._first_state)
        self._give_first_sizes()

    def give_first_size(self, title: str, *_: object) -> None:
        side, size = _PLACES[title]
        direction = Qt.Orientation.Horizontal if side in (_LEFT, _RIGHT) else Qt.Orientation.Vertical
        self._window.resizeDocks([self.panels[title]], [size], direction)

    def _give_corners_to_the_sides(self) -> None:
        self._window.setCorner(Qt.Corner.BottomLeftCorner, _LEFT)
        self._window.setCorner(Qt.Corner.BottomRightCorner, _RIGHT)

    def _give_first_sizes(self) -> None:
        self._views.splitter.setSizes([_FIRST_SIZE.width()] * self._views.splitter.count())
        for title in _PLACES:
            self.give_first_size(title)

    def _restore_folds(self, saved: Mapping[str, str]) -> None:
        self._views.fill_with(saved.get("filling"))
        for fold in self._window.findChildren(Fold):
            state = saved.get(fold.objectName())
            fold.setChecked(state == "open" if state in _FOLD_STATES else fold.starts_open)
