"""One drag of the selected parts, from the press of the button to its release. It is one step of undo."""

import math

import numpy as np

from app.document.edits.editing import Editor
from app.document.tools.transform import Transform
from app.plate import placing
from app.plate.part import Placed
from app.plate.project import SavedProject
from app.plate.selection import bodies_in
from viewer.gizmos.motions import Motion, Scale, Shift, Turn


class Drag:
    def __init__(self, transform: Transform, edit: Editor, key: int) -> None:
        self._edit, self._axis, self._refreshes = edit, transform.axis, edit.refreshes
        self._start = self._project = edit.project
        self._selection = transform.selection_of(key)
        self.motion: Motion | None = None
        """The whole motion since the press."""

    @property
    def parts(self) -> list[Placed]:
        """As they now lie."""
        project = self._project
        return [project.lifted(part) for part in project.parts if part.key in self._selection.keys]

    @property
    def is_over(self) -> bool:
        """Whether another change, such as an undo or a reload, has ended the drag."""
        return self._edit.refreshes != self._refreshes

    @property
    def note(self) -> str:
        """The motion in words. Its signs are those of the plate's axes, as in the panel's number boxes."""
        signs, motion = placing.upright(self._axis).sum(axis=1).tolist(), self.motion
        match motion:
            # Adding zero turns -0.0 into 0.0.
            case Shift(x, y, z):
                motion = Shift(x * signs[0] + 0.0, y * signs[1] + 0.0, z)
            case Turn(about, degrees):
                motion = Turn(about, degrees * signs[about] + 0.0)
        return str(motion)

    def follow(self, motion: Motion) -> None:
        """Previews the parts after `motion`, which is measured from the press."""
        # A drag stops at the bed, since only a typed height may sink a part.
        if isinstance(motion, Shift) and motion.z and bodies_in(self._selection.parts):
            motion = Shift(motion.x, motion.y, max(motion.z, min(-self._selection.height, 0)))
        if self.is_over or motion == self.motion:
            return
        before = self._project
        self.motion, self._project = motion, self._start if motion.is_nothing else self._after(motion)
        if self._project.parts != before.parts:
            self._edit.show_preview(self._project, self._selection.keys)

    def finish(self) -> None:
        if not self.is_over:
            self._edit.end_preview(self.motion.name if self.motion else None)

    def _after(self, motion: Motion) -> SavedProject:
        match motion:
            case Shift(x, y, z):
                return self._selection.shifted((x, y, z))
            case Turn(about, degrees):
                sin, cos = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
                about_x = np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]])
                order = [(axis - about) % 3 for axis in range(3)]
                return self._selection.turned(about_x[order][:, order])
            case Scale(factor, own_axis):
                selection = self._selection
                return selection.scaled(factor) if own_axis is None else selection.stretched(own_axis, factor)
