"""The 3D view."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent

from app.document.document import Document
from app.document.worker import Post
from app.ui.views.picture_area import PictureArea
from viewer.cameras import OrbitCamera
from viewer.model_view import ModelView


class ModelArea(PictureArea):
    camera: OrbitCamera

    def __init__(self, document: Document, post: Post) -> None:
        super().__init__(document, post, ModelView, OrbitCamera())
        self.setAccessibleName("3D view")

    def fit(self) -> None:
        if (result := self.document.result) is not None:
            self.move_camera(self.camera.framing(result.surface.bounds, result.surface.radius))

    def frame(self, bounds: NDArray[np.float64]) -> None:
        self.move_camera(self.camera.framing(bounds))

    def turn_to(self, view: str) -> None:
        self.move_camera(self.camera.turned_to(view))

    def drag(self, right: float, down: float, event: QMouseEvent) -> None:
        if event.buttons() == Qt.MouseButton.LeftButton and not event.modifiers():
            self.move_camera(self.camera.orbited(right, down))
        else:
            self.move_camera(self.camera.panned(right, down, self.view_size))

    def zoom(self, factor: float, pixel: tuple[float, float]) -> None:
        self.move_camera(self.camera.zoomed(factor, pixel, self.view_size))
