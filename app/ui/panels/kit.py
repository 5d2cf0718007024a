"""The Kit fold: the options of a cutter's kit, and a summary of its pieces and sheets."""

from functools import partial

from PySide6.QtWidgets import QWidget

from app.document.base.events import Change
from app.document.document import Document
from app.document.kit.wording import dowels_text, pieces_text, resume_text, state_text, usage_text
from app.kit import KitOptions
from app.ui.panels.setting_fields import field_for
from app.ui.widgets.controls import label, show_text, text_button
from app.ui.widgets.fold import Fold
from app.ui.widgets.inputs import NumberBox, Tick
from app.ui.widgets.layouts import column, form, holding, row
from app.wording import counted
from gpu_pipeline import toolkit

_LONGEST_MM = 1e5
# The label, step and tooltip for each length in `KitOptions`.
_LENGTHS = {
    "pins": ("Pin diameter", 1, "Of the dowels that line the pieces up. Type 0 for none."),
    "pin_wall": ("Pin wall", 0.5, "The least material around a pin's hole"),
    "kerf": ("Kerf", 0.05, "The full width of the cut. Pieces and holes come out at true size."),
    "margin": ("Margin", 1, "Left free along the sheet's edges"),
    "gap": ("Gap", 0.5, "Between the pieces on a sheet"),
    "least_size": ("Small under", 1, "A piece that fits in a circle of this diameter is too small"),
    "least_width": ("Thin under", 0.5, "A piece or a neck that is narrower than this is too thin"),
}
_SWITCHES = {
    "hide_ends": (
        "Hide the ends of dowels",
        "A dowel stops under the last piece, which is glued on as a lid",
    ),
    "marks": ("Engrave numbers and guides", "Each piece's number, and the outline of the next for glue"),
    "leave_out_small": ("Leave small pieces out", "They get no number and no place on a sheet"),
}


class KitPanel(QWidget):
    def __init__(self, document: Document, label_width: int) -> None:
        super().__init__()
        self._document, edit = document, document.kit_edit
        self.switch = Tick(
            "Make a kit to cut", "Numbered pieces on sheets, for a laser or a router", edit.switch
        )
        thickness = field_for(toolkit.SETTINGS["layer_height"])
        assert isinstance(thickness, NumberBox)
        self.thickness = thickness
        thickness.setToolTip("The thickness of your sheets, best measured. This is the layer height.")
        thickness.changed.connect(lambda mm: document.edit.change_settings(layer_height=mm))
        self.sides = [
            _box(10, f"The sheet's {side}. Type 0 to lay nothing out.") for side in ("width", "height")
        ]
        for side, box in enumerate(self.sides):
            box.setSpecialValueText("None")
            box.changed.connect(partial(self._change_side, side))
        self.boxes = {name: _box(step, tip) for name, (_, step, tip) in _LENGTHS.items()}
        self.boxes["pins"].setSpecialValueText("None")
        for name, box in self.boxes.items():
            box.changed.connect(partial(self._change_length, name))
        self.ticks = {name: Tick(*words, partial(edit.change, name)) for name, words in _SWITCHES.items()}
        rows = [*zip(("Sheet width", "Sheet height"), self.sides, strict=True)]
        rows += [(_LENGTHS[name][0], box) for name, box in self.boxes.items()]
        self._form = form(rows, label_width=label_width)
        self.account, self.edits = label(wrap=True), label(role="muted", wrap=True)
        self.resume = text_button("", document.kit.resume)
        self._chosen = holding(
            column(
                form([("Material", thickness)], label_width=label_width),
                label("Each layer is one sheet thick, so this is the layer height.", "muted", wrap=True),
                self._form,
                *self.ticks.values(),
                self.account,
                self.edits,
                row(self.resume, None),
            )
        )
        self.setLayout(column(self.switch, self._chosen))
        document.events.listen(Change.PROJECT | Change.KIT | Change.ACTIVITY, self._show)
        self._show()

    def _change_length(self, name: str, mm: float) -> None:
        self._document.kit_edit.change(name, (mm or None) if name == "pins" else mm)

    def _change_side(self, side: int, mm: float) -> None:
        sheet = [box.value() or mm for box in self.sides]
        sheet[side] = mm
        self._document.kit_edit.change("sheet", tuple(sheet) if mm else None)

    def _show(self) -> None:
        options = self._document.project.kit
        is_new = options is not None and self._chosen.isHidden()
        self.switch.setChecked(options is not None)
        self._chosen.setVisible(options is not None)
        if is_new:
            self._come_into_sight()
        if options is not None:
            self._show_options(options)
            self._show_account(options)

    def _come_into_sight(self) -> None:
        """Opens the fold, since the menu, the export dialog or a project can also switch a kit on."""
        for fold in self.window().findChildren(Fold):
            if fold.content is self:
                fold.setChecked(True)
                # A click scrolls to what it unfolds.
                fold.clicked.emit()

    def _show_options(self, options: KitOptions) -> None:
        self.thickness.show_value(self._document.project.settings.layer_height)
        for box, mm in zip(self.sides, options.sheet or (0, 0), strict=True):
            box.show_value(mm)
        for name, box in self.boxes.items():
            box.show_value(getattr(options, name) or 0)
        for name, needs in (("margin", options.sheet), ("gap", options.sheet), ("pin_wall", options.pins)):
            self._form.setRowVisible(self.boxes[name], needs is not None)
        for name, tick in self.ticks.items():
            tick.setChecked(getattr(options, name))
        self.ticks["hide_ends"].setVisible(options.pins is not None)

    def _show_account(self, options: KitOptions) -> None:
        document, making = self._document, self._document.kit
        made, nested = making.made, making.nested
        lines = [
            pieces_text(made.kit) if made else None,
            usage_text(nested.sheets) if nested else None,
            dowels_text(made.kit) if made else None,
            state_text(making, is_slicing=bool(document.tasks) or document.dragging),
        ]
        show_text(self.account, "\n".join(filter(None, lines)))
        edits = (("placed", options.added_pins), ("removed", options.removed_pins))
        by_hand = [f"{counted(len(pins), 'pin')} {how}" for how, pins in edits if pins and options.pins]
        show_text(self.edits, f"By hand: {', '.join(by_hand)}" if by_hand else None)
        self.resume.setVisible(making.is_unfinished)
        self.resume.setText(resume_text(making))


def _box(step: float, tip: str) -> NumberBox:
    return NumberBox(0, _LONGEST_MM, step, " mm", decimals=3, tip=tip)
