"""One drag of a part, from the press of the button to its release. It is one step of undo."""

import numpy as np
from scipy.spatial.transform import Rotation

from app.document.edits.editing import Editor
from app.document.tools.transform import Transform
from app.plate import placing
from app.plate.part import Placed
from viewer.gizmos.motions import Motion, Scale, Shift, Turn


class Drag:
    def __init__(self, transform: Transform, edit: Editor, key: int) -> None:
        self._edit, self._axis = edit, transform.axis
        self._refreshes = edit.refreshes
        self._start = self.placed = transform.placed(key)
        self._bed, self._foot = transform.bed(), float(transform.box(key)[0, 2])
        self.motion: Motion | None = None
        """The whole motion since the press."""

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
        """Previews the part after `motion`, which is measured from the press."""
        # A drag stops at the bed, since only a typed height may sink a part.
        if isinstance(motion, Shift) and motion.z and not self._start.part.negative:
            motion = Shift(motion.x, motion.y, max(motion.z, min(self._bed - self._foot, 0)))
        if self.is_over or motion == self.motion:
            return
        before = self.placed
        self.motion, self.placed = motion, self._start if motion.is_nothing else self._after(motion)
        if self.placed != before:
            self._edit.show_preview(self.placed.part)

    def finish(self) -> None:
        if not self.is_over:
            self._edit.end_preview(self.motion.name if self.motion else None)

    def _after(self, motion: Motion) -> Placed:
        start, axis, foot = self._start, self._axis, self._foot
        match motion:
            case Shift(x, y, z):
                moved = placing.moved(start, (x, y, z), axis)
                return placing.sunk_as_it_lies(moved, self._bed, axis) if start.part.sink else moved
            case Turn(about, degrees):
                turn = Rotation.from_rotvec(np.eye(3)[about] * degrees, degrees=True).as_matrix()
                return placing.landed(placing.turned(start, turn, axis), start, self._bed, axis)
            case Scale(factor, None):
                placed = placing.scaled(start, start.part.scale * factor)
            case Scale(factor, int(own_axis)):
                placed = placing.stretched(start, own_axis, factor)
        return placed if start.part.negative else placing.resting(placed, foot, axis)
