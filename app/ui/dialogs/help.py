"""The manual, and the report of the last unexpected error."""

import re
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QFontDatabase, QGuiApplication, QImage, QTextDocument
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QTextBrowser, QWidget

import resources
from app.error_report import report_path, report_text
from app.ui.dialogs.messages import close_button
from app.ui.widgets.controls import label, text_button
from app.ui.widgets.layouts import column, row

_PACKAGED = Path(resources.__file__).with_name("manual")
# A wheel has a copy of the manual, and a checkout has the original.
MANUAL = _PACKAGED if _PACKAGED.is_dir() else _PACKAGED.parents[1]
_SIZE, _PICTURE_WIDTH = (920, 680), 840


class ManualPages(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.document().setDocumentMargin(16)
        self.anchorClicked.connect(self.follow)

    def show_contents(self) -> None:
        self.follow(QUrl.fromLocalFile(MANUAL / "README.md").resolved(QUrl("#manual")))

    def follow(self, link: QUrl) -> None:
        target = self.source().resolved(link)
        if target.isLocalFile() and target.path().endswith(".md"):
            self.setSource(target)
            self._go_to_heading(target)
        else:
            QDesktopServices.openUrl(target)

    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        if kind == QTextDocument.ResourceType.MarkdownResource.value:
            page = super().loadResource(kind, name)
            return page and _with_plain_bars(bytes(page.data()).decode("utf-8", "replace"))
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return super().loadResource(kind, name)
        picture = QImage(self.document().baseUrl().resolved(QUrl(name)).toLocalFile())
        smooth = Qt.TransformationMode.SmoothTransformation
        return picture.scaledToWidth(_PICTURE_WIDTH, smooth) if picture.width() > _PICTURE_WIDTH else picture

    def _go_to_heading(self, source: QUrl) -> None:
        """Qt gives the headings of Markdown no anchors."""
        block = self.document().begin()
        while source.fragment() and block.isValid():
            slug = re.sub(r"[^\w -]", "", block.text().lower()).replace(" ", "-")
            if block.blockFormat().headingLevel() and slug == source.fragment():
                top = self.document().documentLayout().blockBoundingRect(block).top()
                self.verticalScrollBar().setValue(round(top))
                return
            block = block.next()


def _with_plain_bars(markdown: str) -> str:
    """GitHub needs a bar in a table's code to be escaped. Qt does not, and would show the backslash."""

    def in_row(found: re.Match[str]) -> str:
        return re.sub(r"`[^`]*`", lambda code: code[0].replace(r"\|", "|"), found[0])

    return re.sub(r"(?m)^\|.*", in_row, markdown)


def show_manual(parent: QWidget) -> None:
    """It stays open beside the window."""
    dialog, pages = _dialog(parent, "Layerscope's manual"), ManualPages()
    back = text_button("Back", pages.backward)
    pages.backwardAvailable.connect(back.setEnabled)
    buttons = row(back, text_button("Contents", pages.show_contents), None, close_button(dialog))
    dialog.setLayout(column(pages, buttons, margins=(10, 10, 10, 10)))
    dialog.show()
    pages.show_contents()


def show_error_report(parent: QWidget) -> None:
    """With no error so far, it gives the versions and adapters, which any report of a fault needs."""
    try:
        text = report_path().read_text("utf-8", "replace")
        about = f"This is the last unexpected error, from {report_path()}. Attach it to a bug report."
    except OSError:
        text = report_text("")
        about = "No unexpected error is on record. If you report a fault, include these versions."
    dialog, page = _dialog(parent, "Error report"), QPlainTextEdit(text, readOnly=True)
    page.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
    copy = text_button("Copy", lambda: QGuiApplication.clipboard().setText(text))
    advice = label(f"{about} The text holds no model, and is not sent anywhere.", wrap=True)
    dialog.setLayout(column(advice, page, row(copy, None, close_button(dialog)), margins=(10, 10, 10, 10)))
    dialog.open()


def _dialog(parent: QWidget, title: str) -> QDialog:
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.resize(*_SIZE)
    return dialog
