"""One orientation as a button: its picture and its figures."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QSizePolicy, QToolButton, QWidget

from app.orienting import Orientation
from app.orienting.wording import caution_of, figure_texts, figures_sentence
from app.ui.widgets.controls import label, show_text
from app.ui.widgets.layouts import column, row
from app.ui.widgets.property_table import PropertyTable
from viewer.views.base import Picture

PICTURE_SIZE = (200, 180)


class OrientationCard(QToolButton):
    def __init__(self, orientation: Orientation, rank: int) -> None:
        super().__init__()
        self.setCheckable(True)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Minimum)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.title = label("Best" if rank == 0 else "", "heading")
        self.mark = label(role="muted")
        self.picture = label(role="muted", wrap=True)
        self.picture.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.picture.setFixedSize(*PICTURE_SIZE)
        texts = figure_texts(orientation)
        self.figures = PropertyTable(texts)
        self.figures.show_values(texts)
        self.caution = label(role="heading")
        self.misfit = label(role="warning")
        heading = row(self.title, None, self.mark)
        self._content = column(
            heading,
            self.picture,
            self.figures,
            self.caution,
            self.misfit,
            None,
            margins=(8, 6, 8, 6),
            spacing=4,
        )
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
        pixmap.setDevicePixelRatio(width / PICTURE_SIZE[0])
        self.picture.setPixmap(pixmap)
