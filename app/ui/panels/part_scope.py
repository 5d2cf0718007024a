"""Frames the settings that a part may have of its own, and says which parts they are for."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLayout

from app.document.base.events import Change
from app.document.document import Document
from app.ui.widgets.controls import label, show_summary, small_button, summary_label
from app.ui.widgets.layouts import column, keeping_room, row

INDENT = 7
"""How far right of the other fields' labels those in the frame begin."""
_EDGE = 2


class PartScope(QFrame):
    def __init__(self, document: Document, fields: QLayout) -> None:
        super().__init__()
        self._settings = document.part_settings
        self.setObjectName("scope")
        self.text = summary_label()
        self.text.setProperty("role", None)
        # The end of a name tells copies apart.
        self.text.setElideMode(Qt.TextElideMode.ElideMiddle)
        tip = "Drop the settings that these parts have of their own, and use the plate's"
        self.use_plate = keeping_room(small_button("Reset", self._settings.use_plate, tip))
        heading = row(label("For:", "muted"), (self.text, 1), self.use_plate)
        self.setLayout(column(heading, fields, margins=(INDENT - _EDGE, 0, 0, 0), spacing=1))
        document.events.listen(Change.PROJECT, self._show)
        self._show()

    def _show(self) -> None:
        show_summary(self.text, self._settings.scope)
        self.use_plate.setVisible(self._settings.has_own)
