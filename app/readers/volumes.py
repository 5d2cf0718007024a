"""Which volumes of an object are material, which are taken away, and which only carry settings."""

from collections.abc import Mapping
from enum import Enum
from itertools import groupby

from app.readers.scene import Node, Placement
from gpu_pipeline import toolkit

_MOST_RUNS = 1000


class Role(Enum):
    MATERIAL = "material"
    NEGATIVE = "negative"
    HELPER = "helper"
    """Modifiers, and support blockers and enforcers."""
    SUPPORT = "support"


Volume = tuple[Role, Placement]
_PRUSA_ROLES = {"": Role.MATERIAL, "ModelPart": Role.MATERIAL, "NegativeVolume": Role.NEGATIVE}


def prusa_role(settings: Mapping[str, str]) -> Role:
    """From a volume's settings, which Slic3r and its heirs write alike in 3MF and AMF."""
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
    bodies: list[Placement] = []
    later_negatives: list[Placement] = []
    for role, placements in reversed(runs):
        if role is Role.NEGATIVE:
            later_negatives = [Placement(Node(None, placements)), *later_negatives]
        else:
            bodies.append(Placement(Node(None, placements, later_negatives)))
    return Node(None, bodies[::-1])
