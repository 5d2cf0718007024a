"""Selects parts, and moves, turns and scales them. Each change is a step of undo."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from app.arranging.layout import free_shift
from app.document.base.events import Change, Events
from app.document.base.notices import Notice, Notices
from app.document.edits.editing import Editor
from app.document.results.slicing import Slicing
from app.orienting.turns import least_turn
from app.plate import placing
from app.plate.loaded_file import SIZE_MM
from app.plate.part import Part, Placed, Triple
from app.plate.placing import GAP_MM, Array, Floating
from app.plate.project import SavedProject
from app.plate.selection import Selection, bodies_in
from app.wording import counted
from gpu_pipeline import toolkit

# A new negative's width and height, as shares of those of the model that it is put into.
_NEGATIVE_SHARE = 0.3
_THROUGH = 1.2


class Transform:
    """What is done to a selected part is done to all that are selected. A negative never rests on the bed."""

    def __init__(self, edit: Editor, slicing: Slicing, events: Events, notices: Notices) -> None:
        self._edit, self._slicing, self._events, self._notices = edit, slicing, events, notices
        self._floating: tuple[Floating, ...] = ()
        events.listen(Change.PROJECT | Change.RESULT | Change.ACTIVITY, self._notice_floating)

    @property
    def axis(self) -> str:
        return self._edit.project.plate_settings.axis

    def select(self, keys: Collection[int], *, hold: bool = False) -> None:
        """With `hold` they get the gizmo, and follow a drag."""
        self._edit.select(keys, hold=hold)
        self._events.emit(Change.PROJECT | Change.DISPLAY)

    def hold(self, key: int | None) -> None:
        """Selects only this part, and gives it the gizmo. None selects nothing."""
        self.select([] if key is None else [key], hold=True)

    def select_all(self) -> None:
        self.select([part.key for part in self._edit.project.listed if part.owner is None], hold=True)

    def click(self, keys: Sequence[int], *, toggles: bool) -> None:
        """`keys` are of the parts under a click, nearest first.

        Further clicks there go from a group to its part, and then to the one behind, such as a negative.
        """
        project, now = self._edit.project, self._edit.selection
        shown = {part.key: part for part in project.shown}
        each = (one for key in keys if key in shown for one in (project.group_of(shown[key]), [key]))
        choices = list({frozenset(choice): choice for choice in each}.values())
        if toggles:
            clicked = choices[0] if choices else []
            kept = [key for key in now if key not in clicked]
            self.select(kept if set(clicked) <= set(now) else [*kept, *clicked], hold=True)
        else:
            held = set(now) if self._edit.holds_selection else set()
            at = next((number for number, choice in enumerate(choices, 1) if set(choice) == held), 0)
            self.select(choices[at % len(choices)] if choices else (), hold=True)

    def selection_of(self, key: int) -> Selection:
        return Selection(self._edit.project, self._edit.keys_with(key), self._edit.new_key)

    def placed(self, key: int) -> Placed:
        project = self._edit.project
        return project.with_file(next(part for part in project.parts if part.key == key))

    def box(self, key: int) -> Array:
        """Upright, and around the selected bodies if there are any."""
        keys = self._edit.keys_with(key)
        parts = [part for part in self._edit.project.parts if part.key in keys]
        return self._around([part for part in parts if not part.negative] or parts)

    def bed(self) -> float:
        return self._edit.project.bed_height

    def turn(self, key: int, turn: Array, label: str = "Turn") -> None:
        """By an upright 3×3 rotation."""
        self._edit.change(label, None, lambda _: self.selection_of(key).turned(turn))

    def lay_on(self, key: int, normal: Array) -> None:
        self.turn(key, least_turn(normal), "Lay flat")

    def set_rotation(self, key: int, rotation: Triple) -> None:
        def changed(selection: Selection) -> SavedProject:
            part, frame = self.placed(key).part, placing.upright(self.axis)
            project = selection.turned(frame @ replace(part, rotation=rotation).turn @ part.turn.T @ frame.T)
            # The typed angles are kept, though others may give the same turn.
            parts = (replace(one, rotation=rotation) if one.key == key else one for one in project.parts)
            return replace(project, parts=tuple(parts))

        self._type("Turn", key, changed)

    def set_position(self, key: int, plate_axis: int, mm: float) -> None:
        shift = placing.upright(self.axis)[:, plate_axis] * (mm - self.placed(key).part.position[plate_axis])
        self._type("Move", key, lambda selection: selection.shifted(shift))

    def set_scale(self, key: int, scale: float) -> None:
        self._type("Scale", key, lambda selection: selection.scaled(scale / self.placed(key).part.scale))

    def size(self, key: int, *, in_proportion: bool) -> Array:
        """Along the plate's axes, or else along those of its own that lie nearest to them."""
        placed = self.placed(key)
        if in_proportion:
            return np.ptp(self.box(key), axis=0) @ np.abs(placing.upright(self.axis))
        return placing.own_size(placed)[placing.own_axes(placed.part)]

    def set_size(self, key: int, plate_axis: int, mm: float, *, in_proportion: bool) -> None:
        part, before = self.placed(key).part, float(self.size(key, in_proportion=in_proportion)[plate_axis])
        # Nothing makes a flat model thick, and a size of zero is refused like any bad value.
        factor = mm / before if before else 1.0
        if in_proportion:
            self.set_scale(key, part.scale * factor)
        else:
            own_axis = placing.own_axes(part)[plate_axis]
            self._type("Scale", key, lambda selection: selection.stretched(own_axis, factor))

    def mirror(self, key: int, plate_axis: int) -> None:
        self._edit.change("Mirror", None, lambda _: self.selection_of(key).mirrored(plate_axis))

    def height_above_bed(self, key: int) -> float:
        return float(self.box(key)[0, 2]) - self.bed()

    def set_height(self, key: int, mm: float) -> None:
        """Sets the height of the lowest point. Below zero it sinks the bodies."""
        self._type("Move", key, lambda selection: selection.at_height(mm))

    def drop(self, key: int) -> None:
        selection = self.selection_of(key)
        if any(abs(foot - selection.bed) > placing.ON_BED_MM for foot in selection.feet):
            self._edit.change("Drop", None, lambda _: selection.each_at_height(0))

    def show(self, key: int, visible: bool) -> None:
        self._edit.change_parts(self._edit.keys_with(key), visible=visible)

    @property
    def can_group(self) -> bool:
        groups = [part.group for part in self._edit.selected_parts if not part.negative]
        return len(groups) > 1 and (None in groups or len(set(groups)) > 1)

    @property
    def can_ungroup(self) -> bool:
        return any(part.group is not None for part in self._edit.selected_parts)

    def group(self) -> None:
        if self.can_group:
            self._edit.change("Group", None, lambda project: project.with_group(self._edit.selected_parts))

    def ungroup(self) -> None:
        self._edit.place("Ungroup", *(replace(part, group=None) for part in self._edit.selected_parts))

    def duplicate(self, key: int) -> None:
        """Bodies go to a free place, and negatives beside themselves."""
        selection = self.selection_of(key)
        box = placing.box_around(selection.parts, self.axis)
        beside_itself = np.array([np.ceil(np.ptp(box[:, 0]) + GAP_MM), 0, 0])
        shift = free_shift(self._edit.project, box) if bodies_in(selection.parts) else beside_itself
        self._add("Duplicate", selection.copied([shift]))

    def add_shape(self, shape: str, *, negative: bool = False) -> None:
        """A body stands beside the others. A negative goes through the selected model, or else the first."""
        project, axis = self._edit.project, self.axis
        rotation = placing.angles_of(placing.upright(axis).T)
        key = self._edit.new_key()
        part = Part(key, None, rotation=rotation, negative=negative, shape=shape, opening=key)
        around = self._around(project.bodies)
        middle = np.array([0, around[:, 1].mean().round(), self.bed() + SIZE_MM / 2])
        if negative and project.bodies:
            # A selected negative stands for its owner.
            wanted = (one.key, one.owner) if (one := self._edit.selected) else ()
            selected = next((body for body in project.bodies if body.key in wanted), project.bodies[0])
            box = self._around([selected])
            # The objects of one file that still lie together may be one thing, in several colours.
            groups = placing.rigid_groups(map(project.with_file, project.bodies))
            if selected.group is not None or [project.with_file(selected)] in groups:
                part = replace(part, owner=selected.key)
            width, depth, height = (box[1] - box[0]).tolist()
            across = _round_number(_NEGATIVE_SHARE * min(width, depth)) / SIZE_MM
            part = replace(part, stretch=(across, across, _round_number(_THROUGH * height) / SIZE_MM))
            middle = box.mean(axis=0)
        elif project.bodies:
            middle[0] = around[:, 0].mean().round()
            middle += free_shift(project, middle + np.outer([-0.5, 0.5], [SIZE_MM] * 3))
        placed = project.with_file(part)
        part = placing.moved(placed, middle - placing.middle_of(placed, axis), axis).part
        project = project.with_new_parts([part])
        unowned = (one for one in project.parts if one.key == key and one.negative and one.owner is None)
        self._add(f"Add a {shape}", project.with_owners_for(unowned))

    def _add(self, label: str, project: SavedProject) -> None:
        """The new parts are selected, less the negatives that go along with them."""
        new = {part.key for part in project.parts} - {part.key for part in self._edit.project.parts}
        self._edit.change(label, None, lambda _: project)
        added = [part for part in project.listed if part.key in new]
        self.select([part.key for part in [one for one in added if not one.negative] or added], hold=True)

    def _notice_floating(self) -> None:
        """A notice that was closed stays closed until the models move."""
        result, project = self._slicing.result, self._edit.project
        is_current = result and (result.plate, result.stack.settings.axis) == (project.placed, self.axis)
        if (floating := result.floating if result and is_current else ()) == self._floating:
            return
        self._floating = floating
        self._notices.dismiss("floating")
        if floating:
            count = sum(len(one.keys) for one in floating)
            text = (
                f"{self.placed(floating[0].keys[0]).part.name} hovers {floating[0].gap:.4g} mm above the bed"
            )
            text += (
                f", and so {'does' if count == 2 else 'do'} {counted(count - 1, 'other')}."
                if count > 1
                else "."
            )
            offer = "Drop them" if count > 1 else "Drop it", partial(self._drop_all, floating)
            self._notices.show("floating", Notice("warning", text, offer))

    def _drop_all(self, floating: tuple[Floating, ...]) -> None:
        moved = (
            placing.moved(self.placed(key), (0, 0, -one.gap), self.axis)
            for one in floating
            for key in one.keys
        )
        self._edit.place("Drop", *(placed.part for placed in moved))

    def _type(self, label: str, key: int, change: Callable[[Selection], SavedProject]) -> None:
        """For a number, which may be refused. The steps of one box undo as one."""
        self._edit.change(label, (self._edit.keys_with(key), label), lambda _: change(self.selection_of(key)))

    def _around(self, parts: Sequence[Part]) -> Array:
        return toolkit.column_bounds(np.concatenate(self._boxes(parts) or [np.zeros((2, 3))]))

    def _boxes(self, parts: Sequence[Part]) -> list[Array]:
        """The last slice has measured those that have not changed since."""
        result, axis = self._slicing.result, self.axis
        sliced = set(result.plate) if result else set()
        return [
            placing.upright_box(result.boxes[one.part.key], axis)
            if result and one in sliced
            else placing.box_of(one, axis)
            for one in (self._edit.project.with_file(part) for part in parts)
        ]


def _round_number(mm: float) -> float:
    return float(f"{mm:.2g}") or SIZE_MM
