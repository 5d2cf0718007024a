"""The two pictures side by side, with their tools, rulers and legend, and below them any sheets."""

from functools import partial
from html import escape

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QGridLayout, QLabel, QMenu, QSizePolicy, QSplitter, QWidget

from app.document.base.events import Change
from app.document.base.worker import Post
from app.document.document import Document
from app.ui.views.layer_area import LayerArea
from app.ui.views.model_area import ModelArea, Tool
from app.ui.views.picture_area import PictureArea
from app.ui.views.sheet_area import SheetPane
from app.ui.widgets import theme
from app.ui.widgets.controls import add_buttons, icon_button, label, menu_button
from app.ui.widgets.layouts import Steady, column, holding, row
from app.ui.widgets.plots import Ruler
from app.wording import layer_span
from viewer.scene.palette import MEANINGS

_ROOM_AROUND_A_PROBLEM = 1.2
_CLOSEST_PART_OF_MODEL = 0.04
# The pictures and the sheets share the height in this ratio.
_FIRST_ROWS = [6000, 4000]


class SplitView(QWidget):
    def __init__(self, document: Document, post: Post) -> None:
        super().__init__()
        self._document = document
        self.layer, self.model = LayerArea(document, post), ModelArea(document, post)
        self._left_ruler, self._bottom_ruler = Ruler("left"), Ruler("bottom")
        self.range = label(role="muted")
        self.range.setContentsMargins(8, 0, 0, 0)
        self.range.setMinimumWidth(1)
        self._model_tools = row(label("3D", "heading"), self.range, None, margins=(10, 3, 4, 3), spacing=1)
        self._layer_tools = row(label("Layer", "heading"), None, margins=(10, 3, 4, 3), spacing=1)
        ruled = QGridLayout()
        ruled.setSpacing(0)
        ruled.addWidget(self._left_ruler, 0, 0)
        ruled.addWidget(self.layer, 0, 1)
        ruled.addWidget(self._bottom_ruler, 1, 1)
        self.splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        self._panes = {
            "model": holding(column(self._model_tools, self.model, spacing=0)),
            "layer": holding(column(self._layer_tools, ruled, spacing=0)),
        }
        for pane in self._panes.values():
            self.splitter.addWidget(pane)
        self.sheets = self._panes["sheets"] = SheetPane(document, post)
        self.sheets.hide()
        self._has_sheets = False
        self._rows = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        self._rows.addWidget(self.splitter)
        self._rows.addWidget(self.sheets)
        self._kit_tools: list[QWidget] = []
        self.filling: str | None = None
        """The view that has all the space."""
        self.fill_buttons = {
            name: icon_button("arrow-expand", "Fill the space, or share it (V)", partial(self._toggle, name))
            for name in self._panes
        }
        self._rows.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.legend = QLabel(wordWrap=True, textFormat=Qt.TextFormat.RichText)
        self.legend.setContentsMargins(10, 3, 10, 3)
        self._legend_room = Steady(column(self.legend))
        self.setLayout(column(self._rows, self._legend_room, spacing=0))
        self.layer.shown.connect(self._show_rulers)
        self.model.problem_picked.connect(self._select_problem)
        for area in self._areas:
            area.shown.connect(self._show_legend)
            area.shown.connect(self._inspect_once_drawn)
        document.events.listen(Change.RESULT | Change.LAYER, self._show_range)
        document.events.listen(Change.FINDINGS, self._show_legend)
        document.events.listen(Change.DISPLAY | Change.RESULT, self._legend_room.let_go)
        document.events.listen(Change.PROJECT, self._follow_kit)

    @property
    def settled(self) -> bool:
        return all(area.settled for area in self._areas)

    def add_kit_tools(self, for_model: list[QAction], for_layer: list[QAction]) -> None:
        for tools, actions in ((self._model_tools, for_model), (self._layer_tools, for_layer)):
            add_buttons(buttons := row(spacing=1), actions)
            self._kit_tools.append(holding(buttons))
            tools.addWidget(self._kit_tools[-1])
        self._follow_kit()

    def add_tools(self, standard_views: QMenu, for_model: list[QAction], for_layer: list[QAction]) -> None:
        add_buttons(self._model_tools, for_model)
        self._model_tools.addWidget(menu_button("cube-outline", "Standard views", standard_views))
        add_buttons(self._layer_tools, for_layer)
        for tools, area, fill in zip(
            (self._model_tools, self._layer_tools, self.sheets.tools),
            self._areas,
            self.fill_buttons.values(),
            strict=True,
        ):
            tools.addWidget(icon_button("fit-to-screen-outline", "Fit (F, or double-click)", area.fit))
            tools.addWidget(fill)

    def fill_with(self, view: str | None) -> None:
        self.filling = view if view in self._offered else None
        self.splitter.setVisible(self.filling != "sheets")
        for name, pane in self._panes.items():
            pane.setVisible(self.filling in (None, name) and name in self._offered)
            theme.set_icon(self.fill_buttons[name], "arrow-collapse" if self.filling else "arrow-expand")
        self._show_legend()
        self._inspect_once_drawn()

    def fill_next(self) -> None:
        turns = [None, *self._offered, None]
        self.fill_with(turns[turns.index(self.filling) + 1])

    def fit(self) -> None:
        for area in self._areas:
            area.fit()

    def show_problem(self, problem: int) -> None:
        """Goes to its worst layer, and closes in on it in both views."""
        result, table = self._document.result, self._document.problems.table
        if result is None or table is None:
            return
        layer, places = int(table.worsts[problem]), table.boxes[problem]
        self._document.cursor.go_to(layer)
        whole = result.surface.bounds
        size, extent = (whole[1] - whole[0])[:2].max(), np.ptp(places, axis=0)
        room = max(min(extent.max() * _ROOM_AROUND_A_PROBLEM, (size - extent.max()) / 2), 0)
        room = max(room, size * _CLOSEST_PART_OF_MODEL)
        z = result.stack.z[layer]
        box = np.array([[*places.min(axis=0) - room, z], [*places.max(axis=0) + room, z]])
        self.layer.frame(box)
        selection = self._document.kit_selection
        selection.select_for(table, problem)
        if selection.is_exploded and (made := selection.shown):
            box[:, 2] = made.drawing.heights(selection.spread)[layer]
        self.model.frame(box)

    def use_tool(self, tool: Tool, is_on: bool) -> None:
        if is_on and self.filling != "model":
            self.fill_with(None)
        self.model.use_tool(tool if is_on else None)

    def shut_down(self) -> None:
        for area in self._areas:
            area.close_view()

    @property
    def _areas(self) -> tuple[PictureArea, ...]:
        return self.model, self.layer, self.sheets.area

    @property
    def _offered(self) -> list[str]:
        return [name for name in self._panes if name != "sheets" or self._has_sheets]

    @property
    def _shown_areas(self) -> list[PictureArea]:
        return [area for area in self._areas if area.isVisibleTo(self)]

    def _follow_kit(self) -> None:
        options = self._document.project.kit
        for tools in self._kit_tools:
            tools.setVisible(options is not None)
        if (has_sheets := bool(options and options.sheet)) != self._has_sheets:
            self._has_sheets = has_sheets
            self.fill_with(None)
            self._rows.setSizes(_FIRST_ROWS)

    def _select_problem(self, row: int) -> None:
        scene, problems = self.model.picture_scene, self._document.problems
        # The picture may be of an older list, whose rows are numbered otherwise.
        if scene is not None and scene.problems is problems.paint:
            problems.select(None if row < 0 else row)
            if row >= 0 and problems.table:
                self._document.kit_selection.select_for(problems.table, row)

    def _toggle(self, view: str) -> None:
        self.fill_with(None if self.filling else view)

    def _inspect_once_drawn(self) -> None:
        of_layers = (area for area in self._shown_areas if area is not self.sheets.area)
        if all(area.shows_result or area.failure for area in of_layers):
            self._document.steps.note_drawn()

    def _show_range(self) -> None:
        cursor = self._document.cursor
        self.range.setText(layer_span(cursor.bottom, cursor.index) if cursor.bottom else "")

    def _show_rulers(self) -> None:
        size = self.layer.view_size
        (left, top), (right, bottom) = self.layer.picture_camera.to_mm([(0, 0), size], size).tolist()
        self._bottom_ruler.show_range(left, right)
        self._left_ruler.show_range(bottom, top)

    def _show_legend(self) -> None:
        used = {name for area in self._shown_areas if area.picture for name in area.picture.legend}
        used |= {kind for kind, layers in self._document.problems.strips.items() if len(layers)}
        rows = [(name, meaning) for name, meaning in MEANINGS.items() if name in used]
        rows += [one for area in self._shown_areas if area.picture for one in area.picture.lines_legend]
        colours = theme.current().pictures
        entries = (
            f'<span style="color: {colours[name]}">{"●" if name in ("open_end", "place") else "■"}</span>'
            f"&nbsp;{escape(meaning).replace(' ', '&nbsp;')}&nbsp;&nbsp;&nbsp;"
            for name, meaning in dict.fromkeys(rows)
        )
        self.legend.setText(" ".join(entries))
