"""The printer with its exposure and lifts, at the top of the Resin fold."""

from functools import partial

from PySide6.QtWidgets import QWidget

from app.document.base.events import Change
from app.document.document import Document
from app.plate.printer import ROWS, UNTRIED
from app.printers import Printer
from app.printers.catalogue import known_printers, own_folder
from app.ui.widgets.controls import label, plain_tip, show_text
from app.ui.widgets.fold import Fold
from app.ui.widgets.inputs import ChoiceBox, NumberBox, Tick
from app.ui.widgets.layouts import column, form, holding, row


class PrinterPanel(QWidget):
    def __init__(self, document: Document, label_width: int) -> None:
        super().__init__()
        self._document = document
        self._printers: dict[str, Printer] = {}
        self.printer = ChoiceBox({None: "None"})
        self.printer.setToolTip(plain_tip(f"The resin printer. Add your own as NAME.toml in {own_folder()}"))
        self.printer.changed.connect(lambda name: document.printing.choose(self._printers.get(name)))
        self.boxes = {name: self._box(name) for name in ROWS}
        self._form = form(
            [(ROWS[name].label, box) for name, box in self.boxes.items()], label_width=label_width
        )
        self.exposure = Fold("Exposure and lifts", holding(self._form))
        self.estimate, self.untried = label(wrap=True), label(UNTRIED, "muted", wrap=True)
        self.refusal, self.complaints = label(role="error", wrap=True), label(role="warning", wrap=True)
        tip = "The layer view shows the greys of the printer's file"
        self.pixels = Tick("Show pixels when zoomed in", tip, lambda on: document.view.set_display(pixels=on))
        notes = self.estimate, self.refusal, self.untried
        self._chosen = holding(column(*notes, self.pixels, row(self.exposure, None), self.exposure.content))
        self.setLayout(
            column(form([("Printer", self.printer)], label_width=0), self.complaints, self._chosen)
        )
        document.events.listen(Change.PROJECT | Change.RESULT | Change.ACTIVITY | Change.DISPLAY, self._show)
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
        self.printer.set_choices({None: "None"} | {name: one.label for name, one in shown.items()})
        self.printer.show_value(printer and printer.name)
        self._chosen.setVisible(printer is not None)
        if printer is None:
            return
        for name, box in self.boxes.items():
            box.show_value(getattr(printer.settings, name))
            self._form.setRowVisible(box, printer.why_unused(name) is None)
        lines = [printer.size_text, f"Pixels of {printer.pixel_text}"]
        if document.stale:
            # The old layers with the new printer would give figures that hold for neither.
            lines.append("Resin and time: once it is sliced")
        elif layout := document.printing.layout:
            lines += [layout.estimate(printer), *filter(None, [layout.blank_notice])]
        self.estimate.setText("\n".join(lines))
        show_text(self.refusal, document.printing.refusal)
        self.pixels.setChecked(document.view.display.pixels)
