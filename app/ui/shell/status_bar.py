"""The bottom line: what is running and how far it is, or else a summary of the result."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from app.document.base.events import Change
from app.document.document import Document
from app.ui.descriptions import stack_text
from app.ui.widgets.controls import label
from app.ui.widgets.layouts import holding, row

_PROGRESS_MS = 80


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
