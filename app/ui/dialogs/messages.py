"""Small dialogs that keep no state: a question, a file to save, the shortcuts, and the About box."""

from collections.abc import Callable, Iterator, Mapping
from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QMenu, QMessageBox, QWidget

from app.ui.widgets.controls import label
from app.ui.widgets.layouts import column, extend, form, row

_MOUSE = (
    ("Drag", "Orbit in 3D, pan in 2D"),
    ("Right drag", "Pan"),
    ("Wheel", "Zoom about the cursor"),
    ("Double-click", "Fit"),
    ("Click", "Select a model in 3D, pick a region in 2D"),
    ("Ctrl or Shift and click", "Select several models"),
    ("Right click", "The commands for the selection"),
    ("Drag a selected model", "Move it, or by a handle turn or scale it"),
    ("Shift while dragging", "No snapping"),
)
_COLUMNS = (("File", "Edit", "Slice", "Help"), ("Layer", "Model"), ("View", "Mouse"))
_ROLES = QMessageBox.ButtonRole


def close_button(dialog: QDialog, text: str = "Close") -> QDialogButtonBox:
    buttons = QDialogButtonBox()
    buttons.addButton(text, QDialogButtonBox.ButtonRole.RejectRole)
    buttons.rejected.connect(dialog.reject)
    return buttons


def show_shortcuts(parent: QWidget, menus: Mapping[str, QMenu]) -> None:
    """The list is made from the menus themselves, so it cannot fall out of date."""
    sections = {title: list(_shortcuts(menu)) for title, menu in menus.items()}
    sections["Mouse"] = list(_MOUSE)
    columns = row(spacing=28)
    for titles in _COLUMNS:
        items = column(spacing=8)
        for title in titles:
            rows = form(((keys, label(meaning)) for keys, meaning in sections[title]), spacing=2)
            extend(items, label(title, "heading"), rows)
        columns.addLayout(extend(items, None))
    dialog = QDialog(parent)
    dialog.setWindowTitle("Keyboard and mouse")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setLayout(column(columns, close_button(dialog), margins=(20, 16, 20, 14)))
    dialog.open()


def show_about(parent: QWidget) -> None:
    text = (
        f"Layerscope {version('layerscope')}\n\nSlices 3D models exactly on the GPU, and shows every layer."
    )
    box = QMessageBox(QMessageBox.Icon.NoIcon, "About Layerscope", text, parent=parent)
    box.setIconPixmap(parent.windowIcon().pixmap(56, 56))
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()


def _shortcuts(menu: QMenu) -> Iterator[tuple[str, str]]:
    submenus = {child.menuAction(): child for child in menu.findChildren(QMenu)}
    for action in menu.actions():
        if action in submenus:
            yield from _shortcuts(submenus[action])
        elif not action.shortcut().isEmpty():
            keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            yield keys, action.iconText().rstrip("…")


def ask(
    window: QWidget,
    question: str,
    detail: str,
    answers: Mapping[str, Callable[[], object]],
    *,
    otherwise: str = "Cancel",
) -> None:
    """Holds up the window but not the program, so that Ctrl-C still gets through.

    `answers` are by label: first the safe one, then the one that destroys. `otherwise` does nothing.
    """
    box = QMessageBox(QMessageBox.Icon.Question, "Layerscope", question, parent=window)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setInformativeText(detail)
    roles = (_ROLES.AcceptRole, _ROLES.DestructiveRole)
    buttons = {box.addButton(text, role): answers[text] for text, role in zip(answers, roles, strict=True)}
    box.setDefaultButton(next(iter(buttons)))
    box.setEscapeButton(box.addButton(otherwise, _ROLES.RejectRole))

    def finished() -> None:
        box.deleteLater()
        for button, answer in buttons.items():
            if button is box.clickedButton():
                answer()

    box.finished.connect(finished)
    box.open()


def ask_where_to_save(
    window: QWidget, title: str, suggested: str, endings: Mapping[str, str], chosen: Callable[[Path], None]
) -> None:
    """`endings` has the extension for each of the dialog's filters."""
    dialog = QFileDialog(window, title, suggested, ";;".join(endings))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(next(iter(endings.values())))
    dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(endings[kind]))
    dialog.fileSelected.connect(lambda name: chosen(Path(name)))
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
