"""The bars along the top and the bottom of the window. Each is one line, to leave the height to the views."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QMenuBar, QSizePolicy, QStatusBar, QToolBar, QToolButton, QWidget

from app.document.base.events import Change
from app.document.document import Document
from app.ui.descriptions import stack_text
from app.ui.widgets.controls import Progress, label, show_summary, summary_label, word_button
from app.ui.widgets.layouts import holding, row

_SLICE_BUTTON_WIDTH = 60
_STATUS_HEIGHT = 24


class TopBar(QFrame):
    """The menus, the switch of jobs, the reminders and the main commands."""

    def __init__(
        self, menus: QMenuBar, jobs: Sequence[QAction], reminders: QWidget, groups: list[list[QAction]]
    ) -> None:
        super().__init__()
        self.setObjectName("top")
        self.jobs = {action.objectName(): word_button(action, role="job") for action in jobs}
        self.tools = QToolBar("Tools")
        self.tools.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
        for group in groups:
            self.tools.addActions(group)
            self.tools.addSeparator()
        self.tools.removeAction(self.tools.actions()[-1])
        for button in self.tools.findChildren(QToolButton):
            # Slice and Cancel take turns in one place, and must not push the others about.
            if button.defaultAction() and button.defaultAction().objectName() in ("slice", "cancel"):
                button.setFixedWidth(max(_SLICE_BUTTON_WIDTH, 4 * self.fontMetrics().height()))
        menus.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        switch = row(
            label("Job:", "muted"), row(*self.jobs.values(), spacing=0), margins=(14, 0, 0, 0), spacing=6
        )
        self.setLayout(row(menus, switch, (reminders, 1), self.tools, margins=(0, 1, 2, 1), spacing=12))


class StatusBar(QStatusBar):
    """What is running and how far it is, or else a summary of the result. Notices come in at its right."""

    def __init__(self, document: Document, notices: QWidget) -> None:
        super().__init__(sizeGripEnabled=False)
        self._document = document
        self.text, self.position = summary_label(), label(role="muted")
        self.progress = Progress(self._show)
        self.progress.setFixedWidth(100)
        state = holding(row(self.progress, (self.text, 1), self.position, margins=(6, 0, 6, 0), spacing=10))
        for widget in (state, notices):
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.addWidget(holding(row((state, 3), (notices, 7))), 1)
        self.setFixedHeight(max(_STATUS_HEIGHT, self.fontMetrics().height() + 9) + 3)
        document.events.listen(Change.ACTIVITY | Change.RESULT, self._show)
        self._show()

    def _show(self) -> None:
        dragging, result = self._document.dragging, self._document.result
        # A drag shows no progress: it has no known end, and the bar repaints the whole window.
        tasks = [] if dragging else self._document.tasks
        self.progress.show_fraction(tasks[0].fraction if tasks else None)
        may_retry = not self._document.slicing.has_failed
        if tasks:
            more = f" and {len(tasks) - 1} more" if len(tasks) > 1 else ""
            text = f"{tasks[0].label}{more}…  Esc cancels."
        elif dragging:
            text = "Hold Shift for no snapping.  Esc cancels."
        elif result and result.is_first_layer:
            text = "Only the first layer was read." + " F5 reads them all." * may_retry
        elif self._document.stale:
            text = "These layers are from before the last change." + " F5 slices again." * may_retry
        else:
            text = stack_text(result.stack) if result else ""
        if text != self.text.text():
            show_summary(self.text, text)
