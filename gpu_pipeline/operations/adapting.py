"""Adaptive layers: as thick as the slopes allow, and ending on flat faces.

A face leaves a stair step of the layer's thickness times the z of its unit normal.
"""

from bisect import bisect

import numpy as np

from gpu_pipeline.arrays.envelope import Intervals
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.model.requirements import MAX_LAYERS, require_within
from gpu_pipeline.model.settings import Settings, least_thickness
from gpu_pipeline.surface.slopes import Slopes

SAME_MM = 1e-9
"""Heights this near differ only by the round-off of adding thicknesses up."""
_MOST_TIDYING_MM = 5e-5


class AdaptiveLayers:
    def __init__(self, settings: Settings, slopes: Slopes, cancel: CancelToken) -> None:
        assert settings.adaptive
        self._slopes, self._cancel, self._step = slopes, cancel, settings.adaptive
        self.least, self._greatest = least_thickness(settings), settings.layer_height

    def tidied(self, height: float) -> float:
        """What single precision has at 10.0000004 mm was meant to be at 10, and must not cost a layer."""
        near = (round(height, decimals) for decimals in range(10))
        slack = min(self._slopes.noise / 2, _MOST_TIDYING_MM)
        return next((one for one in near if abs(one - height) <= slack), height)

    def tops(self, start: float, end: float) -> list[float]:
        """The tops of layers from `start`. The last is `end`, or within half the least thickness of it."""
        self._require_few_enough(start, end)
        tops = [start]
        for stop in (*self._flats_between(start, end), end):
            tops += self._between(tops[-1], stop)
        return tops[1:]

    def _require_few_enough(self, start: float, end: float) -> None:
        """Refuses too many layers before any time is spent, by a count that cannot be too high."""
        lows, highs, limits = self._limits(start, end)
        fewest = (end - start) / self._greatest + float((highs - lows) @ (1 / limits - 1 / self._greatest))
        if fewest > MAX_LAYERS + 1:
            require_within(fewest, MAX_LAYERS, "layers")

    def _flats_between(self, start: float, end: float) -> list[float]:
        """The flat faces to end layers on. Of two that are too near, the larger wins, and then the lower."""
        flats, noise = self._slopes.flats, self._slopes.noise
        inside = np.flatnonzero((flats > start + noise) & (flats < end - noise))
        chosen, room = [start, end], max(self.least - SAME_MM, 2 * noise)
        # Round-off must not decide between equal areas, or a part's layers would depend on how it got there.
        sizes = np.log(self._slopes.flat_areas[inside]).round(3)
        for flat in flats[inside[np.argsort(-sizes, kind="stable")]].tolist():
            self._cancel.raise_if_cancelled()
            flat = self.tidied(flat)
            at = bisect(chosen, flat)
            if min(flat - chosen[at - 1], chosen[at] - flat) >= room:
                chosen.insert(at, flat)
        return chosen[1:-1]

    def _between(self, start: float, end: float) -> list[float]:
        limits = self._limits(start, end)
        tops = [start, *self._thickest(limits, start, end)]
        if (len(tops) - 1) * self.least > end - start + SAME_MM:
            # The layers that are needed do not fit. Thicker ones would err by more than missing the end.
            return (start + self.least * np.arange(1, (end - start) / self.least + 0.5)).tolist()
        tops[-1] = end
        if len(tops) > 2 and end - tops[-2] < (tops[-2] - tops[-3]) / 2 - SAME_MM:
            tops[-2] = self._shared(tops[-3], tops[-2], end, limits)
        # A layer that is too thin takes from the one below. The least thickness suits any slope.
        for at in range(len(tops) - 2, 0, -1):
            if tops[at + 1] - tops[at] >= self.least - SAME_MM and at < len(tops) - 2:
                break
            tops[at] = min(tops[at], tops[at + 1] - self.least)
        return tops[1:]

    def _limits(self, start: float, end: float) -> Intervals:
        """The thickness that is allowed, where it is under the greatest.

        Faces that meet a flat one may reach past it by the noise.
        """
        sloped, noise = self._slopes.sloped, self._slopes.noise
        first, stop = sloped.highs.searchsorted(start + noise, "right"), sloped.lows.searchsorted(end - noise)
        lows, highs, leans = sloped.chosen(slice(first, stop))
        limits = Intervals(
            lows.clip(start), highs.clip(None, end), np.maximum(self._step / leans, self.least)
        )
        return limits.chosen(np.flatnonzero(limits.values < self._greatest))

    def _thickest(self, limits: Intervals, start: float, end: float) -> list[float]:
        """Each layer in turn, as thick as it may be, which gives the fewest. The last may pass the end.

        A layer that a slope forbids can still reach up to where that slope begins.
        """
        tops, bottom, top = [], start, start + self._greatest
        for low, high, limit in zip(*(column.tolist() for column in limits), strict=True):
            while True:
                if bottom + limit < top and low < top:
                    top = max(low, bottom + limit)
                if top > high + SAME_MM:
                    break
                tops.append(top)
                bottom, top = top, top + self._greatest
                if bottom >= high - SAME_MM:
                    break
            self._cancel.raise_if_cancelled()
        while bottom < end - SAME_MM:
            tops.append(top)
            bottom, top = top, top + self._greatest
        return tops

    def _shared(self, bottom: float, between: float, end: float, limits: Intervals) -> float:
        """Lowers the boundary of the last two layers towards their middle, as far as the slopes allow."""
        middle = (bottom + end) / 2
        _, highs, allowed = limits.chosen(slice(limits.highs.searchsorted(middle, "right"), None))
        return min(between, float(np.minimum(highs, end - allowed).max(initial=middle)))
