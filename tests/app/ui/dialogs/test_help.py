"""The Help menu: the manual, the error report and the desktop entry."""

import configparser
import shlex
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QUrl
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QApplication, QLabel, QPlainTextEdit, QPushButton

from app.error_report import report_path
from app.ui.dialogs import help as help_dialogs
from app.ui.dialogs.help import ManualPages
from app.ui.dialogs.messages import _shortcuts


def test_the_manual_follows_links_to_a_heading_and_shows_pictures(launch):
    user = launch()
    user.window.commands["manual"].trigger()
    pages = user.window.findChild(ManualPages)
    assert pages.isVisible() and "Run it" in pages.toPlainText() and pages.verticalScrollBar().value() > 0
    pages.follow(QUrl("docs/guide/supports.md"))
    picture = pages.document().resource(
        QTextDocument.ResourceType.ImageResource, QUrl("../images/supports.png")
    )
    assert 100 < picture.width() < pages.viewport().width()
    pages.follow(QUrl("place.md#find-the-best-orientation"))
    at_top = pages.cursorForPosition(pages.viewport().rect().topLeft()).block()
    assert "Find the best orientation" in (at_top.text(), at_top.next().text())
    pages.backward()
    assert pages.toPlainText().startswith("Support a resin print")


def test_a_bar_in_a_table_s_code_has_no_backslash_and_splits_no_cell(application, tmp_path):
    page = tmp_path / "page.md"
    page.write_text("| Option | Meaning |\n|---|---|\n| `x\\|y` | ± a \\| b |\n\n`grep a\\|b`\n", "utf-8")
    pages = ManualPages()
    pages.follow(QUrl.fromLocalFile(page))
    lines = [line for line in pages.toPlainText().splitlines() if line]
    assert lines == ["Option", "Meaning", "x|y", "± a | b", "grep a\\|b"]


def test_a_command_has_one_name_in_its_menu_on_its_button_and_in_the_list_of_keys(launch):
    window = launch().window
    names = {name for menu in window.commands.menus.values() for _, name in _shortcuts(menu)}
    assert {"Timings", window.timings.keep.text()} <= names


def test_without_an_error_the_report_says_what_it_is_for(launch, monkeypatch, tmp_path):
    monkeypatch.setattr(help_dialogs, "report_path", lambda: tmp_path / "none.txt")
    monkeypatch.setattr(help_dialogs, "report_text", lambda _: "Versions")
    window = launch().window
    window.commands["error_report"].trigger()
    dialog = next(one for one in window.findChildren(QPlainTextEdit) if one.isVisible()).window()
    assert "If you report a fault" in dialog.findChild(QLabel).text()
    dialog.close()


def test_the_last_report_is_shown_as_text_and_copied(launch):
    user = launch()
    report_path().parent.mkdir(parents=True, exist_ok=True)
    report_path().write_text("ValueError: <b>bad</b>")
    user.window.commands["error_report"].trigger()
    dialog = next(one for one in user.window.findChildren(QPlainTextEdit) if one.isVisible()).window()
    user.click(next(one for one in dialog.findChildren(QPushButton) if one.text() == "Copy"))
    assert QApplication.clipboard().text() == "ValueError: <b>bad</b>"
    dialog.close()


@pytest.mark.skipif(sys.platform != "linux", reason="needs a freedesktop.org menu")
def test_the_desktop_entry_starts_this_installation(launch, tmp_path, monkeypatch):
    user = launch()
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setattr(sys, "executable", '/my "100%" tools/bin/python')
    user.window.commands["desktop_entry"].trigger()
    parser = configparser.ConfigParser(interpolation=None)
    parser.read(tmp_path / "applications" / "layerscope.desktop")
    entry = parser["Desktop Entry"]
    assert shlex.split(entry["Exec"].replace("\\\\", "\\")) == ['/my "100%%" tools/bin/layerscope', "%F"]
    assert Path(tmp_path, f"icons/hicolor/scalable/apps/{entry['Icon']}.svg").is_file()
    assert not user.window.windowIcon().pixmap(32).isNull()
