"""Where the holes of an open mesh can be closed in two ways, says which way its layers took."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from app.mending.tally import named_places, places
from app.wording import counted, named_layers
from gpu_pipeline import Assembly, CancelToken, LayerStack, Mesh, toolkit

_BAND = "the walls of an opening or the side of a post"


def reading_notes(stack: LayerStack, solid: Mesh | Assembly, cancel: CancelToken | None = None) -> list[str]:
    """`solid` is what was sliced. The places are in the coordinates of the layers."""
    spots: dict[str, list[NDArray[np.float64]]] = defaultdict(list)
    lacking: set[int] = set()
    for mesh in Assembly([solid]).meshes(negatives=True):
        if (openings := toolkit.openings_of(mesh, cancel or CancelToken())) and openings.readings:
            for kind, spot, layers in _choices(stack, openings.readings):
                spots[kind].append(spot)
                lacking.update(layers)

    def pairs(kind: str) -> str:
        return f"{counted(len(spots[kind]), 'pair')} of matching rims"

    said = {
        "unjoined": f"In {named_layers(sorted(lacking))}, {_BAND} may be missing. "
        f"Fill the holes to join {pairs('unjoined')}",
        "joined": f"The layers join {pairs('joined')}, as {_BAND}, instead of capping them",
        "capped": f"The layers cap {pairs('capped')}, as the faces of a solid, instead of joining them",
        "backs": f"The layers close the hidden back of {counted(len(spots['backs']), 'open shell')}, "
        "as a boss on another body, instead of leaving out a sheet",
    }
    return [
        f"{text}: at {named_places(places(np.array(spots[kind])))}."
        for kind, text in said.items()
        if spots[kind]
    ]


def _choices(
    stack: LayerStack, readings: toolkit.Readings
) -> Iterator[tuple[str, NDArray[np.float64], range]]:
    """The kind and place of each choice that affects a layer, and the layers that lack its walls."""
    turn, shift = stack.transform[:3, :3], stack.transform[:3, 3]
    centres = readings.centres @ turn.T + shift
    # As in the cut: heights are rounded to the grid, and an edge has its lower end but not its upper one.
    heights = np.rint((readings.points @ turn[2] + shift[2]) / stack.resolution)
    planes = np.rint(stack.z / stack.resolution)
    firsts, stops = (
        np.searchsorted(planes, bound.reduceat(heights, readings.offsets[:-1]))
        for bound in (np.minimum, np.maximum)
    )
    for kind, choices in (
        ("joined", readings.joined),
        ("capped", readings.capped),
        ("backs", readings.backs),
    ):
        for rims in choices.T:
            # A layer that passes between the rims is closed as it is, so nothing is added to it.
            if kind == "joined" and (between := range(stops[rims].min(), firsts[rims].max())):
                yield "unjoined", centres[rims].mean(axis=0), between
            elif (firsts[rims] < stops[rims]).any():
                yield kind, centres[rims].mean(axis=0), range(0)
