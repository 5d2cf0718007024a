"""Holes placed by hand, and a summary of hollowing and draining."""

from functools import partial

from PySide6.QtWidgets import QMenu

from app.document.base.events import Change
from app.document.document import Document
from app.document.results.slicing import ShownSlice
from app.plate.marks import mouths_of
from app.printers.drain_account import drain_account
from app.ui.widgets.controls import label, show_text, small_button, word_menu
from app.ui.widgets.inputs import NumberBox
from app.ui.widgets.layouts import column, form, holding, row
from app.wording import counted, millilitres

_MOST_LISTED = 10
# Nearly every cavity leaves a few specks solid. Below this volume only the menu lists them.
_LEAST_TOLD_MM3 = 10


class DrainingFields:
    """The settings panel places `by_hand` and `account`."""

    def __init__(self, document: Document) -> None:
        self._document = document
        tip = "The diameter of the next hole that you place, or that drains one trap or cup"
        self.diameter = NumberBox(0.1, 100, 0.5, " mm", decimals=2, tip=tip)
        self.diameter.setAccessibleName("Diameter of a hole placed by hand")
        self.diameter.show_value(document.draining.diameter)
        self.diameter.changed.connect(lambda mm: setattr(document.draining, "diameter", mm))
        tip = "Remove all holes placed by hand, and all cures"
        self.clear = small_button("Remove", document.draining.clear, tip)
        self.marks, self.saving = label(role="muted", wrap=True), label(wrap=True)
        self.listing = QMenu()
        self.listing.aboutToShow.connect(self._list)
        tip = "List what was drilled, filled or left solid, and go there"
        self.list_button = word_menu("List", tip, self.listing)
        self.listing.setParent(self.list_button, self.listing.windowFlags())
        self.tools = row(spacing=1)
        buttons = row(self.tools, None, self.clear, self.list_button, spacing=1)
        self.by_hand = holding(column(form([("Drill by hand", self.diameter)]), buttons, spacing=2))
        self.account = holding(column(self.saving, self.marks, spacing=2))
        document.events.listen(Change.PROJECT | Change.RESULT, self._show)
        self._show()

    def _show(self) -> None:
        (holes, cures), result = self._document.draining.counts, self._document.result
        texts = [counted(count, noun) for count, noun in ((holes, "hole"), (cures, "cure")) if count]
        show_text(self.marks, ", ".join(texts))
        self.clear.setEnabled(bool(texts))
        show_text(self.saving, _account(result) if result else None)
        self.list_button.setEnabled(bool(result and any(drain_account(result.stack, 0))))

    def _list(self) -> None:
        self.listing.clear()
        result = self._document.result
        for group in drain_account(result.stack, _MOST_LISTED) if result else ():
            self.listing.addSeparator()
            self.listing.addAction(f"{group.title}: {group.total}").setEnabled(False)
            for entry in group.entries:
                self.listing.addAction(entry.words, partial(self._document.cursor.go_to_height, entry.height))
            if group.unlisted:
                self.listing.addAction(f"and {group.unlisted:,} more in the JSON report").setEnabled(False)


def _account(result: ShownSlice) -> str:
    stack, lines = result.stack, []
    if saved := stack.hollowed_volume:
        share = saved / (stack.volume - stack.filled_volume + saved)
        lines.append(f"Hollowing saves {millilitres(saved)}, or {share:.0%}.")
    if stack.filled_volume:
        lines.append(f"Filling takes {millilitres(stack.filled_volume)}.")
    if (solid := sum(one.volume for one in stack.left_solid)) >= _LEAST_TOLD_MM3:
        lines.append(f"No hole reaches {millilitres(solid)}, which stays solid.")
    if stack.drilled:
        lines.append(f"{counted(len(stack.drilled), 'hole').capitalize()} drilled.")
    if left_out := sum(not mouth.is_drilled for mouth in mouths_of(stack)):
        lines.append(f"{counted(left_out, 'hole').capitalize()} could not be drilled.")
    return "\n".join(lines)
