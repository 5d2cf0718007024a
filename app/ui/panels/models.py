"""The list of models, and the choice of a slicer project's plate."""

from PySide6.QtWidgets import QWidget

from app.document.base.events import Change, Events
from app.document.document import Document
from app.document.edits.editing import Editor
from app.plate.part import Part
from app.ui.panels.part_list import PartList
from app.ui.widgets.controls import label, plain_tip
from app.ui.widgets.inputs import ChoiceBox
from app.ui.widgets.layouts import column, row


class ModelsPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.plates = PlateSwitch(document.edit, document.events)
        self.list = PartList(document)
        self.header = row(label("Models", "heading"), None, margins=(10, 3, 10, 1), spacing=1)
        self.setLayout(column(self.plates, self.list, margins=(10, 2, 10, 4), spacing=4))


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
