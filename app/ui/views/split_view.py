"""The two pictures side by side, and below them any sheets. Their tools and legend float on them."""

from functools import partial
from html import escape

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QBoxLayout, QFrame, QGridLayout, QLabel, QSizePolicy, QSplitter, QWidget

from app.document.base.events import Change
from app.document.base.worker import Post
from app.document.document import Document
from app.ui.views.layer_area import LayerArea
from app.ui.views.model_area import ModelArea, Tool
from app.ui.views.picture_area import PictureArea
from app.ui.views.sheet_area import SheetArea, SheetFigures
from app.ui.views.support_tool import SupportBar
from app.ui.widgets import theme
from app.ui.widgets.controls import icon_button, label, word_button
from app.ui.widgets.layouts import Item, column, extend, holding, row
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
        self.sheets, self.sheet_figures = SheetArea(document, post), SheetFigures(document)
        self.range = label(role="muted")
        self.range.setMinimumWidth(1)
        self._areas = self.model, self.layer, self.sheets
        titles = {
            "model": row(label("3D", "heading"), self.range, spacing=8),
            "layer": row(label("Layer", "heading")),
            "sheets": row(label("Sheets", "heading"), self.sheet_figures, spacing=8),
        }
        self._tools = {name: row(spacing=1) for name in titles}
        self._overlays = {
            name: column(
                row(_floating(title, is_text=True), None, _floating(self._tools[name])), None, spacing=0
            )
            for name, title in titles.items()
        }
        self._panes = {
            name: _pane(area, overlay)
            for area, (name, overlay) in zip(self._areas, self._overlays.items(), strict=True)
        }
        self.splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        self.splitter.addWidget(self._panes["model"])
        self.splitter.addWidget(self._panes["layer"])
        self._panes["sheets"].hide()
        self._shows_kit = False
        self._has_sheets = False
        self._rows = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        self._rows.addWidget(self.splitter)
        self._rows.addWidget(self._panes["sheets"])
        self._kit_tools: list[QWidget] = []
        self.filling: str | None = None
        """The view that has all the space."""
        self.fill_buttons = {
            name: icon_button("arrow-expand", "Fill the space, or share it (V)", partial(self._toggle, name))
            for name in self._panes
        }
        for button in self.fill_buttons.values():
            button.setProperty("onPicture", True)
            theme.set_icon(button, "arrow-expand")
        self._rows.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.legend = QLabel(wordWrap=True, textFormat=Qt.TextFormat.RichText)
        self._legend_box = _floating(row(self.legend), is_text=True)
        self._legend_view = "model"
        self._legends: dict[PictureArea, object] = {}
        self._overlays["model"].insertWidget(1, self._legend_box)
        self._legend_box.hide()
        self.support_bar = SupportBar(document, partial(self.model.use_tool, None))
        self._overlays["model"].insertLayout(1, row(self.support_bar, None))
        self.model.tool_changed.connect(self.support_bar.follow)
        self.setLayout(column(self._rows))
        self.model.problem_picked.connect(self._select_problem)
        for area in self._areas:
            area.shown.connect(partial(self._picture_came, area))
        document.events.listen(Change.RESULT | Change.LAYER, self._show_range)
        document.events.listen(Change.RESULT | Change.FINDINGS, self._show_legend)
        document.events.listen(Change.PROJECT, self._follow_kit)

    @property
    def settled(self) -> bool:
        return all(area.settled for area in self._areas)

    def add_tools(self, view: str, for_kit: list[QAction], *others: Item) -> None:
        """Puts buttons in a view's corner, and then Fill. Those `for_kit` show only with a kit."""
        if for_kit:
            self._kit_tools.append(holding(row(*map(word_button, for_kit), spacing=1)))
            self._tools[view].addWidget(self._kit_tools[-1])
        extend(self._tools[view], *others, self.fill_buttons[view])
        self._follow_kit()

    def show_kit(self, is_wanted: bool) -> None:
        """Whether a kit's sheets and tools are in sight."""
        self._shows_kit = is_wanted
        self._follow_kit()

    def reveal(self, view: str) -> None:
        if self.filling != view:
            self.fill_with(None)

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
        """Goes to the problem's worst layer, and zooms in on it in both views."""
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
        if is_on:
            self.reveal("model")
        self.model.use_tool(tool if is_on else None)

    def shut_down(self) -> None:
        for area in self._areas:
            area.close_view()

    @property
    def _offered(self) -> list[str]:
        return [name for name in self._panes if name != "sheets" or self._has_sheets]

    @property
    def _shown_areas(self) -> list[PictureArea]:
        return [area for area in self._areas if area.isVisibleTo(self)]

    def _follow_kit(self) -> None:
        options = self._document.project.kit if self._shows_kit else None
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

    def _picture_came(self, area: PictureArea) -> None:
        """The frames of a drag skip what they can, since it holds the GIL against the slicer."""
        legend = area.picture and (area.picture.legend, area.picture.lines_legend)
        is_the_same, self._legends[area] = legend == self._legends.get(area), legend
        if not (is_the_same and self._document.dragging):
            self._show_legend()
            self._inspect_once_drawn()

    def _inspect_once_drawn(self) -> None:
        of_layers = (area for area in self._shown_areas if area is not self.sheets)
        if all(area.shows_result or area.failure for area in of_layers):
            self._document.steps.note_drawn()

    def _show_range(self) -> None:
        cursor = self._document.cursor
        self.range.setText(layer_span(cursor.bottom, cursor.index) if cursor.bottom else "")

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
        text = " ".join(entries)
        self.legend.setText(text and f"<small>{text}</small>")
        # The sheets' view is the widest, so there the legend takes the fewest lines.
        view = self.filling or ("sheets" if self._has_sheets else "model")
        if view != self._legend_view:
            self._legend_view = view
            self._overlays[view].insertWidget(1, self._legend_box)
        self._legend_box.setVisible(bool(text))


def _floating(layout: QBoxLayout, *, is_text: bool = False) -> QFrame:
    """On a veil, so that it can be read over the model. The mouse goes through text, to the view."""
    frame = QFrame()
    frame.setObjectName("floating")
    frame.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents, is_text)
    if is_text:
        layout.setContentsMargins(4, 0, 4, 0)
    frame.setLayout(layout)
    return frame


def _pane(area: PictureArea, overlay: QBoxLayout) -> QWidget:
    """The overlay lies on the view without being its child, so that its clicks never reach the view."""
    overlay.setContentsMargins(4, 3, 3, 3)
    both = QGridLayout()
    both.setContentsMargins(0, 0, 0, 0)
    both.addWidget(area, 0, 0)
    both.addLayout(overlay, 0, 0)
    pane = holding(both)
    # Nothing in the overlay may ask for room, or a longer title would resize the views.
    pane.setMinimumSize(area.minimumSize())
    pane.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
    return pane
