"""The selected parts' place, angles and size as numbers, and the buttons that change them."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QAbstractSpinBox, QWidget

from app.document.base.events import Change
from app.document.document import Document
from app.plate.part import Part
from app.ui.widgets.controls import icon_button
from app.ui.widgets.inputs import ChoiceBox, NumberBox, Tick
from app.ui.widgets.layouts import column, form, row

_UNITS = {"mm": "mm", "cm": "cm", "m": "m", "in": "inch"}
_ARROW_WIDTH = 32
_MOVE = "Move along {} from where its file has it, in millimetres"
_RAISE = "The height of its lowest point above the bed. Below zero it is sunk, and that much is not made"


class Placement(QWidget):
    """Shown only while parts are selected. Of several, it shows the last one's place, and the size of all."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._shown_keys: tuple[int, ...] = ()
        self.position = self._triple(_MOVE, self._move, -1e7, 1e7, 1)
        tip = "Turn about {} through the model's middle, in degrees"
        self.rotation = self._triple(tip, self._turn, -360, 360, 15, "°")
        self.sizes = self._triple("Size along {}, in millimetres", self._resize, 0, 1e7, 1)
        self.in_proportion = icon_button(
            "link-variant", "Keep the proportions when a size is typed", self._show
        )
        self.in_proportion.setCheckable(True)
        self.scale = NumberBox(1e-6, 1e6, 0.1, " ×", tip="Scale")
        self.scale.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        self.scale.changed.connect(self._scale)
        for box in (*self.position, *self.rotation, *self.sizes, self.scale):
            box.editingFinished.connect(document.edit.history.end_gesture)
        self.units = ChoiceBox(_UNITS)
        self.units.setMinimumWidth(self.fontMetrics().horizontalAdvance("inch") + _ARROW_WIDTH)
        self.units.changed.connect(lambda units: self._change(units=units))
        self.negative = Tick(
            "Negative", "Take this model away from the others", lambda on: self._change(negative=on)
        )
        self.fill_holes = Tick(
            "Fill holes", "Close the holes of this model's mesh", lambda on: self._change(fill_holes=on)
        )
        reset = icon_button("backup-restore", "Put the model back as its file has it", self._reset)
        fields = [
            ("Move", row(*self.position)),
            ("Rotate", row(*self.rotation)),
            ("Size", row(*self.sizes)),
            ("Scale", row(self.scale, self.units, self.in_proportion)),
        ]
        self.tools_for_one, self.tools_for_all = row(spacing=1), row(reset, spacing=1)
        tools = row(self.tools_for_one, None, self.tools_for_all)
        ticks = row(self.negative, self.fill_holes, None, spacing=8)
        self.setLayout(column(form(fields, spacing=3, label_width=44), ticks, tools, spacing=3))
        document.events.listen(Change.PROJECT | Change.RESULT, self._show)
        self._show()

    def _triple(
        self, tip: str, changed: Any, low: float, high: float, step: float, suffix: str = ""
    ) -> list[NumberBox]:
        boxes = [NumberBox(low, high, step, suffix, decimals=4, tip=tip.format(axis)) for axis in "XYZ"]
        for number, (axis, box) in enumerate(zip("XYZ", boxes, strict=True)):
            box.setPrefix(f"{axis} ")
            box.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
            box.changed.connect(partial(changed, number))
        return boxes

    @property
    def _up(self) -> int:
        return "xyz".index(self._document.transform.axis)

    def _move(self, axis: int, mm: float) -> None:
        if (part := self._document.edit.selected) and axis == self._up:
            self._document.transform.set_height(part.key, mm)
        elif part:
            self._document.transform.set_position(part.key, axis, mm)

    def _turn(self, axis: int, degrees: float) -> None:
        if part := self._document.edit.selected:
            self._document.transform.set_rotation(part.key, _with(part.rotation, axis, degrees))

    def _resize(self, axis: int, mm: float) -> None:
        if part := self._document.edit.selected:
            self._document.transform.set_size(
                part.key, axis, mm, in_proportion=self.in_proportion.isChecked()
            )

    def _scale(self, scale: float) -> None:
        if part := self._document.edit.selected:
            self._document.transform.set_scale(part.key, scale)

    def _change(self, **fields: Any) -> None:
        edit = self._document.edit
        # A file that declares its unit keeps it.
        declared = {
            part.key for part in edit.selected_parts if edit.project.file_of(part).model.declares_units
        }
        edit.change_parts(set(edit.selection) - (declared if "units" in fields else set()), **fields)

    def _reset(self) -> None:
        names = "position", "rotation", "scale", "stretch", "shear", "sink"
        self._change(**{name: getattr(Part, name) for name in names})

    def _show(self) -> None:
        document, parts = self._document, self._document.edit.selected_parts
        self.setVisible(bool(parts))
        if not parts:
            return
        shown = parts[-1]
        if document.edit.selection != self._shown_keys:
            self._shown_keys = document.edit.selection
            self.in_proportion.setChecked(len(parts) > 1 or not shown.shape)
            self.in_proportion.setEnabled(len(parts) == 1)
        in_proportion = self.in_proportion.isChecked()
        for axis in range(3):
            self.rotation[axis].show_value(shown.rotation[axis])
            self.position[axis].setToolTip(_RAISE if axis == self._up else _MOVE.format("XYZ"[axis]))
            if axis != self._up:
                self.position[axis].show_value(shown.position[axis])
        self.scale.show_value(shown.scale)
        self.units.show_value(shown.units)
        self.negative.setChecked(shown.negative)
        self.fill_holes.setChecked(shown.fill_holes)
        declared = document.project.file_of(shown).model.declares_units
        self.units.setEnabled(not declared)
        self.units.setToolTip(
            "The file declares its own unit" if declared else "The unit of the file's numbers"
        )
        # Measuring visits every vertex, so during a drag it waits for a slice, which has the bounds.
        if not (document.dragging and document.stale):
            self._show_measures(shown, in_proportion)

    def _show_measures(self, part: Part, in_proportion: bool) -> None:
        transform = self._document.transform
        sizes = transform.size(part.key, in_proportion=in_proportion).tolist()
        for box, mm in zip(self.sizes, sizes, strict=True):
            box.show_value(mm)
        self.position[self._up].show_value(round(transform.height_above_bed(part.key), 4) + 0.0)


def _with(numbers: tuple[float, float, float], axis: int, number: float) -> tuple[float, float, float]:
    """Replaces one number. The others are not read from their boxes, which would round them."""
    x, y, z = (number if at == axis else old for at, old in enumerate(numbers))
    return x, y, z
