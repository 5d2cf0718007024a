"""Splits a part into its bodies, each of which stays where it is and keeps what the part had."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import compress, count
from pathlib import Path

import numpy as np

from app.mending import JoinedMesh
from app.mending.joined_mesh import compacted
from app.plate import placing
from app.plate.loaded_file import LoadedFile, Origin
from app.plate.model import ModelObject, OwnSettings, bounds_of, is_3mf, joined
from app.plate.part import Part, Placed
from app.plate.project import SavedProject
from app.plate.selection import NewKey, handed_out, require_keys
from app.progress import step_of
from gpu_pipeline import Assembly, CancelToken, InputError, Mesh, Progress, toolkit

MOST_BODIES = 1000
# Each split has a file of its own, also where one part is split again after an undo.
_split_numbers = count(1)


def split(
    project: SavedProject,
    keys: Collection[int] | None = None,
    *,
    new_key: NewKey | None = None,
    progress: Progress | None = None,
    cancel: CancelToken | None = None,
) -> SavedProject:
    """Makes a part of each body of the shown models, or of those with these keys.

    The new parts do not follow their file, since the bodies of a revision cannot be matched with them.
    """
    project, new_key, cancel = project.settled(), new_key or project.key_counter(), cancel or CancelToken()
    require_keys(project, keys)
    parts = [part for part in project.bodies if (keys is None or part.key in keys) and not part.shape]
    files: dict[tuple[ModelObject, bool], tuple[Path, LoadedFile] | None] = {}
    for number, placed in enumerate(map(project.with_file, parts)):
        settings = replace(project.plate_settings, **placed.part.own_settings)
        # Under these settings, a shell can be a hole in another, or enclose a space together with it.
        wanted = placed.source, settings.fill != "nonzero" or settings.close_holes
        if wanted not in files:
            files[wanted] = _file_of_bodies(placed, wanted[1], cancel)
        if found := files[wanted]:
            project = _with_bodies(project, placed, *found, new_key)
        step_of(progress, number, len(parts))(1)
    return project


def _file_of_bodies(
    placed: Placed, keeps_touching: bool, cancel: CancelToken
) -> tuple[Path, LoadedFile] | None:
    part, model, solids = (
        placed.part,
        placed.file.model,
        list(_bodies_of(placed.source.solid, keeps_touching, cancel)),
    )
    if len(solids) < 2:
        return None
    name = part.object_name or Path(part.file_name).stem
    own = OwnSettings(supports=placed.source.own.supports)
    objects = tuple(ModelObject(f"{name} #{number}", one, own=own) for number, one in enumerate(solids, 1))
    # A made-up path below the file, where no real one can be.
    path = (part.path or Path(part.file_name)) / f"bodies {next(_split_numbers)}" / part.file_name
    whole = joined(objects, is_3mf=is_3mf(path))
    assert whole is not None
    model = replace(model, path=path, solid=whole, objects=objects, plates=(), layer_heights=None)
    model = replace(model, warnings=tuple(placed.file.warnings), likely_units=None, looks_y_up=False)
    return path, LoadedFile(model, None, placed.file.repaired, 0.0, Origin("", None, 0, 0))


def _bodies_of(
    solid: Mesh | Assembly, keeps_touching: bool, cancel: CancelToken
) -> Iterator[Mesh | Assembly]:
    """A 3MF's objects come apart first. Splitting one of those again gives its shells."""
    if isinstance(solid, Assembly):
        boxes = np.array([bounds_of(one) for one in solid.negatives]).reshape(-1, 2, 3)
        for body in (body for one in solid.bodies for body in _bodies_of(one, keeps_touching, cancel)):
            meets = placing.gaps_between(bounds_of(body)[None], boxes)[0] <= 0
            yield (Assembly([body], compress(solid.negatives, meets)) if meets.any() else body)
    elif keeps_touching:
        meshes = [one for one in _bodies_of(solid, False, cancel) if isinstance(one, Mesh)]
        pairs = placing.pairs_within(np.array([one.bounds for one in meshes]), placing.TOUCHING_MM)
        roots = toolkit.components(len(meshes), pairs[:, 0], pairs[:, 1], cancel)
        join = JoinedMesh.of if isinstance(solid, JoinedMesh) else Mesh.joined
        yield from (join(list(compress(meshes, roots == root))) for root in dict.fromkeys(roots.tolist()))
    elif isinstance(solid, JoinedMesh):
        _require_few(len(solid.offsets) - 1)
        yield from solid.objects()
    else:
        of_face = toolkit.body_of_faces(solid, cancel)
        _require_few(len(sizes := np.bincount(of_face)))
        for faces in np.split(solid.faces[np.argsort(of_face, kind="stable")], sizes.cumsum()[:-1]):
            yield compacted(solid.vertices, faces)


def _require_few(bodies: int) -> None:
    if bodies > MOST_BODIES:
        raise InputError(f"The model has {bodies:,} bodies, and at most {MOST_BODIES:,} can be split apart.")


def _with_bodies(
    project: SavedProject, whole: Placed, path: Path, file: LoadedFile, new_key: NewKey
) -> SavedProject:
    old, axis, bed, opening = whole.part, project.plate_settings.axis, project.bed_height, new_key()
    boxes, bodies = np.array([one.bounds for one in file.objects.values()]), list[Part]()
    for number, name in enumerate(file.objects):
        marks = {
            field: tuple(mark for mark in getattr(old, field) if _nearest(boxes, mark[0]) == number)
            for field in ("holes", "cures", "tips", "free_faces")
        }
        part = replace(old, key=new_key(), path=path, object_name=name, plate=1, opening=opening, **marks)  # type: ignore[arg-type]
        placed = Placed(placing.with_origin_of(whole, Placed(part, file)), file)
        bodies.append(placing.sunk_as_it_lies(placed, bed, axis).part if old.sink else placed.part)
    negatives = [part for part in project.parts if part.owner == old.key]
    after = max(at for at, part in enumerate(project.parts) if part.opening == old.opening) + 1
    parts = (*project.parts[:after], *bodies, *project.parts[after:])
    project, keys = (
        replace(project, parts=parts, files={**project.files, path: file}),
        {one.key for one in bodies},
    )
    for negative in negatives:
        met = [key for key in project.bodies_met_by(negative) if key in keys]
        project = handed_out(project, negative, met or [bodies[0].key], new_key)
    return project.without_parts([old])


def _nearest(boxes: placing.Array, point: tuple[float, float, float]) -> int:
    """The smallest box around the point, or else the nearest."""
    outside = np.linalg.norm(np.clip(point, boxes[:, 0], boxes[:, 1]) - point, axis=1)
    return int(np.lexsort((np.ptp(boxes, axis=1).prod(axis=1), outside.round(3)))[0])
