"""The printer with its exposure and lifts, and what the print will take."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QLabel

from app.document.base.events import Change
from app.document.document import Document
from app.plate.printer import ROWS, UNTRIED
from app.printers import PrintSettings
from app.ui.panels.printer_choice import PrinterChoice
from app.ui.panels.resin_choice import ResinChoice
from app.ui.widgets.controls import label, show_summary, show_text, summary_label
from app.ui.widgets.inputs import NumberBox
from app.ui.widgets.layouts import column, form, holding


class PrinterFields:
    """The settings panel places `choice`, `exposure`, `estimate`, `lifts` and `account`.

    `unfold` brings `lifts` into sight.
    """

    def __init__(self, document: Document, unfold: Callable[[], None]) -> None:
        self._document = document
        self._printers = PrinterChoice(document)
        self.printer, self.complaints = self._printers.box, self._printers.complaints
        self.resin = ResinChoice(document, unfold)
        self.boxes = {name: self._box(name) for name in ROWS}
        # It has the whole row, since printers' names differ only at their ends.
        self.choice = holding(column(self.printer, self.resin.fields, spacing=4))
        self.exposure = holding(form([(ROWS["exposure"].label, self.boxes["exposure"])]))
        self._form = form((ROWS[name].label, box) for name, box in self.boxes.items() if name != "exposure")
        self.estimate, self._screen = summary_label(), label(wrap=True)
        self.estimate.setProperty("role", None)
        self.estimate.setFixedHeight(self.estimate.fontMetrics().height() + 2)
        self.untried = label(UNTRIED, "muted", wrap=True)
        self.refusal = label(role="error", wrap=True)
        self.lifts = holding(self._form)
        self._notes = holding(column(self.refusal, self._screen, self.untried, spacing=4))
        self.account = holding(column(self.complaints, self.resin.complaints, self._notes))
        document.events.listen(Change.PROJECT | Change.RESULT | Change.ACTIVITY, self._show)
        self.list_printers()

    @property
    def label_width(self) -> int:
        """That of the names in `lifts`, for fields that are to line up with those."""
        return max(one.sizeHint().width() for one in self.lifts.findChildren(QLabel))

    def list_printers(self) -> None:
        self._printers.list_printers()
        self._document.printing.resins.read_again()
        self._show()

    def _box(self, name: str) -> NumberBox:
        one = ROWS[name]
        box = NumberBox(one.low, one.high, one.step, f" {one.unit or 'layers'}", 2 if one.unit else 0)
        box.setToolTip(f"{one.help}: {one.low:g} to {one.high:g}")
        box.changed.connect(partial(self._document.printing.change, name))
        return box

    def _show(self) -> None:
        document, printer = self._document, self._document.project.printer
        self._notes.setVisible(printer is not None)
        for fields in (self.exposure, self.lifts):
            fields.setEnabled(printer is not None)
        for name, box in self.boxes.items():
            box.show_value(getattr(printer.settings if printer else PrintSettings, name))
            if name != "exposure":
                self._form.setRowVisible(box, printer is None or printer.why_unused(name) is None)
        if printer is None:
            show_summary(self.estimate, "Choose a printer for resin and time")
            return
        # The old layers with the new printer would give figures that hold for neither.
        layout = None if document.stale else document.printing.layout
        show_summary(
            self.estimate, layout.estimate(printer) if layout else "Resin and time: once it is sliced"
        )
        lines = printer.size_text, f"Pixels of {printer.pixel_text}", layout.blank_notice if layout else None
        self._screen.setText("\n".join(filter(None, lines)))
        show_text(self.refusal, document.printing.refusal)
