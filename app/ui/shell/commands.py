"""The commands of every menu but Model: their keys and icons, and when each is available."""

import sys
from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu

from app.document.base.events import Change
from app.document.base.notices import Notice, Notices
from app.document.document import Document
from app.document.preferences import THEMES
from app.document.scene import QUANTITIES
from app.ui.desktop_entry import install_desktop_entry
from app.ui.dialogs.help import show_error_report, show_manual
from app.ui.dialogs.messages import show_about, show_shortcuts
from app.ui.panels.jobs import JOBS, JobChoice
from app.ui.panels.problem_table import ProblemTableView
from app.ui.panels.timings import TimingsPanel
from app.ui.shell.docks import Docks
from app.ui.shell.menus import Menus
from app.ui.shell.project_files import ProjectFiles
from app.ui.views.scrubber import Scrubber
from app.ui.views.split_view import SplitView
from app.ui.widgets import theme
from gpu_pipeline import LayerscopeError
from viewer.geometry.cameras import STANDARD_VIEWS

_SECTION_TIP = "Cut the part open from the side. Drag the frame to move it"
_CONTOURS_TIP = "Show the stacked contours in place of the part"
# The name, label, key, icon and tooltip of each switch of `Display`.
_DISPLAY_SWITCHES = (
    ("ghost", "&Ghost", "H", "ghost-outline", "Show the rest of the part as a ghost"),
    ("section", "Secti&on", "S", "flip-horizontal", _SECTION_TIP),
    ("mesh", "M&esh in place of the layers", "T", "pyramid", "Show the mesh in place of the layers"),
    ("contours", "Stacked &contours", "C", "layers-triple-outline", _CONTOURS_TIP),
    ("mesh_faults", "Mesh &faults", "E", "vector-triangle", "Highlight the mesh's faults in 3D"),
    ("supports", "S&upports", "U", "", "Show the supports and their raft"),
    ("layer_below", "Layer &below", "B", "arrange-send-backward", "Outline the layer below"),
    ("segments", "&Raw cut segments", "R", "vector-polyline", "Show the raw cut, before the union"),
    ("pixels", "Printer's pi&xels", "Shift+P", "", "Zoomed in, show the greys of the printer's file"),
)
_IN_PLACE_OF_LAYERS = ("mesh", "contours")
_NEEDING_A_MESH = (
    *("add", "save", "save_as", "save_mesh", "stages", "next_stage", "previous_stage", "reproducer"),
    *("mesh", "mesh_faults", "supports", "segments"),
)
_STEPS = (
    ("Up one layer", "Up", 1),
    ("Down one layer", "Down", -1),
    ("Up five", "Shift+Up", 5),
    ("Down five", "Shift+Down", -5),
    ("Up ten", "PgUp", 10),
    ("Down ten", "PgDown", -10),
)


def add_file_menu(menus: Menus, document: Document, files: ProjectFiles, export: Callable[[], None]) -> None:
    menu, add = menus.begin("&File"), menus.add
    add("open", "&Open…", files.choose, "Ctrl+O", "folder-open-outline", "Open models")
    add("add", "&Add…", partial(files.choose, add=True), "Ctrl+I", "plus", "Add models to these")
    menus.begin("Open &recent", menu)
    menus.menu = menu
    add("sample", "Open &the sample", partial(files.open, [None]), icon="fan")
    add("reload", "Re&load from disk", lambda: document.files.reload(document.project), "Ctrl+R", "reload")
    menu.addSeparator()
    add("save", "&Save", files.save, "Ctrl+S", "content-save-outline", "Save the project")
    add("save_as", "Sa&ve as…", files.save_as, "Ctrl+Shift+S")
    add("export", "&Export…", export, "Ctrl+E", "tray-arrow-up", "Export layers")
    add("save_mesh", "Save the &mended mesh…", files.choose_mesh_file)
    add("picture", "Save a &picture of the window…", files.choose_picture, icon="camera-outline")
    menu.addSeparator()
    add("quit", "&Quit", menus.window.close, "Ctrl+Q")
    menus.enable("reload", when=lambda: any(part.path for part in document.project.parts))
    menus.enable("save", when=lambda: document.project.parts or files.workspace.path)
    menus.enable("save_as", when=lambda: document.project.parts)
    menus.enable("export", when=lambda: document.result)
    menus.enable("save_mesh", when=lambda: document.project.bodies)


