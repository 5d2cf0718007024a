"""The time that medium supports add to a slice, and what they are.

python -m benchmarks.supports --bunny stanford-bunny.obj --benchy 3DBenchy.3mf --teapot teapot.obj
"""

import argparse
import hashlib
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from app.printers import load_printer
from app.printers.hazards import print_hazards
from app.readers import read_model
from benchmarks.measuring import median_run, print_table, require_engine
from benchmarks.sampling import print_profile
from gpu_pipeline import Assembly, LayerStack, Mesh, Settings, Slicer, adapters

# Each model's scale and rotation. The first and the last have holes, which are filled.
_POSES = {"bunny": (321.1, (90, 0, 0)), "benchy": (1.0, (0, -30, 0)), "teapot": (9.325, (90, 0, 0))}


def _posed(name: str, path: Path) -> Mesh | Assembly:
    (scale, degrees), matrix = _POSES[name], np.eye(4)
    matrix[:3, :3] = scale * Rotation.from_euler("xyz", degrees, degrees=True).as_matrix()
    return read_model(path, fill_holes=name != "benchy").solid.transformed(matrix)


def _sliced(
    slicer: Slicer, solid: Mesh | Assembly, settings: Settings, *, checks: bool = False
) -> LayerStack:
    stack = require_engine(slicer.slice(solid, settings))
    if checks:
        print_hazards(stack, slicer)
    return stack


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.supports")
    for name in _POSES:
        parser.add_argument(f"--{name}", type=Path)
    parser.add_argument("--engine", default="gpu")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--profile", action="store_true", help="show where one more run spends its time")
    given = parser.parse_args()
    bare = Settings(layer_height=0.05, pixel=load_printer("sl1").pixel, engine=given.engine)
    medium = replace(bare, supports="medium")

    def rows(slicer: Slicer) -> Iterator[list[object]]:
        for name in filter(partial(getattr, given), _POSES):
            work = partial(_sliced, slicer, _posed(name, getattr(given, name)))
            added = []
            for checks in (False, True):
                without, timed = (
                    median_run(partial(work, one, checks=checks), given.repeats) for one in (bare, medium)
                )
                added.append(timed.ms - without.ms)
            clock = [time.process_time()]
            for one in (bare, medium):
                work(one)
                clock.append(time.process_time())
            made = timed.result.supports
            assert made
            struts = np.concatenate([tree.struts for tree in made.trees]).round(6) + 0.0
            figures = (
                len(made.tips),
                f"{(made.volume + made.raft_volume) / 1000:.2f}",
                len(made.unsupportable),
            )
            yield [
                name,
                *added,
                float(np.diff(clock, 2)[0]),
                *figures,
                hashlib.sha256(struts.tobytes()).hexdigest()[:12],
            ]
            if given.profile:
                print_profile(partial(work, medium))

    with Slicer(cache_bytes=0) as slicer:
        slicer.warm_up(bare)
        print_table(
            f"What supports add, on {'the CPU' if given.engine == 'cpu' else adapters()[0]}",
            ["", "ms", "with hazards, ms", "CPU seconds", "tips", "ml", "unsupportable", "struts"],
            rows(slicer),
        )


if __name__ == "__main__":
    main()
