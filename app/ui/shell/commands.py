"""Every command of the window, with its menu, shortcut and icon, and when it is available."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMainWindow

from app.document.base.events import Change
from app.document.document import Document
from app.document.preferences import THEMES
from app.ui.dialogs.messages import show_about, show_shortcuts
from app.ui.panels.problem_table import ProblemTableView
from app.ui.panels.timings import TimingsPanel
from app.ui.shell.docks import Docks
from app.ui.shell.menus import Menus
from app.ui.shell.model_menu import KitMenu, ModelMenu
from app.ui.shell.project_files import ProjectFiles
from app.ui.views.scrubber import Scrubber
from app.ui.views.split_view import SplitView
from app.ui.widgets import theme
from viewer.geometry.cameras import STANDARD_VIEWS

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


class Commands(Menus):
    def __init__(self, window: QMainWindow, document: Document, targets: Targets, theme_name: str) -> None:
        super().__init__(window)
        self._document, self._targets = document, targets
        self._file_menu()
        self._edit_menu()
        self.model = ModelMenu(self, document, targets.views, targets.orient)
        model_menu = self.menus[-1]
        self._slice_menu()
        self._layer_menu()
        self._view_menu(theme_name)
        self._kit = KitMenu(self, model_menu, document, targets.views)
        self.begin("&Help")
        self.add("shortcuts", "&Keyboard and mouse", partial(show_shortcuts, window, self.menus), "F1")
        self.add("about", "&About Layerscope", partial(show_about, window))
        everything = Change.PROJECT | Change.RESULT | Change.ACTIVITY | Change.FINDINGS | Change.DISPLAY
        self._document.events.listen(everything, self._show)
        self._show()

    def _file_menu(self) -> None:
        targets, document = self._targets, self._document
        menu = self.begin("&File")
        self.add("open", "&Open…", targets.open_files, "Ctrl+O", "folder-open-outline", "Open models")
        self.add("add", "&Add…", targets.add_files, "Ctrl+I", "plus", "Add models to these")
        self.recent = menu.addMenu("Open &recent")
        self.add("sample", "Open &the sample", partial(targets.files.open, [None]), icon="fan")
        self.add(
            "reload", "Re&load from disk", lambda: document.files.reload(document.project), "Ctrl+R", "reload"
        )
        menu.addSeparator()
        self.add("save", "&Save", targets.files.save, "Ctrl+S", "content-save-outline", "Save the project")
        self.add("save_as", "Sa&ve as…", targets.files.save_as, "Ctrl+Shift+S")
        self.add("export", "&Export…", targets.export, "Ctrl+E", "tray-arrow-up", "Export layers")
        self.add("save_mesh", "Save the &mended mesh…", targets.save_mesh)
        self.add("picture", "Save a &picture of the window…", targets.save_picture, icon="camera-outline")
        menu.addSeparator()
        self.add("quit", "&Quit", self._window.close, "Ctrl+Q")

    def _edit_menu(self) -> None:
        edit = self._document.edit
        menu = self.begin("&Edit")
        self.add("undo", "&Undo", edit.undo, "Ctrl+Z", "undo").setIconText("Undo")
        self.add("redo", "&Redo", edit.redo, "Ctrl+Shift+Z; Ctrl+Y", "redo").setIconText("Redo")
        menu.addSeparator()
        self.add("defaults", "Restore the &default settings", edit.restore_defaults)
        self.add(
            "copy", "&Copy timings as JSON", self._targets.timings.copy_json, "Ctrl+Shift+C", "content-copy"
        )

    def _slice_menu(self) -> None:
        document = self._document
        self.begin("&Slice")
        self.add(
            "slice", "&Slice", document.slice_again, "F5", "layers-outline", "Slice again, reusing nothing"
        )
        self.add("cancel", "&Cancel", document.cancel, "Esc", "close-circle-outline", "Stop what is running")
        tip = "Slice both ways, and overlay the outlines"
        self.add(
            "compare", "Compare &with CPU", document.comparing.start, "Ctrl+K", "compare-horizontal", tip
        )

    def _layer_menu(self) -> None:
        cursor, scrubber, problems = self._document.cursor, self._targets.scrubber, self._targets.problems
        menu = self.begin("&Layer")
        for title, keys, layers in _STEPS:
            self.add(keys, title, partial(cursor.step, layers), keys)
        self.add("first", "&First layer", lambda: cursor.go_to(0), "Home")
        self.add("last", "&Last layer", lambda: cursor.go_to(cursor.count - 1), "End")
        self.add("go_to", "&Go to layer", scrubber.type_layer, "G")
        menu.addSeparator()
        play = self.add_switch("play", "Pl&ay", scrubber.play, "Space", "play", "Play through the layers")
        play.toggled.connect(lambda playing: theme.set_icon(play, "pause" if playing else "play"))
        scrubber.stopped.connect(lambda: play.setChecked(False))
        self.add_switch(
            "one_layer", "&One layer only", cursor.set_one_layer, "L", "rhombus-outline", "Show one layer"
        )
        menu.addSeparator()
        self.add("next", "&Next problem", partial(problems.step, 1), "N", "chevron-down")
        self.add("previous", "&Previous problem", partial(problems.step, -1), "P", "chevron-up")

    def _view_menu(self, theme_name: str) -> None:
        targets, views = self._targets, self._targets.views
        menu = self.begin("&View")
        self.add("fit", "F&it both views", views.fit, "F", "fit-to-screen-outline")
        self.add("fill_next", "Let one &view fill the space", views.fill_next, "V", "arrow-expand")
        self.standard_views = self.menu = menu.addMenu("&Standard views")
        for number, name in enumerate(STANDARD_VIEWS):
            self.add(name, f"{name.capitalize()} view", partial(views.model.turn_to, name), str(number))
        self.menu = menu
        menu.addSeparator()
        for name, title, keys, icon, tip in _DISPLAY_SWITCHES:
            self.add_switch(name, title, partial(self._set_display, name), keys, icon, tip)
        tip = "Measure a distance: drag, or click both ends"
        self.add_switch("measure", "&Measure", views.layer.set_measuring, "M", "ruler", tip)
        menu.addSeparator()
        self.menu, themes = menu.addMenu("&Theme"), QActionGroup(menu)
        for name in THEMES:
            action = themes.addAction(
                self.add(name, f"&{name.capitalize()}", partial(targets.set_theme, name))
            )
            action.setCheckable(True)
            action.setChecked(name == theme_name)
        self.menu = menu.addMenu("&Panels")
        self.menu.addActions([dock.toggleViewAction() for dock in targets.docks.panels.values()])
        self.add("layout", "&Restore the layout", targets.docks.reset)

    def _set_display(self, name: str, shown: bool) -> None:
        others = dict.fromkeys(_IN_PLACE_OF_LAYERS, False) if name in _IN_PLACE_OF_LAYERS else {}
        self._document.view.set_display(**others | {name: shown})

    def _show(self) -> None:
        document, history = self._document, self._document.edit.history
        busy, has_result = bool(document.tasks) or document.dragging, document.result is not None
        has_problems = len(document.problems.order) > 0
        self.model.show_availability()
        self._kit.show_availability()
        self["slice"].setVisible(not busy)
        self["cancel"].setVisible(busy)
        for name, available in {
            "slice": bool(document.project.shown),
            "compare": has_result or document.slicing.running,
            "save": bool(document.project.parts or self._targets.files.workspace.path),
            "save_as": bool(document.project.parts),
            "export": has_result,
            "save_mesh": bool(document.project.bodies),
            "reload": any(part.path for part in document.project.parts),
            "copy": bool(document.runs.recent),
            "next": has_problems,
            "previous": has_problems,
            "play": has_result,
        }.items():
            self[name].setEnabled(available)
        for name, step in (("undo", history.undo_label), ("redo", history.redo_label)):
            self[name].setEnabled(step is not None)
            self[name].setText(f"&{name.capitalize()} {(step or '').lower()}".strip())
        for name, *_ in _DISPLAY_SWITCHES:
            self[name].setChecked(getattr(document.view.display, name))
