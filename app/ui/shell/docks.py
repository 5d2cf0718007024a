"""Where the panels are, and what is folded: as at first, or as the user left them."""

from collections.abc import Mapping

from PySide6.QtCore import QByteArray, QEvent, QObject, QSize, Qt
from PySide6.QtWidgets import QDockWidget, QLayout, QMainWindow, QWidget

from app.ui.views.split_view import SplitView
from app.ui.widgets.fold import Fold
from app.ui.widgets.layouts import SIDE_WIDTH, holding

_LEFT, _RIGHT = Qt.DockWidgetArea.LeftDockWidgetArea, Qt.DockWidgetArea.RightDockWidgetArea
_ACROSS, _DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
_SIDES = {
    "Models": _LEFT,
    "Settings": _LEFT,
    "Inspector": _RIGHT,
    "Timings": Qt.DockWidgetArea.BottomDockWidgetArea,
}
# Qt refuses a saved state of another version. Earlier layouts left the views too little room.
_STATE_VERSION = 1
_FIRST_SIZE = QSize(1600, 1000)
# Room for the title bar and borders, which the system adds only once the window is shown.
_FRAME = QSize(16, 48)
# The parts of the window's width and height that a side panel and the list of models take.
_SIDE_SHARE, _MODELS_SHARE = 0.17, 0.19
_WIDEST_SIDE = 290
_TIMINGS_SHARE, _HIGHEST_TIMINGS = 0.32, 300
_BARS_HEIGHT = 60
_FOLD_STATES = ("folded", "open")


class Docks(QObject):
    """The panels grow with the window, until the user gives them a size."""

    def __init__(self, window: QMainWindow, views: SplitView) -> None:
        super().__init__(window)
        self._window, self._views = window, views
        self._first_state = QByteArray()
        self._is_sized_by_hand = False
        self.panels: dict[str, QDockWidget] = {}
        window.setCorner(Qt.Corner.BottomLeftCorner, _LEFT)
        window.setCorner(Qt.Corner.BottomRightCorner, _RIGHT)

    def add(self, title: str, widget: QWidget, header: QLayout | None = None) -> QDockWidget:
        """A panel with no `header` cannot be dragged elsewhere."""
        dock = self.panels[title] = QDockWidget(title, self._window)
        dock.setObjectName(title.lower())
        dock.setWidget(widget)
        features = QDockWidget.DockWidgetFeature
        dock.setFeatures(features.DockWidgetClosable | features.DockWidgetMovable)
        dock.setTitleBarWidget(holding(header) if header else QWidget())
        self._window.addDockWidget(_SIDES[title], dock)
        return dock

    def saved(self) -> dict[str, str]:
        states = {
            "geometry": self._window.saveGeometry(),
            "panels": self._window.saveState(_STATE_VERSION),
            "views": self._views.splitter.saveState(),
        }
        return {
            **{name: state.toBase64().toStdString() for name, state in states.items()},
            **{fold.objectName(): _FOLD_STATES[fold.isChecked()] for fold in self._window.findChildren(Fold)},
            "filling": self._views.filling or "",
            "sizes": "by hand" if self._is_sized_by_hand else "automatic",
        }

    def start_from(self, saved: Mapping[str, str]) -> None:
        def state(name: str) -> QByteArray:
            return QByteArray.fromBase64(saved.get(name, "").encode(errors="replace"))

        window = self._window
        window.resize((window.screen().availableSize() - _FRAME).boundedTo(_FIRST_SIZE))
        self.panels["Timings"].hide()
        self._first_state = window.saveState(_STATE_VERSION)
        self.reset()
        # Qt checks a saved state itself, and changes nothing if it is damaged.
        window.restoreGeometry(state("geometry"))
        if window.restoreState(state("panels"), _STATE_VERSION):
            self._is_sized_by_hand = saved.get("sizes") == "by hand"
            self._views.splitter.restoreState(state("views"))
            self._restore_folds(saved)
        window.installEventFilter(self)

    def reset(self) -> None:
        self._is_sized_by_hand = False
        self._restore_folds({})
        self._window.restoreState(self._first_state, _STATE_VERSION)
        self._views.splitter.setSizes([_FIRST_SIZE.width()] * self._views.splitter.count())
        self._give_sizes()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.MouseButtonPress:
            # The window has no cursor of its own but over a separator of panels.
            self._is_sized_by_hand |= self._window.cursor().shape() != Qt.CursorShape.ArrowCursor
        elif event.type() == QEvent.Type.Resize and not self._is_sized_by_hand:
            self._give_sizes()
        return False

    def _give_sizes(self) -> None:
        window, panels = self._window, self.panels
        width = min(max(round(window.width() * _SIDE_SHARE), SIDE_WIDTH), _WIDEST_SIDE)
        models = round(window.height() * _MODELS_SHARE)
        rest = window.height() - models - _BARS_HEIGHT
        window.resizeDocks(
            [panels[title] for title in ("Models", "Settings", "Inspector")], [width] * 3, _ACROSS
        )
        timings = min(round(window.height() * _TIMINGS_SHARE), _HIGHEST_TIMINGS)
        heights = {"Models": models, "Settings": rest, "Timings": timings}
        window.resizeDocks([panels[title] for title in heights], list(heights.values()), _DOWN)

    def _restore_folds(self, saved: Mapping[str, str]) -> None:
        self._views.fill_with(saved.get("filling"))
        for fold in self._window.findChildren(Fold):
            fold.setChecked(saved.get(fold.objectName()) == "open")
