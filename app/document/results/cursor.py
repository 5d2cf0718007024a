"""Which layers are selected."""

import numpy as np
from numpy.typing import NDArray

from app.document.base.events import Change, Events

_FIRST_HEIGHT = 0.55


class Cursor:
    """`index` is the current layer and the top of the range. Both ends keep their heights over a re-slice."""

    def __init__(self, events: Events) -> None:
        self._events = events
        self._z: NDArray[np.float64] = np.empty(0)
        self.heights = (0.0, 0.0)
        """The range's bottom and top as the user chose them. Snapped to each new slice, they would drift."""
        self._bottom = 0
        self.index = 0
        self.one_layer = False

    @property
    def count(self) -> int:
        return len(self._z)

    @property
    def bottom(self) -> int:
        return self.index if self.one_layer else self._bottom

    def follow(self, z: NDArray[np.float64], *, start_over: bool) -> None:
        """Takes the cut heights of a new result. It emits no event, since the result has its own."""
        self._z = z
        if not len(z):
            self._bottom = self.index = 0
            return
        if start_over:
            self.heights = (0.0, float(z[int(len(z) * _FIRST_HEIGHT)]))
        self._bottom, self.index = map(self._nearest, self.heights)

    def go_to(self, index: int, bottom: int | None = None) -> None:
        if not self.count:
            return
        index = min(max(index, 0), self.count - 1)
        bottom = min(max(self._bottom if bottom is None else bottom, 0), index)
        self.heights = (float(self._z[bottom]) if bottom else 0.0, float(self._z[index]))
        self._bottom, self.index = bottom, index
        self._events.emit(Change.LAYER)

    def go_to_height(self, height: float) -> None:
        if self.count:
            self.go_to(self._nearest(height))

    def go_to_heights(self, bottom: float, top: float) -> None:
        if self.count:
            self.go_to(self._nearest(top), self._nearest(bottom))

    def step(self, layers: int) -> None:
        self.go_to(self.index + layers)

    def set_one_layer(self, one_layer: bool) -> None:
        self.one_layer = one_layer
        self._events.emit(Change.LAYER)

    def _nearest(self, height: float) -> int:
        return int(np.abs(self._z - height).argmin())
