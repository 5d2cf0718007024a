"""A few good orientations of one model, beside the 3D view. A click applies one."""

from dataclasses import replace
from functools import partial
from typing import Protocol, cast

from PySide6.QtCore import QPoint, QRect, QSize, Qt, QTimer
from PySide6.QtGui import QImage, QPixmap, QResizeEvent
from PySide6.QtWidgets import (
    QDialog,
    QGridLayout,
    QLabel,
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
from app.ui.dialogs.placing import place_beside
from app.ui.widgets import theme
from app.ui.widgets.controls import Progress, label, show_text
from app.ui.widgets.layouts import PropertyTable, column, holding, row, scrolling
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
_PICTURE_SIZE = (130, 150)
_CARD_WIDTH, _BESIDE_CARDS = 320, 44
_LEAST_SIZE, _BEST_SIZE = QSize(_CARD_WIDTH + _BESIDE_CARDS, 280), QSize(2 * _CARD_WIDTH + _BESIDE_CARDS, 500)


class _Views(Protocol):
    model: QWidget


class _Window(Protocol):
    views: _Views


class OrientationsDialog(QDialog):
    def __init__(self, document: Document, post: Post, parent: QWidget) -> None:
        super().__init__(parent)
        self._document, self._orienting = document, document.orienting
        self._window = cast(_Window, parent)
        self._drawing = Worker("drawing", post, lambda: None)
        self._view: ModelView | None = None
        self._palette: Palette | None = None
        self.cards: dict[Offer, OrientationCard] = {}
        self._grid = QGridLayout()
        self._grid.setSpacing(4)
        self.status, self.caution = label(role="muted", wrap=True), label(role="warning", wrap=True)
        self.progress = Progress(self._show_progress)
        self._legend = QLabel(textFormat=Qt.TextFormat.RichText)
        bottom = row(self._legend, None, close_button(self))
        cards = scrolling(holding(column(self._grid, None)))
        self.setLayout(
            column((cards, 1), self.status, self.progress, self.caution, bottom, margins=(10, 10, 10, 10))
        )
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
            if not self.isVisible():
                self._leave_model_in_sight()
            self.show()
            self.raise_()
            self.activateWindow()

    def shut_down(self) -> None:
        self.reject()
        self._drawing.close()
        if self._view is not None:
            self._view.close()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._lay_cards_out()

    def _leave_model_in_sight(self) -> None:
        view = self._window.views.model
        seen = QRect(view.mapToGlobal(QPoint()), view.size())
        self.setGeometry(place_beside(seen, view.screen().availableGeometry(), _LEAST_SIZE, _BEST_SIZE))

    def _lay_cards_out(self) -> None:
        columns = max((self.width() - _BESIDE_CARDS) // _CARD_WIDTH, 1)
        for number, card in enumerate(self.cards.values()):
            self._grid.removeWidget(card)
            self._grid.addWidget(card, *divmod(number, columns))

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
            self._grid.removeWidget(card)
            card.hide()
            card.deleteLater()
        offers = self._orienting.offers
        self.cards = {offer: OrientationCard(offer.orientation, rank) for rank, offer in enumerate(offers)}
        self._palette = None
        for offer, card in self.cards.items():
            card.clicked.connect(partial(self._apply, offer))
        self._lay_cards_out()

    def _apply(self, offer: Offer, _checked: bool = False) -> None:
        self._orienting.apply(offer)
        # A click on the present orientation unchecks its card, and no event follows to check it again.
        self._show()

    def _draw_pictures(self) -> None:
        palette = self._palette = theme.current().pictures
        kinds = [*_PAINTED, *["supports"] * any(offer.orientation.tips for offer in self.cards)]
        self._legend.setText(
            " &nbsp; ".join(f'<font color="{palette[kind]}">■</font> {MEANINGS[kind]}' for kind in kinds)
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
        # Down to the bed, where a raised part has its raft.
        bounds = scene.surface.bounds.copy()
        lift, bounds[0, 2] = bounds[0, 2], 0
        camera = _CAMERA.framing(bounds, radius + lift / 2)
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
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Minimum)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.title = label("Best" if rank == 0 else f"No. {rank + 1}", "heading")
        self.mark = label(role="muted")
        self.picture = label(role="muted", wrap=True)
        self.picture.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.picture.setFixedSize(*_PICTURE_SIZE)
        texts = figure_texts(orientation)
        self.figures = PropertyTable(texts)
        self.figures.show_values(texts)
        self.caution = label(role="heading")
        self.misfit = label(role="warning")
        words = column(
            row(self.title, self.mark, None), self.figures, self.caution, self.misfit, None, spacing=2
        )
        self._content = row(column(self.picture, None), words, margins=(6, 6, 2, 6), spacing=8)
        self.setLayout(self._content)
        show_text(self.caution, caution_of(orientation))
        for child in self.findChildren(QWidget):
            child.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setAccessibleName(f"{'Best: ' if rank == 0 else ''}{figures_sentence(orientation)}")

    def sizeHint(self) -> QSize:
        return QSize(_CARD_WIDTH, self._content.totalHeightForWidth(_CARD_WIDTH))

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
