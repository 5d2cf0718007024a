"""Narrows many guesses down to a few, slices those, and ranks them."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from app.gaps import layers_left_open
from app.orienting.ranking import Cost, Figures, Size, filament_cost, resin_cost
from app.orienting.survey import Pose, survey
from app.orienting.trials import Bench, Orientation, Trial
from app.orienting.turns import DOWN, Array
from app.progress import step_of
from gpu_pipeline import Assembly, CancelToken, InputError, Mesh, Progress, Settings, Slicer

_SLICED, _SHOWN = 5, 4
# More, since islands and cups count most for resin, and only a slice finds them.
_SLICED_FOR_RESIN = 10
# Along the part's length.
_MOST_LAYERS = 400
# Sides that are closer than this are the same way up.
_DISTINCT = math.cos(math.radians(20))
# Costs this close are equal but for rounding. A gain must be larger before a part is turned for it.
_TIE, _WORTH_A_TURN = 1e-5, 1e-3
_DEFAULTS = Settings()


def best_orientations(
    slicer: Slicer,
    solid: Mesh | Assembly,
    settings: Settings = _DEFAULTS,
    progress: Progress | None = None,
    cancel: CancelToken | None = None,
) -> list[Orientation]:
    """A few distinct ones, the best first. The present one is among them, unless it is too thin to slice."""
    (solid,) = Assembly([solid]).bodies
    return [trial.orientation for trial in best_trials(slicer, solid, settings, progress, cancel)]


def best_trials(
    slicer: Slicer,
    solid: Mesh | Assembly,
    settings: Settings,
    progress: Progress | None = None,
    cancel: CancelToken | None = None,
) -> list[Trial]:
    """The same, with their layers and what the checks flagged."""
    cancel, progress = cancel or CancelToken(), progress or (lambda _: None)
    cost = resin_cost if settings.resin else filament_cost
    bench = Bench(slicer, solid, settings, cancel)
    if (surveyed := survey(bench.upright, settings, cancel)) is None:
        return [bench.trial(DOWN, settings.layer_height, progress)]
    guesses, size = surveyed
    # Lying on a side that is thinner than the first cut, a part has no layers.
    guesses = [pose for pose in guesses if pose.figures.height > bench.first_layer / 2]
    likeliest = islice(
        _distinct(_ranked(guesses, size, cost), size), _SLICED_FOR_RESIN if settings.resin else _SLICED
    )
    downs = [DOWN, *(pose.down for pose in likeliest if not np.array_equal(pose.down, DOWN))]
    stride = math.ceil(size.length / settings.layer_height / _MOST_LAYERS)
    trials = _tried(bench, downs, round(stride * settings.layer_height, 9), progress)
    progress(1.0)
    return _shown(trials, size, cost)


def _tried(bench: Bench, downs: Sequence[Array], layer_height: float, progress: Progress) -> list[Trial]:
    """An orientation that cannot be sliced is passed over, unless none can."""
    trials, refusals = [], []
    for number, down in enumerate(downs):
        try:
            trials.append(bench.trial(down, layer_height, step_of(progress, number, len(downs))))
        except InputError as error:
            refusals.append(error)
    if not trials:
        raise refusals[0]
    return trials


def _shown(trials: Sequence[Trial], size: Size, cost: Cost) -> list[Trial]:
    # An open mesh can lose its contours in one orientation, and would then seem to have no overhang.
    most = max(trial.stack.volume for trial in trials)
    whole: dict[Figures, Trial] = {
        trial.orientation: trial
        for trial in trials
        if trial.stack.volume > (most / 2 if layers_left_open(trial.stack.fallbacks) else 0)
    }
    poses = [Pose(DOWN @ trial.orientation.turn, figures) for figures, trial in whole.items()]
    ranked = _distinct(_ranked(poses, size, cost, head_start=_WORTH_A_TURN), size, apart=1.0)
    best = [whole[pose.figures] for pose in islice(ranked, _SHOWN)]
    present = [trial for trial in trials if trial.orientation.is_present and trial not in best]
    return best[: _SHOWN - len(present)] + present or list(trials[:1])


def _ranked(poses: Sequence[Pose], size: Size, cost: Cost, head_start: float = 0.0) -> Iterator[Pose]:
    """The cheapest first, and of equals the one that takes the least turn."""
    costs = np.array([cost(one.figures, size) - head_start * np.array_equal(one.down, DOWN) for one in poses])
    nearness = np.array([round(one.down @ DOWN, 9) for one in poses])
    for _ in poses:
        best = int(np.where(costs <= costs.min() + _TIE, nearness, -np.inf).argmax())
        costs[best] = np.inf
        yield poses[best]


def _distinct(poses: Iterator[Pose], size: Size, apart: float = _DISTINCT) -> Iterator[Pose]:
    """Without those that are close to an earlier one, or its like on a symmetric part.

    `apart` is the cosine above which two are close.
    """
    kept: list[Pose] = []
    for pose in poses:
        if not any(pose.down @ one.down > apart or _alike(pose.figures, one.figures, size) for one in kept):
            kept.append(pose)
            yield pose


def _alike(a: Figures, b: Figures, size: Size) -> bool:
    areas = [(a.overhang_area, b.overhang_area), (a.contact_area, b.contact_area)]
    areas += [(a.cup_volume or 0, b.cup_volume or 0)]
    return (
        (a.islands, a.stands) == (b.islands, b.stands)
        and math.isclose(a.height, b.height, rel_tol=0.01)
        and all(math.isclose(*pair, rel_tol=0.01, abs_tol=1e-5 * size.area) for pair in areas)
    )
