"""The menu bar, whose actions are known by name."""

from collections.abc import Callable
from typing import Any

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from app.ui.widgets import theme


class Menus:
    def __init__(self, window: QMainWindow) -> None:
        self._window = window
        self._actions: dict[str, QAction] = {}
        self.menus: list[QMenu] = []
        self.menu: QMenu
        """The one that is being filled."""

    def __getitem__(self, name: str) -> QAction:
        return self._actions[name]

    def named(self, *names: str) -> list[QAction]:
        return [self._actions[name] for name in names]

    def begin(self, title: str) -> QMenu:
        self.menu = self._window.menuBar().addMenu(title)
        self.menus.append(self.menu)
        return self.menu

    def add(
        self, name: str, title: str, run: Callable[[], Any], keys: str = "", icon: str = "", tip: str = ""
    ) -> QAction:
        action = self._action(name, title, keys, icon, tip)
        action.triggered.connect(lambda: run())
        return action

    def add_switch(
        self, name: str, title: str, run: Callable[[bool], Any], keys: str, icon: str, tip: str
    ) -> QAction:
        action = self._action(name, title, keys, icon, tip)
        action.setCheckable(True)
        action.setIconVisibleInMenu(False)
        action.triggered.connect(lambda: run(action.isChecked()))
        return action

    def _action(self, name: str, title: str, keys: str, icon: str, tip: str) -> QAction:
        action = self._actions[name] = QAction(title, self._window)
        action.setObjectName(name)
        action.setShortcuts(QKeySequence.listFromString(keys) if keys else [])
        if icon:
            theme.set_icon(action, icon)
        shortcut = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip((tip or action.iconText()) + (f" ({shortcut})" if keys else ""))
        self.menu.addAction(action)
        return action
