"""A slicer's project: named objects on plates, made of volumes that add material or take it away."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import groupby
from typing import NamedTuple

from msgspec import structs

from app.mending import JoinedMesh
from app.mending.faces import RawMesh
from app.plate.layer_heights import LayerHeights
from app.plate.model import ModelObject, require_plate
from app.readers.bed import above_bed
from app.readers.drain_holes import StoredHole, with_holes
from app.readers.input_file import InputFile, some_quoted
from app.readers.own_settings import StoredSettings
from app.readers.scene import Instances, Node, placed_solid, prepare
from app.readers.support_points import StoredPoint, as_tips
from app.wording import listed
from gpu_pipeline import Assembly, InputError, Mesh, toolkit

MAX_OBJECTS = 10_000
_LONGEST_NAME = 200
_MOST_RUNS = 1000
_MOST_HOLES = _MOST_POINTS = 10_000


class BuildItem(NamedTuple):
    name: str
    placement: Instances
    plate: int = 1
    settings: StoredSettings = StoredSettings()
    holes: Sequence[StoredHole] = ()
    """In the coordinates that the placement's matrix takes."""
    points: Sequence[StoredPoint] = ()


@dataclass(frozen=True)
class SlicerProject:
    items: Sequence[BuildItem]
    has_bed: bool
    """Whether z = 0 is the bed."""
    layer_heights: LayerHeights | None = None
    plates: Sequence[str] = ()
    """The name of each plate, which may be empty."""
    joins_volumes: bool = False
    """Whether its slicer applies the even-odd rule to an object's volumes together, and not to each."""


def build_objects(
    project: SlicerProject, plate: int | None, repair: Callable[[RawMesh], RawMesh], file: InputFile
) -> list[ModelObject]:
    """The objects of one plate or of all, less what is sunk below the bed."""
    toolkit.require_within(len(project.items), MAX_OBJECTS, "objects in a project")
    names = _distinct(item.name for item in project.items)
    items = [item._replace(name=name) for item, name in zip(project.items, names, strict=True)]
    if plate is not None:
        require_plate(plate, len(project.plates), {item.plate for item in items})
        items = [item for item in items if item.plate == plate]
    prepare(Node(None, [item.placement for item in items]), repair, file)
    toolkit.require_within(sum(len(item.holes) for item in items), _MOST_HOLES, "drain holes")
    if sum(len(item.points) for item in items) > _MOST_POINTS:
        file.warn(f"Left out the project's support points, which are more than {_MOST_POINTS:,}.")
        items = [item._replace(points=()) for item in items]
    objects, cut, buried, other_depths = [], [], [], []
    not_followed: dict[str, None] = {}
    for item in items:
        if (whole := placed_solid(Node(None, [item.placement]), file)) is None:
            continue
        own = item.settings.own
        if own.close_holes or (own.fill and not project.joins_volumes):
            whole = _by_volume(whole)
        solid = above_bed(whole, file.cancel) if project.has_bed else whole
        if solid is None:
            buried.append(item.name)
            continue
        if solid is not whole:
            cut.append(item.name)
        holes = (hole.transformed(item.placement.matrices[0]) for hole in item.holes)
        solid, own, keeps_depths = with_holes(solid, own, holes, file.cancel)
        if not keeps_depths:
            other_depths.append(item.name)
        not_followed |= dict.fromkeys(item.settings.not_followed())
        tips = as_tips(point.transformed(item.placement.matrices[0]) for point in item.points)
        own = structs.replace(own, tips=tips)
        objects.append(ModelObject(item.name, solid, item.plate, own, item.settings.stance))
    if len({one.stance for one in objects if one.own.supports}) > 1:
        not_followed["elevation and pad for each object"] = None
    if buried and not objects:
        raise InputError("It has nothing to slice: every object lies below the bed.")
    if cut:
        file.warn(f"Cut off what the project sinks below the bed, from {some_quoted(cut)}.")
    if buried:
        file.warn(f"Left out what lies wholly below the bed: {some_quoted(buried)}.")
    if not_followed:
        file.warn(f"The layers are made without the project's {listed(list(not_followed))}.")
    if other_depths:
        file.warn(
            f"A drain hole of {some_quoted(other_depths)} starts or ends elsewhere in the project. "
            "Here it goes from the surface through one wall."
        )
    return objects


def _by_volume(solid: Mesh | Assembly) -> Mesh | Assembly:
    """Gives each volume a mesh, since the fill rule and the closing of holes apply mesh by mesh."""
    if isinstance(solid, Assembly):
        return Assembly(map(_by_volume, solid.bodies), map(_by_volume, solid.negatives))
    return Assembly(solid.objects()) if isinstance(solid, JoinedMesh) else solid


def tidy_name(name: str) -> str:
    return " ".join(name.split())[:_LONGEST_NAME]


def _distinct(names: Iterable[str]) -> Iterator[str]:
    """Copies become "name (2)" and so on."""
    copies: Counter[str] = Counter()
    for name in names:
        name = distinct = tidy_name(name) or "Object"
        while copies[distinct]:
            copies[name] += 1
            distinct = f"{name} ({copies[name]})"
        copies[distinct] = 1
        yield distinct


class Role(Enum):
    MATERIAL = "material"
    NEGATIVE = "negative"
    HELPER = "helper"
    """Modifiers, and support blockers and enforcers."""
    SUPPORT = "support"


Volume = tuple[Role, Instances]
_PRUSA_ROLES = {"": Role.MATERIAL, "ModelPart": Role.MATERIAL, "NegativeVolume": Role.NEGATIVE}


def prusa_role(settings: Mapping[str, str]) -> Role:
    """The role in a volume's settings, which Slic3r and its heirs write alike in 3MF and AMF."""
    unnamed = "ParameterModifier" if settings.get("modifier") == "1" else ""
    return _PRUSA_ROLES.get(settings.get("volume_type", unnamed), Role.HELPER)


def carved_together(volumes: list[Volume]) -> Node:
    """Each negative volume cuts all the material."""
    bodies, negatives = (
        [placement for role, placement in volumes if role is wanted]
        for wanted in (Role.MATERIAL, Role.NEGATIVE)
    )
    return Node(None, bodies, negatives if bodies else [])


def carved_in_order(volumes: list[Volume]) -> Node:
    """Each negative volume cuts only the material before it."""
    shaping = (volume for volume in volumes if volume[0] in (Role.MATERIAL, Role.NEGATIVE))
    runs = [(role, [placement for _, placement in run]) for role, run in groupby(shaping, lambda one: one[0])]
    toolkit.require_within(len(runs), _MOST_RUNS, "turns between parts and negative volumes")
    bodies: list[Instances] = []
    later_negatives: list[Instances] = []
    for role, placements in reversed(runs):
        if role is Role.NEGATIVE:
            later_negatives = [Instances(Node(None, placements)), *later_negatives]
        else:
            bodies.append(Instances(Node(None, placements, later_negatives)))
    return Node(None, bodies[::-1])
