"""The view of a kit's sheets: panning, picking a piece, and what it says while there are none."""

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel

from app.document.base.events import Change
from app.document.base.worker import Post
from app.document.document import Document
from app.document.kit.making import DrawnSheets
from app.document.kit.wording import piece_text, resume_text, state_text, usage_text
from app.ui.views.picture_area import PictureArea
from app.ui.widgets import theme
from app.ui.widgets.controls import show_text, text_button
from app.ui.widgets.layouts import row
from viewer.geometry.cameras import PlanCamera
from viewer.scene import Scene
from viewer.views.plan_views import SheetView

_REACH_PIXELS = 4
_FINEST_MM = 0.1
# Room above the top row of sheets for their names, the title and the legend, in heights of a sheet.
_HEADROOM = 0.3
_VEIL = 0.55


class SheetArea(PictureArea):
    camera: PlanCamera

    def __init__(self, document: Document, post: Post) -> None:
        super().__init__(document, post, SheetView, PlanCamera())
        self.setAccessibleName("Sheets")
        self.setMinimumHeight(110)
        self._framed: object = None
        self._is_outdated = False
        """Whether the picture stays, faded, until the holes of edited pins are drawn."""
        self.resume = text_button("", document.kit.resume)
        self.overlay.insertLayout(self.overlay.indexOf(self.message) + 1, row(None, self.resume, None))
        self.shown.connect(self._say_why)
        document.events.listen(Change.KIT, self._frame_new_sheets)
        document.events.listen(Change.KIT | Change.RESULT | Change.ACTIVITY | Change.PROJECT, self._say_why)

    @property
    def nested(self) -> DrawnSheets | None:
        """The current sheets, once the picture is of them."""
        nested, kit = self.document.kit.nested, self.picture_scene and self.picture_scene.kit
        return nested if nested and kit and kit.sheets is nested.laid_out.drawing else None

    def scene(self) -> Scene | None:
        nested = self.document.kit.nested or self.document.kit.outdated
        return super().scene() if nested and len(nested.sheets) else None

    def redraw(self) -> None:
        # A hidden view is drawn once it is shown. Until then, a drag should not pay for it.
        if self.isVisible():
            super().redraw()

    def fit(self) -> None:
        if (nested := self.document.kit.nested) and len(nested.sheets):
            headroom = np.array([[0, 0], [0, nested.sheets.size[1] * _HEADROOM]])
            self.move_camera(PlanCamera.framing(nested.laid_out.drawing.bounds + headroom))

    def zoom(self, factor: float, pixel: tuple[float, float]) -> None:
        self.move_camera(self.camera.zoomed(factor, pixel, self.view_size, _FINEST_MM))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.is_click(event) and (nested := self.nested):
            camera, size = self.picture_camera, self.view_size
            x, y = camera.to_mm(event.position().toTuple(), size).tolist()
            piece = nested.laid_out.piece_at((x, y), _REACH_PIXELS * camera.mm_per_pixel(size))
            self.document.kit_selection.select(piece)

    def paintEvent(self, event: QPaintEvent) -> None:
        if (nested := self.nested) is None:
            if self._is_outdated:
                super().paintEvent(event)
            # Sheets outdated by anything but pins are hidden: they have pieces that are not to be cut.
            with QPainter(self) as painter:
                painter.setOpacity(_VEIL if self._is_outdated else 1)
                painter.fillRect(self.rect(), QColor(theme.current().pictures["background"]))
            return
        super().paintEvent(event)
        corners = self.picture_camera.to_pixels(nested.laid_out.drawing.frames, self.view_size)
        with QPainter(self) as painter:
            painter.setPen(QColor(theme.current().muted))
            for number, ((left, bottom), (right, top)) in enumerate(corners.tolist(), 1):
                # A sheet is named only if the gap between the rows has room for the text.
                if max(right - left, bottom - top) > 8 * painter.fontMetrics().height():
                    painter.drawText(QPointF(left, top - 3), f"Sheet {number}")

    def _frame_new_sheets(self) -> None:
        """The view keeps still while there are as many sheets of the same size."""
        if (nested := self.document.kit.nested) and (len(nested.sheets), nested.sheets.size) != self._framed:
            self._framed = len(nested.sheets), nested.sheets.size
            self.fit()

    def _say_why(self) -> None:
        document, making = self.document, self.document.kit
        if document.project.kit is None:
            return
        text = state_text(making, is_slicing=bool(document.tasks) or document.dragging)
        if making.nested and not len(making.nested.sheets):
            text = "No piece fits a sheet." if making.nested.sheets.misfits else "There are no pieces."
        is_awaited = making.outdated or (self._is_outdated and making.nested and not self.nested)
        self._is_outdated = bool(is_awaited and self.picture)
        is_blank = not (self.nested or self._is_outdated)
        show_text(self.message, (text or self.failure or "Drawing…") if is_blank else None)
        show_text(self.stale_badge, "Stale: updating…" if self._is_outdated else None)
        self.resume.setVisible(making.is_unfinished)
        self.resume.setText(resume_text(making))
        self.update()


class SheetFigures(QLabel):
    """How much the sheets take, or else where the selected piece lies."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.setProperty("role", "muted")
        document.events.listen(Change.DISPLAY, self._show)

    def _show(self) -> None:
        nested, piece = self._document.kit.nested, self._document.kit_selection.piece
        if nested is None:
            self.setText("")
        else:
            self.setText(piece_text(piece, nested.sheets) if piece else usage_text(nested.sheets))
