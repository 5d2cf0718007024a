"""The main window: puts the panels together, and opens what it is given."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QKeyEvent
from PySide6.QtWidgets import (
    QDialog,
    QFileDialog,
    QMainWindow,
    QMessageBox,
    QStackedWidget,
)

from app.document.base.events import Change
from app.document.document import Document
from app.document.preferences import Preferences
from app.document.storage.remembering import Remembering
from app.plate.project import SavedProject
from app.ui.dialogs.export import ExportDialog
from app.ui.dialogs.orientations import OrientationsDialog
from app.ui.panels.inspector import Inspector
from app.ui.panels.models import ModelsPanel
from app.ui.panels.settings import SettingsPanel
from app.ui.panels.timings import TimingsPanel
from app.ui.shell.bars import StatusBar, ToolBar
from app.ui.shell.commands import Commands, Targets
from app.ui.shell.docks import Docks
from app.ui.shell.keys import KeyRouter
from app.ui.shell.mailbox import Mailbox
from app.ui.shell.notice_bar import NoticeBar
from app.ui.shell.project_files import ProjectFiles
from app.ui.shell.stored_view import StoredView
from app.ui.shell.welcome import Welcome
from app.ui.views.scrubber import Scrubber
from app.ui.views.split_view import SplitView
from app.ui.widgets import theme
from app.ui.widgets.controls import add_buttons
from app.ui.widgets.layouts import holding, row, scrolling
from app.writers.mesh import MESH_EXTENSIONS
from gpu_pipeline import InputError

_POLL_MS = 400


class Window(QMainWindow):
    """Keeps `preferences` up to date, but leaves reading and writing them to its owner."""

    closing = Signal()

    def __init__(
        self, preferences: Preferences, *, repair: bool = True, recovery_folder: Path | None = None
    ) -> None:
        super().__init__()
        self.preferences = preferences
        post = Mailbox(self).post
        self.document = document = Document(
            post,
            SavedProject((), preferences.settings, preferences.checks, printer=preferences.printer),
            repair=repair,
        )
        self.remembering = Remembering(document, preferences)
        self._closed = self._may_close = False
        self.views, self.scrubber = SplitView(document, post), Scrubber(document)
        view = StoredView(document, self.views)
        self.files = ProjectFiles(
            self,
            document,
            post,
            view,
            self.remembering,
            recovery_folder,
            on_change=self._show_title,
            on_used=self._note_used,
        )
        self.models, self.settings = ModelsPanel(document), SettingsPanel(document)
        self.inspector, self.timings = Inspector(document), TimingsPanel(document)
        self._pages = QStackedWidget()
        self.notices, self.status = NoticeBar(document, self._pages, self.scrubber), StatusBar(document)
        self.docks = self._add_docks()
        self.commands = Commands(self, document, self._command_targets(), preferences.theme)
        self.welcome = Welcome(self.commands["open"], self.commands["sample"], lambda path: self.open([path]))
        self._add_middle()
        self._add_tools()
        KeyRouter(self)
        self.export_dialog = ExportDialog(document, self, lambda: self.files.workspace.stem)
        self.orientations = OrientationsDialog(document, post, self)
        self.orientations.addActions(self.commands.named("undo", "redo"))
        self.closing.connect(self.orientations.shut_down)
        self.setAcceptDrops(True)
        self.setWindowIcon(theme.icon("layers-triple", theme.DARK.accent))
        self.set_theme(preferences.theme)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system_theme)
        self.views.layer.pointed.connect(self.status.position.setText)
        self.inspector.problems.table.chosen.connect(self.views.show_problem)
        self.inspector.problems.save_mesh.clicked.connect(self.choose_mesh_file)
        self._poller = QTimer(self, interval=_POLL_MS)
        self._poller.timeout.connect(lambda: document.files.poll(document.project))
        self._poller.start()
        document.events.listen(Change.PROJECT, self._show_title)
        document.events.listen(Change.PROJECT | Change.ACTIVITY, self._show_page)
        document.events.listen(Change.LAYER, self._show_one_layer)
        self.docks.start_from(preferences.layout)
        self._show_title()
        self._show_recent()
        self.views.model.setFocus()

    @property
    def settled(self) -> bool:
        """Whether all work is done, and its result is on the screen."""
        # A layout that is still to come may resize the views.
        QGuiApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        return self.document.idle and self.views.settled and self.timings.settled

    def open(self, paths: Sequence[Path], *, add: bool = False) -> None:
        (self.files.add if add else self.files.open)(paths)

    def choose_files(self, *, add: bool = False) -> None:
        self.files.choose(
            str(Path(self.preferences.recent[0]).parent) if self.preferences.recent else "", add=add
        )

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
        self.export_dialog.ask()

    def choose_mesh_file(self) -> None:
        kinds = {f"{ending[1:].upper()} (*{ending})": ending for ending in MESH_EXTENSIONS}
        dialog = QFileDialog(self, "Save the mended mesh", f"{self.files.workspace.stem}-mended")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setNameFilters(list(kinds))
        dialog.setDefaultSuffix(MESH_EXTENSIONS[0])
        dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(kinds[kind]))
        dialog.fileSelected.connect(lambda name: self.document.exporting.save_mesh(Path(name)))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def choose_picture(self) -> None:
        if name := QFileDialog.getSaveFileName(
            self, "Save a picture", "layerscope.png", "PNG pictures (*.png)"
        )[0]:
            try:
                self.save_picture(Path(name))
            except InputError as error:
                self.document.notices.error("picture", str(error))

    def save_picture(self, path: Path) -> None:
        self.document.exporting.require_other_than_models(path)
        if not self.grab().save(str(path), "PNG"):
            raise InputError(f"Cannot write {path}: its folder is missing, read-only or full.")

    def set_theme(self, name: str) -> None:
        self.preferences.theme = name
        theme.apply(name, self)
        self.document.events.emit(Change.NOTICES | Change.PROBLEMS | Change.DISPLAY)

    def _follow_system_theme(self) -> None:
        self.set_theme(self.preferences.theme)

    def _add_docks(self) -> Docks:
        docks = Docks(self, self.views)
        docks.add("Models", self.models, self.models.header)
        docks.add("Settings", scrolling(self.settings))
        docks.add("Inspector", scrolling(self.inspector))
        docks.add("Timings", self.timings, self.timings.header)
        self.timings.fold.toggled.connect(partial(docks.give_first_size, "Timings"))
        return docks

    def _command_targets(self) -> Targets:
        return Targets(
            views=self.views,
            scrubber=self.scrubber,
            problems=self.inspector.problems.table,
            timings=self.timings,
            docks=self.docks,
            open_files=self.choose_files,
            add_files=partial(self.choose_files, add=True),
            files=self.files,
            export=self.export,
            orient=lambda: self.orientations.ask(),
            save_mesh=self.choose_mesh_file,
            save_picture=self.choose_picture,
            set_theme=self.set_theme,
        )

    def _add_middle(self) -> None:
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(holding(row(self.views, self.scrubber, spacing=0)))
        self.setCentralWidget(self._pages)
        self.setStatusBar(self.status)

    def _add_tools(self) -> None:
        named = self.commands.named
        groups = [
            named("open", "add", "save"),
            named("slice", "cancel", "compare"),
            named("export"),
            named("undo", "redo"),
        ]
        self.tools = ToolBar(self.document, groups)
        self.addToolBar(self.tools)
        self.views.add_kit_tools(named("explode"), named("pins"))
        self.views.add_tools(
            self.commands.standard_views,
            named("ghost", "section", "mesh", "contours"),
            named("measure", "layer_below", "segments"),
        )
        self.scrubber.add_tools(named("play", "one_layer"))
        self.models.add_tools(self.commands.model.shapes, named("add", "duplicate", "remove"))
        self.models.placement.add_tools(
            self.commands.model.mirrors, named("lay_flat", "drop"), named("orient", "arrange")
        )
        self.settings.draining.add_tools(named("drill"))
        self.inspector.add_tools(named("previous", "next"), named("mesh_faults"))
        add_buttons(self.timings.header, named("copy"))

    def _show_page(self) -> None:
        self._pages.setCurrentIndex(bool(self.document.project.parts or self.document.tasks))
        self.notices.raise_()

    def _show_title(self) -> None:
        workspace = self.files.workspace
        # Qt puts the mark of unsaved work in place of [*], unless it is doubled.
        name = workspace.name.replace("[*]", "[*][*]") + "[*]" * workspace.modified
        self.setWindowTitle(f"{name} – Layerscope" if name else "Layerscope")
        self.setWindowModified(workspace.modified)

    def _show_one_layer(self) -> None:
        self.commands["one_layer"].setChecked(self.document.cursor.one_layer)

    def _note_used(self, path: Path) -> None:
        self.preferences.note_opened(path)
        self._show_recent()

    def _show_recent(self) -> None:
        paths, menu = [Path(name) for name in self.preferences.recent], self.commands.recent
        menu.clear()
        for path in paths:
            menu.addAction(str(path).replace("&", "&&"), partial(self.open, [path]))
        menu.setEnabled(bool(paths))
        self.welcome.show_recent(paths)

    def _may_abandon_export(self) -> bool:
        question = "An export is not finished. Quit, and write nothing?"
        return QMessageBox.question(self, "Layerscope", question) == QMessageBox.StandardButton.Yes

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Here, since a model is also held from the list and by commands.
        if event.key() == Qt.Key.Key_Escape:
            self.views.model.let_go()
            if self.views.layer.pins.is_on:
                self.views.layer.set_pinning(False)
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
        self.remembering.update()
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
