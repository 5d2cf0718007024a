"""The checks that are switched on, and how settings are overridden and stored."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from gpu_pipeline import Settings, toolkit

LIMITS = tuple(toolkit.settings_in("checks"))
# The adapter is the machine's, and the unit and the scale are each part's. A project derives the others.
SETTINGS_LEFT_OUT = (
    "adapter",
    "units",
    "scale",
    "bed",
    "check",
    "check_kinds",
    "resin",
    "pixel",
    "keep_free",
    "support_area",
    "foot_layers",
    *LIMITS,
)
SETTINGS = tuple(one.name for one in fields(Settings) if one.name not in SETTINGS_LEFT_OUT)
"""The fields of `Settings` that a project stores for its plate."""


def with_zero_as_off(given: Mapping[str, Any]) -> dict[str, Any]:
    """A setting that is either positive or left out is switched off by 0, as by None."""

    def is_off(name: str, value: Any) -> bool:
        row = toolkit.SETTINGS.get(name)
        return isinstance(row, toolkit.Number) and bool(row.if_none) and row.sign == "positive" and value == 0

    return {name: None if is_off(name, value) else value for name, value in given.items()}


def overlaid(settings: Settings, given: Mapping[str, Any]) -> Settings:
    """What is given wins over anything in `settings` that would contradict it."""
    cleared: dict[str, Any] = {}
    if (settings.min_layer_height or 0) > given.get("layer_height", settings.layer_height):
        cleared["min_layer_height"] = None
    if any(given.get(name) for name in ("adaptive", "height_ranges", "first_layer_height")):
        cleared["boundaries"] = None
    if "shrinkage" in given and not given["shrinkage"]:
        cleared["shrinkage_z"] = None
    return replace(settings, **{**cleared, **given})


def every_check(*, resin: bool) -> frozenset[str]:
    """The checks that --check stands for."""
    return frozenset(kind for kind, check in toolkit.ALL_CHECKS.items() if resin or not check.resin)


@dataclass(frozen=True)
class Checks:
    """Kept apart from the slicing settings, so that changing them slices nothing again."""

    kinds: frozenset[str] = frozenset()
    limits: Mapping[str, Any] = field(default_factory=dict)
    """The settings that the checks depend on, by name. Those not given take their defaults."""

    def __post_init__(self) -> None:
        settings = Settings(**self.limits)
        limits = {name: getattr(settings, name) for name in LIMITS}
        object.__setattr__(self, "limits", limits)
        for kind in self.kinds:
            toolkit.require_choice("check", kind, toolkit.ALL_CHECKS)

    def changed(self, kinds: frozenset[str] | None = None, **limits: Any) -> Checks:
        return Checks(self.kinds if kinds is None else kinds, {**self.limits, **limits})

    def with_resin_checks(self) -> Checks:
        """If any check is on, those for resin are added."""
        of_resin = every_check(resin=True) - every_check(resin=False)
        return self.changed(self.kinds | of_resin) if self.kinds else self

    def without_overhangs(self) -> Checks:
        """For the window's resin job. Overhangs and bridges belong to filament."""
        return self.changed(self.kinds - {"overhangs"})

    def limits_of(self, kind: str) -> dict[str, Any]:
        name = toolkit.ALL_CHECKS[kind].limit
        return {name: self.limits[name]} if name else {}


GAP_KEY = "gap_limit"
# Releases that stored the key `max_gap` took this one value for automatic, and any other as a strict limit.
_FORMER_AUTOMATIC_GAP = 10


def stored_settings(settings: Settings, names: Collection[str]) -> dict[str, Any]:
    return {GAP_KEY if name == "max_gap" else name: getattr(settings, name) for name in names}


def settings_fields(stored: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    """Those of the fields in `names` that this release or an earlier one has stored."""
    fields = {name: value for name, value in stored.items() if name in names}
    if GAP_KEY in stored:
        fields["max_gap"] = stored[GAP_KEY]
    elif fields.get("max_gap") == _FORMER_AUTOMATIC_GAP:
        fields["max_gap"] = None
    return fields
