"""The real window, run by a benchmark. It needs no display, and leaves the saved settings alone."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from PySide6.QtCore import QEventLoop, Qt, QTimer

from app.document.base.worker import keep_responsive
from app.projects.overrides import Overrides
from app.ui.main import open_window, start_application

_MOUSE_MS = 8
_SCHEDULER_FIGURES = Path("/proc/thread-self/schedstat")


class DrivenWindow:
    def __init__(self, size: tuple[int, int], **settings: Any) -> None:
        self._application = start_application(only_a_picture=True)
        self.window = open_window([], Overrides(settings), saved_at=None)
        self.document = self.window.document
        self.window.resize(*size)
        keep_responsive()
        self.run(self.window.show)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.window.close()

    def run(self, action: Callable[[], object]) -> list[tuple[float, float]]:
        """Runs until the window has settled. Gives the `_clocks` of each moment the UI thread was free."""
        ticks, loop = [_clocks()], QEventLoop()

        def tick() -> None:
            ticks.append(_clocks())
            if self.window.settled:
                loop.quit()

        timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(tick)
        timer.start()
        action()
        loop.exec()
        timer.stop()
        views = self.window.views
        failures = [*self.document.notices.texts("error"), views.model.failure, views.layer.failure]
        if any(failures):
            raise SystemExit("\n".join(filter(None, failures)))
        return ticks


def move_mouse(seconds: float, move: Callable[[], object]) -> None:
    """Runs the window for so long, and calls `move` as often as a real mouse reports."""
    loop, mouse = QEventLoop(), QTimer(interval=_MOUSE_MS, timerType=Qt.TimerType.PreciseTimer)
    mouse.timeout.connect(move)
    mouse.start()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()
    mouse.stop()


def _clocks() -> tuple[float, float]:
    """Seconds, and seconds less those that this thread waited for a core, which only Linux tells."""
    waited = int(_SCHEDULER_FIGURES.read_bytes().split()[1]) / 1e9 if _SCHEDULER_FIGURES.exists() else 0
    now = time.perf_counter()
    return now, now - waited
