"""Keeps a window's preferences up to date, and free of what an opened project sets."""

from dataclasses import asdict, replace

from app.document.document import Document
from app.document.edits.defaults import own_choices
from app.document.preferences import Preferences


class PreferenceKeeper:
    """Separates the user's choices from a project's. For settings, which can be undone, `Defaults` does."""

    def __init__(self, document: Document, preferences: Preferences) -> None:
        self._document, self._preferences = document, preferences
        self._repair = document.files.repair
        self._is_in_project = False
        self._apply()

    def update(self) -> None:
        document, preferences = self._document, self._preferences
        own = own_choices(document.edit.history.current)
        preferences.settings = own.plate_settings
        preferences.checks = own.checks
        preferences.printer = own.printer
        if not self._is_in_project:
            self._repair = document.files.repair
            preferences.display = document.view.display
            preferences.least_area = document.problems.least_area
            preferences.export = document.exporting.choices
            preferences.print_settings = dict(document.printing.tuned)
            preferences.resin_layers = dict(document.printing.resin_layers)
            preferences.kit = document.kit_edit.remembered

    def before_opening_project(self) -> None:
        """Restores the preferences, so that the new project inherits nothing from the last one."""
        self.update()
        self._apply()
        self._is_in_project = True

    def after_saving_project(self) -> None:
        if not self._is_in_project:
            self.update()
            # The section was placed for this project's models, and would not suit the next.
            self._preferences.display = replace(self._preferences.display, section=False)
            self._is_in_project = True

    def after_opening_models(self) -> None:
        if self._is_in_project:
            self._is_in_project = False
            self._apply()
            self._document.cursor.set_one_layer(False)
            if self._document.files.repair != self._repair:
                self._document.edit.set_repair(self._repair)

    def keep_as_own(self) -> None:
        """A handover is opened like a project, but holds the user's own choices."""
        self._is_in_project = False

    def _apply(self) -> None:
        document, preferences = self._document, self._preferences
        document.exporting.choices = preferences.export
        document.printing.tuned = dict(preferences.print_settings)
        document.printing.resin_layers = dict(preferences.resin_layers)
        document.kit_edit.remembered = preferences.kit
        document.view.set_display(**asdict(preferences.display))
        document.problems.fold_below(preferences.least_area)
