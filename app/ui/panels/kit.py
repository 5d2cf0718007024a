"""The options of a cutter's kit, and a summary of its pieces and sheets."""

from functools import partial

from PySide6.QtWidgets import QPushButton

from app.document.base.events import Change
from app.document.document import Document
from app.document.kit.editing import thickness_for_a_kit
from app.document.kit.wording import dowels_text, pieces_text, resume_text, state_text, usage_text
from app.kit import KitOptions
from app.ui.panels.setting_fields import field_for
from app.ui.widgets.controls import label, show_text, text_button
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
    "marks": ("Engrave numbers, guides", "Each piece's number, and the outline of the next for glue"),
    "leave_out_small": ("Leave small pieces out", "They get no number and no place on a sheet"),
}


class KitFields:
    """The settings panel places `main`, `checks`, `details` and `report`."""

    def __init__(self, document: Document) -> None:
        self._document, edit = document, document.kit_edit
        self.switch = QPushButton()
        self.switch.setCheckable(True)
        self.switch.setProperty("role", "primary")
        self.switch.setToolTip("Numbered pieces on sheets. Each layer is one sheet thick.")
        self.switch.clicked.connect(lambda: edit.switch(self.switch.isChecked()))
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
        sides = zip(("Sheet width", "Sheet height"), self.sides, strict=True)
        self._first = holding(form([("Material", thickness), *sides, *self._rows("kerf", "pins")]))
        self.main = holding(column(self.switch, self._first))
        limits = form(self._rows("least_size", "least_width"))
        self.checks = holding(column(limits, self.ticks["leave_out_small"], spacing=4))
        spacing = form(self._rows("margin", "gap", "pin_wall"))
        self.details = holding(column(spacing, self.ticks["hide_ends"], self.ticks["marks"], spacing=4))
        self.account, self.edits = label(wrap=True), label(role="muted", wrap=True)
        self.resume = text_button("", document.kit.resume)
        self.report = holding(column(row(self.resume, None), self.account, self.edits, spacing=4))
        document.events.listen(Change.PROJECT | Change.KIT | Change.ACTIVITY, self._show)
        self._show()

    def _rows(self, *names: str) -> list[tuple[str, NumberBox]]:
        return [(_LENGTHS[name][0], self.boxes[name]) for name in names]

    def _change_length(self, name: str, mm: float) -> None:
        self._document.kit_edit.change(name, (mm or None) if name == "pins" else mm)

    def _change_side(self, side: int, mm: float) -> None:
        sheet = [box.value() or mm for box in self.sides]
        sheet[side] = mm
        self._document.kit_edit.change("sheet", tuple(sheet) if mm else None)

    def _show(self) -> None:
        project = self._document.project
        options, thickness = project.kit, thickness_for_a_kit(project)
        self.switch.setChecked(options is not None)
        self.switch.setText("Make no kit" if options else f"Make a kit of {thickness:g} mm sheets")
        for fields in (self._first, self.checks, self.details):
            fields.setEnabled(options is not None)
        self.thickness.show_value(project.plate_settings.layer_height if options else thickness)
        self._show_options(options or self._document.kit_edit.remembered)
        self.report.setVisible(options is not None)
        if options is not None:
            self._show_account(options)

    def _show_options(self, options: KitOptions) -> None:
        for box, mm in zip(self.sides, options.sheet or (0, 0), strict=True):
            box.show_value(mm)
        for name, box in self.boxes.items():
            box.show_value(getattr(options, name) or 0)
        for name, needs in (("margin", options.sheet), ("gap", options.sheet), ("pin_wall", options.pins)):
            self.boxes[name].setEnabled(needs is not None)
        for name, tick in self.ticks.items():
            tick.setChecked(getattr(options, name))
        self.ticks["hide_ends"].setEnabled(options.pins is not None)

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
