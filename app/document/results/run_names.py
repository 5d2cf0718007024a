"""What a run is called: its model, and what differs from the run before."""

from dataclasses import dataclass, fields
from weakref import ref

from app.plate.loaded_file import LoadedFile
from app.plate.part import Part
from app.plate.project import SavedProject
from app.wording import counted
from gpu_pipeline import Settings, toolkit

_MOST_CHANGES = 2
# The first row that names a field which differs gives the verb, since a turn also moves a part.
_VERBS = {
    "scaled": ("units", "scale", "stretch"),
    "turned": ("rotation",),
    "sank": ("sink",),
    "moved": ("position",),
    "drained": ("holes", "cures"),
    "supported": ("supports", "tips", "free_faces"),
}
# Settings that have no row in the table, and so no label.
_UNLABELLED = {
    "heights": "cut heights",
    "boundaries": "layer boundaries",
    "height_ranges": "height ranges",
    "holes": "drain holes",
    "cures": "cures",
    "tips": "tips",
}


@dataclass(frozen=True)
class RunInputs:
    """What was sliced. It keeps no mesh alive."""

    parts: dict[int, Part]
    files: dict[int, ref[LoadedFile]]
    settings: Settings

    @staticmethod
    def of(project: SavedProject) -> "RunInputs":
        parts = {part.key: part for part in project.shown}
        files = {key: ref(project.file_of(part)) for key, part in parts.items()}
        return RunInputs(parts, files, project.plate_settings)


def model_name(project: SavedProject) -> str:
    return _named(list(project.bodies or project.shown))


def change_between(old: RunInputs | None, new: RunInputs) -> str:
    if old is None or {one.opening for one in old.parts.values()}.isdisjoint(
        one.opening for one in new.parts.values()
    ):
        return "opened"
    changes = [*_part_changes(old, new), *_setting_changes(old.settings, new.settings)]
    more = f" and {len(changes) - _MOST_CHANGES} more" if changes[_MOST_CHANGES:] else ""
    return ", ".join(changes[:_MOST_CHANGES]) + more or "sliced again"


def _named(parts: list[Part]) -> str:
    return parts[0].name if len(parts) == 1 else counted(len(parts), "part")


def _part_changes(old: RunInputs, new: RunInputs) -> list[str]:
    by_verb = {
        "added": [part for key, part in new.parts.items() if key not in old.parts],
        "without": [part for key, part in old.parts.items() if key not in new.parts],
    }
    kept = [key for key in new.parts if key in old.parts]
    for key in kept:
        if old.parts[key] != new.parts[key]:
            by_verb.setdefault(_verb(old.parts[key], new.parts[key]), []).append(new.parts[key])
    is_reread = any(old.files[key]() is not new.files[key]() for key in kept)
    changes = [f"{verb} {_named(parts)}" for verb, parts in by_verb.items() if parts]
    return ["file changed", *changes] if is_reread else changes


def _verb(old: Part, new: Part) -> str:
    differing = {one.name for one in fields(Part) if getattr(old, one.name) != getattr(new, one.name)}
    return next((verb for verb, names in _VERBS.items() if differing.intersection(names)), "changed")


def _setting_changes(old: Settings, new: Settings) -> list[str]:
    changes = [
        f"{setting.label.lower()} {_value_text(setting, was)} → {_value_text(setting, now)}"
        for name, setting in toolkit.SETTINGS.items()
        if (was := getattr(old, name)) != (now := getattr(new, name))
    ]
    return changes + [
        f"other {words}" for name, words in _UNLABELLED.items() if getattr(old, name) != getattr(new, name)
    ]


def _value_text(setting: toolkit.Setting, value: object) -> str:
    if isinstance(setting, toolkit.Choice):
        return setting.choices[str(value)]
    if isinstance(setting, toolkit.Number):
        return str(setting.if_none).lower() if value is None else f"{value:g}"
    if isinstance(setting, toolkit.Switch):
        return "on" if value else "off"
    return "auto" if value is None else str(value)
