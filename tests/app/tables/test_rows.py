"""Fails for a row that some part of the product would pass over in silence."""

from dataclasses import fields
from pathlib import Path

from app.cli.options import Parser, add_slicing_options, flag_of
from app.plate.part import Part
from gpu_pipeline import Settings, toolkit

DOCS = Path(__file__).parents[3] / "docs"


def test_every_setting_has_a_row_but_the_lists_and_what_the_printer_sets():
    assert {field.name for field in fields(Settings)} - toolkit.SETTINGS.keys() == {
        "heights",
        "boundaries",
        "height_ranges",
        "holes",
        "cures",
        "tips",
        "keep_free",
        "support_area",
        "foot_layers",
        "bed",
        "check_kinds",
        "resin",
        "pixel",
    }


def test_every_setting_has_a_place_in_the_window():
    limits = {check.limit for check in toolkit.CHECKS.values() if check.limit}
    assert toolkit.settings_in("checks").keys() == limits
    assert toolkit.settings_in("model").keys() <= {field.name for field in fields(Part)}
    assert [name for name, setting in toolkit.SETTINGS.items() if setting.section is None] == ["check"]


def test_every_switch_has_a_flag_for_on_and_one_for_off():
    add_slicing_options(parser := Parser())
    for name in (name for name, setting in toolkit.SETTINGS.items() if isinstance(setting, toolkit.Switch)):
        for value in (True, False):
            assert getattr(parser.parse_args([flag_of(name, value)]), name) is value


def test_every_check_has_a_report_field_of_its_own_and_is_in_the_manual():
    assert len({check.report_field for check in toolkit.CHECKS.values()}) == len(toolkit.CHECKS)
    for check in toolkit.CHECKS.values():
        assert check.label in (DOCS / "reference" / "checks.md").read_text(encoding="utf-8")
        for page in ("reference/report.md", "reference/writing.md"):
            assert f"`{check.report_field}`" in (DOCS / page).read_text(encoding="utf-8")
