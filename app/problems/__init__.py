"""What deserves a look in a stack, with one entry for each place. Only `list_problems` is public."""

from app.problems.holes import RimLoops, hole_problems
from app.problems.kinds import DEFAULT_LEAST_AREA, HOLE, KINDS
from app.problems.layers import check_problems, empty_problems, layer_problems
from app.problems.listing import list_problems
from app.problems.table import Located, ProblemTable

__all__ = [
    "DEFAULT_LEAST_AREA",
    "HOLE",
    "KINDS",
    "Located",
    "ProblemTable",
    "RimLoops",
    "check_problems",
    "empty_problems",
    "hole_problems",
    "layer_problems",
    "list_problems",
]
