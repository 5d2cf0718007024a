"""Notices that offer what a file suggests: its own layer heights, another unit, or another way up."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from app.arranging import rotated
from app.document.base.notices import Notice, Notices
from app.plate.layer_heights import LayerHeights
from app.plate.part import Part
from app.plate.project import SavedProject
from app.plate.selection import NewKey, Selection
from app.wording import UNIT_NAMES, listed

Change = Callable[[str, Hashable, Callable[[SavedProject], SavedProject]], None]
_MOST_NAMED = 3


class Offers:
    """Each is withdrawn once it no longer applies."""

    def __init__(
        self,
        notices: Notices,
        use_heights: Callable[[LayerHeights], None],
        change_part: Callable[..., None],
        change: Change,
        new_key: NewKey,
    ) -> None:
        self._notices, self._use_heights, self._change_part = notices, use_heights, change_part
        self._change, self._new_key = change, new_key
        self._applies: dict[Hashable, Callable[[SavedProject], bool]] = {}

    def of_heights(self, path: Path | None, project: SavedProject) -> None:
        def accept(heights: LayerHeights) -> None:
            self._notices.dismiss(key)
            self._use_heights(heights)

        self._notices.dismiss(key := ("heights", path))
        stored = project.files[path].model.layer_heights if path in project.files else None
        stored = stored and stored.on_plates({one.plate for one in project.listed if one.path == path})
        if not (path and stored):
            return
        if (differs := not stored.match(project.plate_settings)) or stored.is_approximate:
            offer = ("Use its layer heights", partial(accept, stored)) if differs else None
            notice = Notice("info", f"{path.name}: {stored.described()}", offer)
            self._show(key, notice, lambda now: stored.is_approximate or not stored.match(now.plate_settings))

    def of_units(self, part: Part, project: SavedProject) -> None:
        placed = project.with_file(part)
        if units := placed.file.model.likely_units:
            longest = np.ptp(placed.source.bounds, axis=0).max()
            text = f"{part.name} is only {longest:.3g} mm across. It may be in {UNIT_NAMES[units]}."
            offer = (f"Convert from {UNIT_NAMES[units]}", partial(self._change_part, part.key, units=units))
            self._show(
                ("units", part.key),
                Notice("info", text, offer),
                lambda now: (part.key, part.factor) in ((one.key, one.factor) for one in now.listed),
            )

    def of_up_axis(self, parts: Sequence[Part], project: SavedProject) -> None:
        """For parts that were opened together. Those that touch one that looks Y-up are stood up with it."""
        lying = [part for part in parts if project.file_of(part).model.looks_y_up]
        if not lying or project.plate_settings.axis != "z":
            return
        units = Selection(project, [part.key for part in parts]).units
        lying_keys = {part.key for part in lying}
        keys = {
            one.part.key for unit in units if any(one.part.key in lying_keys for one in unit) for one in unit
        }

        def applies(now: SavedProject) -> bool:
            upright = {part.key for part in now.listed if part.rotation == Part.rotation}
            return keys <= upright and now.plate_settings.axis == "z"

        names = listed([part.name for part in lying]) if len(lying) <= _MOST_NAMED else f"{len(lying)} models"
        text = f"{names} seem to lie on their side" if lying[1:] else f"{names} seems to lie on its side"
        stand_up = partial(rotated, degrees=(90, 0, 0), keys=keys, new_key=self._new_key)
        offer = f"Stand {'them' if lying[1:] else 'it'} up", partial(self._change, "Stand up", None, stand_up)
        # A wrong size, or anything else that the file gave notice of, matters more.
        notice = Notice("info", f"{text}, with Y as up.", offer, is_aside=True)
        self._show(("up", min(keys)), notice, applies)

    def withdraw_outdated(self, project: SavedProject) -> None:
        """Also dismisses every notice about a part or a file that the project no longer has."""
        paths, keys = {part.path for part in project.parts}, {part.key for part in project.listed}
        for key, _ in self._notices:
            match key:
                case ("file" | "heights", path) if path not in paths:
                    self._notices.dismiss(key)
                case ("units", part_key) if part_key not in keys:
                    self._notices.dismiss(key)
                case _ if key in self._applies and not self._applies[key](project):
                    self._notices.dismiss(key)
        self._applies = {key: applies for key, applies in self._applies.items() if key in self._notices}

    def _show(self, key: Hashable, notice: Notice, applies: Callable[[SavedProject], bool]) -> None:
        self._applies[key] = applies
        self._notices.show(key, notice)
