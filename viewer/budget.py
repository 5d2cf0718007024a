"""How much geometry one picture may have."""

from dataclasses import dataclass

from gpu_pipeline import adapters


@dataclass(frozen=True)
class Budget:
    """Counts are of triangles or of contour segments. A draft is drawn while things move."""

    draft: int
    full: int


# 3.7 million triangles are the most that one 128 MiB binding holds.
_HARDWARE = Budget(draft=200_000, full=3_700_000)
_SOFTWARE = Budget(draft=40_000, full=500_000)


def drawing_budget() -> Budget:
    return _HARDWARE if any(adapter.kind != "software" for adapter in adapters()) else _SOFTWARE
