"""Names whatever shapes the layers and is easily forgotten. A click goes to where it is set."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolButton, QWidget

from app.document.base.events import Change
from app.document.document import Document
from app.job.replaying import reproducer_among, with_recorded
from app.ui.descriptions import Reminder, part_reminders, setting_reminders
from app.ui.panels.jobs import JobChoice
from app.ui.widgets.controls import literal, plain_tip
from gpu_pipeline import toolkit

_MOST_BUTTONS = 8
_GAP = 4
_LONGEST_PIXELS = 220


class Reminders(QWidget):
    """A button for each, as far as there is room. The last button lists the others."""

    def __init__(self, document: Document, jobs: JobChoice, go_to: Callable[[Reminder], None]) -> None:
        super().__init__()
        self._document, self._jobs, self._go_to = document, jobs, go_to
        self._reminders: list[Reminder] = []
        self.buttons = [self._button() for _ in range(_MOST_BUTTONS)]
        for number, button in enumerate(self.buttons):
            button.clicked.connect(lambda *_, number=number: go_to(self._reminders[number]))
        self.more, self._others = self._button(), QMenu(self)
        self.more.setMenu(self._others)
        self.more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        document.events.listen(Change.PROJECT | Change.RESULT, self._show)
        jobs.changed.connect(self._show)
        self._show()

    @property
    def texts(self) -> list[str]:
        return [one.text for one in self._reminders]

    def minimumSizeHint(self) -> QSize:
        return QSize(self.fontMetrics().horizontalAdvance("88 settings") + 20, 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def _button(self) -> QToolButton:
        button = QToolButton(self)
        button.setProperty("role", "reminder")
        button.hide()
        return button

    def _show(self) -> None:
        document, sections = self._document, self._jobs.job.sections
        project, result = document.project, document.result
        # A stale picture keeps the reminders of its own settings.
        found = setting_reminders(project.settings) or (result and setting_reminders(result.stack.settings))
        if reproducer := reproducer_among(project.placed):
            found = setting_reminders(replace(with_recorded(project.settings, reproducer), boundaries=None))
        reminders = [*(found or []), *part_reminders(project)]
        if not document.files.repair:
            reminders.append(Reminder("No repair", "repair"))
        if project.printer and "printer" not in sections:
            reminders.append(Reminder(project.printer.label, "printer"))
        height = f"{project.plate_settings.layer_height:g} mm"
        if project.kit and "kit" not in sections:
            reminders.append(Reminder(f"Kit of {height}", "kit"))
        elif not project.kit and "layers" not in sections:
            reminders.append(Reminder(f"Layers of {height}", "layer_height"))
        if project.print_file:
            reminders = [one for one in reminders if one.setting in toolkit.MASK_SETTINGS]
        if reminders != self._reminders:
            self._reminders = reminders
            self._lay_out()

    def _lay_out(self) -> None:
        left, count, reminders = 0, 0, self._reminders
        self.more.setText("88 more")
        for button, reminder in zip(self.buttons, reminders, strict=False):
            text = self.fontMetrics().elidedText(reminder.text, Qt.TextElideMode.ElideMiddle, _LONGEST_PIXELS)
            button.setText(literal(text))
            button.setToolTip(plain_tip(f"{reminder.text}\nClick to go to where it is set."))
            kept_free = _GAP + self.more.sizeHint().width() if reminders[count + 1 :] else 0
            if left + button.sizeHint().width() + kept_free > self.width():
                break
            left, count = self._put(button, left), count + 1
        for number, button in enumerate(self.buttons):
            button.setVisible(number < count)
        self._others.clear()
        for reminder in (others := reminders[count:]):
            self._others.addAction(literal(reminder.text), partial(self._go_to, reminder))
        self.more.setText(f"{len(others)} more" if count else f"{len(others)} set")
        self.more.setToolTip(plain_tip("\n".join(one.text for one in others)))
        self.more.setVisible(bool(others))
        self._put(self.more, left)

    def _put(self, button: QToolButton, left: int) -> int:
        """Gives where the next button begins."""
        size = button.sizeHint()
        button.setGeometry(left, (self.height() - size.height()) // 2, size.width(), size.height())
        return left + size.width() + _GAP
