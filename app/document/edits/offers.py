"""Notices that offer what a file suggests: its own layer heights, or another unit."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from app.document.base.notices import Notice, Notices
from app.document.edits.files import Files
from app.plate.layer_heights import LayerHeights
from app.plate.part import Part
from app.plate.project import SavedProject
from app.wording import UNIT_NAMES


class Offers:
    def __init__(
        self,
        files: Files,
        notices: Notices,
        use_heights: Callable[[LayerHeights], None],
        change_part: Callable[..., None],
    ) -> None:
        self._files, self._notices = files, notices
        self._use_heights, self._change_part = use_heights, change_part

    def of_heights(self, path: Path | None, project: SavedProject) -> None:
        def accept(heights: LayerHeights) -> None:
            self._notices.dismiss(("heights", path))
            self._use_heights(heights)

        self._notices.dismiss(("heights", path))
        stored = self._files.loaded[path].model.layer_heights
        stored = stored and stored.on_plates({one.plate for one in project.listed if one.path == path})
        if path and stored and (stored.is_approximate or not stored.match(project.plate_settings)):
            offer = (
                None
                if stored.match(project.plate_settings)
                else ("Use its layer heights", partial(accept, stored))
            )
            self._notices.show(("heights", path), Notice("info", f"{path.name}: {stored.described()}", offer))

    def of_units(self, part: Part) -> None:
        file = self._files.loaded[part.path]
        if units := file.model.likely_units:
            longest = np.ptp(file.objects[part.object_name].bounds, axis=0).max()
            text = f"{part.name} is only {longest:.3g} mm across. It may be in {UNIT_NAMES[units]}."
            offer = (f"Convert from {UNIT_NAMES[units]}", partial(self._change_part, part.key, units=units))
            self._notices.show(("units", part.key), Notice("info", text, offer))

    def withdraw_for_removed_parts(self, project: SavedProject) -> None:
        """And all else that was said about them or their files."""
        paths, listed = {part.path for part in project.parts}, {part.key for part in project.listed}
        for key, _ in self._notices:
            match key:
                case ("file" | "heights", path) if path not in paths:
                    self._notices.dismiss(key)
                case ("units", part_key) if part_key not in listed:
                    self._notices.dismiss(key)
