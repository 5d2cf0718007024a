"""The main window: puts the document, the panels and the menus together, and shuts them down."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, QTimer, Signal, Slot
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QKeyEvent
from PySide6.QtWidgets import QDialog, QMainWindow, QMenu, QMessageBox, QStackedWidget

from app.document.base.events import Change
from app.document.document import Document
from app.document.preferences import Preferences
from app.document.storage.preference_keeper import PreferenceKeeper
from app.plate.project import SavedProject
from app.ui.descriptions import Reminder
from app.ui.dialogs.export import ExportDialog
from app.ui.dialogs.orientations import OrientationsDialog
from app.ui.panels.inspector import Inspector
from app.ui.panels.jobs import JOBS, PRINT_FILE_JOB, JobChoice
from app.ui.panels.models import ModelsPanel
from app.ui.panels.placement import Placement
from app.ui.panels.reminders import Reminders
from app.ui.panels.settings import SettingsPanel
from app.ui.panels.timings import LastTiming, TimingsPanel
from app.ui.shell import commands
from app.ui.shell.bars import StatusBar, TopBar
from app.ui.shell.docks import Docks
from app.ui.shell.keys import KeyRouter
from app.ui.shell.menus import Menus
from app.ui.shell.model_menu import add_model_menu
from app.ui.shell.notice_bar import NoticeBar
from app.ui.shell.project_files import ProjectFiles
from app.ui.shell.stored_view import StoredView
from app.ui.shell.welcome import Welcome
from app.ui.views.scrubber import Scrubber
from app.ui.views.split_view import SplitView
from app.ui.widgets import theme
from app.ui.widgets.controls import icon_button, literal, menu_button, word_button, word_menu
from app.ui.widgets.fold import fold_button
from app.ui.widgets.layouts import column, extend, holding, keeping_room, row, scrolling, under_a_line
from gpu_pipeline import toolkit

_POLL_MS = 400
_TOOL_BAR = (("open", "save"), ("undo", "redo"), ("slice", "cancel", "export"))


class Window(QMainWindow):
    """Keeps `preferences` up to date, but leaves reading and writing them to its owner."""

    closing = Signal()
    _posted = Signal(object)
    """Brings a call from another thread to the window's."""

    def __init__(
        self, preferences: Preferences, *, repair: bool = True, recovery_folder: Path | None = None
    ) -> None:
        super().__init__()
        self.preferences, post = preferences, self._posted.emit
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        project = SavedProject((), preferences.settings, preferences.checks, printer=preferences.printer)
        self.document = document = Document(post, project, repair=repair)
        self.preference_keeper = PreferenceKeeper(document, preferences)
        self._closed = self._may_close = False
        self.views, self.scrubber = SplitView(document, post), Scrubber(document)
        view = StoredView(document, self.views)
        self.files = ProjectFiles(
            self,
            document,
            post,
            view,
            self.preference_keeper,
            preferences,
            recovery_folder,
            self._show_recent,
        )
        self.jobs = JobChoice(document, preferences.job)
        self.models, self.settings = ModelsPanel(document), SettingsPanel(document, self.jobs)
        self.placement = Placement(document)
        self.timings, self.last_timing = TimingsPanel(document.runs, document.events), LastTiming(document)
        self.inspector = Inspector(
            document, self.files.choose_mesh_file, self.files.choose_reproducer, self.last_timing
        )
        self._pages = QStackedWidget()
        self.reminders = Reminders(document, self.jobs, self._go_to)
        self.notices = NoticeBar(document.notices, document.events)
        self.status = StatusBar(document, self.notices)
        self.docks = self._add_docks()
        self.commands = self._add_menus()
        self.welcome = Welcome(self.commands["open"], self.commands["sample"], self.files.open)
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(holding(row(self.views, self.scrubber, spacing=0)))
        self.setCentralWidget(self._pages)
        self.setStatusBar(self.status)
        self._add_buttons()
        KeyRouter(self)
        self.export_dialog = ExportDialog(document, self, lambda: self.files.workspace.stem)
        self.orientations = OrientationsDialog(document, post, self)
        self.orientations.addActions(self.commands.named("undo", "redo"))
        self.closing.connect(self.orientations.shut_down)
        self.setAcceptDrops(True)
        self.set_theme(preferences.theme)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system_theme)
        self.views.layer.pointed.connect(self.status.position.setText)
        self.inspector.problems.table.chosen.connect(self.views.show_problem)
        document.supporting.go_to_printer = partial(self._go_to, Reminder("", "printer"))
        self._poller = QTimer(self, interval=_POLL_MS)
        self._poller.timeout.connect(lambda: document.files.poll(document.project))
        self._poller.start()
        document.events.listen(Change.PROJECT | Change.ACTIVITY, self._show_page)
        self.jobs.changed.connect(self._show_job)
        self._show_job()
        self.docks.start_from(preferences.layout)
        self._show_recent()
        self.views.model.setFocus()

    @property
    def settled(self) -> bool:
        """Whether all work is done, and its result is on the screen."""
        # A layout that is still to come may resize the views.
        QGuiApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        return self.document.idle and self.views.settled and self.timings.settled

    def abandon(self) -> bool:
        """Closes with no question. True if there was unsaved work, which is left as a recovery copy."""
        if self._closed:
            return False
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        self.document.cancel()
        try:
            self._shut_down(keep_work=True)
        finally:
            self.close()
        return self.files.workspace.modified and self.files.recovery is not None

    def export(self) -> None:
        if self.commands["play"].isChecked():
            self.commands["play"].trigger()
        self.export_dialog.ask(for_kit="printer" not in self.jobs.job.sections)

    def set_theme(self, name: str) -> None:
        self.preferences.theme = name
        theme.apply(name, self)
        self.document.events.emit(Change.NOTICES | Change.PROBLEMS | Change.DISPLAY)

    def _follow_system_theme(self) -> None:
        self.set_theme(self.preferences.theme)

    def _add_docks(self) -> Docks:
        docks = Docks(self, self.views)
        docks.add("Models", self.models, self.models.header)
        # The placement comes and goes at the foot, where it moves no other field.
        placement = under_a_line(self.placement, (8, 6, 4, 4))
        docks.add("Settings", holding(column((scrolling(self.settings), 1), placement, spacing=0)))
        docks.add("Inspector", self.inspector)
        docks.add("Timings", self.timings, self.timings.header)
        return docks

    def _add_menus(self) -> Menus:
        document, menus = self.document, Menus(self, self.document.events)
        commands.add_file_menu(menus, document, self.files, self.export)
        commands.add_edit_menu(menus, document, self.timings)
        add_model_menu(menus, document, self.views, lambda: self.orientations.ask())
        commands.add_slice_menu(menus, document, self.files.choose_baseline)
        commands.add_layer_menu(menus, document, self.scrubber, self.inspector.problems.table)
        commands.add_stage_commands(menus, document, self.views, self.files.choose_reproducer)
        view_menu = commands.add_view_menu(menus, document, self.views)
        commands.add_job_menu(menus, view_menu, self.jobs, self._choose_job)
        commands.add_look_menus(menus, view_menu, self.docks, self.preferences.theme, self.set_theme)
        commands.add_help_menu(menus, self.document.notices)
        commands.withhold_without_mesh(menus, document)
        return menus

    def _add_buttons(self) -> None:
        command, named, menus = self.commands, self.commands.named, self.commands.menus
        jobs, groups = named(*(f"{name}_job" for name in JOBS)), [named(*group) for group in _TOOL_BAR]
        self.top = TopBar(command.bar, jobs, self.reminders, groups)
        self.setMenuWidget(self.top)
        self._add_view_tools()
        extend(self.scrubber.tools, *named("play", "one_layer"))
        self.arrange = keeping_room(word_button(command["arrange"], "Arrange"))
        adding = self._menu_of(command["add"], *menus["Add a shape"].actions())
        self.add = word_menu("Add", "Add models, a box or a cylinder", adding)
        extend(self.models.header, self.arrange, self.add)
        mirrors = menu_button("mirror-rectangle", "Mirror", menus["Mirror"])
        extend(self.placement.tools_for_one, *named("lay_flat", "drop", "orient"), mirrors)
        extend(self.placement.tools_for_all, *named("duplicate", "remove"))
        extend(self.settings.draining.tools, word_button(command["drill"]))
        extend(self.settings.supports.tools, word_button(command["tips"], "Edit tips"))
        tools = word_button(command["tips"]), word_button(command["keep_free"], "Keep free")
        extend(self.views.support_bar.tools, *tools)
        chart = self.docks.panels["Timings"]
        chart.toggleViewAction().setToolTip("Show where the time of a slice went (Ctrl+T)")
        self.last_timing.tools.insertWidget(0, fold_button(chart.toggleViewAction()))
        close = icon_button("close", "Close the timings", chart.close)
        extend(self.timings.header, word_button(command["compare"]), *named("copy"), close)

    def _add_view_tools(self) -> None:
        command, named, views = self.commands, self.commands.named, self.views
        sides = command.menus["Standard views"].menuAction()
        in_3d = self._menu_of(*named("ghost", "supports", "mesh", "contours", "mesh_faults", "fit"), sides)
        in_2d = self._menu_of(*named("supports", "layer_below", "segments", "pixels", "fit"))
        for view, kit_tool, tools, menu in (
            ("model", "explode", named("section"), in_3d),
            ("layer", "pins", named("stages", "measure"), in_2d),
        ):
            show = word_menu("Show", "What this view shows", menu)
            views.add_tools(view, named(kit_tool), *map(word_button, tools), show)
        views.add_tools("sheets", [])

    def _menu_of(self, *actions: QAction) -> QMenu:
        menu = QMenu(self)
        menu.addActions(actions)
        return menu

    @Slot(object)
    def _deliver(self, call: Callable[[], None]) -> None:
        call()

    def _show_page(self) -> None:
        self._pages.setCurrentIndex(bool(self.document.project.parts or self.document.tasks))
        self.arrange.setVisible(len(self.document.project.listed) > 1)
        self.add.setEnabled(self.document.project.print_file is None)

    def _choose_job(self, name: str) -> None:
        """Only the user's own choice is remembered, and not the job of a project or of flags."""
        self.preferences.job = name
        self.jobs.choose(name)

    def _show_job(self) -> None:
        self.views.show_kit(self.jobs.job.shows_kit)
        if self.jobs.job is PRINT_FILE_JOB:
            self.views.model.use_tool(None)

    def _go_to(self, reminder: Reminder) -> None:
        self.docks.panels["Settings"].show()
        if reminder.parts or reminder.setting in toolkit.PART_SETTINGS:
            self.document.transform.select(reminder.parts)
        if reminder.setting:
            self.settings.go_to(reminder.setting)

    def _show_recent(self) -> None:
        paths, menu = [Path(name) for name in self.preferences.recent], self.commands.menus["Open recent"]
        menu.clear()
        for path in paths:
            menu.addAction(literal(str(path)), partial(self.files.open, [path]))
        menu.setEnabled(bool(paths))
        self.welcome.show_recent(paths)

    def _may_abandon_export(self) -> bool:
        question = "An export is not finished. Quit, and write nothing?"
        return QMessageBox.question(self, "Layerscope", question) == QMessageBox.StandardButton.Yes

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Escape is taken here, since the list or a command can hold a model while the view has no focus.
        if event.key() == Qt.Key.Key_Escape:
            self.views.model.drop_tools()
            if self.views.layer.pins.is_on:
                self.views.layer.use_tool()
        else:
            super().keyPressEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.files.take_dropped(
            [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        )
        event.acceptProposedAction()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._closed:
            return
        if self.files.needs_care and not self._may_close:
            event.ignore()
            self.files.guard(self._close_anyway)
        elif self.document.exporting.running and not self._may_abandon_export():
            event.ignore()
        elif not self._closed:
            self._shut_down(keep_work=False)

    def _close_anyway(self) -> None:
        self._may_close = True
        self.close()
        self._may_close = False

    def _shut_down(self, *, keep_work: bool) -> None:
        self._closed = True
        self.preference_keeper.update()
        self.preferences.layout = self.docks.saved()
        self.closing.emit()
        # The workers may take a moment to notice, and the window should not seem to hang meanwhile.
        self.hide()
        self._poller.stop()
        self.scrubber.play(False)
        try:
            if self.files.recovery:
                self.files.recovery.close(keep=keep_work)
        finally:
            self.document.close()
            self.views.shut_down()
