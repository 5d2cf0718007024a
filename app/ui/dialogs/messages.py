"""Small dialogs that keep no state: a question, the list of shortcuts, and the About box."""

from collections.abc import Callable, Iterator, Mapping
from importlib.metadata import version

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QMenu, QMessageBox, QWidget

from app.ui.widgets.controls import label
from app.ui.widgets.layouts import column, form, row

_MOUSE = (
    ("Drag", "Orbit in 3D, pan in 2D"),
    ("Right drag", "Pan"),
    ("Wheel", "Zoom about the cursor"),
    ("Double-click", "Fit"),
    ("Click", "Hold a model in 3D, pick a region in 2D"),
    ("Drag a held model", "Move it, or by a handle turn or scale it"),
    ("Shift while dragging", "No snapping"),
)
_COLUMNS = (("File", "Edit", "Slice", "Help"), ("Layer", "Model"), ("View", "Mouse"))
_ROLES = QMessageBox.ButtonRole


def show_shortcuts(parent: QWidget, menus: list[QMenu]) -> None:
    sections = {menu.title().replace("&", ""): list(_shortcuts(menu)) for menu in menus} | {
        "Mouse": list(_MOUSE)
    }
    columns = row(spacing=28)
    for titles in _COLUMNS:
        items = column(spacing=8)
        for title in titles:
            items.addWidget(label(title, "heading"))
            items.addLayout(form(((keys, label(meaning)) for keys, meaning in sections[title]), spacing=2))
        items.addStretch(1)
        columns.addLayout(items)
    dialog = QDialog(parent)
    dialog.setWindowTitle("Keyboard and mouse")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    buttons = QDialogButtonBox()
    buttons.addButton("Close", QDialogButtonBox.ButtonRole.RejectRole)
    buttons.rejected.connect(dialog.reject)
    dialog.setLayout(column(columns, buttons, margins=(20, 16, 20, 14)))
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
            yield (
                action.shortcut().toString(QKeySequence.SequenceFormat.NativeText),
                action.iconText().rstrip("…"),
            )


def ask(
    window: QWidget,
    question: str,
    detail: str,
    answers: Mapping[str, Callable[[], object]],
    *,
    otherwise: str,
) -> None:
    """`answers` are by label: the safe one, and then the one that destroys. `otherwise` does nothing."""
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
