"""The printer with its exposure and lifts, and what the print will take."""

from functools import partial

from app.document.base.events import Change
from app.document.document import Document
from app.plate.printer import ROWS, UNTRIED
from app.printers import Printer, PrintSettings
from app.printers.catalogue import known_printers, own_folder
from app.ui.widgets.controls import label, plain_tip, show_summary, show_text, summary_label
from app.ui.widgets.inputs import ChoiceBox, NumberBox
from app.ui.widgets.layouts import column, form, holding


class PrinterFields:
    """The settings panel places `choice`, `exposure`, `estimate`, `lifts` and `account`."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._printers: dict[str, Printer] = {}
        self.printer = ChoiceBox({None: "No printer"})
        self.printer.setToolTip(plain_tip(f"The resin printer. Add your own as NAME.toml in {own_folder()}"))
        self.printer.changed.connect(lambda name: document.printing.choose(self._printers.get(name)))
        self.boxes = {name: self._box(name) for name in ROWS}
        # It has the whole row, since printers' names differ only at their ends.
        self.printer.setAccessibleName("Printer")
        self.choice = holding(column(self.printer))
        self.exposure = holding(form([(ROWS["exposure"].label, self.boxes["exposure"])]))
        self._form = form((ROWS[name].label, box) for name, box in self.boxes.items() if name != "exposure")
        self.estimate, self._screen = summary_label(), label(wrap=True)
        self.estimate.setProperty("role", None)
        self.estimate.setFixedHeight(self.estimate.fontMetrics().height() + 2)
        self.untried = label(UNTRIED, "muted", wrap=True)
        self.refusal, self.complaints = label(role="error", wrap=True), label(role="warning", wrap=True)
        self.lifts = holding(self._form)
        self._notes = holding(column(self.refusal, self._screen, self.untried, spacing=4))
        self.account = holding(column(self.complaints, self._notes))
        document.events.listen(Change.PROJECT | Change.RESULT | Change.ACTIVITY, self._show)
        self.list_printers()

    def list_printers(self) -> None:
        """Reads the catalogue anew, since the user may have added a printer."""
        printers, complaints = known_printers()
        self._printers |= {one.name: one for one in printers}
        show_text(self.complaints, "\n".join(complaints))
        self._show()

    def _box(self, name: str) -> NumberBox:
        one = ROWS[name]
        box = NumberBox(one.low, one.high, one.step, f" {one.unit or 'layers'}", 2 if one.unit else 0)
        box.setToolTip(f"{one.help}: {one.low:g} to {one.high:g}")
        box.changed.connect(partial(self._document.printing.change, name))
        return box

    def _show(self) -> None:
        document, printer = self._document, self._document.project.printer
        if printer:
            # A project brings its own printer, whose file this machine may lack.
            self._printers.setdefault(printer.name, printer)
        # The chosen printer may have the name of another that is listed.
        shown = self._printers | ({printer.name: printer} if printer else {})
        self.printer.set_choices({None: "No printer"} | {name: one.label for name, one in shown.items()})
        self.printer.show_value(printer and printer.name)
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
