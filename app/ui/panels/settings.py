"""The slicing settings and the print checks. Every change takes effect at once."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QFormLayout, QGridLayout, QVBoxLayout, QWidget

from app.document.document import Document
from app.document.events import Change
from app.ui.descriptions import ENGINE_NAMES, FILL_NAMES
from app.ui.widgets.controls import check_box, label
from app.ui.widgets.inputs import Choice, NumberBox
from app.ui.widgets.layouts import column, form

_CHECKS = {
    "islands": ("Islands", "Regions that rest on nothing in the layer below"),
    "empty": ("Empty layers", "Layers with no material between layers that have some"),
    "overhangs": ("Overhangs", "What reaches further beyond the layer below than the angle allows"),
    "thin_walls": ("Thin walls", "What is narrower than the width"),
    "added": ("Added", "What the layer has that the one below has not"),
    "removed": ("Removed", "What the layer below has that this one has not"),
}
_LARGE = 1e6
_LABEL_WIDTH = 90


class SettingsPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.fields: dict[str, NumberBox | Choice] = {}
        self.limits: dict[str, NumberBox] = {}
        self.checks = {kind: check_box(name, tip) for kind, (name, tip) in _CHECKS.items()}
        self.repair = check_box("Repair meshes", "Drop broken triangles and turn flipped faces when reading")
        self.repair.clicked.connect(document.set_repair)
        self.setLayout(
            column(
                self._slicing_form(),
                _section("Checks"),
                self._checks_grid(),
                _section("Engine"),
                self._engine_form(),
                self.repair,
                None,
                margins=(10, 2, 1, 8),
            )
        )
        document.events.listen(Change.PROJECT, self._show)
        self._show()

    def _slicing_form(self) -> QFormLayout:
        first = NumberBox(0, _LARGE, 0.05, " mm")
        first.setSpecialValueText("Same")
        axes = Choice({axis: axis.upper() for axis in "xyz"})
        return self._form(
            (
                "layer_height",
                "Layer height",
                NumberBox(1e-6, _LARGE, 0.02, " mm"),
                "Layers are cut at their middle",
            ),
            (
                "first_layer_height",
                "First layer",
                first,
                "The first layer's height. 0 makes it like the others",
            ),
            ("axis", "Slice along", axes, "The model's axis that points up"),
            (
                "fill",
                "Fill rule",
                Choice(FILL_NAMES),
                "Which windings are material. Non-zero unites overlapping bodies",
            ),
            (
                "offset",
                "Offset",
                NumberBox(-_LARGE, _LARGE, 0.05, " mm"),
                "Grows or shrinks every layer, as for kerf",
            ),
            ("closing", "Closing", NumberBox(0, _LARGE, 0.05, " mm"), "Fills slits narrower than twice this"),
        )

    def _engine_form(self) -> QFormLayout:
        return self._form(
            ("engine", "Engine", Choice(ENGINE_NAMES), "Hybrid cuts on the CPU and unites on the GPU"),
            ("adapter", "Adapter", Choice({None: "Automatic"}), "The adapter that slices"),
            (
                "max_gap",
                "Bridge gaps",
                NumberBox(0, _LARGE, 1, " mm"),
                "The widest gap of an open contour to close",
            ),
            (
                "resolution",
                "Grid step",
                NumberBox(1e-9, _LARGE, 1e-4, " mm", 9),
                "Points are rounded once, to this grid",
            ),
        )

    def _form(self, *rows: tuple[str, str, NumberBox | Choice, str]) -> QFormLayout:
        for name, _, field, tip in rows:
            self.fields[name] = field
            self._wire(field, tip, partial(self._change_setting, name))
        return form(((title, field) for _, title, field, _ in rows), label_width=_LABEL_WIDTH)

    def _checks_grid(self) -> QGridLayout:
        for name, box, tip in (
            ("overhang_angle", NumberBox(0, 89.9, 5, "°"), "The allowed angle from the vertical"),
            ("min_wall", NumberBox(1e-6, _LARGE, 0.1, " mm"), "The narrowest wall that is allowed"),
        ):
            self.limits[name] = box
            box.setAccessibleName(tip)
            self._wire(box, tip, partial(self._change_limit, name))
        for tick in self.checks.values():
            tick.clicked.connect(self._toggle_checks)
        grid = QGridLayout()
        grid.setVerticalSpacing(4)
        widgets: dict[str, QWidget] = {**self.checks, **self.limits}
        order = (
            "islands",
            "empty",
            "overhangs",
            "overhang_angle",
            "thin_walls",
            "min_wall",
            "added",
            "removed",
        )
        for place, name in enumerate(order):
            grid.addWidget(widgets[name], *divmod(place, 2))
        grid.setColumnMinimumWidth(0, _LABEL_WIDTH)
        grid.setColumnStretch(1, 1)
        return grid

    def _wire(self, field: NumberBox | Choice, tip: str, changed: Callable[[Any], None]) -> None:
        field.setToolTip(tip)
        field.changed.connect(changed)
        if isinstance(field, NumberBox):
            field.editingFinished.connect(self._document.edit.history.end_gesture)

    def _change_setting(self, name: str, value: Any) -> None:
        self._document.edit.change_settings(
            **{name: (value or None) if name == "first_layer_height" else value}
        )

    def _change_limit(self, name: str, value: float) -> None:
        self._document.edit.change_checks(**{name: value})

    def _toggle_checks(self) -> None:
        self._document.edit.change_checks(
            kinds=frozenset(kind for kind, box in self.checks.items() if box.isChecked())
        )

    def _show(self) -> None:
        project = self._document.project
        adapters = {None: "Automatic"} | {str(one.number): str(one) for one in self._document.adapters}
        wanted = project.settings.adapter
        chooser = self.fields["adapter"]
        assert isinstance(chooser, Choice)
        chooser.set_choices(adapters if wanted in adapters else adapters | {wanted: str(wanted)})
        for name, field in self.fields.items():
            value = getattr(project.settings, name)
            field.show_value((value or 0) if isinstance(field, NumberBox) else value)
        for name, box in self.limits.items():
            box.show_value(getattr(project.checks, name))
        for kind, tick in self.checks.items():
            tick.setChecked(kind in project.checks.kinds)
        self.repair.setChecked(self._document.files.repair)


def _section(title: str) -> QVBoxLayout:
    return column(label(title, "heading"), margins=(0, 6, 0, 0))
