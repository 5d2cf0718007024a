"""The table of steps. The command line, the window and Python all run this, and nothing else."""

from typing import Any

from app.job import findings
from app.job.print_file import PRINT_FILE
from app.job.replaying import REPLAY
from app.job.slicing import SLICE
from app.kit import steps as kit
from app.printers import steps as printers
from app.step import Step
from app.supports import SUPPORTS

STEPS: tuple[Step[Any], ...] = (
    printers.FIT,
    SLICE,
    PRINT_FILE,
    REPLAY,
    findings.FLAGGED_LAYERS,
    findings.MESH_FAULTS,
    findings.HOLES,
    findings.READINGS,
    *(step for kind, check in findings.CHECKS.items() for step in (check, findings.PLACES[kind])),
    findings.EMPTY_LAYERS,
    SUPPORTS,
    printers.LAYOUT,
    printers.PRINT,
    kit.PIECES,
    kit.SHEETS,
    printers.HAZARDS,
)
"""Each after those that it needs. Their problems and warnings are given in this order."""
