"""All of the window but its widgets, run by a benchmark: the document and both views. It needs no Qt."""

import queue
from collections.abc import Callable
from typing import Self

from app.document.base.events import Change
from app.document.document import Document
from viewer.geometry.cameras import OrbitCamera, PlanCamera, Size
from viewer.scene.palette import DARK
from viewer.views.model_view import ModelView
from viewer.views.plan_views import LayerView


class DrivenDocument:
    def __init__(self, size: Size) -> None:
        self._mail: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self.document = Document(self._mail.put)
        self.document.events.listen(Change.RESULT, self.document.steps.note_drawn)
        self._each_view = (size[0] // 2, size[1])
        self._model, self._layer = ModelView(), LayerView()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.document.close()
        self._model.close()
        self._layer.close()

    def run(self, action: Callable[[], object]) -> None:
        """Waits for the work that the action began, and draws a draft and a full picture in each view."""
        action()
        while not self.document.idle:
            self._mail.get()()
        scene = self.document.view.scene(DARK)
        if (errors := self.document.notices.texts("error")) or scene is None:
            raise SystemExit("\n".join(errors) or "Nothing was sliced.")
        bounds = scene.surface.bounds
        for draft in (True, False):
            self._model.draw(scene, OrbitCamera().framing(bounds), self._each_view, draft=draft)
            self._layer.draw(scene, PlanCamera.framing(bounds), self._each_view, draft=draft)
