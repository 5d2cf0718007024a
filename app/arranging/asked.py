"""The placing that flags ask for, in its order: split, rotate or orient, sink, copies, arrange."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from app.arranging.each_model import copied, rotated, sunk
from app.arranging.layout import arranged
from app.arranging.splitting import split
from app.plate import placing
from app.plate.part import Triple
from app.plate.project import Remark, SavedProject
from app.plate.selection import NewKey
from gpu_pipeline import CancelToken, InputError, Progress, Slicer, toolkit

if TYPE_CHECKING:
    from app.orienting.plate import Move

_NOW_MEET = "Turning has made the boxes of two models overlap. To lay them side by side, add --arrange."


@dataclass(frozen=True)
class PlacingOptions:
    split: bool = False
    rotate: Triple | None = None
    orient: bool = False
    sink: float | None = None
    copies: int | None = None
    arrange: bool = False

    def __post_init__(self) -> None:
        if self.rotate and self.orient:
            raise InputError("--rotate and --orient both choose which way up a model is. Give one of them.")
        for degrees in self.rotate or ():
            toolkit.require_finite("rotation", degrees)
        toolkit.require_not_negative("sink", self.sink or 0)

    def __bool__(self) -> bool:
        return self != PlacingOptions()

    def applied(
        self,
        project: SavedProject,
        slicer: Slicer,
        progress: Progress | None,
        cancel: CancelToken,
        new_key: NewKey | None = None,
    ) -> tuple[SavedProject, list["Move"]]:
        """The project, with any warnings among its remarks, and what orienting did."""
        is_arranged, moves, texts = self.arrange or bool(self.copies), [], []
        if self.split:
            project = split(project, new_key=new_key, progress=progress, cancel=cancel)
        if self.rotate:
            before = project
            project = rotated(project, self.rotate, keeps_touching=not is_arranged, new_key=new_key)
            texts += [_NOW_MEET] * bool(
                not is_arranged and _meeting(project) - _meeting(before, touching=True)
            )
        if self.orient:
            from app.orienting.plate import best_moves, cautions, with_hidden  # Slow to import.

            moves = best_moves(slicer, project, progress, cancel)
            project = project.with_parts(*with_hidden(project, (one for move in moves for one in move.group)))
            texts += [] if is_arranged else cautions(moves)
        if self.sink is not None:
            project = sunk(project, self.sink, keeps_touching=not is_arranged, new_key=new_key)
        if self.copies:
            project = copied(project, self.copies, new_key=new_key, progress=progress, cancel=cancel)
        elif self.arrange:
            project = arranged(project, new_key=new_key, progress=progress, cancel=cancel)
        remarks = (*project.remarks, *(Remark("advice", Path(), text) for text in texts))
        return replace(project, remarks=remarks), moves


def _meeting(project: SavedProject, *, touching: bool = False) -> set[tuple[int, int]]:
    """The pairs of shown bodies whose boxes overlap, or with `touching` at least touch."""
    boxes = np.array([placing.box_of(project.with_file(part), "z") for part in project.bodies]).reshape(
        -1, 2, 3
    )
    return set(
        map(tuple, placing.pairs_within(boxes, placing.TOUCHING_MM * (1 if touching else -1)).tolist())
    )
