"""The keys of the settings in a project and in window.json, where they differ from the fields' names."""

from collections.abc import Collection, Mapping
from typing import Any

from gpu_pipeline import Settings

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
