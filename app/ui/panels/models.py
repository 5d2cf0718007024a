"""The list of models, and the placement of the selected one."""

from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractSpinBox, QListWidget, QListWidgetItem, QSizePolicy, QWidget

from app.document.document import Document
from app.document.events import Change
from app.document.project import Part
from app.ui.descriptions import size_text
from app.ui.panels.plate_switch import PlateSwitch
from app.ui.widgets.controls import add_buttons, check_box, icon_button, label, plain_tip
from app.ui.widgets.inputs import Choice, NumberBox
from app.ui.widgets.layouts import column, form, holding, row

_UNITS = {"mm": "mm", "cm": "cm", "m": "m", "in": "inch"}
_ROWS_SHOWN = (2, 6)


class ModelsPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.plates = PlateSwitch(document)
        self.list = QListWidget()
        self.list.setAccessibleName("Models")
        self.list.setUniformItemSizes(True)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(
            lambda number: document.select(document.project.listed[number].key)
        )
        self.list.itemChanged.connect(self._ticked)
        self.position = self._triple("position", "Move along {}, in millimetres", 1e7, 1)
        self.rotation = self._triple(
            "rotation", "Turn about {} through the model's middle, in degrees", 360, 15
        )
        self.scale = NumberBox(1e-6, 1e6, 0.1, " ×")
        self.scale.setToolTip("Scale")
        self.units = Choice(_UNITS)
        self.negative = check_box("Negative", "Take this model away from the others")
        self.fill_holes = check_box("Fill holes", "Close the holes of this model's mesh")
        self.fill_holes.clicked.connect(lambda fill: self._change(fill_holes=fill))
        self.scale.changed.connect(lambda scale: self._change(scale=scale))
        self.scale.editingFinished.connect(document.edit.history.end_gesture)
        self.units.changed.connect(lambda units: self._change(units=units))
        self.negative.clicked.connect(lambda negative: self._change(negative=negative))
        self.size_text = label(role="muted")
        self.size_text.setMinimumWidth(40)
        self.size_text.setToolTip("The selected model's size on the plate")
        reset = icon_button("backup-restore", "Put the model back where its file has it", self._reset)
        fields = [
            ("Move", row(*self.position)),
            ("Rotate", row(*self.rotation)),
            ("Scale", row(self.scale, self.units)),
        ]
        self._placing_tools = row(row(self.negative, self.fill_holes, spacing=8), None, reset, spacing=1)
        self._details = holding(column(form(fields, label_width=44), self._placing_tools, spacing=4))
        self.header = row(label("Models", "heading"), None, margins=(10, 3, 10, 1), spacing=1)
        self.setLayout(
            column(self.plates, self.list, self.size_text, self._details, margins=(10, 2, 10, 6), spacing=3)
        )
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        document.events.listen(Change.PROJECT, self._show)
        document.events.listen(Change.RESULT, self._show_size)
        self._show()

    def add_tools(self, for_list: list[QAction], for_placing: list[QAction]) -> None:
        add_buttons(self.header, for_list)
        add_buttons(self._placing_tools, for_placing)

    def remove_selected(self) -> None:
        if part := self._document.edit.selected:
            self._document.edit.remove_part(part.key)

    def _triple(self, field: str, tip: str, limit: float, step: float) -> list[NumberBox]:
        boxes = [
            NumberBox(-limit, limit, step, "°" if field == "rotation" else "", decimals=4) for _ in "XYZ"
        ]
        for axis, box in zip("XYZ", boxes, strict=True):
            box.setToolTip(tip.format(axis))
            box.setAccessibleName(tip.format(axis))
            box.setPrefix(f"{axis} ")
            box.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
            box.changed.connect(partial(self._change_triple, field, boxes))
            box.editingFinished.connect(self._document.edit.history.end_gesture)
        return boxes

    def _change_triple(self, field: str, boxes: list[NumberBox], _: float) -> None:
        self._change(**{field: tuple(box.value() for box in boxes)})

    def _change(self, **fields: Any) -> None:
        if part := self._document.edit.selected:
            self._document.edit.change_part(part.key, **fields)

    def _reset(self) -> None:
        self._change(position=Part.position, rotation=Part.rotation, scale=Part.scale)

    def _ticked(self, item: QListWidgetItem) -> None:
        visible = item.checkState() == Qt.CheckState.Checked
        self._document.edit.change_part(
            self._document.project.listed[self.list.row(item)].key, visible=visible
        )

    def _show(self) -> None:
        parts = self._document.project.listed
        with QSignalBlocker(self.list):
            if self.list.count() != len(parts):
                self.list.clear()
                self.list.addItems([""] * len(parts))
            for number, part in enumerate(parts):
                item = self.list.item(number)
                if part.key == self._document.edit.selected_key:
                    self.list.setCurrentItem(item)
                item.setText(f"{part.name} (negative)" if part.negative else part.name)
                item.setCheckState(Qt.CheckState.Checked if part.visible else Qt.CheckState.Unchecked)
                triangles = self._document.files.of(part).objects[part.object_name].triangles
                about = f"{part.object_name}\n{part.path or part.name}".lstrip()
                item.setToolTip(plain_tip(f"{about}\n{triangles:,} triangles. Untick to hide it."))
        rows = min(max(len(parts), _ROWS_SHOWN[0]), _ROWS_SHOWN[1])
        self.list.setFixedHeight(rows * (self.fontMetrics().height() + 8) + 4)
        self._show_part()

    def _show_part(self) -> None:
        part = self._document.edit.selected
        self._details.setEnabled(part is not None)
        shown = part or Part(0, None)
        for box, value in zip(
            (*self.position, *self.rotation), (*shown.position, *shown.rotation), strict=True
        ):
            box.show_value(value)
        self.scale.show_value(shown.scale)
        self.units.show_value(shown.units)
        self.negative.setChecked(shown.negative)
        self.fill_holes.setChecked(shown.fill_holes)
        if part is not None:
            file = self._document.files.of(part)
            declared = file.model.declares_units
            self.units.setEnabled(not declared)
            self.units.setToolTip(
                "The file declares its own unit" if declared else "The unit of the file's numbers"
            )
        self._show_size()

    def _show_size(self) -> None:
        part = self._document.edit.selected
        size = None if part is None else self._document.size_of(part)
        self.size_text.setText("" if size is None else size_text(size))
