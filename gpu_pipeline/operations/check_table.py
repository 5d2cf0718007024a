"""Every kind of check. A new one is its function and a row here."""

from collections.abc import Callable
from dataclasses import dataclass

from gpu_pipeline.batching.job import Job
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.operations import checks
from gpu_pipeline.operations.region import Region


@dataclass(frozen=True)
class Check:
    find: Callable[[Job, Grid, Region, checks.Heights], Region]
    unions: int
    """How many each layer goes through, for the progress."""


CHECKS = {
    "islands": Check(checks.islands, 2),
    "overhangs": Check(checks.overhangs, 2),
    "thin_walls": Check(checks.thin_walls, 3),
    "added": Check(checks.added, 1),
    "removed": Check(checks.removed, 1),
}
