"""The problems: totals that also filter, the table, and the threshold for what is too small."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QSizePolicy, QToolButton, QWidget
from superqt import QFlowLayout

from app.document.base.events import Change
from app.document.document import Document
from app.problems import KINDS
from app.problems.kinds import AREA, ONLY_FIRST, ONLY_SECOND, VOLUME
from app.problems.table import CUP_FACTOR
from app.problems.wording import problem_totals
from app.ui import descriptions
from app.ui.panels.problem_table import ProblemTableView, swatch
from app.ui.widgets.controls import label, show_text, text_button
from app.ui.widgets.inputs import NumberBox
from app.ui.widgets.layouts import column, holding, row

# With more kinds, a line for each would leave the table no room. Counts alone share their lines.
_MOST_WITH_AMOUNTS = 3


class ProblemsPanel(QWidget):
    def __init__(self, document: Document, save_mesh: Callable[[], None]) -> None:
        super().__init__()
        self._document = document
        self.title, self.hint = label("Problems", "heading"), label(role="muted", wrap=True)
        tip = "Close the holes of the meshes that are shown. The files are not changed."
        self.fill_holes = text_button("Fill holes", document.edit.fill_holes, tip)
        self.save_mesh = text_button("Save mesh…", save_mesh, "Write the mended mesh to a new file")
        self.tools = row(self.title, None, self.fill_holes, self.save_mesh, spacing=1)
        self.totals = {kind: self._total_button(kind) for kind in KINDS}
        totals = QFlowLayout()
        totals.setContentsMargins(0, 0, 0, 0)
        totals.setHorizontalSpacing(0)
        totals.setVerticalSpacing(0)
        for button in self.totals.values():
            totals.addWidget(button)
        self.table = ProblemTableView(document.problems, document.events)
        self.table.cured.connect(self._cure)
        self.table.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        tip = (
            f"Smaller problems, and cups under {CUP_FACTOR} times this, are neither listed nor painted. "
            "Type 0 to see them all."
        )
        self.folded, self.least_area = label(role="muted"), NumberBox(0, 1e6, 0.05, " mm²", 4, tip)
        self.least_area.setAccessibleName("Least area of a problem")
        self.least_area.setMinimumWidth(92)
        self.least_area.changed.connect(document.problems.fold_below)
        self._folding = holding(row(self.folded, None, self.least_area))
        # The row of totals is slow to lay out, so it is hidden while empty, as during a drag.
        self._totals = holding(totals)
        self.setLayout(
            column(self.tools, self.hint, self._totals, (self.table, 1000), self._folding, None, spacing=3)
        )
        document.events.listen(Change.PROBLEMS, self._show_totals)
        document.events.listen(Change.PROBLEMS | Change.FINDINGS | Change.ACTIVITY, self._show_state)
        self._show_totals()
        self._show_state()

    def _total_button(self, kind: str) -> QToolButton:
        button = QToolButton()
        button.setProperty("role", "total")
        button.setCheckable(True)
        button.setIconSize(QSize(12, 12))
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        button.clicked.connect(partial(self._show_only, kind))
        return button

    def _cure(self, row: int, cure: str) -> None:
        if cure == "support":
            self._document.supporting.support(row)
        else:
            self._document.draining.cure(row, cure)

    def _show_only(self, kind: str, _checked: bool = False) -> None:
        problems = self._document.problems
        problems.show_only(None if problems.only_kind == kind else kind)

    def _show_totals(self) -> None:
        problems = self._document.problems
        texts = problem_totals(problems.table, problems.least_area) if problems.table else {}
        if problems.only_kind:
            # The filter's button stays, or nothing would say why the table is empty.
            texts.setdefault(problems.only_kind, f"Only {KINDS[problems.only_kind].plural}")
        self._totals.setVisible(bool(texts))
        for kind, button in self.totals.items():
            button.setVisible(kind in texts)
            text = texts.get(kind, "")
            button.setText(text.partition(", ")[0] if len(texts) > _MOST_WITH_AMOUNTS else text)
            button.setToolTip(f"{text}. Click to show only these, or all again.")
            button.setIcon(swatch(KINDS[kind].colour))
            button.setChecked(kind == problems.only_kind)
        count = len(problems.order)
        differences = texts.keys() & {ONLY_FIRST, ONLY_SECOND}
        title = "Problems" if not differences else "Findings" if texts.keys() - differences else "Differences"
        self.title.setText(f"{title} ({count:,})" if count else title)
        self.table.setVisible(count > 0)
        self._folding.setVisible(any(KINDS[kind].unit in (AREA, VOLUME) for kind in texts))
        self.folded.setText(f"{problems.folded:,} hidden under" if problems.folded else "Hide under")
        self.least_area.setSuffix(" mm³" if title == "Differences" else " mm²")
        self.least_area.show_value(problems.least_area)

    def _show_state(self) -> None:
        document = self._document
        can_fill = document.problems.can_fill_holes
        self.fill_holes.setVisible(can_fill)
        self.save_mesh.setVisible(document.problems.has_filled_holes and not can_fill)
        show_text(self.hint, descriptions.problems_hint(document))
