"""Finds and reads printers' files: those that come with Layerscope, and the user's own."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

import resources
from app.folders import settings_folder
from app.plate.printer import ROWS, Printer, PrintSettings
from gpu_pipeline import InputError

_EXTENSION = ".toml"
_BUILT_IN = Path(resources.__file__).with_name("printers")
_KEYS = [one.name for one in fields(Printer) if one.name != "name"]
_MOST_BYTES = 1 << 16


def own_folder() -> Path:
    return settings_folder() / "printers"


def load_printer(name: str | os.PathLike[str], **settings: Any) -> Printer:
    """By its name or by the path of its file. The keywords are fields of `PrintSettings`."""
    return _read(_path_of(name)).printer.with_settings(**settings)


def known_printers() -> tuple[list[Printer], list[str]]:
    """The printers that can be read, sorted by label, and what is wrong with each of the others."""
    printers, complaints = [], []
    for path in _files().values():
        try:
            printers.append(_read(path).printer)
        except InputError as error:
            complaints.append(str(error))
    return sorted(printers, key=lambda one: one.label.lower()), complaints


@dataclass(frozen=True)
class PrinterOverrides:
    """Options of the command line, which win over the printer that is stored."""

    printer: Printer | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    stated: Mapping[str, Any] = field(default_factory=dict)
    """The settings that are written in the printer's file, if that is the user's own."""
    is_off: bool = False
    resin: str | None = None
    """The name of a saved resin. `Overrides` puts its values under those that are typed."""

    @staticmethod
    def of(name: str | None, settings: Mapping[str, Any], resin: str | None = None) -> PrinterOverrides:
        """`name` is that of `load_printer`, or none, and `settings` are fields of `PrintSettings`."""
        PrintSettings(**settings)
        if name is None or name.lower() == "none":
            return PrinterOverrides(None, settings, is_off=name is not None, resin=resin)
        printer, stated = _read(_path_of(name))
        is_built_in = _is_name(name) and _path_of(name).parent == _BUILT_IN
        return PrinterOverrides(printer, settings, {} if is_built_in else stated, resin=resin)

    def over(self, stored: Printer | None, tuned: Mapping[str, PrintSettings] = {}) -> Printer | None:
        """A setting is that of a flag, or else of the user's file, or else the one stored under this name.

        `tuned` has the stored settings of other printers, by name.
        """
        printer = None if self.is_off else self.printer or stored
        if printer is None:
            if self.settings:
                raise InputError(f"--{next(iter(self.settings)).replace('_', '-')} needs --printer.")
            return None
        known = {**tuned, **({stored.name: stored.settings} if stored else {})}
        settings = replace(known.get(printer.name, printer.settings), **self.stated)
        return replace(printer, settings=settings).with_settings(**self.settings)


class _Description(NamedTuple):
    printer: Printer
    stated: Mapping[str, Any]
    """The settings that the file gives, rather than leaves at their defaults."""


def _is_name(name: str | os.PathLike[str]) -> bool:
    """Whether it is a printer's name rather than the path of a file."""
    return Path(name).suffix.lower() != _EXTENSION and len(Path(name).parts) <= 1


def _path_of(name: str | os.PathLike[str]) -> Path:
    if not _is_name(name):
        return Path(name)
    if (key := str(name).lower()) not in (files := _files()):
        advice = f"{_guess(key, files)} `layerscope printers` lists them."
        raise InputError(f"There is no printer named {str(name)!r}.{advice}")
    return files[key]


def _files() -> dict[str, Path]:
    """Each printer's file by name. The user's own replace built-in ones of the same name."""
    folders = (_BUILT_IN, own_folder())
    return {path.stem.lower(): path for folder in folders for path in sorted(folder.glob(f"*{_EXTENSION}"))}


def _read(path: Path) -> _Description:
    import msgspec  # Slicing with no printer starts sooner without it.

    with unusable("printer", path):
        plain = read_table(path)
        if misplaced := sorted(plain.keys() & ROWS.keys()):
            raise InputError(f"There is no key {misplaced[0]!r}. It belongs under [settings].")
        refuse_unknown(plain, _KEYS)
        if isinstance(plain.get("settings"), dict):
            refuse_unknown(plain["settings"], ROWS)
        printer = msgspec.convert({**plain, "name": path.stem.lower()}, Printer)
        printer.require_held(plain.get("settings", {}))
        return _Description(printer, plain.get("settings", {}))


def read_table(path: Path) -> dict[str, Any]:
    """A short TOML file, to be read within `unusable`."""
    import tomllib  # Slicing with no printer starts sooner without it.

    if not path.is_file():
        raise InputError("There is no such file.")
    if path.stat().st_size > _MOST_BYTES:
        raise InputError("It is too long.")
    return tomllib.loads(path.read_text("utf-8-sig"))


@contextmanager
def unusable(kind: str, path: Path) -> Iterator[None]:
    """Names the file in whatever goes wrong as it is read."""
    try:
        yield
    except (OSError, ValueError, OverflowError, RecursionError) as error:
        cause = getattr(error, "strerror", None) or str(error).replace("`$.", "`")
        cause = cause.removesuffix(" - at `settings`").rstrip(".")
        stop = "" if cause.endswith("?") else "."
        raise InputError(f"The {kind} file {path} cannot be used: {cause}{stop}") from error


def refuse_unknown(table: Mapping[str, Any], known: Iterable[str]) -> None:
    """A misspelt mirror would otherwise print the wrong hand."""
    for key in sorted(table.keys() - set(known)):
        raise InputError(f"There is no key {key!r}.{_guess(key, known)}")


def _guess(word: str, known: Iterable[str]) -> str:
    return "".join(f" Is {one} meant?" for one in get_close_matches(word, list(known), 1))
