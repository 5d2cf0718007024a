"""Every command of the window, with its menu, shortcut and icon, and when it is available."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from app.document.document import Document
from app.document.events import Change
from app.document.preferences import THEMES
from app.document.project import SHAPES
from app.ui.dialogs.help import show_about, show_shortcuts
from app.ui.panels.problem_table import ProblemTableView
from app.ui.panels.timings import TimingsPanel
from app.ui.shell.docks import Docks
from app.ui.shell.project_files import ProjectFiles
from app.ui.views.scrubber import Scrubber
from app.ui.views.split_view import SplitView
from app.ui.widgets import theme
from viewer.cameras import STANDARD_VIEWS

# Name, label, key, icon and tooltip.
_DISPLAY_SWITCHES = (
    ("ghost", "&Ghost", "H", "ghost-outline", "Show the rest of the part as a ghost"),
    (
        "section",
        "Secti&on",
        "S",
        "flip-horizontal",
        "Cut the part open from the side. Drag the frame to move it",
    ),
    ("mesh", "M&esh in place of the layers", "T", "pyramid", "Show the mesh in place of the layers"),
    (
        "contours",
        "Stacked &contours",
        "C",
        "layers-triple-outline",
        "Show the stacked contours in place of the part",
    ),
    ("mesh_faults", "Mesh &faults", "E", "vector-triangle", "Highlight the mesh's faults in 3D"),
    ("layer_below", "Layer &below", "B", "arrange-send-backward", "Outline the layer below"),
    ("segments", "&Raw cut segments", "R", "vector-polyline", "Show the raw cut, before the union"),
)
_CURES = ("fill", "drain")
_SHAPE_ICONS = {"box": "cube-outline", "cylinder": "cylinder"}
_FOR_THE_SELECTED = ("drop", "mirror_x", "mirror_y", "mirror_z", "duplicate", "remove")
_IN_PLACE_OF_LAYERS = ("mesh", "contours")
_STEPS = (
    ("Up one layer", "Up", 1),
    ("Down one layer", "Down", -1),
    ("Up five", "Shift+Up", 5),
    ("Down five", "Shift+Down", -5),
    ("Up ten", "PgUp", 10),
    ("Down ten", "PgDown", -10),
)


@dataclass(frozen=True, kw_only=True)
class Targets:
    """What the commands act on, beside the document."""

    views: SplitView
    scrubber: Scrubber
    problems: ProblemTableView
    timings: TimingsPanel
    docks: Docks
    open_files: Callable[[], None]
    add_files: Callable[[], None]
    files: ProjectFiles
    export: Callable[[], None]
    orient: Callable[[], None]
    save_mesh: Callable[[], None]
    save_picture: Callable[[], None]
    set_theme: Callable[[str], None]


class Commands:
    def __init__(self, window: QMainWindow, document: Document, targets: Targets, theme_name: str) -> None:
        self._window, self._document, self._targets = window, document, targets
        self._actions: dict[str, QAction] = {}
        self._menu: QMenu
        self.menus: list[QMenu] = []
        self._file_menu()
        self._edit_menu()
        self._model_menu()
        self._slice_menu()
        self._layer_menu()
        self._view_menu(theme_name)
        self._begin("&Help")
        self._add("shortcuts", "&Keyboard and mouse", partial(show_shortcuts, window, self.menus), "F1")
        self._add("about", "&About Layerscope", partial(show_about, window))
        everything = Change.PROJECT | Change.RESULT | Change.ACTIVITY | Change.FINDINGS | Change.DISPLAY
        self._document.events.listen(everything, self._show)
        self._show()

    def __getitem__(self, name: str) -> QAction:
        return self._actions[name]

    def named(self, *names: str) -> list[QAction]:
        return [self._actions[name] for name in names]

    def _file_menu(self) -> None:
        targets, document = self._targets, self._document
        menu = self._begin("&File")
        self._add("open", "&Open…", targets.open_files, "Ctrl+O", "folder-open-outline", "Open models")
        self._add("add", "&Add…", targets.add_files, "Ctrl+I", "plus", "Add models to these")
        self.recent = menu.addMenu("Open &recent")
        self._add("sample", "Open &the sample", partial(targets.files.open, [None]), icon="fan")
        self._add("reload", "Re&load from disk", document.reload, "Ctrl+R", "reload")
        menu.addSeparator()
        self._add("save", "&Save", targets.files.save, "Ctrl+S", "content-save-outline", "Save the project")
        self._add("save_as", "Sa&ve as…", targets.files.save_as, "Ctrl+Shift+S")
        self._add("export", "&Export…", targets.export, "Ctrl+E", "tray-arrow-up", "Export layers")
        self._add("save_mesh", "Save the &mended mesh…", targets.save_mesh)
        self._add("picture", "Save a &picture of the window…", targets.save_picture, icon="camera-outline")
        menu.addSeparator()
        self._add("quit", "&Quit", self._window.close, "Ctrl+Q")

    def _edit_menu(self) -> None:
        edit = self._document.edit
        menu = self._begin("&Edit")
        self._add("undo", "&Undo", edit.undo, "Ctrl+Z", "undo").setIconText("Undo")
        self._add("redo", "&Redo", edit.redo, "Ctrl+Shift+Z; Ctrl+Y", "redo").setIconText("Redo")
        menu.addSeparator()
        self._add("defaults", "Restore the &default settings", edit.restore_defaults)
        self._add(
            "copy", "&Copy timings as JSON", self._targets.timings.copy_json, "Ctrl+Shift+C", "content-copy"
        )

    def _model_menu(self) -> None:
        document, hand, views = self._document, self._document.hand, self._targets.views
        menu = self._begin("&Model")
        tip = "Lay a model flat: click the face that is to lie on the bed"
        lay = self._add_switch(
            "lay_flat",
            "&Lay on a face",
            partial(views.use_tool, "lay_flat"),
            "Ctrl+L",
            "cursor-default-click-outline",
            tip,
        )
        views.model.tool_changed.connect(lambda tool: lay.setChecked(tool == "lay_flat"))
        self._add("drop", "Drop to the &bed", self._on_selected(hand.drop), "D", "arrow-collapse-down")
        self.mirrors = self._menu = menu.addMenu("&Mirror")
        for number, axis in enumerate("XYZ"):
            self._add(
                f"mirror_{axis.lower()}",
                f"Along &{axis}",
                self._on_selected(partial(hand.mirror, plate_axis=number)),
            )
        self._menu = menu
        self._add(
            "duplicate", "&Duplicate", self._on_selected(document.duplicate), "Ctrl+D", "content-duplicate"
        )
        self._add(
            "remove", "&Remove", self._on_selected(document.edit.remove_part), "Del", "trash-can-outline"
        )
        menu.addSeparator()
        self.shapes = self._menu = menu.addMenu("Add a &shape")
        for negative, shape in product((False, True), SHAPES):
            name, title = (
                (f"negative_{shape}", f"Cut out a {shape}") if negative else (shape, f"Add a {shape}")
            )
            self._add(
                name, title, partial(document.add_shape, shape, negative=negative), icon=_SHAPE_ICONS[shape]
            )
        self._menu = menu
        tip = "Lay the models side by side, and level"
        self._add("arrange", "&Arrange the models", document.arrange, "A", "view-grid-outline", tip)
        tip = "Find the best ways up for the selected model"
        self._add("orient", "Best &orientation…", self._targets.orient, "O", "auto-fix", tip)
        self._add("fill_holes", "&Fill holes", document.edit.fill_holes, icon="bandage")
        self._menu = menu.addMenu("Drai&n")
        tip = "Click the part to drill a drain hole, or a hole to remove it"
        drill = self._add_switch(
            "drill", "&Place holes", partial(views.use_tool, "drill"), "Ctrl+H", "screw-lag", tip
        )
        views.model.tool_changed.connect(lambda tool: drill.setChecked(tool == "drill"))
        for action in _CURES:
            self._add(action, f"&{action.capitalize()} the selected trap or cup", partial(self._cure, action))
        self._add("undrill", "&Remove holes and cures", document.draining.clear)

    def _cure(self, action: str) -> None:
        self._document.cure(self._document.problems.selected, action)

    def _on_selected(self, run: Callable[[int], None]) -> Callable[[], None]:
        def run_on_selected() -> None:
            if part := self._document.edit.selected:
                run(part.key)

        return run_on_selected

    def _slice_menu(self) -> None:
        document = self._document
        self._begin("&Slice")
        self._add(
            "slice", "&Slice", document.slice_again, "F5", "layers-outline", "Slice again, reusing nothing"
        )
        self._add("cancel", "&Cancel", document.cancel, "Esc", "close-circle-outline", "Stop what is running")
        tip = "Slice both ways, and overlay the outlines"
        self._add(
            "compare", "Compare &with CPU", document.comparing.start, "Ctrl+K", "compare-horizontal", tip
        )

    def _layer_menu(self) -> None:
        cursor, scrubber, problems = self._document.cursor, self._targets.scrubber, self._targets.problems
        menu = self._begin("&Layer")
        for title, keys, layers in _STEPS:
            self._add(keys, title, partial(cursor.step, layers), keys)
        self._add("first", "&First layer", lambda: cursor.go_to(0), "Home")
        self._add("last", "&Last layer", lambda: cursor.go_to(cursor.count - 1), "End")
        self._add("go_to", "&Go to layer", scrubber.type_layer, "G")
        menu.addSeparator()
        play = self._add_switch("play", "Pl&ay", scrubber.play, "Space", "play", "Play through the layers")
        play.toggled.connect(lambda playing: theme.set_icon(play, "pause" if playing else "play"))
        scrubber.stopped.connect(lambda: play.setChecked(False))
        self._add_switch(
            "one_layer", "&One layer only", cursor.set_one_layer, "L", "rhombus-outline", "Show one layer"
        )
        menu.addSeparator()
        self._add("next", "&Next problem", partial(problems.step, 1), "N", "chevron-down")
        self._add("previous", "&Previous problem", partial(problems.step, -1), "P", "chevron-up")

    def _view_menu(self, theme_name: str) -> None:
        targets, views = self._targets, self._targets.views
        menu = self._begin("&View")
        self._add("fit", "F&it both views", views.fit, "F", "fit-to-screen-outline")
        self._add("fill_next", "Let one &view fill the space", views.fill_next, "V", "arrow-expand")
        self.standard_views = self._menu = menu.addMenu("&Standard views")
        for number, name in enumerate(STANDARD_VIEWS):
            self._add(name, f"{name.capitalize()} view", partial(views.model.turn_to, name), str(number))
        self._menu = menu
        menu.addSeparator()
        for name, title, keys, icon, tip in _DISPLAY_SWITCHES:
            self._add_switch(name, title, partial(self._set_display, name), keys, icon, tip)
        tip = "Measure a distance: drag, or click both ends"
        self._add_switch("measure", "&Measure", views.layer.set_measuring, "M", "ruler", tip)
        menu.addSeparator()
        self._menu, themes = menu.addMenu("&Theme"), QActionGroup(menu)
        for name in THEMES:
            action = themes.addAction(
                self._add(name, f"&{name.capitalize()}", partial(targets.set_theme, name))
            )
            action.setCheckable(True)
            action.setChecked(name == theme_name)
        self._menu = menu.addMenu("&Panels")
        self._menu.addActions([dock.toggleViewAction() for dock in targets.docks.panels.values()])
        self._add("layout", "&Restore the layout", targets.docks.reset)

    def _begin(self, title: str) -> QMenu:
        self._menu = self._window.menuBar().addMenu(title)
        self.menus.append(self._menu)
        return self._menu

    def _add(
        self, name: str, title: str, run: Callable[[], Any], keys: str = "", icon: str = "", tip: str = ""
    ) -> QAction:
        action = self._action(name, title, keys, icon, tip)
        action.triggered.connect(lambda: run())
        return action

    def _add_switch(
        self, name: str, title: str, run: Callable[[bool], Any], keys: str, icon: str, tip: str
    ) -> QAction:
        action = self._action(name, title, keys, icon, tip)
        action.setCheckable(True)
        action.setIconVisibleInMenu(False)
        action.triggered.connect(lambda: run(action.isChecked()))
        return action

    def _action(self, name: str, title: str, keys: str, icon: str, tip: str) -> QAction:
        action = self._actions[name] = QAction(title, self._window)
        action.setObjectName(name)
        action.setShortcuts(QKeySequence.listFromString(keys) if keys else [])
        if icon:
            theme.set_icon(action, icon)
        shortcut = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip((tip or action.iconText()) + (f" ({shortcut})" if keys else ""))
        self._menu.addAction(action)
        return action

    def _set_display(self, name: str, shown: bool) -> None:
        others = dict.fromkeys(_IN_PLACE_OF_LAYERS, False) if name in _IN_PLACE_OF_LAYERS else {}
        self._document.set_display(**others | {name: shown})

    def _show(self) -> None:
        document, history = self._document, self._document.edit.history
        busy, has_result = bool(document.tasks) or document.dragging, document.result is not None
        has_problems = len(document.problems.order) > 0
        self["slice"].setVisible(not busy)
        self["cancel"].setVisible(busy)
        for name, available in {
            "slice": bool(document.project.shown),
            "compare": has_result or document.slicing.running,
            "save": bool(document.project.parts or self._targets.files.work.path),
            "save_as": bool(document.project.parts),
            "export": has_result,
            "save_mesh": bool(document.project.bodies),
            "fill_holes": document.can_fill_holes,
            "reload": any(part.path for part in document.project.parts),
            **dict.fromkeys(_FOR_THE_SELECTED, document.edit.selected is not None),
            **{tool: has_result or self[tool].isChecked() for tool in ("lay_flat", "drill")},
            **dict.fromkeys(_CURES, document.problems.is_curable(document.problems.selected)),
            "undrill": any(document.draining.counts),
            "copy": bool(document.runs.recent),
            "orient": document.orienting.can_start,
            "arrange": document.can_arrange,
            "next": has_problems,
            "previous": has_problems,
            "play": has_result,
        }.items():
            self[name].setEnabled(available)
        for name, step in (("undo", history.undo_label), ("redo", history.redo_label)):
            self[name].setEnabled(step is not None)
            self[name].setText(f"&{name.capitalize()} {(step or '').lower()}".strip())
        for name, *_ in _DISPLAY_SWITCHES:
            self[name].setChecked(getattr(document.display, name))
