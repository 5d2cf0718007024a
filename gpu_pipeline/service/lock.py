"""Lets one call at a time use the slicer."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.model.errors import LayerscopeError

_CANCEL_POLL_SECONDS = 0.01


class CallLock:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holder: int | None = None

    @property
    def is_mine(self) -> bool:
        return self._holder == threading.get_ident()

    @contextmanager
    def take(self, cancel: CancelToken | None = None) -> Iterator[None]:
        # A call from within another would overwrite that one's buffers.
        if self.is_mine:
            raise LayerscopeError("A slicer cannot be used from within its own progress callback.")
        while not self._lock.acquire(timeout=_CANCEL_POLL_SECONDS):
            if cancel:
                cancel.raise_if_cancelled()
        try:
            self._holder = threading.get_ident()
            yield
        finally:
            self._holder = None
            self._lock.release()
