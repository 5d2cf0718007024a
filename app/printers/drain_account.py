"""What a slice drilled, filled and left solid, each with its size and place, in words."""

from collections.abc import Iterator
from typing import NamedTuple

from app.wording import counted, cubic_millimetres, place_text
from gpu_pipeline import LayerStack


class DrainEntry(NamedTuple):
    words: str
    height: float


class DrainGroup(NamedTuple):
    title: str
    total: str
    entries: list[DrainEntry]
    unlisted: int


def drain_account(stack: LayerStack, most: int) -> Iterator[DrainGroup]:
    """A group for each kind, with up to `most` entries. The largest fills come first."""
    if holes := stack.drilled:
        entries = [
            DrainEntry(
                f"{one.diameter:g} mm wide, from {place_text(one.outer_end)} to {place_text(one.inner_end)}",
                (one.outer_end[2] + one.inner_end[2]) / 2,
            )
            for one in holes[:most]
        ]
        yield DrainGroup("Drilled", counted(len(holes), "hole"), entries, len(holes) - len(entries))
    for title, fills, noun, whose in (
        ("Filled", stack.filled, "void", "model"),
        ("Left solid", stack.left_solid, "pocket", "hollowing"),
    ):
        if fills:
            volume = cubic_millimetres(sum(one.volume for one in fills))
            entries = [
                DrainEntry(f"{cubic_millimetres(one.volume)} at {place_text(one.place)}", one.place[2])
                for one in fills[:most]
            ]
            total = f"{volume} in {counted(len(fills), noun)} of the {whose}"
            yield DrainGroup(title, total, entries, len(fills) - len(entries))
