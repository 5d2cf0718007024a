"""Lists the printer's saved resins, and chooses, saves, renames or deletes one."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLineEdit, QMenu, QWidget

from app.document.base.events import Change
from app.document.document import Document
from app.document.tools.resins import Resins
from app.plate.resin import Resin
from app.projects.resins import LONGEST_NAME, checked_name
from app.ui.widgets.controls import label, menu_button, plain_tip, show_text
from app.ui.widgets.inputs import ChoiceBox
from app.ui.widgets.layouts import column, holding, row
from gpu_pipeline import InputError

# No saved resin can have these names.
_DEFAULT, _UNSAVED = "none", ""
_HELP = "A resin holds the exposures, lifts, layer height, elephant foot and shrinkage for one printer"


class ResinChoice:
    """Its owner places `fields`, and `complaints`, which names the resins' files that cannot be read."""

    def __init__(self, document: Document, unfold: Callable[[], None]) -> None:
        self._resins = resins = document.printing.resins
        self.box = ChoiceBox({_DEFAULT: ""})
        self.box.setAccessibleName("Resin")
        self.box.changed.connect(self._choose)
        self.complaints = label(role="warning", wrap=True)
        menu = QMenu(self.box)
        self.save = menu.addAction("Save resin…", self._ask_to_save)
        self.rename = menu.addAction("Rename…", self._ask_to_rename)
        self.delete = menu.addAction("Delete", self._delete)
        menu.addSeparator()
        menu.addAction("Show all its settings", unfold)
        menu.aboutToShow.connect(resins.read_again)
        self.more = menu_button("content-save-outline", "Save, rename or delete the resin", menu)
        self.more.setFixedHeight(self.box.sizeHint().height())
        self.fields = holding(row((self.box, 1), self.more, spacing=2))
        document.events.listen(Change.PROJECT | Change.DISPLAY, self._show)
        self._show()

    def _choose(self, name: str) -> None:
        resins = self._resins
        # Its file may have been edited since it was listed.
        resins.read_again()
        if resin := resins.default if name == _DEFAULT else resins.named(name):
            resins.choose(resin)
        self._show()

    def _ask_to_save(self) -> None:
        NameDialog(self.box, "Save", self._resins, None, self._resins.save).open()

    def _ask_to_rename(self) -> None:
        if last := self._resins.last:
            NameDialog(self.box, "Rename", self._resins, last, partial(self._resins.rename, last)).open()

    def _delete(self) -> None:
        if last := self._resins.last:
            self._resins.delete(last)

    def _show(self) -> None:
        resins = self._resins
        current, last = resins.current, resins.last
        choices = {_DEFAULT: "Default resin"} | {one.name: one.name for one in resins.saved}
        if resins.default and current is None:
            # The word comes first, since a long name is cut short.
            choices[_UNSAVED] = f"Changed: {last.name}" if last else "Unsaved resin"
        self.box.set_choices(choices)
        self.box.show_value(current.name if current else _UNSAVED if resins.default else _DEFAULT)
        self.box.setToolTip(plain_tip(f"{self.box.currentText()}\n{_HELP}"))
        self.fields.setEnabled(resins.default is not None)
        for action in (self.rename, self.delete):
            action.setEnabled(last is not None)
        show_text(self.complaints, "\n".join(resins.complaints))


class NameDialog(QDialog):
    """Asks for a resin's name, and says so if another would be replaced."""

    def __init__(
        self, parent: QWidget, verb: str, resins: Resins, renamed: Resin | None, named: Callable[[str], None]
    ) -> None:
        super().__init__(parent.window())
        self._verb, self._resins, self._renamed = verb, resins, renamed
        self.setWindowTitle(f"{verb} resin")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.name = QLineEdit(resins.last.name if resins.last else "", maxLength=LONGEST_NAME)
        self.name.setAccessibleName("Name")
        self.name.setPlaceholderText("Name")
        self.name.setMinimumWidth(320)
        self.name.selectAll()
        self.note = label(role="muted", wrap=True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.button = buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        self.button.setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.accepted.connect(lambda: named(checked_name(self.name.text())))
        self.name.textChanged.connect(self._show)
        self.note.setMinimumHeight(2 * self.note.fontMetrics().lineSpacing())
        self.setLayout(column(self.name, self.note, buttons, margins=(16, 14, 16, 12)))
        self._show()

    def _show(self) -> None:
        text, other = self.name.text(), self._resins.named(self.name.text())
        replaces = other is not None and other != self._renamed
        self.button.setText("Replace" if replaces else self._verb)
        self.button.setEnabled(True)
        self.note.setText(f"This replaces the saved {other.name}." if other and replaces else f"{_HELP}.")
        try:
            checked_name(text)
        except InputError as error:
            self.button.setEnabled(False)
            if text.strip():
                self.note.setText(str(error))