def add_edit_menu(menus: Menus, document: Document, timings: TimingsPanel) -> None:
    def show_steps() -> None:
        for name, step in (("undo", edit.history.undo_label), ("redo", edit.history.redo_label)):
            menus[name].setEnabled(step is not None)
            menus[name].setText(f"&{name.capitalize()} {(step or '').lower()}".strip())

    menu, add, edit = menus.begin("&Edit"), menus.add, document.edit
    add("undo", "&Undo", edit.undo, "Ctrl+Z", "undo").setIconText("Undo")
    add("redo", "&Redo", edit.redo, "Ctrl+Shift+Z; Ctrl+Y", "redo").setIconText("Redo")
    menu.addSeparator()
    add("defaults", "Restore the &default settings", edit.restore_defaults)
    add("copy", "&Copy timings as JSON", timings.copy_json, "Ctrl+Shift+C", "content-copy")
    menus.follow(show_steps)
    menus.enable("copy", when=lambda: document.runs.recent)


def add_slice_menu(menus: Menus, document: Document, choose_baseline: Callable[[], None]) -> None:
    def show_slice_or_cancel() -> None:
        is_busy = bool(document.tasks) or document.dragging
        menus["slice"].setVisible(not is_busy)
        menus["cancel"].setVisible(is_busy)

    menus.begin("&Slice")
    menus.add("slice", "&Slice", document.slice_again, "F5", "layers-outline", "Slice again, reusing nothing")
    menus.add("cancel", "&Cancel", document.cancel, "Esc", "close-circle-outline", "Stop what is running")
    menus.menu.addSeparator()
    comparing = document.comparing
    tip = "Compare every later slice with this one"
    menus.add("keep", "&Keep as baseline", comparing.keep_shown, "Ctrl+B", "pin-outline", tip)
    menus.add("compare_file", "Compare with a &file…", choose_baseline, "Ctrl+Shift+K")
    tip = "Slice on both engines, and compare the layers and the times"
    menus.add(
        "compare", "Compare &with CPU", comparing.with_other_engine, "Ctrl+K", "compare-horizontal", tip
    )
    menus.add("end_comparison", "&End the comparison", comparing.end)
    menus.enable("keep", "compare_file", when=lambda: document.result)
    menus.enable("end_comparison", when=lambda: document.runs.baseline)
    menus.follow(show_slice_or_cancel)
    menus.enable("slice", when=lambda: document.project.shown)
    menus.enable("compare", when=lambda: document.result or document.slicing.running)


def add_layer_menu(menus: Menus, document: Document, scrubber: Scrubber, problems: ProblemTableView) -> None:
    menu, add, cursor = menus.begin("&Layer"), menus.add, document.cursor
    for title, keys, layers in _STEPS:
        add(keys, title, partial(cursor.step, layers), keys)
    add("first", "&First layer", lambda: cursor.go_to(0), "Home")
    add("last", "&Last layer", lambda: cursor.go_to(cursor.count - 1), "End")
    add("go_to", "&Go to layer", scrubber.type_layer, "G")
    menu.addSeparator()
    play = menus.add_switch("play", "Pl&ay", scrubber.play, "Space", "play", "Play through the layers")
    play.toggled.connect(lambda playing: theme.set_icon(play, "pause" if playing else "play"))
    scrubber.stopped.connect(lambda: play.setChecked(False))
    tip = "Show one layer"
    one = menus.add_switch("one_layer", "&One layer only", cursor.set_one_layer, "L", "rhombus-outline", tip)
    document.events.listen(Change.LAYER, lambda: one.setChecked(cursor.one_layer))
    menu.addSeparator()
    add("next", "&Next problem", partial(problems.step, 1), "N", "chevron-down")
    add("previous", "&Previous problem", partial(problems.step, -1), "P", "chevron-up")
    _add_quantities(menus, menu, document, scrubber)
    menus.enable("play", when=lambda: document.result)
    menus.enable("next", "previous", when=lambda: len(document.problems.order))


def add_stage_commands(
    menus: Menus, document: Document, views: SplitView, save_reproducer: Callable[[], None]
) -> None:
    """At the end of the Layer menu."""

    def switch(is_on: bool) -> None:
        if is_on:
            views.reveal("layer")
        tracing.switch(is_on)

    tracing = document.tracing
    menus.menu.addSeparator()
    menus.add_switch("stages", "&Stages", switch, "Shift+S", "", "Step through how the GPU made this layer")
    menus.add("next_stage", "Ne&xt stage", partial(tracing.step, 1), ".")
    menus.add("previous_stage", "P&revious stage", partial(tracing.step, -1), ",")
    menus.add("reproducer", "Save a repro&ducer…", save_reproducer)
    menus.enable("next_stage", "previous_stage", when=lambda: tracing.is_on)
    menus.enable("reproducer", when=lambda: document.result)


