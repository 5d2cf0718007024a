"""The sheets of a kit from above, as they will be cut."""

import numpy as np
import pygfx as gfx
from numpy.typing import NDArray

from viewer.cameras import PlanCamera, Size
from viewer.kit_drawings import rings_of
from viewer.marks import Note
from viewer.scene import Scene
from viewer.view import View


class SheetView(View[PlanCamera]):
    def _set_up(self) -> gfx.Camera:
        return gfx.OrthographicCamera(maintain_aspect=False)

    def _compose(self, scene: Scene, camera: PlanCamera, size: Size, draft: bool) -> list[Note]:
        assert scene.kit is not None and scene.kit.sheets is not None
        sketch, kit, sheets = self._sketch, scene.kit, scene.kit.sheets
        sketch.begin(scene.palette, np.zeros(3))
        frames = rings_of(list(sheets.frames[:, [[0, 0], [1, 0], [1, 1], [0, 1]], [0, 1]]))
        sketch.fill(frames, "sheet")
        sketch.stroke(frames, "sheet_edge", 1)
        sketch.fill(sheets.all_cuts, "material")
        if kit.selected is not None and kit.selected in sheets.cuts:
            sketch.fill(rings_of(sheets.cuts[kit.selected]), "piece")
        sketch.lines(sheets.engraving, "engraving", 1)
        sketch.stroke(sheets.all_cuts, "cut", 1)
        here = kit.drawing.between(scene.index, scene.index)
        sketch.stroke(rings_of([sheets.cuts[piece][0] for piece in here if piece in sheets.cuts]), "ink", 2)
        return []

    def _aim(self, bounds: NDArray[np.float64], camera: PlanCamera, size: Size) -> None:
        self._lens.local.position = (camera.x, camera.y, 0)
        self._lens.width, self._lens.height = np.multiply(size, camera.mm_per_pixel(size))
        self._lens.depth_range = (-1, 1)
