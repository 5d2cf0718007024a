"""Every kind of check. A new one is its function and a row here.

The summary, report, settings panel, problem list, pictures and saved preferences are made from the rows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args

from gpu_pipeline.batching.call import Call
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.model.requirements import require_choice
from gpu_pipeline.model.settings import Settings
from gpu_pipeline.operations import checks, joining, loads, reach
from gpu_pipeline.operations.region import Region

ColourRole = Literal[
    "loss", "gain", "gap", "suction", "sealed", "caution", "sag", "warning", "strain", "error"
]
"""From the mildest to the gravest, which is drawn on top. Each theme gives a role its colour."""


@dataclass(frozen=True, kw_only=True)
class CheckDescription:
    label: str
    """The text of the check's tick box and of its line in the summary."""
    legend: str
    """The name of one finding."""
    help: str
    colour_role: ColourRole
    limit: str | None = None
    """The field of `Settings` that holds the check's limit."""
    counted: bool = False
    """Whether its figure is the number of findings, rather than their area."""
    resin: bool = False
    """Whether the check is only for resin printers."""
    finds_voids: bool = False
    """Whether its figure is a volume."""

    @property
    def severity(self) -> int:
        return get_args(ColourRole).index(self.colour_role)

    @property
    def is_fault(self) -> bool:
        """Whether it finds faults, rather than showing how a layer differs from the one below."""
        return self.colour_role not in ("loss", "gain")


@dataclass(frozen=True)
class Check(CheckDescription):
    find: Callable[[Call, Grid, Region, checks.Heights], Region]
    unions: int
    """How many unions each layer goes through, for the progress. Further ones announce themselves."""
    report_field: str
    """The name of each layer's figure in JSON and CSV."""
    join: joining.Join = joining.by_overlap
    """How the flagged polygons are joined into places."""
    leaves_out_supports: bool = False
    """Whether it looks at the parts alone, since supports are thin and lean by design."""


CHECKS = {
    "islands": Check(
        checks.islands,
        join=joining.islands,
        unions=2,
        report_field="islands",
        counted=True,
        label="Islands",
        legend="Island",
        help="Regions that rest on nothing in the layer below",
        colour_role="error",
    ),
    "overhangs": Check(
        checks.overhangs,
        join=joining.overhangs,
        unions=1,
        report_field="overhang_area",
        leaves_out_supports=True,
        limit="overhang_angle",
        label="Overhangs",
        legend="Overhang",
        help="What reaches further beyond the layer below than the angle allows",
        colour_role="caution",
    ),
    "thin_walls": Check(
        checks.thin_walls,
        join=joining.thin_walls,
        unions=4,
        report_field="thin_wall_area",
        leaves_out_supports=True,
        limit="min_wall",
        label="Thin walls",
        legend="Thin wall",
        help="What is narrower than the width",
        colour_role="warning",
    ),
    "traps": Check(
        checks.traps,
        join=joining.by_void,
        unions=0,
        report_field="trap_area",
        resin=True,
        finds_voids=True,
        label="Traps",
        legend="Trap",
        help="Cavities that are sealed in the finished part, and keep their resin",
        colour_role="sealed",
    ),
    "cups": Check(
        checks.cups,
        join=joining.by_void,
        unions=0,
        report_field="cup_area",
        resin=True,
        finds_voids=True,
        label="Cups",
        legend="Cup",
        help="Voids that the build plate and the layers so far seal, which suck at the film",
        colour_role="suction",
    ),
    "unsupported": Check(
        reach.unsupported,
        join=joining.by_nearness,
        unions=0,
        report_field="unsupported_area",
        resin=True,
        label="Unsupported",
        legend="Unsupported",
        help="New material that is further than the reach from firm material",
        colour_role="sag",
    ),
    "overloaded": Check(
        loads.overloaded,
        unions=0,
        report_field="overloaded_area",
        resin=True,
        label="Overloaded",
        legend="Overloaded",
        help=f"Layers over {loads.MOST_LOAD} times the area of the weakest cut below them, and that cut",
        colour_role="strain",
    ),
    "added": Check(
        checks.added,
        unions=1,
        report_field="added_area",
        label="Added",
        legend="Added",
        help="What the layer has that the one below has not",
        colour_role="gain",
    ),
    "removed": Check(
        checks.removed,
        unions=1,
        report_field="removed_area",
        label="Removed",
        legend="Removed",
        help="What the layer below has that this one has not",
        colour_role="loss",
    ),
}

# Empty layers flag no region, so they need no function: every stack lists its own.
EMPTY = "empty"
_EMPTY_LAYERS = CheckDescription(
    label="Empty layers",
    legend="Empty layer",
    help="Layers with no material between layers that have some",
    colour_role="gap",
)

ALL_CHECKS: dict[str, CheckDescription] = dict(
    sorted({**CHECKS, EMPTY: _EMPTY_LAYERS}.items(), key=lambda row: not row[1].is_fault)
)
"""All that can be ticked in the window, faults first."""


def kinds_asked(settings: Settings) -> frozenset[str]:
    """The kinds of `ALL_CHECKS` that `check` and `check_kinds` ask for."""
    for kind in settings.check_kinds:
        require_choice("check", kind, ALL_CHECKS)
    usual = (kind for kind, one in ALL_CHECKS.items() if settings.resin or not one.resin)
    return frozenset(settings.check_kinds).union(usual if settings.check else ())


def checks_asked(settings: Settings) -> dict[str, Check]:
    """The checks that a slice runs, in the table's order."""
    kinds = kinds_asked(settings)
    return {kind: one for kind, one in CHECKS.items() if kind in kinds}
