"""What the CPU hands to either union."""

from dataclasses import dataclass

from gpu_pipeline.geometry.segments import Segments
from gpu_pipeline.model.findings import Fallback


@dataclass(frozen=True, eq=False)
class Contour:
    """One layer's segments, with as many leaving each point as arriving."""

    segments: Segments
    repair: Fallback | None = None
