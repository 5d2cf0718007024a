"""Which part of the plate a traced segment was cut from."""

from app.job.slicing import grouped_by_settings
from app.step import Sliced
from gpu_pipeline import Assembly, toolkit


def part_key_of(sliced: Sliced, source: toolkit.Source) -> int | None:
    """None for a bridge, and for a segment of a reproducer. Of equal parts in one place, it is the first."""
    assembled = sliced.assembled
    if source.mesh is None:
        return None
    groups = [bodies for bodies, _ in grouped_by_settings(assembled.bodies, sliced.stack.settings)]
    # A body may bring negative volumes of its own.
    negatives = [placed for placed in assembled.plate if placed.part.negative and source.is_negative]
    for placed in (*negatives, *groups[source.group]):
        if source.mesh in Assembly([assembled.solids[placed.part.key]]).meshes(negatives=True):
            return placed.part.key
    return None
