"""The preview and the settings of a printer file that is open."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QLabel, QWidget

from app.document.base.events import Change
from app.document.document import Document
from app.job.print_file import LABELS, described
from app.plate.print_file import PrintFile
from app.ui.widgets.layouts import PropertyTable, column

_PREVIEW_SIZE = (190, 140)


class PrintFileFacts(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._shown: PrintFile | None = None
        self.preview, self.facts = QLabel(alignment=Qt.AlignmentFlag.AlignCenter), PropertyTable(LABELS)
        self.preview.setAccessibleName("The file's preview")
        self.preview.setToolTip("The picture that the printer shows. It need not match the layers")
        self.setLayout(column(self.preview, self.facts))
        document.events.listen(Change.PROJECT | Change.RESULT, self._show)

    def _show(self) -> None:
        # While a file that has changed is decoded, or if it cannot be, the facts stay with the layers.
        result, project = self._document.result, self._document.project
        last, self._shown = self._shown, (result.job.project if result else project).print_file
        if (file := self._shown) is None or file is last:
            return
        self.facts.show_values(dict(described(file)))
        self.preview.setVisible(file.preview is not None)
        if file.preview is not None:
            (height, width, _), pixels = file.preview.shape, file.preview.tobytes()
            image = QImage(pixels, width, height, 3 * width, QImage.Format.Format_RGB888)
            modes = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
            self.preview.setPixmap(QPixmap.fromImage(image).scaled(*_PREVIEW_SIZE, *modes))
