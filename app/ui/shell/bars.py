"""The tool bar and the status bar."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSizePolicy, QStatusBar, QToolBar, QToolButton
from superqt import QElidingLabel

from app.document.base.events import Change
from app.document.document import Document
from app.ui.descriptions import SEPARATOR, stack_text, unusual_settings
from app.ui.widgets.controls import RIGHT, Progress, label, plain_tip, show_summary, show_text, summary_label
from app.ui.widgets.layouts import holding, row
from gpu_pipeline import toolkit

_SLICE_BUTTON_WIDTH = 84
_LEAST_WARNING_WIDTH = 100


class ToolBar(QToolBar):
    """The main commands, the settings that must not be overlooked, and the adapter and engine."""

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
        # In a narrow window the tool bar would otherwise hide the warning altogether.
        self.unusual.setMinimumWidth(_LEAST_WARNING_WIDTH)
        self.engine = summary_label(QElidingLabel)
        self.engine.setAlignment(RIGHT)
        holder = holding(row(self.unusual, (self.engine, 1), margins=(10, 0, 4, 0), spacing=10))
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
        words = f"{toolkit.ENGINE_NAMES[stack.engine]} engine", stack.adapter, stack.reason
        show_summary(self.engine, SEPARATOR.join(filter(None, words)))


class StatusBar(QStatusBar):
    """What is running and how far it is, or else a summary of the result."""

    def __init__(self, document: Document) -> None:
        super().__init__(sizeGripEnabled=False)
        self._document = document
        self.text, self.position = label(role="muted"), label(role="muted")
        self.text.setMinimumWidth(40)
        self.progress = Progress(self._show)
        self.progress.setFixedWidth(160)
        self.addWidget(
            holding(row(self.progress, self.text, None, self.position, margins=(8, 0, 8, 0), spacing=10)), 1
        )
        document.events.listen(Change.ACTIVITY | Change.RESULT, self._show)
        self._show()

    def _show(self) -> None:
        dragging, result = self._document.dragging, self._document.result
        # A drag shows no progress: it has no known end, and the bar repaints the whole window.
        tasks = [] if dragging else self._document.tasks
        self.progress.show_fraction(tasks[0].fraction if tasks else None)
        if tasks:
            more = f" and {len(tasks) - 1} more" if len(tasks) > 1 else ""
            self.text.setText(f"{tasks[0].label}{more}…  Esc cancels.")
        elif dragging:
            self.text.setText("Hold Shift for no snapping.  Esc cancels.")
        elif self._document.stale:
            self.text.setText("These layers are from before the last change. F5 slices again.")
        elif result is not None:
            self.text.setText(stack_text(result.stack))
        else:
            self.text.clear()
