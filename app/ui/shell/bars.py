"""The tool bar and the status bar."""

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar, QToolBar, QToolButton
from superqt import QElidingLabel

from app.document.base.events import Change
from app.document.document import Document
from app.ui.descriptions import SEPARATOR, stack_text, unusual_settings
from app.ui.widgets.controls import label, plain_tip, show_text
from app.ui.widgets.layouts import holding, row
from gpu_pipeline import toolkit

_SLICE_BUTTON_WIDTH = 84
_LEAST_WARNING_WIDTH = 100
_PROGRESS_MS = 80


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


class StatusBar(QStatusBar):
    def __init__(self, document: Document) -> None:
        super().__init__(sizeGripEnabled=False)
        self._document = document
        self.text, self.position = label(role="muted"), label(role="muted")
        self.text.setMinimumWidth(40)
        self.progress = QProgressBar(textVisible=False, maximum=1000)
        self.progress.setFixedWidth(160)
        self.addWidget(
            holding(row(self.progress, self.text, None, self.position, margins=(8, 0, 8, 0), spacing=10)), 1
        )
        self._ticker = QTimer(self, interval=_PROGRESS_MS)
        self._ticker.timeout.connect(self._show)
        document.events.listen(Change.ACTIVITY | Change.RESULT, self._show)
        self._show()

    def _show(self) -> None:
        dragging, result = self._document.dragging, self._document.result
        # The bar repaints the whole window at each change, and a drag has no end to measure by.
        tasks = [] if dragging else self._document.tasks
        self.progress.setVisible(bool(tasks))
        if tasks:
            self.progress.setValue(int(tasks[0].fraction * 1000))
            more = f" and {len(tasks) - 1} more" if len(tasks) > 1 else ""
            self.text.setText(f"{tasks[0].label}{more}…  Esc cancels.")
            if not self._ticker.isActive():
                self._ticker.start()
            return
        self._ticker.stop()
        if dragging:
            self.text.setText("Hold Shift for no snapping.  Esc cancels.")
        elif self._document.stale:
            self.text.setText("These layers are from before the last change. F5 slices again.")
        elif result is not None:
            self.text.setText(stack_text(result.stack))
        else:
            self.text.clear()
