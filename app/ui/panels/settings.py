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
from app.ui.widgets.fold import Fold
from app.ui.widgets.inputs import ChoiceBox, NumberBox, Tick
from app.ui.widgets.layouts import column, extend, form, grid, holding, row
from gpu_pipeline import toolkit

_LABEL_WIDTH = 90


class SettingsPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.fields: dict[str, Field] = {}
        self.checks = {kind: Tick(one.label, one.help) for kind, one in toolkit.ALL_CHECKS.items()}
        tip = "Drop broken triangles and turn flipped faces when reading"
        self.repair = Tick("Repair meshes", tip, document.edit.set_repair)
        layout = column(self._form("slicing"), margins=(10, 2, 1, 8))
        self.ranges, self.stairs = RangeEditor(document, _LABEL_WIDTH), StairTable(document)
        uneven = column(self._form("slicing", uneven=True), self.ranges)
        self.printer = PrinterPanel(document, _LABEL_WIDTH)
        self.draining = DrainingPanel(document, _LABEL_WIDTH)
        resin = column(
            self.printer, self._checks_grid(resin=True), self._form("slicing", resin=True), self.draining
        )
        checks = column(self._checks_grid(resin=False), self._form("checks"))
        self.kit = KitPanel(document, _LABEL_WIDTH)
        # Each job has a section of its own, folded until it is wanted.
        self.folds = {
            "uneven": Fold("Adaptive layers and ranges", holding(uneven)),
            "checks": Fold("Checks", holding(checks), is_open=True),
            "resin": Fold("Resin", holding(resin)),
            "kit": Fold("Kit", self.kit),
            "engine": Fold("Engine", holding(column(self._form("engine"), self.repair))),
        }
        for fold in self.folds.values():
            extend(layout, row(fold, None), fold.content)
        self.folds["resin"].toggled.connect(lambda: self.printer.list_printers())
        # The stair steps are outside their fold, so that they are seen whenever layers are uneven.
        layout.insertWidget(layout.indexOf(self.folds["uneven"].content) + 1, self.stairs)
        self.setLayout(extend(layout, None))
        # Changes to one box are one step of undo, until the box is left.
        for box in self.findChildren(NumberBox):
            box.editingFinished.connect(document.edit.history.end_gesture)
        document.events.listen(Change.PROJECT, self._show)
        self._show()

    def _form(self, section: toolkit.Section, *, uneven: bool = False, resin: bool = False) -> QFormLayout:
        """Without the settings that already stand beside their check."""
        settings = toolkit.settings_in(section).items()
        wanted = {name: one for name, one in settings if (one.uneven, one.resin) == (uneven, resin)}
        rows = [(one.label, self._add_field(name)) for name, one in wanted.items() if name not in self.fields]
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
        layout = grid(rows, wide_column=1, spacing=4)
        layout.setColumnMinimumWidth(0, _LABEL_WIDTH)
        return layout

    def _add_field(self, name: str) -> Field:
        field = self.fields[name] = field_for(toolkit.SETTINGS[name])
        field.changed.connect(partial(self._change, name))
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
