"""How much geometry one picture may have."""

from dataclasses import dataclass

from gpu_pipeline import adapters


@dataclass(frozen=True)
class Budget:
    """A draft is drawn while things move.

    `draft` and `full` count the mesh's triangles or contour segments. At rest all layers are drawn.
    """

    draft: int
    full: int
    draft_points: int
    """Of the layers, before they are simplified."""


# 3.7 million triangles are the most that one 128 MiB binding holds.
_HARDWARE = Budget(draft=200_000, full=3_700_000, draft_points=1_000_000)
_SOFTWARE = Budget(draft=40_000, full=500_000, draft_points=200_000)


def drawing_budget() -> Budget:
    return _HARDWARE if any(adapter.kind != "software" for adapter in adapters()) else _SOFTWARE
