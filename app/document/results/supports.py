"""A slice's supports as the window shows them: their tips, their meshes, and how they follow a drag."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from app.plate.free_faces import faces_kept_free
from app.plate.marks import point_under, points_under, tips_of
from app.plate.part import Placed, Triple
from app.plate.placing import Array
from app.plate.project import SavedProject
from app.step import Sliced
from gpu_pipeline import CancelToken, Mesh, Settings, toolkit
from viewer.scene.supports import DrawnTree, SupportScene
from viewer.scene.surface import Budget, MovingPart, Surface, drawing_budget

# A drag has no supports, and without them a raised part would fail these checks everywhere.
_ANSWERED_BY_SUPPORTS = frozenset({"islands", "unsupported", "overloaded"})


class ShownTip(NamedTuple):
    point: Triple
    """In the coordinates of the layers."""
    key: int
    """Of its body."""
    mark: tuple[Triple, float, str]
    """As in `Part.tips`. An automatic tip has the action that would remove it."""
    reason: str | None = None
    """Why it could not be placed."""
    of_plate: toolkit.Tip | None = None
    """Its entry, if it is in the plate's settings and not in its body's."""

    @property
    def diameter(self) -> float:
        return self.mark[1]

    @property
    def is_automatic(self) -> bool:
        return self.mark[2] == "remove"


@dataclass(frozen=True, eq=False)
class ShownSupports:
    sliced: Sliced
    scene: SupportScene
    free_faces: dict[int, Surface]
    """By the key of their body."""

    @staticmethod
    def of(sliced: Sliced, cancel: CancelToken) -> ShownSupports | None:
        """None if there is nothing to show."""
        stack, most = sliced.stack, drawing_budget().full
        # A simplified strut would vanish.
        budget, still = Budget(most, most, 0), np.eye(4)
        trees = [
            DrawnTree(tree, Surface.of(Mesh.joined(meshes), still, budget, cancel), still)
            for tree in (stack.supports.trees if stack.supports else ())
            if (meshes := tree.meshes())
        ]
        free = {
            one.part.key: Surface.of(Mesh.joined(faces_kept_free(one)), stack.transform, budget, cancel)
            for one in sliced.assembled.bodies
            if one.part.free_faces
        }
        paint = [MovingPart(faces, still, False) for faces in free.values()]
        scene = SupportScene(trees, stack.support_layers, paint)
        return ShownSupports(sliced, scene, free) if stack.supports or free else None

    @cached_property
    def tips(self) -> list[ShownTip]:
        """Those that were placed, and then those that were asked for and could not be."""
        stack = self.sliced.stack
        if stack.supports is None:
            return []
        rows: list[tuple[Triple, float, int | None, str | None]]
        rows = [(one.point, one.diameter, one.position, None) for one in stack.supports.tips]
        rows += [(one.point, 0, one.position, one.reason) for one in stack.supports.unsupportable]
        rows = [row for row in rows if row[2] is not None or row[3] is None]
        bodies, tips = bodies_at(self.sliced, [row[0] for row in rows]), []
        owners = {
            on_plate: (one.part.key, mark)
            for one in self.sliced.assembled.bodies
            for on_plate, mark in zip(tips_of(one), one.part.tips, strict=True)
        }
        for (point, diameter, position, reason), body in zip(rows, bodies, strict=True):
            asked = None if position is None else stack.settings.tips[position]
            if asked and asked in owners:
                tips.append(ShownTip(point, *owners[asked], reason))
                continue
            own = in_file(self.sliced, body, point)
            mark = (own, asked.diameter, asked.action) if asked else (own, diameter, "remove")
            tips.append(ShownTip(point, body.part.key, mark, reason, asked))
        return tips

    def following(self, dragged: Sliced) -> SupportScene:
        """A tree follows bodies that slide and spin as one. Of any other, only the tips follow."""
        then, now = (
            {one.part.key: at.stack.transform @ one.matrix for one in at.assembled.bodies}
            for at in (self.sliced, dragged)
        )
        motions = {key: now[key] @ np.linalg.inv(then[key]) for key in then.keys() & now.keys()}
        trees, loose = [], [np.empty((0, 3))]
        for drawn, tips in zip(self.scene.trees, self._tips_by_body, strict=True):
            own = [motions[key] for key in tips if key in motions]
            if len(own) == len(tips) > 0 and _is_level(own[0]) and np.allclose(own, own[0], atol=1e-6):
                trees.append(drawn._replace(motion=own[0]))
                continue
            trees.append(drawn._replace(motion=None))
            loose += [points_under(motions[key], tips[key]) for key in tips.keys() & motions]
        paint = [
            MovingPart(one, motions[key], False) for key, one in self.free_faces.items() if key in motions
        ]
        return replace(self.scene, trees=trees, free_faces=paint, loose_tips=np.concatenate(loose))

    @cached_property
    def _tips_by_body(self) -> list[dict[int, Array]]:
        """For each tree, by the keys of the bodies that it holds."""
        found = []
        for drawn in self.scene.trees:
            points = np.array([tip.point for tip in drawn.tree.tips]).reshape(-1, 3)
            keys = np.array([body.part.key for body in bodies_at(self.sliced, points)], int)
            found.append({key: points[keys == key] for key in set(keys.tolist())})
        return found


def bodies_at(sliced: Sliced, points: Sequence[Triple] | Array) -> list[Placed]:
    """For each point of the layers: the smallest body whose box holds it, or else the nearest."""
    bodies, back = sliced.assembled.bodies, np.linalg.inv(sliced.stack.transform)
    boxes = np.array([sliced.assembled.boxes[one.part.key] for one in bodies])
    by_size = np.argsort(np.ptp(boxes, axis=1).prod(axis=1), kind="stable")
    on_plate = points_under(back, np.reshape(points, (-1, 3)))[:, None]
    away = np.linalg.norm(on_plate.clip(boxes[by_size, 0], boxes[by_size, 1]) - on_plate, axis=2)
    return [bodies[at] for at in by_size[away.argmin(axis=1)]]


def in_file(sliced: Sliced, body: Placed, point: Triple | Array) -> Triple:
    """A point of the layers in the coordinates of the body's file."""
    return point_under(np.linalg.inv(sliced.stack.transform @ body.matrix), point)


def _is_level(motion: Array) -> bool:
    """Whether it only slides and spins."""
    flat = motion[:2, :2]
    return np.allclose(motion[2], (0, 0, 1, 0), atol=1e-6) and np.allclose(
        flat @ flat.T, np.eye(2), atol=1e-6
    )


class _OnlyRaised(SavedProject):
    @cached_property
    def slice_settings(self) -> Settings:
        return replace(super().slice_settings, supports="none", tips=(), support_area=None)


def for_a_drag(project: SavedProject) -> SavedProject:
    """With its parts raised as ever, but with no supports or foot, which would keep it from following."""
    if project.plate_settings.elephant_foot:
        project = project.with_settings(elephant_foot=None)
    if not (project.printer and project.asks_for_supports):
        return project
    same = {one.name: getattr(project, one.name) for one in fields(project)}
    checks = project.checks.changed(project.checks.kinds - _ANSWERED_BY_SUPPORTS)
    return replace(_OnlyRaised(**same), checks=checks)
