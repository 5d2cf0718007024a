"""Selects a part, and moves, turns, scales, copies and arranges parts. Each change is a step of undo."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from app.document.base.events import Change, Events
from app.document.base.notices import Notice, Notices
from app.document.edits.editing import Editor
from app.document.results.slicing import Slicing
from app.orienting.turns import least_turn
from app.plate import placing
from app.plate.loaded_file import SIZE_MM
from app.plate.part import Part, Placed, Triple
from app.plate.placing import GAP_MM, Array, Floating
from app.wording import counted

# Of the width of the model that a new negative is put into.
_NEGATIVE_SHARE = 0.3
_THROUGH = 1.2


class Transform:
    """A negative never rests on the bed: it stays where it cuts."""

    def __init__(
        self,
        edit: Editor,
        slicing: Slicing,
        on_arranged: Callable[[], None],
        events: Events,
        notices: Notices,
    ) -> None:
        self._edit, self._slicing, self._on_arranged, self._events, self._notices = (
            edit,
            slicing,
            on_arranged,
            events,
            notices,
        )
        self.holds_selected = False
        """Whether the selected part has its gizmo, and follows a drag."""
        self._floating: tuple[Floating, ...] = ()
        events.listen(Change.PROJECT | Change.RESULT | Change.ACTIVITY, self._notice_floating)

    @property
    def axis(self) -> str:
        return self._edit.project.plate_settings.axis

    def select(self, key: int) -> None:
        self._edit.selected_key = key
        self._events.emit(Change.PROJECT | Change.DISPLAY)

    def hold(self, key: int | None) -> None:
        """Selects the part and gives it the gizmo. None puts that away."""
        self.holds_selected = key is not None
        if key is not None:
            self._edit.selected_key = key
        self._events.emit(Change.PROJECT | Change.DISPLAY)

    def placed(self, key: int) -> Placed:
        project = self._edit.project
        return project.with_file(next(part for part in project.parts if part.key == key))

    def box(self, key: int) -> Array:
        """Upright."""
        return self._boxes([self.placed(key).part])[0]

    def bed(self) -> float:
        return self._edit.project.bed_height

    def turn(self, key: int, turn: Array, label: str = "Turn") -> None:
        """By an upright 3×3 rotation."""
        before = self.placed(key)
        turned = placing.turned(before, turn, self.axis)
        self._edit.place(label, placing.landed(turned, before, self.bed(), self.axis).part)

    def lay_on(self, key: int, normal: Array) -> None:
        self.turn(key, least_turn(normal), "Lay flat")

    def set_rotation(self, key: int, rotation: Triple) -> None:
        def changed(placed: Placed) -> Placed:
            turned = replace(placed, part=replace(placed.part, rotation=rotation))
            return placing.landed(turned, placed, self.bed(), self.axis)

        self._type("Turn", key, changed)

    def set_scale(self, key: int, scale: float) -> None:
        self._type("Scale", key, partial(self._on_its_foot, partial(placing.scaled, scale=scale)))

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
            stretch = partial(placing.stretched, own_axis=placing.own_axes(part)[plate_axis], factor=factor)
            self._type("Scale", key, partial(self._on_its_foot, stretch))

    def mirror(self, key: int, plate_axis: int) -> None:
        mirror = partial(placing.mirrored, plate_axis=plate_axis)
        self._edit.place("Mirror", self._on_its_foot(mirror, self.placed(key)).part)

    def height_above_bed(self, key: int) -> float:
        return float(self.box(key)[0, 2]) - self.bed()

    def at_height(self, placed: Placed, mm: float) -> Placed:
        """With its lowest point so far above the bed. A height below zero sinks a body on purpose."""
        placed = placing.resting(placed, self.bed() + mm, self.axis)
        return placed if placed.part.negative else placing.sunk_as_it_lies(placed, self.bed(), self.axis)

    def set_height(self, key: int, mm: float) -> None:
        self._type("Move", key, partial(self.at_height, mm=mm))

    def drop(self, key: int) -> None:
        if abs(self.height_above_bed(key)) > placing.ON_BED_MM:
            self._edit.place("Drop", self.at_height(self.placed(key), 0).part)

    @property
    def can_arrange(self) -> bool:
        return (
            self._slicing.result is not None
            and not self._slicing.stale
            and len(self._edit.project.bodies) > 1
        )

    def arrange(self) -> None:
        if self.can_arrange:
            bodies = self._edit.project.bodies
            shifts = placing.side_by_side(self._boxes(bodies))
            moved = (
                placing.moved(self._edit.project.with_file(part), shift, self.axis)
                for part, shift in zip(bodies, shifts, strict=True)
            )
            self._on_arranged()
            self._edit.place("Arrange", *(self.at_height(one, -one.part.sink).part for one in moved))

    def duplicate(self, key: int) -> None:
        """A body goes beside all the others, and a negative beside itself."""
        placed, box = self.placed(key), self.box(key)
        beyond = max(box[1, 0], -np.inf if placed.part.negative else self._around_bodies()[1, 0])
        shift = (np.ceil(beyond + GAP_MM - box[0, 0]), 0, 0)
        self._edit.add_part("Duplicate", placing.moved(placed, shift, self.axis).part, placed.part)
        self.hold(self._edit.selected_key)

    def add_shape(self, shape: str, *, negative: bool = False) -> None:
        """A body stands beside the others. A negative goes through the middle of the selected model."""
        project, axis = self._edit.project, self.axis
        rotation = placing.angles_of(placing.upright(axis).T)
        part = Part(0, None, rotation=rotation, negative=negative, shape=shape)
        around = self._around_bodies()
        middle = np.array([0, around[:, 1].mean().round(), self.bed() + SIZE_MM / 2])
        if negative and project.bodies:
            selected = self._edit.selected
            box = self.box(selected.key) if selected and selected in project.bodies else around
            # The objects of one file that still lie together may be one thing, in several colours.
            groups = placing.rigid_groups(map(project.with_file, project.bodies))
            if selected and [project.with_file(selected)] in groups:
                part = replace(part, owner=selected.key)
            width, depth, height = (box[1] - box[0]).tolist()
            across = _round_number(_NEGATIVE_SHARE * min(width, depth)) / SIZE_MM
            part = replace(part, stretch=(across, across, _round_number(_THROUGH * height) / SIZE_MM))
            middle = box.mean(axis=0)
        elif project.bodies:
            middle[0] = np.ceil(around[1, 0] + GAP_MM) + SIZE_MM / 2
        placed = self._edit.project.with_file(part)
        placed = placing.moved(placed, middle - placing.middle_of(placed, axis), axis)
        self._edit.add_part(f"Add a {shape}", placed.part)
        self.hold(self._edit.selected_key)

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

    def _on_its_foot(self, change: Callable[[Placed], Placed], placed: Placed) -> Placed:
        if placed.part.negative:
            return change(placed)
        return placing.resting(change(placed), placing.foot_of(placed, self.axis), self.axis)

    def _type(self, label: str, key: int, change: Callable[[Placed], Placed]) -> None:
        self._edit.type_part(label, key, lambda: change(self.placed(key)).part)

    def _around_bodies(self) -> Array:
        boxes = np.array(self._boxes(self._edit.project.bodies) or [np.zeros((2, 3))])
        return np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])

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
