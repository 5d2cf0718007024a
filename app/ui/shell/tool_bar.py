"""The main commands, the settings that must not be overlooked, and the adapter and engine."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSizePolicy, QToolBar, QToolButton
from superqt import QElidingLabel

from app.document.base.events import Change
from app.document.document import Document
from app.ui.descriptions import SEPARATOR, unusual_settings
from app.ui.widgets.controls import label, plain_tip, show_text
from app.ui.widgets.layouts import holding, row
from gpu_pipeline import toolkit

_SLICE_BUTTON_WIDTH = 84
_LEAST_WARNING_WIDTH = 100


class ToolBar(QToolBar):
    def __init__(self, document: Document, groups: list[list[QAction]]) -> None:
        super().__init__("Tools", movable=False, iconSize=QSize(20, 20))
        self.setObjectName("tools")
        self._document = document
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toggleViewAction().setVisible(False)
        for group in groups:
            self.addActions(group)
            self.addSeparator()
        self.removeAction(self.actions()[-1])
        for button in self.findChildren(QToolButton):
            # Slice and Cancel take turns in one place, and must not push the others about.
            if button.defaultAction() and button.defaultAction().objectName() in ("slice", "cancel"):
                button.setMinimumWidth(_SLICE_BUTTON_WIDTH)
        self.unusual = label(role="warning")
        # In a narrow window the tool bar would otherwise hide it altogether.
        self.unusual.setMinimumWidth(_LEAST_WARNING_WIDTH)
        self.engine = QElidingLabel()
        self.engine.setTextFormat(Qt.TextFormat.PlainText)
        self.engine.setProperty("role", "muted")
        self.engine.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.engine.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        state = row(self.unusual, self.engine, margins=(10, 0, 4, 0), spacing=10)
        state.setStretchFactor(self.engine, 1)
        holder = holding(state)
        holder.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(holder)
        document.events.listen(Change.PROJECT | Change.RESULT, self._show)
        self._show()

    def _show(self) -> None:
        result = self._document.result
        # A stale picture keeps the warnings of its own settings.
        settings = [self._document.project.settings, *([result.stack.settings] if result else [])]
        show_text(self.unusual, SEPARATOR.join(next(filter(None, map(unusual_settings, settings)), [])))
        self.unusual.setToolTip(plain_tip(self.unusual.text()))
        if result is None:
            self.engine.setText(str(self._document.adapters[0]) if self._document.adapters else "")
            return
        stack = result.stack
        self.engine.setText(
            SEPARATOR.join(
                filter(None, [f"{toolkit.ENGINE_NAMES[stack.engine]} engine", stack.adapter, stack.reason])
            )
        )
        self.engine.setToolTip(plain_tip(self.engine.text()))
