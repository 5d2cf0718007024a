"""The twin of stages/reach: new material that is out of reach of firm material, on bitmaps."""

import numpy as np

from gpu_pipeline.arrays.ragged import Indices, offsets_of, owners_of, ranges
from gpu_pipeline.geometry.bitmaps import Bits, grown, takes_corners
from gpu_pipeline.geometry.box_tree import Checkpoint
from gpu_pipeline.geometry.firmness import STAGES, SweepPlan
from gpu_pipeline.geometry.rings import Rings

_ONE, _LAST, _ALL = np.uint64(1), np.uint64(63), ~np.uint64(0)


def on_plate(plan: SweepPlan) -> Bits:
    """What a layer hands to the next: what is firm, and what has stood through each stage."""
    state = np.zeros((1 + STAGES, plan.raster.rows, plan.raster.words), np.uint64)
    state[:2] = _ALL
    return state


def far_words(
    plan: SweepPlan, layers: range, rings: Rings, state: Bits, checkpoint: Checkpoint
) -> tuple[Indices, Bits]:
    """The words of these layers' bitmaps that have cells out of reach, and those cells.

    The first layer is not judged. `state` is what it hands on, and becomes what the last one does.
    """
    solid, tips = plan.raster.bitmaps(rings, checkpoint), plan.tips_in(layers)
    moats, boxes = (_words_of(tips, margin, solid.shape) for margin in (1, 0))
    np.bitwise_and.at(solid.reshape(-1), moats[0], ~moats[1])
    np.bitwise_or.at(solid.reshape(-1), *boxes)
    size, width = solid[0].size, plan.raster.words
    solid, held = solid.reshape(-1), _firm(plan, layers, solid, state).reshape(-1)
    soft = size + np.flatnonzero(solid[size:] != held[size:])
    new = solid[soft] & ~solid[soft - size]
    # A sliver under a cell wide falls apart into cells that nothing could reach.
    new &= _sideways(solid, soft) & (solid[soft - width] | solid[soft + width])
    for turn in range(plan.reach):
        checkpoint()
        own = held[soft]
        is_open = np.zeros(len(layers), bool)
        is_open[soft[new & ~own != 0] // size] = True
        kept = np.flatnonzero(is_open[soft // size] & (own != solid[soft]))
        soft, new = soft[kept], new[kept]
        wider = own[kept] | _sideways(held, soft)
        for row in (soft - width, soft + width):
            wider |= held[row] | _sideways(held, row) if takes_corners(turn) else held[row]
        held[soft] = wider & solid[soft]
    np.bitwise_or.at(held, *boxes)
    new &= ~held[soft]
    return soft[new != 0], new[new != 0]


def _firm(plan: SweepPlan, layers: range, solid: Bits, state: Bits) -> Bits:
    found, firm, stood = np.empty_like(solid), state[0] & solid[0], state[1:]
    stood[0] &= solid[0]
    for layer, own, result in zip(layers[1:], solid[1:], found[1:], strict=True):
        firm = np.bitwise_and(firm, own, out=result)
        for turn in range(plan.turns[layer], plan.turns[layer + 1]):
            np.bitwise_and(grown(firm, corners=takes_corners(turn)), own, out=firm)
        stood[0] &= own
        if plan.ends_stage[layer]:
            stood[1:] &= stood[0]
            firm |= stood[-1]
            stood[1:] = stood[:-1]
            stood[0] = own
    state[0] = firm
    return found


def _sideways(bits: Bits, at: Indices) -> Bits:
    """The cells of these words that have a neighbour in their row."""
    own = bits[at]
    return own << _ONE | own >> _ONE | bits[at - 1] >> _LAST | bits.take(at + 1, mode="clip") << _LAST


def _words_of(tips: Indices, margin: int, shape: tuple[int, ...]) -> tuple[Indices, Bits]:
    """The words that the widened boxes cover, and their cells. A box is narrower than a word."""
    heights = tips[:, 4] - tips[:, 2] + 1 + 2 * margin
    layers, firsts, _, lasts, _ = tips[owners_of(offsets_of(heights))].T
    rows = layers * shape[1] + ranges(tips[:, 2] - margin, heights)
    firsts, lasts = firsts - margin, lasts + margin
    words = np.stack([firsts >> 6, lasts >> 6])
    lows, highs = (one.clip(0).astype(np.uint64) for one in (firsts - 64 * words, 64 * words + 63 - lasts))
    return (rows * shape[2] + words).ravel(), (_ALL << lows & _ALL >> highs).ravel()
