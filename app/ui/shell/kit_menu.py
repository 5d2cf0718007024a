"""The commands for a kit."""

from PySide6.QtWidgets import QMenu

from app.document.document import Document
from app.ui.shell.menus import Menus
from app.ui.views.split_view import SplitView

_FIRST_SPREAD = 0.5


class KitMenu:
    def __init__(self, menus: Menus, parent: QMenu, document: Document, views: SplitView) -> None:
        self._menus, self._document, self._views = menus, document, views
        menus.menu = parent.addMenu("&Kit")
        menus.add_switch("kit", "&Make a kit to cut", document.kit_edit.switch, "", "", "")
        self._remove_keys = menus["remove"].shortcuts()
        menus.add_switch(
            "explode", "Pull &apart", self._explode, "X", "arrow-split-horizontal", "Pull the kit apart"
        )
        tip = "Add, move and remove pins, once they have a diameter"
        menus.add_switch("pins", "Edit &pins", self._edit_pins, "I", "pin-outline", tip)
        menus.add("remove_pin", "&Remove the pin", views.layer.pins.remove_selected)
        menus.add("restore_pins", "Restore the a&utomatic pins", document.kit_edit.restore_pins)
        views.layer.tool_changed.connect(self._show_tool)
        self._show_tool()

    def show_availability(self) -> None:
        menus, options = self._menus, self._document.project.kit
        has_pins = bool(options and options.pins)
        if self._views.layer.pins.is_on and not has_pins:
            self._views.layer.set_pinning(False)
        menus["kit"].setChecked(options is not None)
        menus["explode"].setEnabled(options is not None)
        menus["explode"].setChecked(self._document.kit_selection.spread > 0)
        menus["pins"].setEnabled(has_pins)
        menus["restore_pins"].setEnabled(bool(options and options.has_pin_edits))

    def _explode(self, is_on: bool) -> None:
        if is_on and self._views.filling != "model":
            self._views.fill_with(None)
        self._document.kit_selection.explode(_FIRST_SPREAD * is_on)

    def _edit_pins(self, is_on: bool) -> None:
        if is_on and self._views.filling != "layer":
            self._views.fill_with(None)
        self._views.layer.set_pinning(is_on)

    def _show_tool(self) -> None:
        menus, layer = self._menus, self._views.layer
        menus["pins"].setChecked(layer.pins.is_on)
        menus["measure"].setChecked(layer.is_measuring)
        menus["remove_pin"].setEnabled(layer.pins.is_on)
        # Wherever the focus is, a key that was meant for a pin must not remove the model.
        for name, has_keys in (("remove", not layer.pins.is_on), ("remove_pin", layer.pins.is_on)):
            menus[name].setShortcuts(self._remove_keys if has_keys else [])
