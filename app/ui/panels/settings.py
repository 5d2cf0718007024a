"""The slicing settings and the print checks, made from their tables. Every change takes effect at once."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QFormLayout, QGridLayout, QWidget

from app.document.base.events import Change
from app.document.document import Document
from app.ui.panels.draining import DrainingPanel
from app.ui.panels.kit import KitPanel
from app.ui.panels.resin import PrinterPanel
from app.ui.panels.setting_fields import AUTOMATIC_ADAPTER, Field, box_value, field_for, setting_value
from app.ui.panels.uneven_layers import RangeEditor, StairTable
from app.ui.widgets.controls import check_box
from app.ui.widgets.fold import Fold
from app.ui.widgets.inputs import ChoiceBox, NumberBox
from app.ui.widgets.layouts import column, form, holding, row
from gpu_pipeline import toolkit

_LABEL_WIDTH = 90


class SettingsPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.fields: dict[str, Field] = {}
        self.checks = {kind: check_box(one.label, one.help) for kind, one in toolkit.ALL_CHECKS.items()}
        self.repair = check_box("Repair meshes", "Drop broken triangles and turn flipped faces when reading")
        self.repair.clicked.connect(document.edit.set_repair)
        layout = column(self._form("slicing"), margins=(10, 2, 1, 8))
        self.ranges, self.stairs = RangeEditor(document, _LABEL_WIDTH), StairTable(document)
        uneven = column(self._form("slicing", uneven=True), self.ranges)
        self.printer = PrinterPanel(document, _LABEL_WIDTH)
        self.draining = DrainingPanel(document, _LABEL_WIDTH)
        resin = column(
            self.printer, self._checks_grid(resin=True), self._form("slicing", resin=True), self.draining
        )
        self.kit = KitPanel(document, _LABEL_WIDTH)
        # Each job has a section of its own, folded until it is wanted.
        self.folds = {
            "uneven": Fold("Adaptive layers and ranges", holding(uneven), is_open=False),
            "checks": Fold("Checks", holding(self._checks_grid(resin=False)), is_open=True),
            "resin": Fold("Resin", holding(resin), is_open=False),
            "kit": Fold("Kit", self.kit, is_open=False),
            "engine": Fold("Engine", holding(column(self._form("engine"), self.repair)), is_open=False),
        }
        for fold in self.folds.values():
            layout.addLayout(row(fold, None))
            layout.addWidget(fold.content)
        self.folds["resin"].toggled.connect(lambda: self.printer.list_printers())
        # Outside its fold, so that it is seen whenever layers are uneven.
        layout.insertWidget(layout.indexOf(self.folds["uneven"].content) + 1, self.stairs)
        layout.addStretch(1)
        self.setLayout(layout)
        document.events.listen(Change.PROJECT, self._show)
        self._show()

    def _form(self, section: toolkit.Section, *, uneven: bool = False, resin: bool = False) -> QFormLayout:
        settings = toolkit.settings_in(section).items()
        wanted = {name: one for name, one in settings if (one.uneven, one.resin) == (uneven, resin)}
        rows = [(one.label, self._add_field(name)) for name, one in wanted.items()]
        return form(rows, label_width=_LABEL_WIDTH)

    def _checks_grid(self, *, resin: bool) -> QGridLayout:
        """Two to a row: a check beside its limit, or two checks that have none."""
        rows: list[list[QWidget]] = []
        for kind, tick in self.checks.items():
            if toolkit.ALL_CHECKS[kind].resin != resin:
                continue
            tick.clicked.connect(self._toggle_checks)
            limit = toolkit.ALL_CHECKS[kind].limit
            if limit and limit not in self.fields:
                rows.append([tick, self._add_field(limit)])
            elif half_full := [pair for pair in rows if len(pair) == 1]:
                half_full[0].append(tick)
            else:
                rows.append([tick])
        grid = QGridLayout()
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(4)
        for number, pair in enumerate(rows):
            for place, widget in enumerate(pair):
                grid.addWidget(widget, number, place)
        grid.setColumnMinimumWidth(0, _LABEL_WIDTH)
        grid.setColumnStretch(1, 1)
        return grid

    def _add_field(self, name: str) -> Field:
        field = self.fields[name] = field_for(toolkit.SETTINGS[name])
        field.changed.connect(partial(self._change, name))
        if isinstance(field, NumberBox):
            field.editingFinished.connect(self._document.edit.history.end_gesture)
        return field

    def _change(self, name: str, value: Any) -> None:
        setting, edit = toolkit.SETTINGS[name], self._document.edit
        change = edit.change_checks if setting.section == "checks" else edit.change_settings
        change(**{name: setting_value(setting, value)})

    def _toggle_checks(self) -> None:
        self._document.edit.change_checks(
            kinds=frozenset(kind for kind, box in self.checks.items() if box.isChecked())
        )

    def _show(self) -> None:
        project = self._document.project
        self._list_adapters()
        values = {**vars(project.settings), **project.checks.limits}
        for name, field in self.fields.items():
            field.show_value(box_value(toolkit.SETTINGS[name], values[name]))
        for kind, tick in self.checks.items():
            tick.setChecked(kind in project.checks.kinds)
        self.repair.setChecked(self._document.files.repair)

    def _list_adapters(self) -> None:
        adapters = AUTOMATIC_ADAPTER | {str(one.number): str(one) for one in self._document.adapters}
        wanted, chooser = self._document.project.settings.adapter, self.fields["adapter"]
        assert isinstance(chooser, ChoiceBox)
        chooser.set_choices(adapters if wanted in adapters else adapters | {wanted: str(wanted)})
