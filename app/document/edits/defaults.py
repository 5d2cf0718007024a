"""What the next model starts from: the user's own choices, and nothing that a project or a kit has set."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from app.plate.kit_options import automatic_pins
from app.plate.project import Defaults, Project
from app.plate.settings import overlaid
from gpu_pipeline import Settings, toolkit

OF_ONE_MODEL = (
    *("heights", "boundaries", "height_ranges", "holes", "cures"),
    *(name for name, row in toolkit.settings_in("slicing").items() if not row.remembered),
)
"""The settings that go with the models that they were made for."""
_SHAPING = tuple(name for name, row in toolkit.SETTINGS.items() if row.reminder and not row.uneven)


def own_choices(project: Project) -> Project:
    """The settings, checks and printer for the next model or the next run. It has no parts and no kit."""
    if before := project.defaults.before_project:
        return replace(before, settings=replace(before.settings, adapter=project.settings.adapter))
    settings = replace(project.settings, **_values(Settings(), OF_ONE_MODEL))
    return Project(
        (), overlaid(settings, project.defaults.displaced), project.checks, printer=project.printer
    )


def cleared(project: Project) -> Project:
    """With no parts, and ready for other models."""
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
    return replace(start, plates={}, defaults=replace(start.defaults, at_opening=_bare(start)))


def after_change(before: Project, after: Project) -> Project:
    """A setting that the user changes is the user's own, but for the thickness of a kit's material."""
    displaced = before.defaults.displaced
    changed = {
        name for name, value in vars(after.settings).items() if value != getattr(before.settings, name)
    }
    after = _with_displaced(after, {name: old for name, old in displaced.items() if name not in changed})
    return displacing(before, after, changed & {"layer_height"}) if after.kit else after


def displacing(before: Project, after: Project, names: Collection[str]) -> Project:
    """`after` has these settings from a kit or a slicer's project, and keeps the user's aside."""
    own = _values(before.settings, names) | {
        name: old for name, old in before.defaults.displaced.items() if name in names
    }
    theirs = {name: old for name, old in own.items() if name not in OF_ONE_MODEL}
    return _with_displaced(after, {**after.defaults.displaced, **theirs})


def for_opened_project(before: Project) -> Defaults:
    return Defaults(before_project=own_choices(before))


def for_saved_project(project: Project) -> Defaults:
    """What was set to shape these very models, such as an offset, is the project's from now on."""
    own, start = own_choices(project), project.defaults.at_opening
    if start:
        shaping = _values(start.settings, {*_SHAPING} - {*OF_ONE_MODEL})
        own = replace(own, settings=replace(own.settings, **shaping))
    return Defaults(before_project=own)


def _after_the_sample(project: Project, start: Project) -> Project:
    """The sample only stands in for a file, so what the command line asked for still holds."""
    own = own_choices(project)
    asked = [
        name for name in OF_ONE_MODEL if getattr(start.settings, name) == getattr(project.settings, name)
    ]
    own = replace(own, settings=overlaid(own.settings, _values(start.settings, asked)))
    if not (start.kit and project.kit):
        return own
    settings = overlaid(own.settings, {"layer_height": project.settings.layer_height})
    return after_change(own, replace(own, settings=settings, kit=automatic_pins(project.kit)))


def _values(settings: Settings, names: Collection[str]) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in names}


def _with_displaced(project: Project, displaced: dict[str, Any]) -> Project:
    return replace(project, defaults=replace(project.defaults, displaced=displaced))


def _bare(project: Project) -> Project:
    return Project((), project.settings, kit=project.kit)
