"""python -m benchmarks.orienting --benchy FILE"""

import argparse
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from scipy.spatial.transform import Rotation

from app.document.base.events import Change
from app.orienting.search import best_trials
from app.orienting.trials import Trial
from app.orienting.turns import DOWN, affine
from app.readers import read_model
from benchmarks.driven_document import DrivenDocument
from benchmarks.measuring import median_run, print_table, require_engine
from benchmarks.peer import CORES
from gpu_pipeline import Settings, Slicer, adapters

_STARTS = {
    "as it lies": Rotation.identity(),
    "askew": Rotation.from_euler("xyz", [115, -37, 64], degrees=True),
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.orienting", description="Times the ranking.")
    parser.add_argument("--benchy", type=Path, required=True, help="the 3DBenchy model")
    parser.add_argument("--engines", type=lambda text: text.split(","), default=["gpu"])
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    if not adapters():
        raise SystemExit("No adapter was found. `layerscope devices` says what to install.")
    print(f"{adapters()[0]}, {adapters()[0].driver}; {CORES} cores")
    print_table("From the window's command to its offers", ["Search", "ms"], _in_the_window(options.benchy))
    head = ["Engine", "Start", "Layers, mm", "Figures at, mm", "ms", "The best side, in the file's axes"]
    print_table(
        "Ranking the Benchy's orientations", head, _ranking(options.benchy, options.engines, options.repeats)
    )


def _ranking(path: Path, engines: list[str], repeats: int) -> Iterator[list[object]]:
    solid = read_model(path).solid
    with Slicer(cache_bytes=0) as slicer:
        for engine in engines:
            for name, start in _STARTS.items():
                turned = solid.transformed(affine(start.as_matrix()))
                settings = Settings(engine=engine, layer_height=0.1)
                timed = median_run(partial(best_trials, slicer, turned, settings), repeats)
                best = _on_its_engine(timed.result)[0].orientation
                side = (DOWN @ best.turn @ start.as_matrix()).round(4) + 0
                yield [
                    engine,
                    name,
                    f"{settings.layer_height:g}",
                    f"{best.layer_height:g}",
                    timed.ms,
                    side.tolist(),
                ]


def _in_the_window(path: Path) -> Iterator[list[object]]:
    with DrivenDocument((400, 200)) as driven:
        document, ends = driven.document, []
        driven.run(lambda: document.edit.open([path]))
        document.events.listen(Change.ACTIVITY, lambda: ends.append(time.perf_counter()))
        for name in ("The first", "The second"):
            started = time.perf_counter()
            driven.run(document.orienting.start)
            if not [require_engine(offer.scene.stack) for offer in document.orienting.offers]:
                raise SystemExit(document.orienting.failure)
            yield [name, 1000 * (ends[-1] - started)]
            document.orienting.stop()


def _on_its_engine(trials: list[Trial]) -> list[Trial]:
    for trial in trials:
        for stack in (trial.stack, *trial.checks.values()):
            require_engine(stack)
    return trials


if __name__ == "__main__":
    main()
