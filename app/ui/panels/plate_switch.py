"""Chooses the plate of a slicer's project."""

from app.document.base.events import Change
from app.document.document import Document
from app.plate.part import Part
from app.ui.widgets.controls import plain_tip
from app.ui.widgets.inputs import ChoiceBox


class PlateSwitch(ChoiceBox):
    """For the selected model's project, or else the first that has several plates. Hidden if none has."""

    def __init__(self, document: Document) -> None:
        super().__init__({None: ""})
        self._document = document
        self.setAccessibleName("Plate")
        self.hide()
        self.changed.connect(self._choose)
        document.events.listen(Change.PROJECT, self._show)

    def _part(self) -> Part | None:
        document = self._document
        parts = (part for part in (document.edit.selected, *document.project.parts) if part)
        return next((part for part in parts if document.project.file_of(part).has_plate_choice), None)

    def _choose(self, plate: int | None) -> None:
        if part := self._part():
            self._document.edit.choose_plate(part.opening, plate)

    def _show(self) -> None:
        part = self._part()
        self.setVisible(part is not None)
        if part is not None:
            file = self._document.project.file_of(part)
            names = file.model.plates
            labels = {
                number: f"Plate {number} of {len(names)}: {names[number - 1]}".removesuffix(": ")
                for number in file.occupied_plates
            }
            self.set_choices({**labels, None: "All objects together"})
            self.show_value(self._document.project.plates.get(part.opening))
            self.setToolTip(plain_tip(f"The plate of {part.file_name} that is sliced"))
