"""What deserves a look in a stack, with one entry for each place."""

from app.problems.holes import RimLoops, hole_problems
from app.problems.kinds import GAVE_UP, HOLE, KINDS, LEFT_OPEN
from app.problems.layers import gave_up_problems, left_open_problems
from app.problems.table import ProblemTable
from gpu_pipeline import CancelToken, LayerStack

__all__ = ["GAVE_UP", "HOLE", "KINDS", "LEFT_OPEN", "ProblemTable", "RimLoops", "find_problems"]


def find_problems(stack: LayerStack, rims: RimLoops, cancel: CancelToken) -> ProblemTable:
    """`rims` are in the coordinates of the layers."""
    return ProblemTable.joined(
        [left_open_problems(stack, cancel), hole_problems(stack, rims), gave_up_problems(stack)]
    )
