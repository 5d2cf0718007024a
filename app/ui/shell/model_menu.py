"""The Model menu: the commands that place, shape and drain the models, and those for a kit."""

from collections.abc import Callable
from functools import partial
from itertools import product

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QMenu

from app.document.document import Document
from app.plate.part import SHAPES
from app.ui.panels.part_list import PartList
from app.ui.shell.keys import REMOVE_KEYS
from app.ui.shell.menus import Menus
from app.ui.views.model_area import Tool
from app.ui.views.split_view import SplitView
from app.ui.views.support_tool import SUPPORT_TOOLS

_CURES = ("fill", "drain")
_SHAPE_ICONS = {"box": "cube-outline", "cylinder": "cylinder"}
_FIRST_SPREAD, _MOST_COPIES = 0.5, 1000
_IN_CONTEXT = (
    ("duplicate", "copies", "hide", "remove"),
    ("lay_flat", "orient", "drop", "Mirror"),
    ("group", "ungroup", "split"),
    ("select_all", "arrange", "Add a shape"),
)


def add_model_menu(menus: Menus, document: Document, views: SplitView, orient: Callable[[], None]) -> None:
    def add_tool(tool: Tool, title: str, keys: str, icon: str, tip: str) -> None:
        switch = menus.add_switch(tool, title, partial(views.use_tool, tool), keys, icon, tip)
        views.model.tool_changed.connect(lambda chosen: switch.setChecked(chosen == tool))
        menus.enable(tool, when=lambda: document.result or switch.isChecked())

    def add_for_selected(name: str, title: str, run: Callable[[int], object], *keys_icon: str) -> None:
        add(name, title, lambda: edit.selected and run(edit.selected.key), *keys_icon)
        menus.enable(name, when=lambda: edit.selected)

    def hide_or_show() -> None:
        if part := edit.selected:
            transform.show(part.key, not any(one.visible for one in edit.selected_parts or [part]))

    def ask_for_copies(key: int) -> None:
        dialog = QInputDialog(menus.window)
        dialog.setWindowTitle("Make copies")
        dialog.setLabelText("How many of each, in all?")
        dialog.setInputMode(QInputDialog.InputMode.IntInput)
        dialog.setIntRange(2, _MOST_COPIES)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.intValueSelected.connect(partial(arranging.copy, key))
        dialog.open()

    def cure(action: str) -> None:
        document.draining.cure(problems.selected, action)

    menu, add = menus.begin("&Model"), menus.add
    edit, transform, problems = document.edit, document.transform, document.problems
    arranging, supporting = document.arranging, document.supporting
    tip = "Lay a model flat: click the face that is to lie on the bed"
    add_tool("lay_flat", "&Lay on a face", "Ctrl+L", "cursor-default-click-outline", tip)
    add(
        "orient",
        "Best &orientation…",
        orient,
        "O",
        "auto-fix",
        "Find the best ways up for the selected model",
    )
    add_for_selected("drop", "Drop to the &bed", transform.drop, "D", "arrow-collapse-down")
    add_for_selected("duplicate", "&Duplicate", transform.duplicate, "Ctrl+D", "content-duplicate")
    add_for_selected("copies", "Make &copies…", ask_for_copies, "Ctrl+Shift+D")
    add_for_selected("remove", "&Remove", edit.remove_part, REMOVE_KEYS, "trash-can-outline")
    add("hide", "&Hide or show", hide_or_show, "Shift+H", "eye-off-outline")
    menu.addSeparator()
    add("select_all", "S&elect all", transform.select_all, "Ctrl+A")
    add("group", "&Group", transform.group, "Ctrl+G", "group")
    add("ungroup", "&Ungroup", transform.ungroup, "Ctrl+Shift+G", "ungroup")
    add_for_selected("split", "S&plit into bodies", arranging.split, "", "call-split")
    tip = "Lay the models side by side on the bed, and on the printer's screen if there is one"
    add("arrange", "&Arrange the models", arranging.arrange, "A", "view-grid-outline", tip)
    add("centre", "Ce&ntre on the screen", arranging.centre, icon="image-filter-center-focus")
    add("fill_holes", "&Fill holes", edit.fill_holes, icon="bandage")
    menu.addSeparator()
    menus.enable("orient", when=lambda: document.orienting.can_start)
    menus.enable("centre", when=lambda: document.project.printer and document.project.screen)
    menus.enable("hide", when=lambda: edit.selected)
    menus.enable("select_all", when=lambda: document.project.listed)
    menus.enable("group", when=lambda: transform.can_group)
    menus.enable("ungroup", when=lambda: transform.can_ungroup)
    menus.enable("arrange", when=lambda: arranging.can_arrange)
    menus.enable("fill_holes", when=lambda: problems.can_fill_holes)

    menus.begin("&Mirror", menu)
    for number, axis in enumerate("XYZ"):
        mirror = partial(transform.mirror, plate_axis=number)
        add_for_selected(f"mirror_{axis.lower()}", f"Along &{axis}", mirror)

    menus.begin("Add a &shape", menu)
    for negative, shape in product((False, True), SHAPES):
        name, title = (f"negative_{shape}", "Cut out a") if negative else (shape, "Add a")
        make = partial(transform.add_shape, shape, negative=negative)
        add(name, f"{title} {shape}", make, icon=_SHAPE_ICONS[shape])

    menus.begin("Dra&in", menu)
    tip = "Click the part to drill a drain hole, or a hole to remove it"
    add_tool("drill", "&Place holes", "Ctrl+J", "screw-lag", tip)
    for action in _CURES:
        add(action, f"&{action.capitalize()} the selected trap or cup", partial(cure, action))
    add("undrill", "&Remove holes and cures", document.draining.clear)
    menus.enable(*_CURES, when=lambda: "fill" in problems.cures_of(problems.selected))
    menus.enable("undrill", when=lambda: any(document.draining.counts))

    menus.begin("Suppor&ts", menu)
    add_tool("tips", "Edit &tips", "Ctrl+U", "", "Add, move, resize and remove the tips of supports")
    add_tool(
        "keep_free", "&Keep faces free", "Ctrl+Shift+U", "", "Mark faces that no automatic tip may touch"
    )
    add("remove_tip", "&Remove the tip", lambda: supporting.remove(supporting.selected))
    add("support", "&Support the selected problem", lambda: supporting.support(problems.selected))
    add("clear_supports", "&Clear all edits", supporting.clear)
    menus.enable("remove_tip", when=lambda: supporting.selected)
    menus.enable("support", when=lambda: "support" in problems.cures_of(problems.selected))
    menus.enable("clear_supports", when=lambda: supporting.has_edits)

    menus.begin("&Kit", menu)
    _add_kit_commands(menus, document, views)
    _share_remove_keys(menus, views)
    _add_context_menu(menus, views)


