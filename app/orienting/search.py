"""Narrows many guesses down to a few, slices those, and ranks them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import numpy as np

from app.orienting.ranking import Cost, Figures, PartSize, filament_cost, resin_cost, supported_cost
from app.orienting.survey import Pose, survey
from app.orienting.trials import Orientation, Trial, TrialSlicer
from app.orienting.turns import DOWN, Array
from app.problems.flags import layers_left_open
from app.progress import step_of
from gpu_pipeline import Assembly, CancelToken, InputError, Mesh, Progress, Settings, Slicer, toolkit

_SHOWN = 4
# So many more sides are sliced if they could still win. Only a slice finds bridges, islands and cups,
# and for resin these decide among all the sides that hold.
_OUTSIDERS, _OUTSIDERS_FOR_RESIN = 2, 6
# A trial has at most this many layers, even with the part's longest side upright.
# Much thicker layers would be no quicker, since their wide offsets make many crossings.
_MOST_LAYERS = 400
# Sides that are closer than this are the same way up.
_DISTINCT = math.cos(math.radians(20))
# Costs this close are equal but for rounding. A gain must be larger before a part is turned for it.
_TIE, _WORTH_A_TURN = 1e-5, 1e-3
# With supports, each trial makes them. Their count varies by a few from one tilt to the next.
_TILTS, _MOST_SUPPORTED_LAYERS, _FAR_APART, _WORTH_A_TILT = 4, 150, math.cos(math.radians(40)), 0.01
# A model is usually drawn with the side to be seen up, so the scars of tips are better under it.
_UPRIGHT = 0.015
_DEFAULTS = Settings()


def best_orientations(
    slicer: Slicer,
    solid: Mesh | Assembly,
    settings: Settings = _DEFAULTS,
    progress: Progress | None = None,
    cancel: CancelToken | None = None,
) -> list[Orientation]:
    """A few distinct orientations, the best first. They include the present one, if it can be sliced."""
    (solid,) = Assembly([solid]).bodies
    return [trial.orientation for trial in best_trials(slicer, solid, settings, progress, cancel)]


def best_trials(
    slicer: Slicer,
    solid: Mesh | Assembly,
    settings: Settings,
    progress: Progress | None = None,
    cancel: CancelToken | None = None,
) -> list[Trial]:
    """The best orientations, each with its layers and what the checks flagged."""
    cancel, progress = cancel or CancelToken(), progress or (lambda _: None)
    is_supported = toolkit.is_supported(settings)
    cost = supported_cost if is_supported else resin_cost if settings.resin else filament_cost
    trial_slicer = TrialSlicer(slicer, solid, settings, cancel)
    if (surveyed := survey(trial_slicer.upright, trial_slicer.settings, cancel)) is None:
        return [trial_slicer.trial(DOWN, settings.layer_height, 0.0, progress)]
    guesses, size = surveyed
    # Lying on a side that is thinner than the first cut, a part has no layers.
    guesses = [pose for pose in guesses if pose.figures.height > trial_slicer.first_layer / 2]
    if is_supported:
        sides = _supported_sides(guesses, size)
        stride = math.ceil(size.length / settings.layer_height / _MOST_SUPPORTED_LAYERS)
    else:
        sides = _resting_sides(guesses, size, cost, _OUTSIDERS_FOR_RESIN if settings.resin else _OUTSIDERS)
        stride = math.ceil(size.length / settings.layer_height / _MOST_LAYERS)
    sides = [(DOWN, -math.inf), *(side for side in sides if not np.array_equal(side[0], DOWN))]
    trials = _tried(trial_slicer, sides, round(stride * settings.layer_height, 9), size, cost, progress)
    progress(1.0)
    return _shown(trials, size, cost, _WORTH_A_TILT if is_supported else _WORTH_A_TURN)


def _supported_sides(guesses: Sequence[Pose], size: PartSize) -> list[tuple[Array, float]]:
    """Sides that lie far apart, since a cup or dead end that the faces do not show spoils all near it."""
    ranked = _distinct(_ranked(guesses, size, supported_cost), size, _FAR_APART)
    return [(pose.down, -math.inf) for pose in islice(ranked, _TILTS)]


def _resting_sides(
    guesses: Sequence[Pose], size: PartSize, cost: Cost, more: int
) -> list[tuple[Array, float]]:
    """The sides to try, each with the least that it can cost. The likeliest are sliced in any case."""
    likeliest = list(islice(_distinct(_ranked(guesses, size, cost), size), _SHOWN))
    hopes = _ranked(guesses, size, partial(_at_best, cost))
    outsiders = islice(_distinct(chain(likeliest, hopes), size), len(likeliest), _SHOWN + more)
    sides = [(pose.down, -math.inf) for pose in likeliest]
    return sides + [(pose.down, _at_best(cost, pose.figures, size)) for pose in outsiders]


def _at_best(cost: Cost, guess: Figures, size: PartSize) -> float:
    """The cost if all the overhang that was guessed from the faces turns out to be bridges."""
    return cost(replace(guess, overhang_area=0.0, base_overhang=0.0, bridge_area=guess.overhang_area), size)


def _tried(
    trial_slicer: TrialSlicer,
    sides: Sequence[tuple[Array, float]],
    layer_height: float,
    size: PartSize,
    cost: Cost,
    progress: Progress,
) -> list[Trial]:
    """Slices each side that could still win. One that cannot be sliced is skipped, unless none can be."""
    trials: list[Trial] = []
    refusals = []
    for number, (down, least) in enumerate(sides):
        if any(cost(one.orientation, size) < least for one in _whole(trials)):
            continue
        try:
            step = step_of(progress, number, len(sides))
            trials.append(trial_slicer.trial(down, layer_height, size.base_height, step))
        except InputError as error:
            refusals.append(error)
    if not trials:
        raise refusals[0]
    return trials


def _whole(trials: Sequence[Trial]) -> list[Trial]:
    """Drops trials in which an open mesh lost most of its contours, as they seem to have no overhang."""
    most = max((trial.stack.volume for trial in trials), default=0.0)
    return [
        one for one in trials if one.stack.volume > (most / 2 if layers_left_open(one.stack.fallbacks) else 0)
    ]


def _shown(trials: Sequence[Trial], size: PartSize, cost: Cost, head_start: float) -> list[Trial]:
    whole: dict[Figures, Trial] = {trial.orientation: trial for trial in _whole(trials)}
    poses = [Pose(DOWN @ trial.orientation.turn, figures) for figures, trial in whole.items()]
    ranked = _distinct(_ranked(poses, size, cost, head_start), size, apart=1.0)
    best = [whole[pose.figures] for pose in islice(ranked, _SHOWN)]
    present = [trial for trial in trials if trial.orientation.is_present and trial not in best]
    return best[: _SHOWN - len(present)] + present or list(trials[:1])


def _ranked(poses: Sequence[Pose], size: PartSize, cost: Cost, head_start: float = 0.0) -> Iterator[Pose]:
    """The cheapest first, and of equals the one that takes the least turn."""
    costs = np.array([cost(one.figures, size) - head_start * np.array_equal(one.down, DOWN) for one in poses])
    nearness = np.array([round(one.down @ DOWN, 9) for one in poses])
    costs -= _UPRIGHT * nearness * [one.figures.tips is not None for one in poses]
    for _ in poses:
        best = int(np.where(costs <= costs.min() + _TIE, nearness, -np.inf).argmax())
        costs[best] = np.inf
        yield poses[best]


def _distinct(poses: Iterator[Pose], size: PartSize, apart: float = _DISTINCT) -> Iterator[Pose]:
    """Skips poses that are close to an earlier one, or that mirror it on a symmetric part.

    `apart` is the cosine above which two are close.
    """
    kept: list[Pose] = []
    for pose in poses:
        if not any(pose.down @ one.down > apart or _alike(pose.figures, one.figures, size) for one in kept):
            kept.append(pose)
            yield pose


def _alike(a: Figures, b: Figures, size: PartSize) -> bool:
    areas = [(a.overhang_area, b.overhang_area), (a.bridge_area, b.bridge_area)]
    areas += [(a.contact_area, b.contact_area), (a.base_area, b.base_area)]
    areas += [(a.cup_volume or 0, b.cup_volume or 0), (a.unsupportable_area, b.unsupportable_area)]
    # A tilt has no flat side to know it by, and its overhang is guessed from a sample of the faces.
    share, least = (0.01, 1e-5) if a.tips is None else (0.05, 1e-3)
    return (
        (a.islands, a.stands) == (b.islands, b.stands)
        and math.isclose(a.height, b.height, rel_tol=0.01)
        and all(math.isclose(*pair, rel_tol=share, abs_tol=least * size.area) for pair in areas)
    )
