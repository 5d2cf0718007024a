"""What the next model starts from: the user's own choices, and nothing that a project or a kit has set."""

from collections.abc import Collection
from dataclasses import fields, replace
from typing import Any

from app.plate.kit_options import automatic_pins
from app.plate.opened_print import without_shaping
from app.plate.project import Defaults, SavedProject
from app.plate.settings import Checks, overlaid
from gpu_pipeline import Settings, toolkit

OF_ONE_MODEL = (
    *("heights", "boundaries", "height_ranges", "holes", "cures", "tips"),
    *(name for name, row in toolkit.settings_in("slicing").items() if not row.remembered),
)
"""Settings that suit only the models they were made for, and so are reset for the next one."""
_SHAPING = tuple(
    name for name, row in toolkit.SETTINGS.items() if row.reminder and not (row.uneven or row.resin)
)


def own_choices(project: SavedProject) -> SavedProject:
    """The settings, checks and printer for the next model or the next run. It has no parts and no kit."""
    if before := project.defaults.before_project:
        return replace(
            before, plate_settings=replace(before.plate_settings, adapter=project.plate_settings.adapter)
        )
    settings = replace(project.plate_settings, **_values(Settings(), OF_ONE_MODEL))
    return SavedProject(
        (), overlaid(settings, project.defaults.displaced), project.checks, printer=project.printer
    )


def cleared(project: SavedProject) -> SavedProject:
    """The project without its parts, and with the settings that the next model starts from."""
    defaults = project.defaults
    if defaults.before_project:
        start = own_choices(project)
    elif not project.parts:
        # All that is set with no model open, as on the command line, is meant for the next one.
        start = project
    elif defaults.at_opening and all(part.is_sample for part in project.parts):
        start = _after_the_sample(project, defaults.at_opening)
    else:
        start = own_choices(project)
    at_opening = SavedProject((), start.plate_settings, kit=start.kit)
    return replace(start, plates={}, defaults=replace(start.defaults, at_opening=at_opening))


def after_change(before: SavedProject, after: SavedProject) -> SavedProject:
    """A setting that the user changes is the user's own, but for the thickness of a kit's material."""
    if after.print_file:
        return _with_own_checks(before.checks, after)
    displaced = {**before.defaults.displaced, **after.defaults.displaced}
    old, new = before.plate_settings, after.plate_settings
    changed = {one.name for one in fields(Settings) if getattr(old, one.name) != getattr(new, one.name)}
    after = _with_displaced(after, {name: own for name, own in displaced.items() if name not in changed})
    if not (after.kit and "layer_height" in changed):
        return after
    after = replace(after, height_before_kit=after.height_before_kit or old.layer_height)
    return displacing(before, after, ["layer_height"])


def displacing(before: SavedProject, after: SavedProject, names: Collection[str]) -> SavedProject:
    """Notes that a kit or a slicer's project set `names`, so that the next model gets the user's values."""
    own = _values(before.plate_settings, names) | {
        name: old for name, old in before.defaults.displaced.items() if name in names
    }
    theirs = {name: old for name, old in own.items() if name not in OF_ONE_MODEL}
    return _with_displaced(after, {**after.defaults.displaced, **theirs})


def for_opened_project(before: SavedProject) -> Defaults:
    return Defaults(before_project=own_choices(before))


def for_opened_print(before: SavedProject, opened: SavedProject) -> SavedProject:
    """The user's own settings and printer wait for the next model.

    The engine and the checks pass from one printer file to the next. For the first, any checks gain those for
    resin.
    """
    if before.print_file:
        chosen = replace(opened, plate_settings=before.plate_settings, checks=before.checks)
    else:
        checks = opened.checks if opened.printer else opened.checks.with_resin_checks()
        chosen = replace(opened, checks=checks.without_overhangs())
    defaults = Defaults(before_project=own_choices(replace(opened, parts=())))
    return replace(without_shaping(chosen), defaults=defaults)


def for_saved_project(project: SavedProject) -> Defaults:
    """Settings that shape the models, such as an offset, stay with a saved project and are not passed on."""
    own, start = own_choices(project), project.defaults.at_opening
    if start:
        shaping = _values(start.plate_settings, {*_SHAPING} - {*OF_ONE_MODEL})
        own = replace(own, plate_settings=replace(own.plate_settings, **shaping))
    return Defaults(before_project=own)


def _after_the_sample(project: SavedProject, start: SavedProject) -> SavedProject:
    """The sample only stands in for a file, so what the command line asked for still holds."""
    own = own_choices(project)
    asked = [
        name
        for name in OF_ONE_MODEL
        if getattr(start.plate_settings, name) == getattr(project.plate_settings, name)
    ]
    own = replace(own, plate_settings=overlaid(own.plate_settings, _values(start.plate_settings, asked)))
    if not (start.kit and project.kit):
        return own
    settings = overlaid(own.plate_settings, {"layer_height": project.plate_settings.layer_height})
    return after_change(own, replace(own, plate_settings=settings, kit=automatic_pins(project.kit)))


def _with_own_checks(before: Checks, project: SavedProject) -> SavedProject:
    """Checks that are ticked or cleared for a printer file are the user's own. Those it added are not."""
    own, now = project.defaults.before_project, project.checks
    if own is None:
        return project
    kinds = own.checks.kinds - (before.kinds - now.kinds) | (now.kinds - before.kinds)
    return replace(project, defaults=Defaults(before_project=replace(own, checks=Checks(kinds, now.limits))))


def _values(settings: Settings, names: Collection[str]) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in names}


def _with_displaced(project: SavedProject, displaced: dict[str, Any]) -> SavedProject:
    return replace(project, defaults=replace(project.defaults, displaced=displaced))
