"""Fails for a row that some part of the product would pass over in silence."""

from dataclasses import fields
from pathlib import Path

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


def test_a_switch_is_off_by_default_since_its_flag_can_only_switch_it_on():
    switches = [name for name, setting in toolkit.SETTINGS.items() if isinstance(setting, toolkit.Switch)]
    assert {getattr(Settings, name) for name in switches} == {False}


def test_every_check_has_a_report_field_of_its_own_and_is_in_the_manual():
    assert len({check.report_field for check in toolkit.CHECKS.values()}) == len(toolkit.CHECKS)
    for check in toolkit.CHECKS.values():
        assert check.label in (DOCS / "reference" / "checks.md").read_text(encoding="utf-8")
        for page in ("reference/report.md", "reference/writing.md"):
            assert f"`{check.report_field}`" in (DOCS / page).read_text(encoding="utf-8")
