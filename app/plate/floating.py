"""Finds the models that stand neither on the bed nor on another."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.plate.placing import gaps_between
from gpu_pipeline import CancelToken, toolkit

LEAST_GAP_MM = 0.01


@dataclass(frozen=True)
class Floating:
    keys: tuple[int, ...]
    """The keys of parts that touch each other, and so must be dropped together. The lowest is first."""
    gap: float


def find_floating(
    boxes: Mapping[int, NDArray[np.float64]], bed: float, cancel: CancelToken
) -> list[Floating]:
    """Parts whose upright boxes meet count as touching. That is quick, and the island check is exact."""
    keys, corners = np.array(list(boxes)), np.array(list(boxes.values()))
    gaps = corners[:, 0, 2] - bed
    firsts, seconds = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for raised in np.flatnonzero(gaps >= LEAST_GAP_MM):
        cancel.raise_if_cancelled()
        seconds.append(np.flatnonzero(gaps_between(corners, corners[[raised]]) < LEAST_GAP_MM))
        firsts.append(np.full(len(seconds[-1]), raised))
    groups = toolkit.components(len(keys), np.concatenate(firsts), np.concatenate(seconds), cancel)
    members: dict[int, list[int]] = {}
    for number in np.argsort(gaps, kind="stable"):
        members.setdefault(groups[number], []).append(number)
    return [
        Floating(tuple(keys[group].tolist()), float(gaps[group[0]]))
        for group in members.values()
        if gaps[group[0]] >= LEAST_GAP_MM
    ]
