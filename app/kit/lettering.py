"""Numbers in single strokes."""

from functools import cache

import numpy as np
from HersheyFonts import HersheyFonts

from app.kit.parts import Stroke

LEAST_HEIGHT = 2.5
"""In mm. The beam blurs smaller digits."""

# A piece may lie any way up on the table. These digits are still digits when turned half round.
_TURNED = {"0": "0", "1": "1", "6": "9", "8": "8", "9": "6"}
_UNDERLINE_DROP = 0.2


def number_strokes(number: int, height: float = LEAST_HEIGHT) -> tuple[Stroke, ...]:
    """Digits of this height, with the middle of their box at the origin.

    A number that reads as another when it is upside down is underlined.
    """
    return tuple(stroke * height for stroke in _unit_strokes(str(number)))


@cache
def _unit_strokes(digits: str) -> tuple[Stroke, ...]:
    strokes = [np.array(stroke, float) for stroke in _font().strokes_for_text(digits)]
    low, high = _corners(strokes)
    strokes = [(stroke - low) / (high - low)[1] for stroke in strokes]
    if set(digits) <= _TURNED.keys() and "".join(_TURNED[one] for one in reversed(digits)) != digits:
        strokes.append(np.array([[0, -_UNDERLINE_DROP], [_corners(strokes)[1, 0], -_UNDERLINE_DROP]]))
    middle = _corners(strokes).mean(axis=0)
    return tuple(stroke - middle for stroke in strokes)


def _corners(strokes: list[Stroke]) -> Stroke:
    points = np.concatenate(strokes)
    return np.array([points.min(axis=0), points.max(axis=0)])


@cache
def _font() -> HersheyFonts:
    font = HersheyFonts(load_default_font="futural")
    font.normalize_rendering(1.0)  # It also turns y upward.
    return font
