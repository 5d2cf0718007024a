"""The list of models and the choice of a slicer project's plate, above the selected model's placement."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QSizePolicy, QWidget

from app.document.base.events import Change, Events
from app.document.document import Document
from app.document.edits.editing import Editor
from app.plate.part import Part
from app.ui.panels.placement import Placement
from app.ui.widgets.controls import label, plain_tip
from app.ui.widgets.inputs import ChoiceBox
from app.ui.widgets.layouts import column, row

_ROWS_SHOWN = (2, 6)


class ModelsPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.plates = PlateSwitch(document.edit, document.events)
        self.list = QListWidget()
        self.list.setAccessibleName("Models")
        self.list.setUniformItemSizes(True)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(
            lambda number: document.transform.select(document.project.listed[number].key)
        )
        self.list.itemClicked.connect(lambda: document.transform.hold(document.edit.selected_key))
        self.list.itemChanged.connect(self._ticked)
        self.placement = Placement(document)
        self.header = row(label("Models", "heading"), None, margins=(10, 3, 10, 1), spacing=1)
        self.setLayout(column(self.plates, self.list, self.placement, margins=(10, 2, 10, 4), spacing=4))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        document.events.listen(Change.PROJECT, self._show)
        self._show()

    def _ticked(self, item: QListWidgetItem) -> None:
        part = self._document.project.listed[self.list.row(item)]
        self._document.edit.change_part(part.key, visible=item.checkState() == Qt.CheckState.Checked)

    def _show(self) -> None:
        if self._document.dragging:
            return
        parts = self._document.project.listed
        names = {part.key: part.name for part in parts}
        with QSignalBlocker(self.list):
            if self.list.count() != len(parts):
                self.list.clear()
                self.list.addItems([""] * len(parts))
            for number, part in enumerate(parts):
                item = self.list.item(number)
                if part.key == self._document.edit.selected_key:
                    self.list.setCurrentItem(item)
                marks = _marks(part, names)
                item.setText(f"{part.name} ({', '.join(marks)})" if marks else part.name)
                item.setCheckState(Qt.CheckState.Checked if part.visible else Qt.CheckState.Unchecked)
                triangles = self._document.project.file_of(part).objects[part.object_name].triangles
                about = "\n".join([part.object_name, str(part.path or part.name), *marks]).lstrip()
                item.setToolTip(plain_tip(f"{about}\n{triangles:,} triangles. Untick to hide it."))
        rows = min(max(len(parts), _ROWS_SHOWN[0]), _ROWS_SHOWN[1])
        self.list.setFixedHeight(rows * (self.fontMetrics().height() + 8) + 4)


def _marks(part: Part, names: dict[int, str]) -> list[str]:
    negative = f"negative of {names[part.owner]}" if part.owner in names else "negative"
    own = [f"own {name}" for name in part.own_settings]
    return [negative] * part.negative + ["mirrored"] * part.is_mirrored + ["sunk"] * bool(part.sink) + own


class PlateSwitch(ChoiceBox):
    """Chooses the plate of the selected model's file, or else of the first file that has several."""

    def __init__(self, edit: Editor, events: Events) -> None:
        super().__init__({None: ""})
        self._edit = edit
        self.setAccessibleName("Plate")
        self.hide()
        self.changed.connect(self._choose)
        events.listen(Change.PROJECT, self._show)

    def _part(self) -> Part | None:
        project = self._edit.project
        parts = (part for part in (self._edit.selected, *project.parts) if part)
        return next((part for part in parts if project.file_of(part).has_plate_choice), None)

    def _choose(self, plate: int | None) -> None:
        if part := self._part():
            self._edit.choose_plate(part.opening, plate)

    def _show(self) -> None:
        part = self._part()
        self.setVisible(part is not None)
        if part is not None:
            file = self._edit.project.file_of(part)
            names = file.model.plates
            labels = {
                number: f"Plate {number} of {len(names)}: {names[number - 1]}".removesuffix(": ")
                for number in file.occupied_plates
            }
            self.set_choices({**labels, None: "All objects together"})
            self.show_value(self._edit.project.plates.get(part.opening))
            self.setToolTip(plain_tip(f"The plate of {part.file_name} that is sliced"))
