"""What can be done to one part on the plate. Each is a step of undo."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from app.document.edits.editing import Editor
from app.document.edits.files import Files
from app.document.results.slicing import Slicing
from app.orienting.turns import least_turn
from app.plate import placing
from app.plate.loaded_file import SIZE_MM
from app.plate.part import Part, Placed, Triple
from app.plate.placing import GAP_MM, Array

# Of the width of the model that a new negative is put into.
_NEGATIVE_SHARE = 0.3
_THROUGH = 1.2
_ROUND_OFF_MM = 1e-6


class Hand:
    """The bed is the lowest point of all bodies. A negative never rests on it: it stays where it cuts."""

    def __init__(self, edit: Editor, files: Files, slicing: Slicing) -> None:
        self._edit, self._files, self._slicing = edit, files, slicing

    @property
    def axis(self) -> str:
        return self._edit.project.settings.axis

    def placed(self, key: int) -> Placed:
        part = next(part for part in self._edit.project.parts if part.key == key)
        return Placed(part, self._files.of(part))

    def box(self, key: int) -> Array:
        """Upright."""
        return self._boxes([self.placed(key).part])[0]

    def bed(self) -> float:
        return float(self._around_bodies()[0, 2])

    def turn(self, key: int, turn: Array, label: str = "Turn") -> None:
        """By an upright 3×3 rotation."""
        self._edit.place(label, self.on_bed(placing.turned(self.placed(key), turn, self.axis)).part)

    def lay_on(self, key: int, normal: Array) -> None:
        self.turn(key, least_turn(normal), "Lay flat")

    def set_rotation(self, key: int, rotation: Triple) -> None:
        def changed(placed: Placed) -> Placed:
            return self.on_bed(replace(placed, part=replace(placed.part, rotation=rotation)))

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

    def can_lift(self, part: Part) -> bool:
        """A body that is alone is the bed, and would only take it along."""
        return any(body.key != part.key for body in self._edit.project.bodies)

    def set_height(self, key: int, mm: float) -> None:
        rise = (0, 0, mm - self.height_above_bed(key))
        self._type("Move", key, partial(placing.moved, shift=rise, axis=self.axis))

    def drop(self, key: int) -> None:
        if abs(gap := self.height_above_bed(key)) > _ROUND_OFF_MM:
            self.lower({key: gap})

    def lower(self, mm_by_key: Mapping[int, float]) -> None:
        up = placing.upright(self.axis)[2]
        self._edit.move_parts("Drop", {key: -mm * up for key, mm in mm_by_key.items()})

    def duplicate(self, key: int) -> None:
        """A body goes beside all the others, and a negative beside itself."""
        placed, box = self.placed(key), self.box(key)
        beyond = max(box[1, 0], -np.inf if placed.part.negative else self._around_bodies()[1, 0])
        shift = (np.ceil(beyond + GAP_MM - box[0, 0]), 0, 0)
        self._edit.add_part("Duplicate", placing.moved(placed, shift, self.axis).part, after=key)

    def add_shape(self, shape: str, *, negative: bool = False) -> None:
        """A body stands beside the others. A negative goes through the middle of the selected model."""
        project, axis = self._edit.project, self.axis
        rotation = placing.angles_of(placing.upright(axis).T)
        part = Part(0, None, rotation=rotation, negative=negative, shape=shape)
        around = self._around_bodies()
        middle = np.array([0, around[:, 1].mean().round(), around[0, 2] + SIZE_MM / 2])
        if negative and project.bodies:
            selected = self._edit.selected
            box = self.box(selected.key) if selected and selected in project.bodies else around
            width, depth, height = (box[1] - box[0]).tolist()
            across = _round_number(_NEGATIVE_SHARE * min(width, depth)) / SIZE_MM
            part = replace(part, stretch=(across, across, _round_number(_THROUGH * height) / SIZE_MM))
            middle = box.mean(axis=0)
        elif project.bodies:
            middle[0] = np.ceil(around[1, 0] + GAP_MM) + SIZE_MM / 2
        placed = Placed(part, self._files.of(part))
        placed = placing.moved(placed, middle - placing.middle_of(placed, axis), axis)
        self._edit.add_part(f"Add a {shape}", placed.part)

    def on_bed(self, placed: Placed) -> Placed:
        return placed if placed.part.negative else placing.resting(placed, self.bed(), self.axis)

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
        sliced = set(result.request.plate) if result else set()
        return [
            placing.upright_box(result.boxes[one.part.key], axis)
            if result and one in sliced
            else placing.box_of(one, axis)
            for one in (Placed(part, self._files.of(part)) for part in parts)
        ]


def _round_number(mm: float) -> float:
    return float(f"{mm:.2g}") or SIZE_MM
