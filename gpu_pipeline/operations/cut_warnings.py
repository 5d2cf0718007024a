"""What a slice says about the faults of its meshes."""

from collections.abc import Iterator, Mapping, Sequence

from gpu_pipeline.model.findings import Fallback, loses_contour
from gpu_pipeline.surface.directions import Directions

INSIDE_OUT = (
    "A shell of the mesh is inside out, and was sliced as it is. It cancels any body that it overlaps."
)
TWO_SIDED = "A body has every face twice, once each way, and was sliced as it is. It adds no area."


def cut_warnings(fallbacks: Mapping[int, Fallback], directions: Sequence[Directions]) -> Iterator[str]:
    if any(one.inside_out_shells for one in directions):
        yield INSIDE_OUT
    if any(one.back_faces for one in directions):
        yield TWO_SIDED
    if lost := [index for index, fallback in fallbacks.items() if loses_contour(fallback)]:
        first, last = min(lost) + 1, max(lost) + 1
        where = f"layer {first}" if first == last else f"{len(lost):,} layers, from {first} to {last}"
        yield f"A contour stayed open in {where}, and adds no area there."
