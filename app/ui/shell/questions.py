"""Questions that hold up the window but not the program, so that Ctrl-C still gets through."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

_ROLES = QMessageBox.ButtonRole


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
