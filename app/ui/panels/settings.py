"""The settings of the chosen job, in the order of the work. Every change takes effect at once."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QBoxLayout, QFormLayout, QLayout, QWidget

from app.document.base.events import Change
from app.document.document import Document
from app.document.tools.part_settings import MIXED
from app.ui.panels.draining import DrainingFields
from app.ui.panels.jobs import JOBS, JobChoice
from app.ui.panels.kit import KitFields
from app.ui.panels.part_scope import INDENT, PartScope
from app.ui.panels.print_file import PrintFileFacts
from app.ui.panels.resin import PrinterFields
from app.ui.panels.setting_fields import AUTOMATIC_ADAPTER, Field, box_value, field_for, setting_value
from app.ui.panels.supports import SupportFields
from app.ui.panels.uneven_layers import RangeEditor, StairTable
from app.ui.widgets.fold import Section, scroll_to
from app.ui.widgets.inputs import ChoiceBox, NumberBox, Tick
from app.ui.widgets.layouts import LABEL_WIDTH, column, form, grid, holding, under_a_line
from gpu_pipeline import toolkit


class SettingsPanel(QWidget):
    def __init__(self, document: Document, jobs: JobChoice) -> None:
        super().__init__()
        self._document, self._jobs = document, jobs
        self.fields: dict[str, Field] = {}
        self.checks = {kind: Tick(one.label, one.help) for kind, one in toolkit.ALL_CHECKS.items()}
        self.scopes: list[PartScope] = []
        self._limits: dict[str, Field] = {}
        """By kind of check: the box that stands beside its tick."""
        self._checks_shown: set[str] = set()
        tip = "Drop broken triangles and turn flipped faces when reading"
        self.repair = Tick("Repair meshes", tip, document.edit.set_repair)
        self.ranges, self.stairs = RangeEditor(document), StairTable(document)
        self.printer = PrinterFields(document, self._unfold_resin)
        self.draining = DrainingFields(document)
        self.kit, self.print_file = KitFields(document), PrintFileFacts(document)
        self.supports = SupportFields(document, self._add_field("elevation"), self._add_field("raft"))
        self.sections = self._sections()
        self.folds = {name: one.fold for name, one in self.sections.items() if one.fold}
        self.setLayout(
            column(
                *self.sections.values(),
                under_a_line(self.stairs, (0, 6, 0, 0)),
                None,
                margins=(8, 6, 0, 6),
                spacing=4,
            )
        )
        # Changes to one box are one step of undo, until the box is left.
        for box in self.findChildren(NumberBox):
            box.editingFinished.connect(document.edit.history.end_gesture)
        document.events.listen(Change.PROJECT, self._show)
        jobs.changed.connect(self._show_job)
        self._show_job()

    def go_to(self, name: str) -> None:
        """Brings a setting into sight, in another job if this one lacks it, and gives it the focus."""
        others = {
            "printer": self.printer.printer,
            "kit": self.kit.switch,
            "holes": self.draining.diameter,
            "tips": self.fields["supports"],
            "height_ranges": self.ranges.list,
            "repair": self.repair,
        }
        widget = (self.fields | others)[name]
        key, section = next(pair for pair in self.sections.items() if pair[1].isAncestorOf(widget))
        homes = [job for job, row in JOBS.items() if key in (*row.sections, *row.folds)]
        if self._jobs.name not in homes:
            self._jobs.choose(homes[0])
        section.unfold()
        widget.setFocus()
        # Deferred, since the layout has yet to make room for it.
        QTimer.singleShot(0, self, partial(scroll_to, widget))

    def _unfold_resin(self) -> None:
        self.go_to("elephant_foot")
        QTimer.singleShot(0, self, partial(scroll_to, self.sections["lifts"]))

    def _sections(self) -> dict[str, Section]:
        """In the order of every job's work. The accounts come last, since they grow and shrink."""
        slicing, printer, kit = toolkit.settings_in("slicing"), self.printer, self.kit
        layers = self._form(["layer_height"])
        resin = column(self._form(toolkit.COMPENSATIONS, printer.label_width), printer.lifts, spacing=4)
        hollow = self._scoped_form(name for name, one in slicing.items() if one.resin)
        hollow.insertWidget(1, self.supports.fields)
        uneven = self._form(name for name, one in slicing.items() if one.uneven)
        checks = column(self._checks_grid(), self._form(toolkit.settings_in("checks")))
        engine, more = self._form(toolkit.settings_in("engine")), self._scoped_form(slicing)
        return {
            "printer file": Section(self.print_file),
            "printer": Section(printer.choice),
            "layers": Section(holding(layers)),
            "exposure": Section(printer.exposure),
            "hollow": Section(holding(column(hollow, self.draining.by_hand, spacing=4))),
            "estimate": Section(printer.estimate),
            "kit": Section(kit.main),
            "pieces": Section(kit.checks, "Checks of the pieces"),
            "kit details": Section(kit.details, "Spacing and marks"),
            "checks": Section(holding(checks), "Checks"),
            "lifts": Section(holding(resin), "Resin settings"),
            "more": Section(holding(more), "More settings"),
            "uneven": Section(holding(column(uneven, self.ranges)), "Adaptive layers, ranges"),
            "engine": Section(holding(column(engine, self.repair)), "Engine"),
            "resin account": _account(self.supports.account, self.draining.account, printer.account),
            "kit account": _account(kit.report),
        }

    def _form(self, names: Iterable[str], label_width: int = LABEL_WIDTH) -> QFormLayout:
        """A form for those of the named settings that have no box yet."""
        wanted = [name for name in names if name not in self.fields]
        return form(
            [(toolkit.SETTINGS[name].label, self._add_field(name)) for name in wanted],
            label_width=label_width,
        )

    def _scoped_form(self, names: Iterable[str]) -> QBoxLayout:
        """Those that are for the selected parts, in their frame, and then those of the whole plate."""
        wanted = [name for name in names if name not in self.fields]
        of_parts = self._form(
            (name for name in wanted if name in toolkit.PART_SETTINGS), LABEL_WIDTH - INDENT
        )
        self.scopes.append(PartScope(self._document, of_parts))
        return column(self.scopes[-1], self._form(wanted), spacing=4)

    def _checks_grid(self) -> QLayout:
        """Two to a row: a check beside its limit, or two that have none and are in the same jobs."""
        rows: list[list[QWidget]] = []
        half_full: dict[tuple[bool, ...], list[QWidget]] = {}
        for kind, tick in self.checks.items():
            tick.clicked.connect(self._toggle_checks)
            check = toolkit.ALL_CHECKS[kind]
            jobs = tuple(kind in job.checks for job in JOBS.values())
            if check.limit and check.limit not in self.fields:
                self._limits[kind] = self._add_field(check.limit)
                rows.append([tick, self._limits[kind]])
            elif jobs in half_full:
                pair = half_full.pop(jobs)
                # A long name on the left would widen the whole panel.
                is_long = pair[0].sizeHint().width() > LABEL_WIDTH
                pair.insert(0 if is_long else 1, tick)
            else:
                rows.append(half_full.setdefault(jobs, [tick]))
        layout = grid(rows, wide_column=1, spacing=3)
        layout.setColumnMinimumWidth(0, LABEL_WIDTH)
        return layout

    def _add_field(self, name: str) -> Field:
        field = self.fields[name] = field_for(toolkit.SETTINGS[name])
        field.changed.connect(partial(self._change, name))
        return field

    def _change(self, name: str, value: Any) -> None:
        setting, edit = toolkit.SETTINGS[name], self._document.edit
        value = setting_value(setting, value)
        if name in toolkit.PART_SETTINGS:
            self._document.part_settings.change(name, value)
        elif setting.section == "checks":
            edit.change_checks(**{name: value})
        else:
            edit.change_settings(**{name: value})

    def _toggle_checks(self) -> None:
        self._document.edit.change_checks(
            kinds=frozenset(kind for kind, box in self.checks.items() if box.isChecked())
        )

    def _show_job(self) -> None:
        job = self._jobs.job
        if "printer" in job.sections:
            self.printer.list_printers()
        self._checks_shown = set(job.checks)
        for name, section in self.sections.items():
            section.setVisible(name in (*job.sections, *job.folds))
            section.set_foldable(name in job.folds)
        self._show()
        # Qt would take a turn of its loop for each level of layouts, and the fields would be seen to settle.
        for layout in reversed(self.findChildren(QLayout)):
            layout.activate()

    def _show(self) -> None:
        project = self._document.project
        self._list_adapters()
        values = {**vars(project.settings), **project.checks.limits}
        # A kit leaves these unused, but they are still the user's.
        values |= {name: getattr(project.plate_settings, name) for name in toolkit.COMPENSATIONS}
        values |= {name: self._document.part_settings.value(name) for name in toolkit.PART_SETTINGS}
        for name, field in self.fields.items():
            if values[name] is MIXED:
                field.show_mixed()
            else:
                field.show_value(box_value(toolkit.SETTINGS[name], values[name]))
        self._show_checks(project.checks.kinds)
        self.repair.setChecked(self._document.files.repair)
        for field in (self.repair, self.fields["max_gap"]):
            field.setEnabled(project.print_file is None)

    def _show_checks(self, ticked: frozenset[str]) -> None:
        """Another job's check is here too if it is on. It does not vanish under the click that ends it."""
        self._checks_shown |= ticked
        self.sections["checks"].setVisible(bool(self._checks_shown))
        for kind, tick in self.checks.items():
            tick.setChecked(kind in ticked)
            for widget in (tick, self._limits.get(kind, tick)):
                widget.setVisible(kind in self._checks_shown)

    def _list_adapters(self) -> None:
        adapters = AUTOMATIC_ADAPTER | {str(one.number): str(one) for one in self._document.adapters}
        wanted, chooser = self._document.project.settings.adapter, self.fields["adapter"]
        assert isinstance(chooser, ChoiceBox)
        chooser.set_choices(adapters if wanted in adapters else adapters | {wanted: str(wanted)})


def _account(*texts: QWidget) -> Section:
    return Section(under_a_line(holding(column(*texts, spacing=4)), (0, 6, 0, 0)))
