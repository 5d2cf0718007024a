"""What is remembered between runs, in one JSON file."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import msgspec

from app.document.kit.editing import FIRST_OPTIONS
from app.kit import KitOptions
from app.plate.export_options import ExportChoices
from app.plate.settings import Checks, settings_fields, stored_settings
from app.printers import Printer, PrintSettings, load_printer
from app.problems import DEFAULT_LEAST_AREA
from app.writers.staging import staged_file
from gpu_pipeline import InputError, Settings, toolkit
from viewer.scene import Display

VERSION = 1
THEMES = ("system", "light", "dark")
MOST_RECENT = 10


@dataclass
class Preferences:
    settings: Settings = field(default_factory=Settings)
    checks: Checks = field(default_factory=Checks)
    display: Display = field(default_factory=Display)
    theme: str = "system"
    recent: list[str] = field(default_factory=list)
    layout: dict[str, str] = field(default_factory=dict)
    """The toolkit's own saved states, in base 64, and what is folded away."""
    least_area: float = DEFAULT_LEAST_AREA
    """Of the problems that are listed."""
    export: ExportChoices = field(default_factory=ExportChoices)
    printer: Printer | None = None
    print_settings: dict[str, PrintSettings] = field(default_factory=dict)
    """By the name of a printer, where the user changed them."""
    kit: KitOptions = FIRST_OPTIONS
    """What the next kit starts from. No window starts with one unasked."""

    @staticmethod
    def load(path: Path) -> Preferences:
        """The defaults if there is no file. Raises InputError if there is one that cannot be used."""
        try:
            return _parsed(json.loads(path.read_bytes()))
        except FileNotFoundError:
            return Preferences()
        except (
            OSError,
            ValueError,
            TypeError,
            KeyError,
            AttributeError,
            OverflowError,
            RecursionError,
        ) as error:
            raise InputError(f"The saved settings in {path} could not be read: {error}") from error

    def save(self, path: Path) -> None:
        limits = {name: self.checks.limits[name] for name in _remembered("checks")}
        stored = {
            "version": VERSION,
            "settings": stored_settings(self.settings, _remembered("slicing", "engine")),
            "checks": {"kinds": sorted(self.checks.kinds), **limits},
            "display": asdict(self.display),
            "theme": self.theme,
            "recent": self.recent,
            "layout": self.layout,
            "least_area": self.least_area,
            "export": asdict(self.export),
            "printer": self.printer and asdict(self.printer),
            "print_settings": {name: asdict(one) for name, one in self.print_settings.items()},
            "kit": asdict(self.kit),
        }
        path.parent.mkdir(parents=True, exist_ok=True)
        with staged_file(path) as stream:
            stream.write(json.dumps(stored, indent=2).encode())

    def note_opened(self, path: Path) -> None:
        self.recent = list(dict.fromkeys([str(path), *self.recent]))[:MOST_RECENT]


def _remembered(*sections: toolkit.Section) -> list[str]:
    return [name for name, setting in toolkit.settings_in(*sections).items() if setting.remembered]


def _parsed(stored: dict[str, Any]) -> Preferences:
    """Fields that are missing take their defaults, and unknown ones are ignored."""
    if stored["version"] != VERSION:
        raise ValueError(f"they are of version {stored['version']}, not {VERSION}.")

    def section(name: str, known: list[str]) -> dict[str, Any]:
        return {key: value for key, value in stored.get(name, {}).items() if key in known}

    kinds = frozenset(stored.get("checks", {}).get("kinds", ()))
    display = section("display", [one.name for one in fields(Display)])
    theme = stored.get("theme", "system")
    toolkit.require_choice("theme", theme, THEMES)
    least_area = stored.get("least_area", DEFAULT_LEAST_AREA)
    toolkit.require_finite("least area", least_area)
    return Preferences(
        Settings(**settings_fields(stored.get("settings", {}), _remembered("slicing", "engine"))),
        Checks(kinds, section("checks", _remembered("checks"))),
        Display(**{name: bool(value) for name, value in display.items()}),
        theme,
        [str(path) for path in stored.get("recent", [])][:MOST_RECENT],
        {name: str(state) for name, state in stored.get("layout", {}).items()},
        least_area,
        msgspec.convert(stored.get("export", {}), ExportChoices),
        _as_now_described(msgspec.convert(stored.get("printer"), Printer | None)),
        msgspec.convert(stored.get("print_settings", {}), dict[str, PrintSettings]),
        msgspec.convert(stored.get("kit"), KitOptions | None) or FIRST_OPTIONS,
    )


def _as_now_described(stored: Printer | None) -> Printer | None:
    """Its file may have been corrected since. If that is gone or broken, what was stored still serves."""
    with suppress(InputError):
        return stored and replace(load_printer(stored.name), settings=stored.settings)
    return stored
