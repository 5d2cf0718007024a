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
    """With no body selected they are for all. A selected negative stands for the body that owns it."""

    def __init__(self, edit: Editor) -> None:
        self._edit = edit

    @property
    def scope(self) -> str:
        """Which parts a change is for."""
        bodies = self._selected_bodies
        return counted(len(bodies), "part") if bodies[1:] else bodies[0].name if bodies else "All parts"

    @property
    def has_own(self) -> bool:
        return any(part.own_settings for part in self._in_scope)

    def value(self, name: str) -> Any:
        plates = getattr(self._edit.project.plate_settings, name)
        values = {part.own_settings.get(name, plates) for part in self._in_scope} or {plates}
        return values.pop() if len(values) == 1 else MIXED

    def change(self, name: str, value: Any) -> None:
        """For all bodies at once it becomes the plate's, so that a part that is added has it too."""
        bodies, every = self._in_scope, sum(not part.negative for part in self._edit.project.parts)
        is_for_all = not self._selected_bodies or len(bodies) == every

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
    def _in_scope(self) -> Sequence[Part]:
        return self._selected_bodies or [part for part in self._edit.project.listed if not part.negative]