def _add_quantities(menus: Menus, parent: QMenu, document: Document, scrubber: Scrubber) -> None:
    group = QActionGroup(menu := menus.begin("&Beside the slider", parent))
    for name in QUANTITIES:
        action = menus.add(
            f"graph_{name}", f"&{name.capitalize()}", partial(document.view.show_quantity, name)
        )
        group.addAction(action).setCheckable(True)
    menus.follow(lambda: menus[f"graph_{document.view.quantity}"].setChecked(True))
    scrubber.graph.menu_wanted.connect(lambda place: menu.popup(place))
    menus.menu = parent


def add_view_menu(menus: Menus, document: Document, views: SplitView) -> QMenu:
    def set_display(name: str, shown: bool) -> None:
        others = dict.fromkeys(_IN_PLACE_OF_LAYERS, False) if name in _IN_PLACE_OF_LAYERS else {}
        document.view.set_display(**others | {name: shown})

    def show_display() -> None:
        for name, *_ in _DISPLAY_SWITCHES:
            menus[name].setChecked(getattr(document.view.display, name))

    menu, add, layer = menus.begin("&View"), menus.add, views.layer
    add("fit", "F&it both views", views.fit, "F", "fit-to-screen-outline")
    add("fill_next", "Let one &view fill the space", views.fill_next, "V", "arrow-expand")
    menus.begin("&Standard views", menu)
    for number, name in enumerate(STANDARD_VIEWS):
        add(name, f"{name.capitalize()} view", partial(views.model.turn_to, name), str(number))
    menus.menu = menu
    menu.addSeparator()
    for name, title, *keys_icon_tip in _DISPLAY_SWITCHES:
        menus.add_switch(name, title, partial(set_display, name), *keys_icon_tip)
    menus.follow(show_display)
    tip = "Click in a wall or a hole, or at both ends of a distance. Shift snaps to nothing"
    menus.add_switch("measure", "&Measure", lambda on: layer.use_tool(measuring=on), "M", "ruler", tip)
    layer.tool_changed.connect(lambda: menus["measure"].setChecked(layer.is_measuring))
    menu.addSeparator()
    return menu


def add_job_menu(menus: Menus, parent: QMenu, jobs: JobChoice, choose: Callable[[str], None]) -> None:
    def show_job() -> None:
        menus[f"{jobs.name}_job"].setChecked(True)

    group = QActionGroup(menus.begin("&Job", parent))
    for name, job in JOBS.items():
        action = menus.add(f"{name}_job", f"&{job.label}", partial(choose, name), job.keys, tip=job.help)
        group.addAction(action).setCheckable(True)
    jobs.changed.connect(show_job)
    show_job()


def add_look_menus(
    menus: Menus, parent: QMenu, docks: Docks, chosen: str, set_theme: Callable[[str], None]
) -> None:
    themes = QActionGroup(menus.begin("&Theme", parent))
    for name in THEMES:
        action = themes.addAction(menus.add(name, f"&{name.capitalize()}", partial(set_theme, name)))
        action.setCheckable(True)
        action.setChecked(name == chosen)
    menus.begin("&Panels", parent).addActions([dock.toggleViewAction() for dock in docks.panels.values()])
    docks.panels["Timings"].toggleViewAction().setShortcut("Ctrl+T")
    menus.add("layout", "&Restore the layout", docks.reset)


def withhold_without_mesh(menus: Menus, document: Document) -> None:
    """While a printer file is open. Only removing it is left of the Model menu."""

    def within(menu: QMenu) -> Iterator[QAction]:
        yield menu.menuAction()
        for action in menu.actions():
            yield from within(inner) if (inner := submenus.get(action)) else [action]

    def leave_stages() -> None:
        if document.project.print_file and menus["stages"].isChecked():
            menus["stages"].setChecked(False)
            document.tracing.switch(False)

    submenus = {menu.menuAction(): menu for menu in menus.menus.values()}
    of_models = [action for action in within(menus.menus["Model"]) if action is not menus["remove"]]
    others = menus.named(*_NEEDING_A_MESH, *(f"{name}_job" for name in JOBS))
    menus.follow(leave_stages)
    menus.withhold(*of_models, *others, when=lambda: document.project.print_file)


def add_help_menu(menus: Menus, notices: Notices) -> None:
    def add_to_desktop() -> None:
        try:
            notice = Notice("success", f"Added {install_desktop_entry()}.", until="edit")
        except LayerscopeError as error:
            notice = Notice("error", str(error), until="edit")
        notices.show("desktop entry", notice)

    menus.begin("&Help")
    menus.add("manual", "&Manual", partial(show_manual, menus.window))
    menus.add("shortcuts", "&Keyboard and mouse", partial(show_shortcuts, menus.window, menus.menus), "F1")
    menus.add("error_report", "&Error report", partial(show_error_report, menus.window))
    if sys.platform == "linux":
        menus.add("desktop_entry", "Add to the a&pplications menu", add_to_desktop)
    menus.add("about", "&About Layerscope", partial(show_about, menus.window))
