"""The Model menu: the commands that place, shape and drain the models, and those for a kit."""

from collections.abc import Callable
from functools import partial
from itertools import product

from PySide6.QtWidgets import QMenu

from app.document.document import Document
from app.plate.part import SHAPES
from app.ui.shell.keys import REMOVE_KEYS
from app.ui.shell.menus import Menus
from app.ui.views.model_area import Tool
from app.ui.views.split_view import SplitView

_CURES = ("fill", "drain")
_SHAPE_ICONS = {"box": "cube-outline", "cylinder": "cylinder"}
_FOR_THE_SELECTED = ("drop", "mirror_x", "mirror_y", "mirror_z", "duplicate", "remove")
_FIRST_SPREAD = 0.5


class ModelMenu:
    def __init__(
        self, menus: Menus, document: Document, views: SplitView, orient: Callable[[], None]
    ) -> None:
        self._menus, self._document, self._views = menus, document, views
        menu, add, on_selected = menus.begin("&Model"), menus.add, self._on_selected
        tip = "Lay a model flat: click the face that is to lie on the bed"
        self._add_tool("lay_flat", "&Lay on a face", "Ctrl+L", "cursor-default-click-outline", tip)
        add(
            "orient",
            "Best &orientation…",
            orient,
            "O",
            "auto-fix",
            "Find the best ways up for the selected model",
        )
        add("drop", "Drop to the &bed", on_selected(document.transform.drop), "D", "arrow-collapse-down")
        add(
            "duplicate",
            "&Duplicate",
            on_selected(document.transform.duplicate),
            "Ctrl+D",
            "content-duplicate",
        )
        add("remove", "&Remove", on_selected(document.edit.remove_part), REMOVE_KEYS, "trash-can-outline")
        tip = "Lay the models side by side, and level"
        add("arrange", "&Arrange the models", document.transform.arrange, "A", "view-grid-outline", tip)
        add("fill_holes", "&Fill holes", document.edit.fill_holes, icon="bandage")
        menu.addSeparator()

        self.mirrors = menus.menu = menu.addMenu("&Mirror")
        for number, axis in enumerate("XYZ"):
            mirror = on_selected(partial(document.transform.mirror, plate_axis=number))
            add(f"mirror_{axis.lower()}", f"Along &{axis}", mirror)

        self.shapes = menus.menu = menu.addMenu("Add a &shape")
        for negative, shape in product((False, True), SHAPES):
            name, title = (f"negative_{shape}", "Cut out a") if negative else (shape, "Add a")
            make = partial(document.transform.add_shape, shape, negative=negative)
            add(name, f"{title} {shape}", make, icon=_SHAPE_ICONS[shape])

        menus.menu = menu.addMenu("Drai&n")
        tip = "Click the part to drill a drain hole, or a hole to remove it"
        self._add_tool("drill", "&Place holes", "Ctrl+J", "screw-lag", tip)
        for action in _CURES:
            add(action, f"&{action.capitalize()} the selected trap or cup", partial(self._cure, action))
        add("undrill", "&Remove holes and cures", document.draining.clear)

    def show_availability(self) -> None:
        menus, document = self._menus, self._document
        for name, available in {
            **dict.fromkeys(_FOR_THE_SELECTED, document.edit.selected is not None),
            **{tool: bool(document.result) or menus[tool].isChecked() for tool in ("lay_flat", "drill")},
            **dict.fromkeys(_CURES, document.problems.is_curable(document.problems.selected)),
            "undrill": any(document.draining.counts),
            "orient": document.orienting.can_start,
            "arrange": document.transform.can_arrange,
            "fill_holes": document.problems.can_fill_holes,
        }.items():
            menus[name].setEnabled(available)

    def _add_tool(self, tool: Tool, title: str, keys: str, icon: str, tip: str) -> None:
        switch = self._menus.add_switch(tool, title, partial(self._views.use_tool, tool), keys, icon, tip)
        self._views.model.tool_changed.connect(lambda chosen: switch.setChecked(chosen == tool))

    def _cure(self, action: str) -> None:
        self._document.draining.cure(self._document.problems.selected, action)

    def _on_selected(self, run: Callable[[int], None]) -> Callable[[], None]:
        def run_on_selected() -> None:
            if part := self._document.edit.selected:
                run(part.key)

        return run_on_selected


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
