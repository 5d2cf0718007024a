"""Shows a view's pictures. They are drawn on a worker, so no upload, shader or slow frame holds the UI."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QSizePolicy, QWidget

from app.document.base.events import Change
from app.document.base.worker import Post, Task, Worker
from app.document.document import Document
from app.ui.descriptions import waiting_text
from app.ui.views.click_tools import Reactions
from app.ui.views.painting import paint_figures, paint_notes
from app.ui.widgets import theme
from app.ui.widgets.controls import label, show_text
from app.ui.widgets.layouts import column, row
from app.wording import ADAPTER_ADVICE
from gpu_pipeline import LayerscopeError
from viewer.geometry.cameras import Size
from viewer.rendering.device import NoAdapterError
from viewer.scene import Scene
from viewer.views.base import Picture

LEFT_BUTTON = Qt.MouseButton.LeftButton
# A full picture that takes longer than this is put off, and a draft comes first.
_PATIENCE_WHILE_MOVING_S = 0.016
_PATIENCE_AT_REST_S = 0.2
# During a drag, only drafts quicker than this queue behind each other. Slower ones would lag.
_LONGEST_QUEUED_S = 0.06
_SETTLE_MS = 180
_POINTS_WORTH_A_DRAFT = 500_000
_ZOOM_PER_NOTCH = 1.25
_REDRAWN_AT = (
    QEvent.Type.Resize,
    QEvent.Type.Show,
    QEvent.Type.DevicePixelRatioChange,
    QEvent.Type.StyleChange,
)


class PictureArea(QWidget):
    """Subclasses fit and zoom the camera, and answer clicks."""

    shown = Signal()

    def __init__(self, document: Document, post: Post, make_view: Callable[[], Any], camera: Any) -> None:
        super().__init__()
        self.document, self.camera = document, camera
        self.picture: Picture | None = None
        self.picture_camera = camera
        self.picture_scene: Scene | None = None
        self.failure: str | None = None
        self._drawing, self._make_view = Worker("drawing", post, lambda: None), make_view
        self._view: Any = None
        self._framing: object = None
        self._draft_wanted: bool | None = None
        self._full_seconds = 0.0
        self._last_position = self._pressed_at = QPointF()
        self.is_dragged = False
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settle.timeout.connect(self._finish_draft)
        self._is_draft = self._is_refining = self._is_quick = False

        self.stale_badge, self.message = label(role="warning"), label(role="muted", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.overlay = column(None, self.message, None, row(None, self.stale_badge), margins=(12, 8, 12, 8))
        self.setLayout(self.overlay)
        self.setMinimumSize(160, 160)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        document.events.listen(Change.RESULT, self._frame_new_result)
        document.events.listen(
            Change.RESULT | Change.FRAME | Change.LAYER | Change.DISPLAY | Change.FINDINGS, self.redraw
        )
        document.events.listen(Change.RESULT | Change.ACTIVITY | Change.PROJECT, self._show_state)
        self._show_state()

    @property
    def view_size(self) -> Size:
        return self.width(), self.height()

    @property
    def settled(self) -> bool:
        """Whether the picture is the final one for the present state."""
        busy = self._draft_wanted is not None or self._is_draft or self._drawing.tasks
        return not (busy and self.isVisible())

    @property
    def is_behind(self) -> bool:
        """Whether a picture waits for its turn to be drawn."""
        return self._draft_wanted is not None

    @property
    def shows_result(self) -> bool:
        """A new result takes a while to draw, and until then the picture is of the old one."""
        scene, result = self.picture_scene, self.document.result
        return scene is not None and result is not None and scene.stack is result.stack

    def fit(self) -> None:
        raise NotImplementedError

    def drag(self, right: float, down: float, event: QMouseEvent) -> None:
        self.move_camera(self.camera.panned(right, down, self.view_size))

    def zoom(self, factor: float, pixel: tuple[float, float]) -> None:
        raise NotImplementedError

    def scene(self) -> Scene | None:
        return self.document.view.scene(theme.current().pictures)

    def is_click(self, release: QMouseEvent) -> bool:
        return release.button() == LEFT_BUTTON and not (self.is_dragged or self._is_far(release))

    def ask_view(self, question: Callable[[Any], Reactions]) -> None:
        """Runs `question` on the view's thread, and then the calls that it returns on the window's."""

        def arrived(reactions: Reactions) -> None:
            for react in reactions:
                react()
            self._finish_draft()

        if self._view is not None:
            self._drawing.submit("ask", "Picking", lambda _: question(self._view), arrived, self._failed)

    def move_camera(self, camera: Any) -> None:
        self.camera = camera
        self.redraw()

    def redraw(self) -> None:
        patience = _PATIENCE_WHILE_MOVING_S if self._settle.isActive() else _PATIENCE_AT_REST_S
        self._draft_wanted = self._full_seconds > patience or self.document.dragging
        self._settle.start()
        # A slow picture of the old state would delay the next draft. It goes, unless a click needs it.
        if self._is_refining and list(self._drawing.tasks) == ["draw"]:
            self._drawing.cancel("draw")
        # Deferred, since one change often comes as several events.
        QTimer.singleShot(0, self, self._draw_if_free)

    def close_view(self) -> None:
        self._drawing.close()
        self._draft_wanted, self._is_draft = None, False
        self._settle.stop()
        if self._view is not None:
            self._view.close()
        self._view = None

    def start_over(self) -> None:
        self.fit()

    def _frame_new_result(self) -> None:
        if self.document.result is not None and self.document.view.framing.outline != self._framing:
            self._framing = self.document.view.framing.outline
            self.start_over()

    def _finish_draft(self) -> None:
        if self._is_draft and self._draft_wanted is None and not self._settle.isActive():
            self._draft_wanted = False
        self._draw_if_free()

    def _draw_if_free(self) -> None:
        # During a drag one picture waits behind the other, so that the worker need not wait for this thread.
        most = 2 if self.document.dragging and self._draft_wanted and self._is_quick else 1
        if self._draft_wanted is None or len(self._drawing.tasks) >= most or not self.isVisible():
            return
        draft, self._draft_wanted = self._draft_wanted, None
        scene = self.scene()
        if scene is None:
            self._show(None, self.camera, None, False)
            return
        camera, size, ratio = self.camera, self.view_size, self.devicePixelRatioF()
        # How long the last result took says nothing about a large new one.
        draft = draft or (not self.shows_result and len(scene.stack.points) > _POINTS_WORTH_A_DRAFT)
        refining = self._is_refining = self._is_draft and not draft and self.shows_result

        def draw(task: Task) -> tuple[Picture, float]:
            try:
                self._view = self._view or self._make_view()
            except NoAdapterError as error:
                raise LayerscopeError(
                    f"There is no graphics adapter to draw with.\n\n{ADAPTER_ADVICE}"
                ) from error
            start = time.perf_counter()
            cancel = task.cancel if refining else None
            picture = self._view.draw(scene, camera, size, ratio, draft=draft, cancel=cancel)
            return picture, time.perf_counter() - start

        key = "draw next" if "draw" in self._drawing.tasks else "draw"
        self._drawing.submit(key, "Drawing", draw, partial(self._arrived, scene, camera, draft), self._failed)

    def _arrived(self, scene: Scene, camera: Any, draft: bool, drawn: tuple[Picture, float]) -> None:
        picture, seconds = drawn
        self._is_quick = draft and seconds < _LONGEST_QUEUED_S
        if not draft:
            self._full_seconds = seconds
        elif self.picture_scene is None or self.picture_scene.stack is not scene.stack:
            self._full_seconds = math.inf
        self.failure = None
        self._show(scene, camera, picture, draft)

    def _failed(self, message: str) -> None:
        self.failure = message
        self._show(None, self.camera, None, False)

    def _show(self, scene: Scene | None, camera: Any, picture: Picture | None, draft: bool) -> None:
        self.picture_scene, self.picture_camera, self.picture, self._is_draft = scene, camera, picture, draft
        self._finish_draft()
        self._show_state()
        self.shown.emit()

    def _show_state(self) -> None:
        document = self.document
        stale = self.picture is not None and (document.stale or not self.shows_result)
        badge = "Stale: updating…" if document.tasks or not self.shows_result else "Stale"
        # A drag shows one steady word, since each of its steps makes the picture stale for a moment.
        show_text(self.stale_badge, "Following…" if document.dragging else badge if stale else None)
        show_text(self.message, None if self.picture else self.failure or waiting_text(document))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            is_faded = not self.document.tasks and self.document.stale
            # Painting holds the GIL, so nothing is painted that the picture would cover.
            if self.picture is None or is_faded or not self._is_covered_by(self.picture):
                painter.fillRect(self.rect(), QColor(theme.current().pictures["background"]))
            if self.picture is None:
                return
            pixels = self.picture.pixels
            image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], QImage.Format.Format_RGBX8888)
            image.setDevicePixelRatio(self.devicePixelRatioF())
            painter.setOpacity(0.45 if is_faded else 1)
            painter.drawImage(0, 0, image)
            paint_figures(painter, self.picture.figures)
            paint_notes(painter, self.picture.notes, QRectF(self.rect()))

    def _is_covered_by(self, picture: Picture) -> bool:
        rows, columns, ratio = *picture.pixels.shape[:2], self.devicePixelRatioF()
        return bool(columns >= self.width() * ratio and rows >= self.height() * ratio)

    def event(self, event: QEvent) -> bool:
        if event.type() in _REDRAWN_AT:
            self.redraw()
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._last_position = self._pressed_at = event.position()
        self.is_dragged = False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        moved, self._last_position = event.position() - self._last_position, event.position()
        if event.buttons():
            self.is_dragged |= self._is_far(event)
            self.drag(moved.x(), moved.y(), event)

    def _is_far(self, event: QMouseEvent) -> bool:
        return (event.position() - self._pressed_at).manhattanLength() >= QApplication.startDragDistance()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        # The release that follows is no click: the view is about to move.
        self.is_dragged = True
        self.fit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom(_ZOOM_PER_NOTCH ** (event.angleDelta().y() / 120), event.position().toTuple())
