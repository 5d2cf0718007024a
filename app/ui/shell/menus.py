"""The menu bar, whose actions are known by name."""

from collections.abc import Callable
from typing import Any

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QMenuBar

from app.document.base.events import Change, Events
from app.ui.widgets import theme

_BEARS_ON_COMMANDS = (
    Change.PROJECT | Change.RESULT | Change.ACTIVITY | Change.FINDINGS | Change.DISPLAY | Change.RUNS
)


class Menus:
    def __init__(self, window: QMainWindow, events: Events) -> None:
        self.window, self._events = window, events
        self.bar = QMenuBar(window)
        self._actions: dict[str, QAction] = {}
        self.menus: dict[str, QMenu] = {}
        self.menu: QMenu
        """The menu that `add` puts actions into."""

    def __getitem__(self, name: str) -> QAction:
        return self._actions[name]

    def named(self, *names: str) -> list[QAction]:
        return [self._actions[name] for name in names]

    def begin(self, title: str, parent: QMenu | None = None) -> QMenu:
        """Starts a menu or a submenu, which `menus` then has under its plain title."""
        self.menu = self.menus[title.replace("&", "")] = (parent or self.bar).addMenu(title)
        return self.menu

    def follow(self, show: Callable[[], object]) -> None:
        """Calls `show` now, and after each change that may bear on a command."""
        self._events.listen(_BEARS_ON_COMMANDS, show)
        show()

    def enable(self, *names: str, when: Callable[[], object]) -> None:
        def show() -> None:
            is_available = bool(when())
            for action in self.named(*names):
                action.setEnabled(is_available)

        self.follow(show)

    def withhold(self, *actions: QAction, when: Callable[[], object]) -> None:
        """A hidden action has no keys, and its buttons are greyed."""

        def show() -> None:
            is_offered = not when()
            for action in actions:
                action.setVisible(is_offered)

        self.follow(show)

    def add(
        self, name: str, title: str, run: Callable[[], Any], keys: str = "", icon: str = "", tip: str = ""
    ) -> QAction:
        action = self._actions[name] = QAction(title, self.window)
        action.setObjectName(name)
        action.setShortcuts(QKeySequence.listFromString(keys) if keys else [])
        if icon:
            theme.set_icon(action, icon)
        shortcut = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip((tip or action.iconText()) + (f" ({shortcut})" if keys else ""))
        action.triggered.connect(lambda: run())
        self.menu.addAction(action)
        return action

    def add_switch(self, name: str, title: str, run: Callable[[bool], Any], *keys_icon_tip: str) -> QAction:
        action = self.add(name, title, lambda: run(self[name].isChecked()), *keys_icon_tip)
        action.setCheckable(True)
        action.setIconVisibleInMenu(False)
        return action
