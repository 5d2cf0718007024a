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
from app.printers import PrintSettings, load_printer
from app.problems import KINDS
from app.wording import listed
from app.writers import FORMATS
from gpu_pipeline import toolkit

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
    usage, text = _usage_of(option), (option.help or "").replace("%%", "%")
    if option.dest in asdict(PrintSettings()):
        text += f"; usually {getattr(PrintSettings, option.dest):g}"
    setting = toolkit.SETTINGS.get(option.dest)
    # The window's label is named only if it begins with another word than the flag.
    if setting and setting.section and not setting.label.lower().startswith(option.dest.split("_")[0]):
        usage += f" (**{setting.label}**)"
    return [usage, text[:1].upper() + text[1:]]


def _groups_of(parser: argparse.ArgumentParser) -> dict[str, list[argparse.Action]]:
    """Each group's options, under its title. Those in no group of their own are under "options"."""
    return {
        group.title or "": [one for one in group._group_actions if one.option_strings and one.dest != "help"]
        for group in parser._action_groups
    }


def _options() -> str:
    groups = {"the window": _groups_of(parser_of())}
    groups |= {f"`{command}`": _groups_of(parser_of(command)) for command in commands()}
    titles = dict.fromkeys(title for its in groups.values() for title in its if title != "options")
    # A command may take only some of a group's options.
    grouped = {title: max((its.get(title, []) for its in groups.values()), key=len) for title in titles}
    described = {option.dest for options in grouped.values() for option in options}

    sections = []
    for title, options in grouped.items():
        if options:
            name, _, note = title.removesuffix(")").partition(" (")
            takers = listed([command for command, its in groups.items() if title in its])
            remark = f"For {takers}; {note}." if note else f"For {takers}."
            table = _table(["Option", "Meaning"], map(_option_row, options))
            sections += [f"## {name.capitalize()}", remark, table]

    commands_of: dict[tuple[str, ...], list[str]] = {}
    for command, its in groups.items():
        for option in its["options"]:
            if option.dest not in described:
                commands_of.setdefault(tuple(_option_row(option)), []).append(command)
    rows = ([usage, ", ".join(names), text] for (usage, text), names in commands_of.items())
    return "\n\n".join([*sections, "## Other options", _table(["Option", "For", "Meaning"], rows)])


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
    printers = [load_printer(str(path)) for path in files("resources").joinpath("printers").iterdir()]
    rows = []
    for maker, group in by_maker(printers).items():
        direct = _code(one.name for one in group if not one.converts_to)
        rows.append([maker, direct, _code(one.name for one in group if one.converts_to)])
    return _table(["Maker", "Written directly", "Through UVtools"], rows)


_TABLES = {
    "usage": lambda: f"```text\n{re.sub(r'(?m)^(usage:)? +', '', parser_of().format_usage())}```",
    "options": _options,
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
