"""The user's saved resins: a folder for each printer, and a TOML file for each resin.

docs/guide/resin.md describes the format. Every later release must read what this one writes.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from uuid import uuid4

from app.folders import settings_folder
from app.plate.printer import ROWS, Printer
from app.plate.project import SavedProject
from app.plate.resin import SLICING_KEYS, Resin
from app.printers.catalogue import load_printer, read_table, refuse_unknown, unusable
from app.wording import listed
from app.writers.staging import explained_errors, require_writable, staged_file
from gpu_pipeline import InputError

VERSION = 1
LONGEST_NAME = 60
_EXTENSION = ".toml"
_NOT_IN_FILE_NAMES = '%/\\:*?"<>|'
_WINDOWS_DEVICES = {"con", "prn", "aux", "nul", *(f"{port}{n}" for port in ("com", "lpt") for n in range(10))}


def resin_folder(printer: Printer) -> Path:
    return settings_folder() / "resins" / _file_name(printer.name)


def load_resin(name: str, printer: Printer) -> Resin:
    """The name none gives the printer's defaults, with nothing allowed for."""
    if is_none(name):
        return default_resin(printer)
    return _read(_path_of(name, printer), printer)


def default_resin(printer: Printer) -> Resin:
    return Resin.checked("none", _untuned(printer), {})


def saved_resins(printer: Printer) -> tuple[list[Resin], list[str]]:
    """Those that can be read, in the order of their names, and what is wrong with each of the others."""
    resins, complaints = [], []
    for path in _files(printer):
        try:
            resins.append(_read(path, printer))
        except InputError as error:
            complaints.append(str(error))
    return resins, complaints


def save_resin(name: str, project: SavedProject) -> Resin:
    """Keeps the project's values for its printer. A resin of that name is replaced, unless it is damaged."""
    if project.printer is None or project.resin is None:
        raise InputError("A resin is saved for a printer, and the project has none.")
    resin = replace(project.resin, name=checked_name(name))
    write_resin(resin, project.printer)
    return resin


def write_resin(resin: Resin, printer: Printer) -> None:
    """All of it, or nothing."""
    values = {"version": VERSION, **resin.values}
    # The repr of a numpy float is not a TOML number.
    lines = (f"{key} = {value:.12g}\n" for key, value in values.items() if value is not None)
    path, old = _new_path(resin.name, printer), _replaceable(resin.name, printer)
    with explained_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        require_writable(old or path, is_folder=False)
        with staged_file(old or path) as stream:
            stream.write("".join(lines).encode())
        if old:
            _respell(old, path)


def rename_resin(name: str, new_name: str, printer: Printer) -> None:
    """A resin that has the new name is replaced, unless it is damaged."""
    source, path = _path_of(name, printer), _new_path(new_name, printer)
    old = _replaceable(new_name, printer)
    with explained_errors(path):
        # The one that is replaced may differ in case.
        source.replace(old or path)
        if old:
            _respell(old, path)


def delete_resin(name: str, printer: Printer) -> None:
    path = _path_of(name, printer)
    with explained_errors(path):
        path.unlink()


def checked_name(name: str) -> str:
    name = " ".join(name.split())
    if not (0 < len(name) <= LONGEST_NAME and name.isprintable()):
        raise InputError(f"A resin's name must be 1 to {LONGEST_NAME} printable characters.")
    if is_none(name):
        raise InputError(f"A resin cannot be named {name}, which stands for the printer's defaults.")
    return name


def is_none(name: str) -> bool:
    return name.strip().lower() in ("none", "0")


def is_same_name(one: str, other: str) -> bool:
    """Case is ignored, as some file systems ignore it."""
    return one.casefold().split() == other.casefold().split()


def _respell(old: Path, new: Path) -> None:
    """Some systems ignore a change of case alone, so the file goes by way of another resin's name."""
    if old.name != new.name:
        old.replace(new.with_stem(f"{new.stem} {uuid4().hex[:8]}")).replace(new)


def _files(printer: Printer) -> list[Path]:
    """macOS leaves hidden files beside those that are copied."""
    paths = resin_folder(printer).glob(f"[!.]*{_EXTENSION}")
    return sorted(paths, key=lambda path: (_name_of(path).casefold(), path))


def _found(name: str, printer: Printer) -> Path | None:
    alike = [path for path in _files(printer) if is_same_name(_name_of(path), name)]
    return min(alike, key=lambda path: _name_of(path) != name, default=None)


def _path_of(name: str, printer: Printer) -> Path:
    if path := _found(name, printer):
        return path
    names = [repr(_name_of(path)) for path in _files(printer)]
    advice = f"It has {listed(names)}." if names else "Save one from the window's resin box."
    raise InputError(f"The {printer.label} has no resin named {name!r}. {advice}")


def _new_path(name: str, printer: Printer) -> Path:
    return resin_folder(printer) / (_file_name(checked_name(name)) + _EXTENSION)


def _replaceable(name: str, printer: Printer) -> Path | None:
    """The file that has this name. One that cannot be read may hold values that the user still wants."""
    if path := _found(name, printer):
        try:
            _read(path, printer)
        except InputError as error:
            raise InputError(f"{error} Mend it or move it away, or choose another name.") from error
    return path


def _file_name(name: str) -> str:
    """What some system would refuse, hide or take for a path is written as in a URL."""
    is_device = name.partition(".")[0].strip().lower() in _WINDOWS_DEVICES

    def is_unsafe(at: int, letter: str) -> bool:
        is_at_an_end = at in (0, len(name) - 1)
        return letter in _NOT_IN_FILE_NAMES or (is_at_an_end and letter in ". ") or (is_device and at == 0)

    return "".join(f"%{ord(one):02X}" if is_unsafe(at, one) else one for at, one in enumerate(name))


def _name_of(path: Path) -> str:
    return unquote(path.stem)


def _read(path: Path, printer: Printer) -> Resin:
    with unusable("resin", path):
        values = read_table(path)
        _require_known(values)
        resin = Resin.checked(checked_name(_name_of(path)), _untuned(printer), values)
        resin.tuned(printer).require_held(values)
        return resin


def _require_known(values: Mapping[str, Any]) -> None:
    """A file that lost its content, or has a misspelt key, would otherwise print with the defaults."""
    version = values.get("version")
    if type(version) is not int or version < 1:
        raise InputError(f"It lacks the line version = {VERSION}.")
    if version > VERSION:
        raise InputError("It was saved by a newer Layerscope.")
    refuse_unknown(values, ("version", *SLICING_KEYS, *ROWS))
    if "exposure" not in values:
        raise InputError("It has no exposure.")
    for key, value in values.items():
        if type(value) not in (int, float):
            raise InputError(f"The {key} must be a number.")


def _untuned(printer: Printer) -> Printer:
    """As its file has it. A printer that is not in the catalogue has only the settings that it came with."""
    with suppress(InputError):
        return replace(printer, settings=load_printer(printer.name).settings)
    return printer
