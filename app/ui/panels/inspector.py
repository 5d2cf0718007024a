"""Figures for the current layer, the comparison, the problems and the mesh."""

from collections.abc import Callable

from PySide6.QtWidgets import QSizePolicy, QWidget

from app.document.base.events import Change
from app.document.document import Document
from app.job.findings import READINGS
from app.job.replaying import REPLAY, reproducer_among
from app.plate.assembling import reader_warnings
from app.ui import descriptions
from app.ui.panels.comparison import ComparisonPanel
from app.ui.panels.problems import ProblemsPanel
from app.ui.panels.stages import StagesPanel
from app.ui.widgets.controls import label, show_text, summary_label
from app.ui.widgets.fold import Fold
from app.ui.widgets.layouts import SIDE_WIDTH, PropertyTable, column, holding, keeping_room, row, scrolling
from app.wording import counted
from gpu_pipeline import Layer

_MOST_LINES_OF_FIGURES = 18
_STATE_ROLES = {"gpu": "info", "bridged": "success", "left open": "warning", "cpu": "warning"}
_MESH_ROWS = {
    "bodies": "Bodies",
    "open_edges": "Open edges",
    "non_manifold_edges": "Non-manifold edges",
    "flipped_faces": "Flipped faces",
    "degenerate_faces": "Degenerate faces",
}


class Inspector(QWidget):
    def __init__(
        self,
        document: Document,
        save_mesh: Callable[[], None],
        save_reproducer: Callable[[], None],
        timings: QWidget,
    ) -> None:
        super().__init__()
        self._document = document
        self.title, self.height_text = label(role="title"), label(role="muted")
        self.states = {state: label(role=role, wrap=True) for state, role in _STATE_ROLES.items()}
        self.layer = PropertyTable(
            [
                "Replay",
                *descriptions.MEASURES.values(),
                "Thickness",
                "Area",
                "Perimeter",
                "Rings",
                "Cost",
                "Flagged",
                "Region",
                "Recorded",
            ]
        )
        self.comparison = ComparisonPanel(document)
        self.stages = StagesPanel(document, save_reproducer)
        self.problems = ProblemsPanel(document, save_mesh)
        keeping_room(self.problems.table)
        self.mesh = PropertyTable(["Triangles", *_MESH_ROWS.values()])
        self.mesh_notes = label(role="muted", wrap=True)
        about_mesh = column(self.mesh, self.mesh_notes, None, margins=(8, 0, 0, 0), spacing=4)
        self.mesh_fold = Fold("Mesh", scrolling(holding(about_mesh)))
        self.mesh_summary = summary_label()
        self.mesh_tools = row(self.mesh_fold, (self.mesh_summary, 1), margins=(2, 0, 4, 0), spacing=2)
        heading = column(self.title, self.height_text, spacing=0)
        self._about_layer = holding(column(heading, *self.states.values(), self.layer, spacing=4))
        figures = column(
            self.stages, self.comparison, self._about_layer, None, margins=(8, 4, 0, 0), spacing=4
        )
        findings = holding(column(self.problems, margins=(6, 0, 4, 0)))
        # Each has a fixed share of the height, so that a long text in one moves no button of another.
        shares = (scrolling(holding(figures)), 2), (findings, 3), (self.mesh_fold.content, 2)
        for area, _ in shares:
            area.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._figures = shares[0][0]
        timings.setContentsMargins(2, 0, 4, 4)
        self._column = column(*shares[:2], self.mesh_tools, shares[2], timings, spacing=3)
        self.setLayout(self._column)
        document.events.listen(Change.DISPLAY | Change.RUNS, self._share_height)
        self._share_height()
        self.setMinimumWidth(SIDE_WIDTH)
        document.events.listen(
            Change.RESULT | Change.LAYER | Change.DISPLAY | Change.FINDINGS, self._show_layer
        )
        document.events.listen(Change.RESULT | Change.FINDINGS | Change.ACTIVITY, self._show_findings)
        self._show_layer()
        self._show_findings()

    def _share_height(self) -> None:
        """The stages and a comparison each stand above the figures, and need as much again."""
        blocks = 1 + self._document.tracing.is_on + (self._document.runs.baseline is not None)
        self._figures.setMaximumHeight(blocks * _MOST_LINES_OF_FIGURES * self.fontMetrics().height())
        self._column.setStretch(0, 2 * blocks + 1 + 5 * self._document.tracing.is_on)

    def _show_layer(self) -> None:
        document = self._document
        region, measure = document.view.region, document.view.measure
        if document.result is None:
            self.title.setText("No layer")
            for widget in (self.height_text, *self.states.values()):
                widget.hide()
            self.layer.show_values({})
            return
        stack = document.result.stack
        layer = stack[document.cursor.index]
        file = document.result.plate[0].file.model.print_file
        self.title.setText(f"Layer {layer.index + 1} / {len(file.masks if file else stack)}")
        show_text(self.height_text, f"Cut at {layer.z:g} mm, top at {layer.top:g} mm")
        shown = "left open" if descriptions.is_left_open(layer) else layer.state
        for state, widget in self.states.items():
            show_text(widget, descriptions.state_text(layer) if state == shown else None)
        self.layer.show_values(
            {
                "Thickness": f"{layer.thickness:.4g} mm" if stack.stairs or stack.stored_masks else None,
                "Area": descriptions.area_text(layer.area),
                "Perimeter": f"{layer.perimeter:,.2f} mm",
                "Cost": self._cost_text(layer),
                "Rings": f"{counted(layer.outers, 'outer')}, {counted(layer.holes, 'hole')}",
                "Flagged": self._flagged_text(layer),
                "Region": descriptions.region_text(region) if region else None,
                **self._replay_rows(),
                **(descriptions.measure_rows(measure) if measure else {}),
            }
        )

    def _replay_rows(self) -> dict[str, str]:
        replay = self._document.steps.value(REPLAY)
        return {"Recorded": replay.origin, "Replay": replay.verdict} if replay else {}

    def _cost_text(self, layer: Layer) -> str | None:
        """Only while the graph beside the slider shows a cost, as the key to its bars."""
        quantity = self._document.view.quantity
        return None if quantity == "area" else descriptions.quantity_text(layer, quantity)

    def _flagged_text(self, layer: Layer) -> str | None:
        if not (checks := self._document.steps.checks):
            return None
        nothing = "Nothing so far" if self._document.steps.missing_checks else "Nothing"
        return descriptions.checks_text(checks, layer) or nothing

    def _show_findings(self) -> None:
        document = self._document
        result, findings = document.result, document.steps.mesh_faults
        self._about_layer.setEnabled(not document.stale or bool(document.tasks))
        faults = [
            counted(findings.counts[name], title.lower().removesuffix("s"))
            for name, title in _MESH_ROWS.items()
            if findings and name != "bodies" and findings.counts[name]
        ]
        more = ", …" if faults[1:] else ""
        sound = "None: a reproducer" if result and reproducer_among(result.plate) else "No faults"
        if is_print := bool(result and result.stack.stored_masks):
            sound = "None: a printer file"
        self.mesh_summary.setText(f"{faults[0]}{more}" if faults else sound if findings else "")
        rows = {
            title: f"{findings.counts[name]:,}" if findings else "…" for name, title in _MESH_ROWS.items()
        }
        self.mesh.show_values(
            {"Triangles": f"{result.stack.triangles:,}", **rows} if result and not is_print else {}
        )
        notes = [*reader_warnings(result.plate), *result.assembled.mending_notes] if result else []
        show_text(self.mesh_notes, "\n".join([*notes, *(document.steps.value(READINGS) or ())]))
