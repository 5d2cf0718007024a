"""A kit in the 3D view: the piece under a click, and the slider that pulls the stack apart."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider

from app.document.base.events import Change
from app.document.document import Document
from app.kit import Kit, Piece
from app.ui.views.transform_tool import Pixel, Sight

_STEPS = 100


def piece_under(sight: Sight, kit: Kit, pixel: Pixel) -> Piece | None:
    """Only what is drawn solid can be hit."""
    # Here, so that a window with no kit never loads shapely.
    from app.kit.picking import piece_along

    scene, ray = sight.scene, sight.ray(pixel)
    assert scene.kit is not None
    heights = scene.kit.drawing.heights(scene.kit.spread)
    if scene.kit.spread:
        return piece_along(ray, kit, heights, range(len(heights)))
    kept = (
        scene.section_plane.kept_half(scene.surface.bounds, sight.camera) if scene.display.section else None
    )
    return piece_along(ray, kit, heights, range(scene.bottom, scene.index + 1), kept)


class SpreadSlider(QSlider):
    """Shown only while the stack is pulled apart."""

    def __init__(self, document: Document) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setRange(1, _STEPS)
        self._selection = document.kit_selection
        self.setToolTip("How far the layers are pulled apart")
        self.setAccessibleName(self.toolTip())
        self.setFixedWidth(110)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.hide()
        self.valueChanged.connect(lambda value: self._selection.explode(value / _STEPS))
        document.events.listen(Change.DISPLAY | Change.FINDINGS, self._show)

    def _show(self) -> None:
        self.setVisible(self._selection.is_exploded)
        with QSignalBlocker(self):
            self.setValue(round(self._selection.spread * _STEPS))
