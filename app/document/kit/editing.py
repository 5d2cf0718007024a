"""Changes to the kit's options and to its pins. Each is a step of undo."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from app import kit as kits
from app.document.base.events import Change, Events
from app.document.base.notices import Notice, Notices
from app.document.edits.editing import Editor
from app.document.kit.making import KitMaking
from app.kit import Dowel, Kit, KitOptions
from app.plate.kit_options import automatic_pins
from app.plate.printer import USUAL_LAYER_HEIGHT
from app.plate.project import SavedProject
from app.plate.settings import overlaid
from app.printers.fit import unusual_height
from gpu_pipeline import InputError, Settings
from viewer.geometry.paths import Point

FIRST_OPTIONS = KitOptions(sheet=(300, 200))
USUAL_THICKNESS = 3.0

_PINS = "pins"
_LABELS = {
    "leave_out_small": "leaving out",
    "pins": "pin diameter",
    "pin_wall": "wall around pins",
    "hide_ends": "hiding of dowels",
}


class KitEditing:
    """Points are in the coordinates of the layers."""

    def __init__(self, edit: Editor, making: KitMaking, events: Events, notices: Notices) -> None:
        self._edit, self._making, self._notices = edit, making, notices
        self.remembered = FIRST_OPTIONS
        """What the next kit starts from."""
        events.listen(Change.PROJECT | Change.LAYER, lambda: notices.dismiss(_PINS))

    def switch(self, is_on: bool) -> None:
        """In the same step, the default layer height becomes that of a usual sheet, or comes back."""
        project = self._edit.project
        settings = project.plate_settings
        if is_on:
            settings = overlaid(settings, {"layer_height": thickness_for_a_kit(project)})
        elif project.height_before_kit:
            settings = overlaid(settings, {"layer_height": project.height_before_kit})
        self.remembered = automatic_pins(project.kit or self.remembered)
        changed = project.with_plate_settings(settings).with_kit(self.remembered if is_on else None)
        self._edit.change("Make a kit" if is_on else "Make no kit", None, lambda _: changed)

    def change(self, name: str, value: Any) -> None:
        """A field of `KitOptions`."""
        if (options := self._edit.project.kit) is not None:
            label = f"Change {_LABELS.get(name, name.replace('_', ' '))}"
            gesture = None if isinstance(value, bool) else label
            self._edit.change(
                label, gesture, lambda project: project.with_kit(replace(options, **{name: value}))
            )
            self.remembered = automatic_pins(self._edit.project.kit or options)

    def add_pin(self, layer: int, point: Point) -> None:
        self._edit_pins("Add a pin", lambda kit: kits.add_pin(kit, layer, point))

    def move_pin(self, layer: int, start: Point, end: Point) -> None:
        self._edit_pins("Move a pin", lambda kit: kits.move_pin(kit, _dowel(kit, layer, start), layer, end))

    def remove_pin(self, layer: int, point: Point) -> None:
        self._edit_pins("Remove a pin", lambda kit: kits.remove_pin(kit, _dowel(kit, layer, point)))

    def restore_pins(self) -> None:
        if (options := self._edit.project.kit) is not None:
            self._edit.change(
                "Restore the pins", None, lambda project: project.with_kit(automatic_pins(options))
            )

    def _edit_pins(self, label: str, edited: Callable[[Kit], KitOptions]) -> None:
        self._notices.dismiss(_PINS)
        try:
            if (kit := self._making.editable) is None:
                raise InputError("Pins can be changed once the kit is made.")
            options = edited(kit)
        except InputError as error:
            self._notices.show(_PINS, Notice("warning", str(error)))
        else:
            pins = {name: getattr(options, name) for name in ("added_pins", "removed_pins", "pins_box")}
            self._edit.change(
                label, None, lambda project: project.with_kit(project.kit and replace(project.kit, **pins))
            )


def thickness_for_a_kit(project: SavedProject) -> float:
    """The layer height that a new kit gets. Any but the default and a resin's is kept."""
    height = project.plate_settings.layer_height
    is_for_resin = height == USUAL_LAYER_HEIGHT or (project.printer and not unusual_height(height))
    return USUAL_THICKNESS if is_for_resin or height == Settings.layer_height else height


def _dowel(kit: Kit, layer: int, point: Point) -> Dowel:
    if (dowel := kits.pin_at(kit, layer, point)) is None:
        raise InputError("That pin is no longer there.")
    return dowel
