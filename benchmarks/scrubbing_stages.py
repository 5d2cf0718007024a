"""How many traced layers a second the real window draws while the slider is scrubbed.

python -m benchmarks.scrubbing_stages --benchy 3DBenchy.3mf
"""

import argparse
import time
from pathlib import Path
from typing import get_args

from benchmarks.driven_window import DrivenWindow, move_mouse
from benchmarks.window import WINDOW
from gpu_pipeline import adapters
from viewer.scene.traced import Stage, Step


def scrub(driven: DrivenWindow, stage: Stage, seconds: float) -> str:
    """Scrubs once from the bottom to the top. Only pictures of another layer than the last are counted."""
    document, area = driven.document, driven.window.views.layer
    driven.run(lambda: document.cursor.go_to(0))
    driven.run(lambda: document.tracing.go_to(Step(0, 0, stage)))
    traced, untraced = set[int](), list[int]()

    def note() -> None:
        scene = area.picture_scene
        assert scene is not None and scene.stack.engine == "gpu"
        if scene.traced:
            assert scene.traced.trace.is_layer and scene.traced.step.stage == stage
            traced.add(scene.index)
        else:
            untraced.append(scene.index)

    start, cursor, connection = time.perf_counter(), document.cursor, area.shown.connect(note)
    move_mouse(seconds, lambda: cursor.go_to(int(cursor.count * (time.perf_counter() - start) / seconds)))
    area.shown.disconnect(connection)
    return f"{len(traced) / seconds:.1f} traced layers a second; {len(untraced)} pictures without a trace"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--benchy", type=Path, required=True, help="the 3DBenchy model")
    parser.add_argument("--seconds", type=float, default=4, help="for each stage")
    options = parser.parse_args()
    print(f"{options.benchy.name} at 0.1 mm, {WINDOW[0]}×{WINDOW[1]}, on {adapters()[0]}")
    with DrivenWindow(WINDOW, layer_height=0.1) as driven:
        driven.run(lambda: driven.document.edit.open([options.benchy]))
        driven.run(driven.window.commands["stages"].trigger)
        for stage in get_args(Stage):
            print(f"{stage}:", scrub(driven, stage, options.seconds), flush=True)


if __name__ == "__main__":
    main()
