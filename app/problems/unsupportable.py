"""The places that need a support and could not be given one."""

import numpy as np

from app.problems.kinds import UNSUPPORTABLE
from app.problems.table import Located, ProblemTable
from app.wording import counted, named_layers, place_text
from gpu_pipeline import LayerStack

_LEAST_REACH_MM = 1.0


def unsupportable_problems(stack: LayerStack) -> Located:
    found = stack.supports.unsupportable if stack.supports else ()
    places, areas = np.reshape([one.point for one in found], (-1, 3)), np.array([one.area for one in found])
    # A place lies on the underside of its layer, or within it.
    layers = np.searchsorted(stack.boundaries, places[:, 2] + 1e-6).clip(1, len(stack)) - 1
    reaches = np.maximum(np.sqrt(areas), _LEAST_REACH_MM)[:, None, None]
    return Located(
        ProblemTable.of(
            UNSUPPORTABLE,
            firsts=layers,
            lasts=layers,
            worsts=layers,
            amounts=areas,
            places=places,
            boxes=places[:, None, :2] + reaches * [[-1], [1]],
            reasons=[one.reason for one in found],
        )
    )


def about_unsupportable(stack: LayerStack, asked: range | None = None) -> list[str]:
    """A warning about the unsupportable places in the `asked` layers, if there are any."""
    table = unsupportable_problems(stack).table
    if asked is not None:
        table = table.rows((table.firsts >= asked.start) & (table.firsts < asked.stop))
    if not table:
        return []
    row, where = table.amounts.argmax(), named_layers(np.unique(table.firsts).tolist())
    largest = "It is" if len(table) == 1 else "The largest is"
    return [
        f"{counted(len(table), 'place')} could not be supported, in {where}. "
        f"{largest} at {place_text(table.places[row])}. {table.reasons[row]}"
    ]