def _share_remove_keys(menus: Menus, views: SplitView) -> None:
    """Wherever the focus is, a key that was meant for a pin or a tip must not remove the model."""

    def hand_over() -> None:
        is_on_supports = views.model.tool in SUPPORT_TOOLS
        owner = "remove_tip" if is_on_supports else "remove_pin" if views.layer.pins.is_on else "remove"
        for name in ("remove", "remove_pin", "remove_tip"):
            menus[name].setShortcuts(keys if name == owner else [])

    keys = menus["remove"].shortcuts()
    views.layer.tool_changed.connect(hand_over)
    views.model.tool_changed.connect(hand_over)


def _add_context_menu(menus: Menus, views: SplitView) -> None:
    menu = menus.menus["Context"] = QMenu(menus.window)
    for section in _IN_CONTEXT:
        menu.addSeparator()
        for name in section:
            menu.addAction(menus.menus[name].menuAction() if name in menus.menus else menus[name])
    views.model.menu_wanted.connect(lambda place: menu.popup(place))
    for parts in menus.window.findChildren(PartList):
        parts.menu_wanted.connect(lambda place: menu.popup(place))


def _add_kit_commands(menus: Menus, document: Document, views: SplitView) -> None:
    def explode(is_on: bool) -> None:
        if is_on:
            views.reveal("model")
        document.kit_selection.explode(_FIRST_SPREAD * is_on)

    def edit_pins(is_on: bool) -> None:
        if is_on:
            views.reveal("layer")
        views.layer.use_tool(pinning=is_on)

    def show_kit() -> None:
        options = document.project.kit
        has_pins = bool(options and options.pins)
        if pins.is_on and not has_pins:
            views.layer.use_tool()
        menus["kit"].setChecked(options is not None)
        menus["explode"].setEnabled(options is not None)
        menus["explode"].setChecked(document.kit_selection.spread > 0)
        menus["pins"].setEnabled(has_pins)
        menus["restore_pins"].setEnabled(bool(options and options.has_pin_edits))

    def show_tool() -> None:
        menus["pins"].setChecked(pins.is_on)
        menus["remove_pin"].setEnabled(pins.is_on)

    pins = views.layer.pins
    menus.add_switch("kit", "&Make a kit to cut", document.kit_edit.switch)
    menus.add_switch("explode", "Pull &apart", explode, "X", "arrow-split-horizontal", "Pull the kit apart")
    tip = "Add, move and remove pins, once they have a diameter"
    menus.add_switch("pins", "Edit &pins", edit_pins, "I", "pin-outline", tip)
    menus.add("remove_pin", "&Remove the pin", pins.remove_selected)
    menus.add("restore_pins", "Restore the a&utomatic pins", document.kit_edit.restore_pins)
    menus.follow(show_kit)
    views.layer.tool_changed.connect(show_tool)
    show_tool()
