"""Progress and cancellation."""

import threading
from collections.abc import Callable

from gpu_pipeline.model.errors import CancelledError

Progress = Callable[[float], None]
"""Called on the working thread with the fraction done, rising from 0 to 1."""


class CancelToken:
    """Stops the work it was given to. Any thread may cancel it."""

    def __init__(self) -> None:
        self._event = threading.Event()

    def cancel(self) -> None:
        self._event.set()

    @property
    def cancelled(self) -> bool:
        return self._event.is_set()

    def raise_if_cancelled(self) -> None:
        if self.cancelled:
            raise CancelledError("Cancelled.")
