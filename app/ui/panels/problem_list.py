"""The list of problems. There may be tens of thousands, so it is a model and a view."""

from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QSize, Qt, Signal
from PySide6.QtWidgets import QListView

from app.document.document import Document
from app.document.events import Change
from app.document.problems import Problem
from app.ui.widgets import theme

Index = QModelIndex | QPersistentModelIndex


class _Runs(QAbstractListModel):
    def __init__(self, parent: QListView) -> None:
        super().__init__(parent)
        self.runs: list[Problem] = []

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.runs)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return str(self.runs[index.row()])
        if role == Qt.ItemDataRole.DecorationRole:
            return theme.icon("square-rounded", theme.current().pictures[self.runs[index.row()].kind])
        return None


class ProblemList(QListView):
    chosen = Signal(object)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._model = _Runs(self)
        self.setModel(self._model)
        self.setUniformItemSizes(True)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setLayoutMode(QListView.LayoutMode.Batched)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName("Problems")
        self.setMinimumHeight(56)
        self.setIconSize(QSize(14, 14))
        self.clicked.connect(lambda index: self.chosen.emit(self._model.runs[index.row()]))
        document.events.listen(Change.RESULT | Change.FINDINGS, self._show)

    def step(self, step: int) -> None:
        if (problems := self._document.problems) is None:
            return
        selected = self.selectedIndexes()
        current = self._model.runs[selected[0].row()] if selected else None
        if problem := problems.neighbour(current, self._document.cursor.index, step):
            self.setCurrentIndex(self._model.index(self._model.runs.index(problem)))
            self.chosen.emit(problem)

    def _show(self) -> None:
        runs = self._document.problems.runs if self._document.problems else []
        if runs != self._model.runs:
            self._model.beginResetModel()
            self._model.runs = runs
            self._model.endResetModel()
