"""Makes the shortcuts work whatever has the focus, and applies a typed number before a command runs."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QTreeView,
    QWidget,
)

# The key that a Mac calls delete is Backspace. A text box claims both before a shortcut can.
REMOVE_KEYS = "Del; Backspace"
_LAYER_KEYS = {
    Qt.Key.Key_Up,
    Qt.Key.Key_Down,
    Qt.Key.Key_PageUp,
    Qt.Key.Key_PageDown,
    Qt.Key.Key_Home,
    Qt.Key.Key_End,
}
# A list that has the focus takes these keys, and leaves the others for the layers.
_LIST_KEYS = {Qt.Key.Key_Up, Qt.Key.Key_Down}
_UNDO, _REDO = QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo
# These commands apply a typed number first. On X11 a box would take Ctrl+E and Ctrl+K for editing.
_COMMANDS_ON_THE_RESULT = [QKeySequence(one) for one in ("F5", "Ctrl+S", "Ctrl+Shift+S", "Ctrl+E", "Ctrl+K")]


class KeyRouter(QObject):
    """A number box would claim Home, End, letters and undo for itself, though it has no use for most."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        for owner in (*window.findChildren(QAbstractSpinBox), *window.findChildren(QAbstractItemView)):
            # A drop-down list needs all its keys: it takes Enter when asked whether that is a shortcut.
            if owner.window().windowType() != Qt.WindowType.Popup:
                owner.installEventFilter(self)
        for button in window.findChildren(QAbstractButton):
            # Space plays, unless a button was reached by keyboard.
            if button.focusPolicy() != Qt.FocusPolicy.NoFocus:
                button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            button.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.MouseButtonPress and isinstance(watched, QAbstractButton):
            # A click does not give a button the focus, so nothing else would apply what was typed.
            _leave_number_box()
        if not isinstance(event, QKeyEvent):
            return False
        key = event.key()
        if QKeySequence(event.keyCombination()) in _COMMANDS_ON_THE_RESULT:
            _leave_number_box()
            event.ignore()
            return True
        if event.type() == QEvent.Type.KeyPress and key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if isinstance(watched, QAbstractSpinBox):
                _leave_number_box()
                return True
        elif event.type() == QEvent.Type.ShortcutOverride:
            if isinstance(watched, QAbstractButton):
                event.setAccepted(key == Qt.Key.Key_Space)
                return True
            if isinstance(watched, QAbstractItemView):
                has_rows = watched.model().rowCount() > 1 or isinstance(watched, QTreeView)
                event.setAccepted(key in _LIST_KEYS and not event.modifiers() and has_rows)
                return True
            is_letter = Qt.Key.Key_A <= key <= Qt.Key.Key_Z and not event.modifiers()
            if key in _LAYER_KEYS or is_letter or event.matches(_UNDO) or event.matches(_REDO):
                event.ignore()
                return True
        return False


def _leave_number_box() -> None:
    """Applies the focused box's value, and drops the focus so that digits choose standard views again."""
    if isinstance(box := QApplication.focusWidget(), QAbstractSpinBox):
        box.interpretText()
        box.clearFocus()
