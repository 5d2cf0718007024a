"""A few good orientations of one model, side by side. A click applies one."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QImage, QPixmap, QResizeEvent
from PySide6.QtWidgets import (
    QDialog,
    QLabel,
    QLayout,
    QSizePolicy,
    QToolButton,
    QWidget,
)

from app.document.base.events import Change
from app.document.base.worker import Post, Task, Worker
from app.document.document import Document
from app.document.tools.orienting import Offer
from app.orienting import Orientation
from app.orienting.wording import caution_of, figure_texts, figures_sentence
from app.printers import Printer
from app.ui.dialogs.messages import close_button
from app.ui.widgets import theme
from app.ui.widgets.controls import Progress, label, show_text
from app.ui.widgets.layouts import PropertyTable, column, row
from gpu_pipeline import LayerscopeError
from viewer.geometry.cameras import OrbitCamera
from viewer.rendering.device import NoAdapterError
from viewer.scene import Scene
from viewer.scene.palette import MEANINGS, Palette
from viewer.views.base import Picture
from viewer.views.model_view import ModelView

# A new search waits this long, since a model that is being edited changes many times a second.
_AT_REST_MS = 400
# The camera is below the bed, since that is where overhangs can be seen.
_CAMERA = OrbitCamera(elevation=-22.0)
_PAINTED = ("overhangs", "bridges", "islands")
_IN_DOUBT = "Some layers are open, so the figures are in doubt. Fill holes may help."
_PICTURE_SIZE = (200, 180)


class OrientationsDialog(QDialog):
    def __init__(self, document: Document, post: Post, parent: QWidget) -> None:
        super().__init__(parent)
        self._document, self._orienting = document, document.orienting
        self._drawing = Worker("drawing", post, lambda: None)
        self._view: ModelView | None = None
        self._palette: Palette | None = None
        self.cards: dict[Offer, OrientationCard] = {}
        self._cards_row = row(spacing=4)
        self.status, self.caution = label(role="muted", wrap=True), label(role="warning", wrap=True)
        # The dialog starts nearly as wide as its cards, so that it does not grow off the screen.
        self.status.setMinimumWidth(4 * _PICTURE_SIZE[0])
        self.progress = Progress(self._show_progress)
        self._legend = QLabel(textFormat=Qt.TextFormat.RichText)
        bottom = row(self._legend, None, close_button(self))
        layout = column(
            self._cards_row, self.status, self.progress, self.caution, bottom, margins=(12, 12, 12, 10)
        )
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        self._at_rest = QTimer(self, singleShot=True, interval=_AT_REST_MS)
        self._at_rest.timeout.connect(self._search_if_outdated)
        self.finished.connect(lambda: self._orienting.stop())
        document.events.listen(Change.PROJECT | Change.ACTIVITY | Change.DISPLAY, self._show)

    @property
    def settled(self) -> bool:
        return not (self._orienting.task or self._orienting.is_outdated or self._drawing.tasks)

    def ask(self) -> None:
        """Opens the dialog for the selected model."""
        self._orienting.start()
        if self._orienting.part is not None:
            self.show()
            self.raise_()
            self.activateWindow()

    def shut_down(self) -> None:
        self.reject()
        self._drawing.close()
        if self._view is not None:
            self._view.close()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """The dialog grows downward when the cards come, which on a low screen would hide its button."""
        super().resizeEvent(event)
        frame, room = self.frameGeometry(), self.screen().availableGeometry()
        if self.isVisible() and (excess := frame.bottom() - room.bottom()) > 0:
            self.move(frame.x(), max(frame.y() - excess, room.y()))

    def _show(self) -> None:
        orienting = self._orienting
        if list(self.cards) != orienting.offers:
            self._make_cards()
        if (part := orienting.part) is None:
            self.progress.show_fraction(None)
            self.hide()
            return
        self.setWindowTitle(f"Best orientation – {part.name}".replace("[*]", "[*][*]"))
        present = orienting.present
        for offer, card in self.cards.items():
            card.show_present(offer is present)
            card.show_misfit(_misfit_text(offer, self._document.project.printer))
        if self._palette is not theme.current().pictures:
            self._draw_pictures()
        if orienting.is_outdated:
            self._at_rest.start()
        self._show_texts()
        self._show_progress()

    def _show_texts(self) -> None:
        orienting, project = self._orienting, self._document.project
        status = "Trying orientations…"
        if orienting.offers:
            status = (
                "Click one to turn the model. The pictures look up through the bed. The figures are for "
                f"layers of {orienting.offers[0].orientation.layer_height:g} mm "
                f"and an overhang angle of {project.checks.limits['overhang_angle']:g}°."
            )
        self.status.setText(orienting.failure or status)
        in_doubt = any(offer.orientation.in_doubt for offer in orienting.offers)
        show_text(self.caution, _IN_DOUBT if in_doubt else None)
        self._legend.setVisible(bool(orienting.offers))

    def _show_progress(self) -> None:
        task = self._orienting.task
        self.progress.show_fraction(task.fraction if task else None)

    def _search_if_outdated(self) -> None:
        # The end of a drag is a change too, and starts the timer again.
        if self._orienting.is_outdated and self._document.edit.preview is None:
            self._orienting.search()

    def _make_cards(self) -> None:
        self._drawing.cancel_all()
        for card in self.cards.values():
            self._cards_row.removeWidget(card)
            card.hide()
            card.deleteLater()
        offers = self._orienting.offers
        self.cards = {offer: OrientationCard(offer.orientation, rank) for rank, offer in enumerate(offers)}
        self._palette = None
        for offer, card in self.cards.items():
            card.clicked.connect(partial(self._apply, offer))
            self._cards_row.addWidget(card)

    def _apply(self, offer: Offer, _checked: bool = False) -> None:
        self._orienting.apply(offer)
        # A click on the present orientation unchecks its card, and no event follows to check it again.
        self._show()

    def _draw_pictures(self) -> None:
        palette = self._palette = theme.current().pictures
        self._legend.setText(
            " &nbsp; ".join(f'<font color="{palette[kind]}">■</font> {MEANINGS[kind]}' for kind in _PAINTED)
        )
        # All pictures have one scale, so that heights can be compared.
        radius = max((offer.scene.surface.radius for offer in self.cards), default=0.0)
        for offer, card in self.cards.items():
            draw = partial(
                self._draw, replace(offer.scene, palette=palette), radius, self.devicePixelRatioF()
            )
            self._drawing.submit(offer, "Drawing", draw, card.show_picture, card.picture.setText)

    def _draw(self, scene: Scene, radius: float, pixel_ratio: float, task: Task) -> Picture:
        try:
            self._view = self._view or ModelView()
        except NoAdapterError as error:
            raise LayerscopeError("There is no graphics adapter to draw with.") from error
        camera = _CAMERA.framing(scene.surface.bounds, radius)
        return self._view.draw(scene, camera, _PICTURE_SIZE, pixel_ratio, cancel=task.cancel)


def _misfit_text(offer: Offer, printer: Printer | None) -> str | None:
    if offer.fits(printer):
        return None
    return "Fits after a quarter turn" if offer.fits(printer, spun=True) else "Too large for the printer"


class OrientationCard(QToolButton):
    """One orientation as a button, with its picture and its figures."""

    def __init__(self, orientation: Orientation, rank: int) -> None:
        super().__init__()
        self.setCheckable(True)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Minimum)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.title = label("Best" if rank == 0 else "", "heading")
        self.mark = label(role="muted")
        self.picture = label(role="muted", wrap=True)
        self.picture.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.picture.setFixedSize(*_PICTURE_SIZE)
        texts = figure_texts(orientation)
        self.figures = PropertyTable(texts)
        self.figures.show_values(texts)
        self.caution = label(role="heading")
        self.misfit = label(role="warning")
        items = row(self.title, None, self.mark), self.picture, self.figures, self.caution, self.misfit, None
        self._content = column(*items, margins=(8, 6, 8, 6), spacing=4)
        self.setLayout(self._content)
        show_text(self.caution, caution_of(orientation))
        for child in self.findChildren(QWidget):
            child.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setAccessibleName(f"{'Best: ' if rank == 0 else ''}{figures_sentence(orientation)}")

    def sizeHint(self) -> QSize:
        return self._content.sizeHint()

    def show_present(self, is_present: bool) -> None:
        self.setChecked(is_present)
        self.mark.setText("As it lies now" if is_present else "")

    def show_misfit(self, text: str | None) -> None:
        show_text(self.misfit, text)
        self.setAccessibleDescription(text or "")
        self.updateGeometry()

    def show_picture(self, picture: Picture) -> None:
        height, width, _ = picture.pixels.shape
        image = QImage(picture.pixels.data, width, height, 4 * width, QImage.Format.Format_RGBX8888)
        pixmap = QPixmap.fromImage(image.copy())
        pixmap.setDevicePixelRatio(width / _PICTURE_SIZE[0])
        self.picture.setPixmap(pixmap)
