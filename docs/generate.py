"""python -m docs.generate: rewrites the reference's tables from the tables in the code.

A page asks for one with the lines `<!-- generated: NAME -->` and `<!-- end -->`. The rest of it is kept.
"""

import argparse
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict
from importlib.resources import files
from itertools import groupby
from pathlib import Path
from unittest.mock import patch

from app.cli import main
from app.plate.printer import by_maker
from app.printers import Printer, PrintSettings, load_printer
from app.problems import KINDS
from app.wording import listed
from app.writers import FORMATS
from gpu_pipeline import Settings, toolkit

PAGES = sorted((Path(__file__).parent / "reference").glob("*.md"))
_BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def parser_of(*command: str) -> argparse.ArgumentParser:
    """The parser that answers `layerscope COMMAND --help`, whichever module builds it."""
    with patch.object(argparse.ArgumentParser, "print_help", autospec=True) as printed, suppress(SystemExit):
        main([*command, "--help"])
    return printed.call_args.args[0]


def commands() -> list[str]:
    """Those that open no window."""
    return re.findall(r"layerscope ([a-z]+)", parser_of().format_usage())


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (head, *rows)]
    return "\n".join([lines[0], "|---" * len(head) + "|", *lines[1:]])


def _code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _usage_of(option: argparse.Action) -> str:
    value = option.metavar or "|".join(option.choices or ())
    return _code([*option.option_strings[:-1], f"{option.option_strings[-1]} {value}".strip()])


def _option_row(option: argparse.Action) -> list[str]:
    text = (option.help or "").replace("%%", "%")
    if option.dest in asdict(PrintSettings()):
        text += f"; usually {getattr(PrintSettings, option.dest):g}"
    return [_usage_of(option), text[:1].upper() + text[1:]]


def _groups_of(parser: argparse.ArgumentParser) -> dict[str, list[argparse.Action]]:
    """Each group's options, under its title. Those in no group of their own are under "options"."""
    return {
        group.title or "": [one for one in group._group_actions if one.option_strings and one.dest != "help"]
        for group in parser._action_groups
    }


def _option_section(title: str, options: list[argparse.Action], remark: str = "") -> str:
    settings = [flag for one in options if one.dest in toolkit.SETTINGS for flag in one.option_strings]
    rows = [_option_row(one) for one in options if one.dest not in toolkit.SETTINGS]
    if settings:
        remark = f"{remark} From the [settings](settings.md): {_code(settings)}.".strip()
    return "\n\n".join(filter(None, [f"## {title}", remark, _table(["Option", "Meaning"], rows)]))


def _options() -> str:
    groups = {"the window": _groups_of(parser_of())}
    groups |= {f"`{command}`": _groups_of(parser_of(command)) for command in commands()}
    commands_of: dict[tuple[str, ...], list[str]] = {}
    for command, its in groups.items():
        for option in its.pop("options"):
            commands_of.setdefault(tuple(_option_row(option)), []).append(command)
    rows = ([usage, ", ".join(names), text] for (usage, text), names in commands_of.items())
    sections = ["## By command", _table(["Option", "For", "Meaning"], rows)]
    for title in dict.fromkeys(title for its in groups.values() for title in its):
        # A command may take only some of a group's options.
        if options := max((its.get(title, []) for its in groups.values()), key=len):
            name, _, note = title.removesuffix(")").partition(" (")
            takers = listed([command for command, its in groups.items() if title in its])
            remark = f"For {takers}; {note}." if note else f"For {takers}."
            sections.append(_option_section(name.capitalize(), options, remark))
    return "\n\n".join(sections)


def _settings() -> str:
    flags = {one.dest: one for group in _groups_of(parser_of("slice")).values() for one in group}

    def row(name: str, setting: toolkit.Setting) -> list[str]:
        default = getattr(Settings, name)
        if default is None:
            default = getattr(setting, "if_none", None) or "The first"
        label = setting.label if setting.section else ""
        return [_usage_of(flags[name]), label, "Off" if default is False else str(default), setting.help]

    head = ["Option", "In the window", "Default", "Meaning"]
    return _table(head, (row(name, setting) for name, setting in toolkit.SETTINGS.items()))


def _checks() -> str:
    def row(name: str) -> list[str]:
        check = toolkit.ALL_CHECKS[name]
        text = check.help + (f" (`{check.limit}`)" if check.limit else "") + check.resin * ". Resin only."
        return [check.label, f"`{name}`" if name in toolkit.CHECKS else "", text]

    return _table(["Check", "In Python", "Flags"], map(row, toolkit.ALL_CHECKS))


def _check_fields() -> str:
    return _code(check.report_field for check in toolkit.CHECKS.values()) + "."


def _problems() -> str:
    rows = ([f"`{name}`", kind.help, kind.unit] for name, kind in KINDS.items())
    return _table(["Kind", "One problem is", "Amount"], rows)


def _formats() -> str:
    groups = ((label, list(same)) for label, same in groupby(FORMATS.values(), lambda one: one.label))
    rows = (
        [_code(one.key for one in same), "As the format" if same[1:] else f"`{same[0].extension}`", label]
        for label, same in groups
    )
    return _table(["`--format`", "Extension", "Content"], rows)


def _printers() -> str:
    def row(printer: Printer) -> list[str]:
        pixels, size = ("×".join(f"{side:g}" for side in sides) for sides in (printer.pixels, printer.size))
        own = asdict(printer.settings).items() - asdict(PrintSettings()).items()
        notes = ["tilts"] * printer.tilts + [f"`{name}={value:g}`" for name, value in sorted(own)]
        return [f"`{printer.name}`", printer.route, pixels, size, ", ".join(notes)]

    printers = [load_printer(str(path)) for path in files("resources").joinpath("printers").iterdir()]
    rows = (
        [maker * (one is group[0]), *row(one)] for maker, group in by_maker(printers).items() for one in group
    )
    return _table(["Maker", "`--printer`", "File", "Pixels", "Volume, mm", "Differences"], rows)


_TABLES = {
    "usage": lambda: f"```text\n{re.sub(r'(?m)^(usage:)? +', '', parser_of().format_usage())}```",
    "options": _options,
    "settings": _settings,
    "checks": _checks,
    "check_fields": _check_fields,
    "problems": _problems,
    "formats": _formats,
    "printers": _printers,
}


def up_to_date(page: Path) -> str:
    """The page's text, with its tables made anew."""
    text = page.read_text(encoding="utf-8")
    return _BLOCK.sub(lambda block: f"{block[1]}\n{_TABLES[block[2]]()}\n\n{block[3]}", text)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(up_to_date(page), encoding="utf-8", newline="\n")
