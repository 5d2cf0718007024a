"""Runs the examples of the README and the manual, and follows their links. See docs/contributing.md."""

import re
import shlex
import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from app.cli import main
from docs import generate
from tests.app.parts import block_with_hole, prism, rectangle, save

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
COMMAND = re.compile(r"(?:\$ )?(?:\S*layerscope|python3 run\.py(?= slice| devices))(?: +(.*))?")


def tokens(page):
    for token in MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8")):
        yield from [token, *(token.children or ())]


def blocks(page, *languages):
    return [token.content for token in tokens(page) if token.type == "fence" and token.info in languages]


def commands(page):
    """The arguments of each `layerscope` line, up to any pipe or redirection."""
    for line in "".join(blocks(page, "sh", "bash", "console")).replace("\\\n", " ").splitlines():
        if found := COMMAND.fullmatch(line):
            yield shlex.split(re.split(r" [|>] ", found[1] or "")[0], comments=True)


def anchors(page):
    titles = [after.content for before, after in pairwise(tokens(page)) if before.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def run_python(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def each_page(where=bool):
    return pytest.mark.parametrize("page", list(filter(where, PAGES)), ids=name_of)


@each_page(where=lambda page: blocks(page, "python") or list(commands(page)))
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(block_with_hole(), "part.stl")
    save(prism(rectangle(0, 0, 20, 10), 4, 5), "lid.stl")
    for arguments in commands(page):
        if set(generate.commands()) & set(arguments[:1]):
            assert main(arguments) == 0, arguments
        else:
            run_python("-m", "app", "--screenshot", "window.png", *arguments)
    if script := "\n".join(blocks(page, "python")):
        run_python("-c", script)


@each_page()
def test_links_lead_somewhere(page):
    for token in tokens(page):
        link = urlsplit(token.attrGet("href") or token.attrGet("src") or "")
        if not link.scheme:
            target = page.parent / unquote(link.path) if link.path else page
            assert target.exists(), link.geturl()
            assert not link.fragment or link.fragment in anchors(target), link.geturl()


@each_page(where=lambda page: page in generate.PAGES)
def test_generated_tables_are_up_to_date(page):
    assert page.read_text(encoding="utf-8") == generate.up_to_date(page), "Run python -m docs.generate"


def test_a_changed_table_makes_its_page_out_of_date(monkeypatch):
    page = ROOT / "docs" / "reference" / "writing.md"
    # The last, so that the order is the same once it is put back.
    monkeypatch.delitem(generate.FORMATS, list(generate.FORMATS)[-1])
    assert page.read_text(encoding="utf-8") != generate.up_to_date(page)


def test_every_option_is_in_the_reference(capsys):
    for arguments in ([], *([command] for command in generate.commands())):
        with pytest.raises(SystemExit):
            main([*arguments, "--help"])
    options = set(re.findall(r"--[a-z-]+", capsys.readouterr().out)) - {"--help"}
    page = (ROOT / "docs" / "reference" / "options.md").read_text(encoding="utf-8")
    assert {"--layer-height", "--json"} <= options
    assert not options - set(re.findall(r"--[a-z-]+", page))


def test_the_readme_leads_to_every_page():
    links = {urlsplit(token.attrGet("href") or "").path for token in tokens(ROOT / "README.md")}
    assert not {name_of(page) for page in PAGES} - links - {"README.md"}
