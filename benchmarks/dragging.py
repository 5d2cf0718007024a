"""How many new slices a second the real window draws while a model is turned by its ring.

python -m benchmarks.dragging --benchy 3DBenchy.3mf
"""

import argparse
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication

from app.ui.views.picture_area import PictureArea
from benchmarks.driven_window import DrivenWindow, move_mouse
from benchmarks.window import WINDOW
from gpu_pipeline import adapters

_STEPS = 3600
_TURNS_A_SECOND = 0.13
_EVEN = {"layer_height": 0.1, "adaptive": None}
# By name: the checks and the settings.
ROWS: dict[str, tuple[list[str], dict[str, Any]]] = {
    "plain": ([], _EVEN),
    "overhangs": (["overhangs"], _EVEN),
    "adaptive": ([], {"layer_height": 0.3, "adaptive": 0.1}),
}


def turn(driven: DrivenWindow, seconds: float) -> str:
    """Turns about X without snapping, so that each move gives new layers. The first second is not counted."""
    document, views = driven.document, driven.window.views
    driven.run(lambda: document.transform.hold(document.project.parts[0].key))
    gizmo = views.model.transform_tool.gizmo()
    assert gizmo is not None
    ring = next(one for one in gizmo.all if (one.form, one.axis) == ("ring", 0))
    first = ring.points[(ring.points @ gizmo.camera.axes[2]).argmax()] - gizmo.middle
    # Worked out beforehand, since a real mouse costs the window no arithmetic.
    angles = np.linspace(0, 2 * np.pi, _STEPS, endpoint=False)[:, None]
    points = gizmo.middle + first * np.cos(angles) + np.cross([1, 0, 0], first) * np.sin(angles)
    path = [QPointF(x, y) for x, y in gizmo.pixels(points).tolist()]
    drawn: dict[PictureArea, list[float]] = {views.model: [], views.layer: []}
    last: dict[PictureArea, object] = {}

    def note(area: PictureArea) -> None:
        scene = area.picture_scene
        assert scene is not None and scene.stack.engine == "gpu"
        if scene.stack is not last.get(area) and scene.checks.keys() >= document.project.checks.kinds:
            last[area] = scene.stack
            drawn[area].append(time.perf_counter() - start)

    def send(kind: QEvent.Type) -> None:
        step = int(_STEPS * _TURNS_A_SECOND * (time.perf_counter() - start)) % _STEPS
        at, left, none = path[step], Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
        button = none if kind == QEvent.Type.MouseMove else left
        buttons = none if kind == QEvent.Type.MouseButtonRelease else left
        QApplication.sendEvent(
            views.model, QMouseEvent(kind, at, at, button, buttons, Qt.KeyboardModifier.ShiftModifier)
        )

    start = time.perf_counter()
    connections = [area.shown.connect(lambda area=area: note(area)) for area in drawn]
    send(QEvent.Type.MouseButtonPress)
    move_mouse(1 + seconds, lambda: send(QEvent.Type.MouseMove))
    for area, connection in zip(drawn, connections, strict=True):
        area.shown.disconnect(connection)
    driven.run(lambda: send(QEvent.Type.MouseButtonRelease))
    driven.run(document.edit.undo)
    moments = [np.array([1, *(one for one in times if one > 1)]) for times in drawn.values()]
    in_3d, in_2d = ((len(times) - 1) / seconds for times in moments)
    longest = max(np.diff(times).max(initial=0) for times in moments)
    return (
        f"{in_3d:.1f} new slices a second in 3D and {in_2d:.1f} in 2D; at most {1000 * longest:.0f} ms apart"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--benchy", type=Path, required=True, help="the 3DBenchy model")
    parser.add_argument(
        "--seconds", type=float, default=1 / _TURNS_A_SECOND, help="the default is one full turn"
    )
    usual = ["plain", *3 * ["overhangs"], "adaptive"]
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=usual, help="run in this order")
    options = parser.parse_args()
    print(f"{options.benchy.name} at 0.1 mm, {WINDOW[0]}×{WINDOW[1]}, on {adapters()[0]}")
    with DrivenWindow(WINDOW, layer_height=0.1) as driven:
        edit = driven.document.edit
        driven.run(lambda: edit.open([options.benchy]))
        for name in options.rows:
            kinds, settings = ROWS[name]
            driven.run(partial(edit.change_checks, kinds=frozenset(kinds)))
            driven.run(partial(edit.change_settings, **settings))
            print(f"{name}:", turn(driven, options.seconds), flush=True)


if __name__ == "__main__":
    main()
