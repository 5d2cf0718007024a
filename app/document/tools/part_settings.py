"""The settings that a part may have of its own, as they stand for the selected parts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from app.document.edits.editing import Editor
from app.plate.part import Part
from app.plate.project import SavedProject
from app.wording import counted
from gpu_pipeline import toolkit

MIXED: Any = object()
"""The value of a setting in which the selected parts differ."""


class PartSettings:
    """With no body selected they are the plate's. A selected negative stands for the body that owns it."""

    def __init__(self, edit: Editor) -> None:
        self._edit = edit

    @property
    def scope(self) -> str:
        """Which parts a change is for."""
        if not (bodies := self._selected_bodies):
            own = sum(bool(part.own_settings) for part in self._edit.project.listed if not part.negative)
            return f"All parts but {own} with {'its' if own == 1 else 'their'} own" if own else "All parts"
        return counted(len(bodies), "part") if bodies[1:] else bodies[0].name

    @property
    def has_own(self) -> bool:
        return any(part.own_settings for part in self._in_scope)

    def value(self, name: str) -> Any:
        """The plate's, with nothing selected. A lone body is the plate, so its own value counts."""
        plates = getattr(self._edit.project.plate_settings, name)
        bodies = self._selected_bodies or self._lone_body
        values = {part.own_settings.get(name, plates) for part in bodies} or {plates}
        return values.pop() if len(values) == 1 else MIXED

    def change(self, name: str, value: Any) -> None:
        """For all bodies at once it becomes the plate's, so that a part that is added has it too."""
        project, bodies = self._edit.project, self._selected_bodies or self._lone_body
        is_for_all = len(bodies) in (0, sum(not part.negative for part in project.parts))

        def changed(project: SavedProject) -> SavedProject:
            settings = replace(project.plate_settings, **{name: value})
            is_plates = is_for_all or settings == project.plate_settings
            own: dict[str, Any] = {name: None if is_plates else 0.0 if value is None else value}
            project = project.with_parts(*(replace(part, **own) for part in bodies))
            return project.with_plate_settings(settings) if is_for_all else project

        gesture = (name, *(part.key for part in bodies)) if isinstance(value, float) else None
        self._edit.change(f"Change {name.replace('_', ' ')}", gesture, changed)

    def use_plate(self) -> None:
        none: dict[str, Any] = dict.fromkeys(toolkit.PART_SETTINGS)
        self._edit.place("Use the plate's settings", *(replace(part, **none) for part in self._in_scope))

    @property
    def _selected_bodies(self) -> Sequence[Part]:
        keys = {part.key if part.owner is None else part.owner for part in self._edit.selected_parts}
        return [part for part in self._edit.project.listed if part.key in keys and not part.negative]

    @property
    def _lone_body(self) -> Sequence[Part]:
        bodies = [part for part in self._edit.project.parts if not part.negative]
        return [] if bodies[1:] else bodies

    @property
    def _in_scope(self) -> Sequence[Part]:
        return self._selected_bodies or [part for part in self._edit.project.listed if not part.negative]
