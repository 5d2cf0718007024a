"""What is remembered between runs, in one JSON file."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import msgspec

from app.document.kit.editing import FIRST_OPTIONS
from app.kit import KitOptions
from app.plate.export_options import ExportChoices
from app.plate.resin import SLICING_KEYS
from app.plate.settings import Checks, overlaid, settings_fields, stored_settings
from app.printers import Printer, PrintSettings, load_printer
from app.printers.catalogue import own_folder
from app.problems import DEFAULT_LEAST_AREA
from app.writers.staging import staged_file
from gpu_pipeline import InputError, Settings, toolkit
from viewer.scene import Display

THEMES = ("system", "light", "dark")
MOST_RECENT = 10
_SETTINGS, _LIMITS = (
    [name for name, setting in toolkit.settings_in(*sections).items() if setting.remembered]
    for sections in (("slicing", "engine"), ("checks",))
)


class _Head(msgspec.Struct):
    """The parts of the file that are laid out differently from the fields of `Preferences`."""

    version: Literal[1]
    settings: dict[str, Any] = {}
    checks: dict[str, Any] = {}


@dataclass
class Preferences:
    settings: Settings = field(default_factory=Settings)
    checks: Checks = field(default_factory=Checks)
    display: Display = field(default_factory=Display)
    theme: str = "system"
    recent: list[str] = field(default_factory=list)
    layout: dict[str, str] = field(default_factory=dict)
    """Qt's saved geometry and docks, in base 64, and which sections are folded."""
    least_area: float = DEFAULT_LEAST_AREA
    """Smaller problems are folded away in the list."""
    export: ExportChoices = field(default_factory=ExportChoices)
    printer: Printer | None = None
    print_settings: dict[str, PrintSettings] = field(default_factory=dict)
    """By printer name, for the printers whose settings the user has changed."""
    resin_layers: dict[str, dict[str, float | None]] = field(default_factory=dict)
    """By printer name: the layer height, elephant foot and shrinkage that go with those settings."""
    kit: KitOptions = FIRST_OPTIONS
    """The options that the next kit starts from."""
    job: str | None = None
    """The name of the job that the user last chose. With None it goes by the settings."""

    @staticmethod
    def load(path: Path) -> Preferences:
        """The defaults if there is no file. Raises InputError if there is one that cannot be used."""
        try:
            return _parsed(json.loads(path.read_bytes()))
        except FileNotFoundError:
            return Preferences()
        except (OSError, ValueError, TypeError, OverflowError, RecursionError) as error:
            raise InputError(f"The saved settings in {path} could not be read: {error}") from error

    def save(self, path: Path) -> None:
        checks = {"kinds": sorted(self.checks.kinds), **{name: self.checks.limits[name] for name in _LIMITS}}
        head = _Head(1, stored_settings(self.settings, _SETTINGS), checks)
        # A length may be a numpy float, which msgspec does not know.
        stored = msgspec.to_builtins(vars(self) | msgspec.structs.asdict(head), enc_hook=float)
        path.parent.mkdir(parents=True, exist_ok=True)
        with staged_file(path) as stream:
            # Unlike msgspec's JSON, this keeps a recent file whose name is not valid Unicode.
            stream.write(json.dumps(stored, indent=2).encode())

    def note_opened(self, path: Path) -> None:
        self.recent = list(dict.fromkeys([str(path), *self.recent]))[:MOST_RECENT]


def _parsed(stored: Any) -> Preferences:
    """Fields that are missing or null take their defaults, and unknown ones are ignored."""
    head = msgspec.convert(stored, _Head)
    limits = {name: value for name, value in head.checks.items() if name in _LIMITS}
    fields = {name: value for name, value in stored.items() if value is not None}
    fields |= {
        "settings": settings_fields(head.settings, _SETTINGS),
        "checks": head.checks | {"limits": limits},
    }
    loaded = msgspec.convert(fields, Preferences)
    toolkit.require_choice("theme", loaded.theme, THEMES)
    toolkit.require_finite("least area", loaded.least_area)
    loaded.resin_layers = {name: _checked_layers(own) for name, own in loaded.resin_layers.items()}
    # The printer's file may have been corrected since. If it is gone or broken, the stored copy serves.
    with suppress(InputError):
        if printer := loaded.printer:
            current = load_printer(printer.name)
            is_own = any(path.stem.lower() == printer.name for path in own_folder().glob("*.toml"))
            # A built-in printer may have the name of one that was given by the path of its file.
            if is_own or (current.label, current.format) == (printer.label, printer.format):
                loaded.printer = replace(current, settings=printer.settings)
    # A resin is remembered only with its printer, or it would change the layers of someone who only scrubs.
    if loaded.printer is None:
        loaded.settings = overlaid(loaded.settings, dict.fromkeys(toolkit.COMPENSATIONS))
    return replace(loaded, recent=loaded.recent[:MOST_RECENT])


def _checked_layers(stored: dict[str, Any]) -> dict[str, Any]:
    settings = Settings(**{key: stored[key] for key in SLICING_KEYS if key in stored})
    return {key: getattr(settings, key) for key in SLICING_KEYS}
