"""What a slice is asked to be.

The fields of `Settings` are the settings table. Validation, the command line, the settings panel and the
saved preferences are made from their rows, in this order.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, fields
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.model.drains import Cure, Hole, checked_cures, checked_holes
from gpu_pipeline.model.errors import InputError
from gpu_pipeline.model.mesh import Mesh
from gpu_pipeline.model.requirements import (
    MAX_LAYERS,
    is_row,
    require_choice,
    require_finite,
    require_not_negative,
    require_positive,
    require_within,
    spoken,
)
from gpu_pipeline.model.setting_kinds import AdapterName, Choice, Number, Section, Setting, Switch
from gpu_pipeline.model.supports import (
    RAFT_THICKNESS,
    STRENGTHS,
    Tip,
    checked_area,
    checked_faces,
    checked_tips,
)

ENGINE_NAMES = {"gpu": "GPU", "hybrid": "Hybrid", "cpu": "CPU"}
ENGINES = tuple(ENGINE_NAMES)
_FILL_NAMES = {"nonzero": "Non-zero", "evenodd": "Even-odd", "positive": "Positive", "negative": "Negative"}
FILL_RULES = tuple(_FILL_NAMES)
MM_PER_UNIT = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4}
# Rotations, never mirrors, that bring the named axis up.
AXIS_ROTATIONS = {
    "x": ((0, 1, 0), (0, 0, 1), (1, 0, 0)),
    "y": ((1, 0, 0), (0, 0, -1), (0, 1, 0)),
    "z": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
}

HeightRange = tuple[float, float, float]
"""A range's lower and upper end above the bed, and the thickness of its layers."""

MAX_RANGES = 1_000


def _row(default: Any, setting: Setting) -> Any:
    return field(default=default, metadata={"setting": setting})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The command line's slicing options, under the same names. Lengths are millimetres."""

    layer_height: float = _row(
        0.2,
        Number(
            label="Layer height",
            help="Thickness of a layer, which is cut at its middle; the greatest, if layers adapt",
            step=0.02,
        ),
    )
    first_layer_height: float | None = _row(
        None, Number(label="First layer", help="Thickness of the first layer, if it differs", if_none="Same")
    )
    bed: float | None = None
    """The bed's height along the slicing axis, in the mesh's coordinates. None is the model's lowest point.

    Heights count from the bed, and what lies below it is not made.
    """
    heights: Sequence[float] | None = None
    """Rising cut heights above the bed, used in place of the two layer heights."""
    boundaries: Sequence[float] | None = None
    """Rising heights at which layers begin and end, in place of `heights`. Each is cut at its middle."""
    adaptive: float | None = _row(
        None,
        Number(
            label="Adaptive step",
            help="Make layers as thick as they can be while no stair step stands further off the surface",
            uneven=True,
            step=0.01,
            if_none="Off",
            reminder="Adaptive {:g} mm".format,
        ),
    )
    min_layer_height: float | None = _row(
        None,
        Number(
            label="Thinnest layer",
            help="Least thickness of adaptive layers; unless given, a quarter of the layer height",
            uneven=True,
            step=0.01,
            if_none="A quarter",
        ),
    )
    height_ranges: Sequence[HeightRange] = ()
    """(low, high, thickness): heights above the bed between which layers have a thickness of their own."""
    axis: str = _row(
        "z",
        Choice(
            label="Slice along",
            help="The axis of the model that points up",
            choices={axis: axis.upper() for axis in AXIS_ROTATIONS},
            reminder=lambda axis: f"Along {axis.upper()}",
        ),
    )
    fill: str = _row(
        "nonzero",
        Choice(
            label="Fill rule",
            help="Which winding numbers are material; non-zero unites overlapping bodies",
            choices=_FILL_NAMES,
            reminder=lambda rule: f"Fill rule: {_FILL_NAMES[rule].lower()}",
        ),
    )
    close_holes: bool = _row(
        False,
        Switch(
            label="Close holes",
            help="Keep only the outermost rings of each part's layers",
            remembered=False,
            reminder="Holes closed".format,
        ),
    )
    """For each mesh by itself, as the fill rule is. Negatives keep their holes, and cut afterwards."""
    offset: float = _row(
        0.0,
        Number(
            label="Offset",
            help="Grow every layer by this much, or shrink it if negative, as for kerf",
            sign="any",
            reminder="Offset {:+g} mm".format,
        ),
    )
    closing: float = _row(
        0.0,
        Number(
            label="Closing",
            help="Fill slits up to twice this wide",
            sign="not negative",
            reminder="Closing {:g} mm".format,
        ),
    )
    hollow: float | None = _row(
        None,
        Number(
            label="Hollow",
            help="Leave a wall of this thickness, measured in 3D",
            resin=True,
            remembered=False,
            step=0.5,
            if_none="Solid",
            reminder="Hollow {:g} mm".format,
        ),
    )
    drain: float | None = _row(
        None,
        Number(
            label="Drain holes",
            help="Vent sealed cavities, and the hollowing, with holes of this diameter",
            resin=True,
            remembered=False,
            step=0.5,
            if_none="None",
            reminder="Drained".format,
        ),
    )
    fill_traps: bool = _row(
        False,
        Switch(
            label="Fill traps",
            help="Fill sealed cavities",
            resin=True,
            remembered=False,
            reminder="Traps filled".format,
        ),
    )
    holes: Sequence[Hole] = ()
    """(point, direction, diameter): each is drilled through the wall, into the first void behind it."""
    cures: Sequence[Cure] = ()
    """(point, "fill") or (point, "drain", diameter), for the one trap or cup that holds the point."""
    supports: str = _row(
        "none",
        Choice(
            label="Supports",
            help="Raise each part, and support it",
            choices={name: name.capitalize() for name in ("none", *STRENGTHS)},
            resin=True,
            remembered=False,
            reminder=lambda strength: f"{strength.capitalize()} supports",
        ),
    )
    """Without a `bed`, the model is raised by `lift_of`. With one, it is supported where it is."""
    elevation: float = _row(
        5.0,
        Number(
            label="Elevation",
            help="Height of a supported part above the raft; at 0 it stands on the plate",
            sign="not negative",
            resin=True,
            remembered=False,
            step=1,
        ),
    )
    raft: bool = _row(
        True, Switch(label="Raft", help="Stand the supports on a raft", resin=True, remembered=False)
    )
    tips: Sequence[Tip] = ()
    """(point, diameter, action): tips that are placed by hand, with or without automatic supports."""
    keep_free: Sequence[Mesh] = ()
    """Faces, in the mesh's coordinates, that no automatic support may touch."""
    support_area: tuple[tuple[float, float], tuple[float, float]] | None = None
    """The lowest and highest corner of the screen, in the coordinates of the layers. Supports stay on it."""
    elephant_foot: float | None = _row(
        None,
        Number(
            label="Elephant foot",
            help="Shrink the bottom layers by this, fading to nothing over the transition layers",
            resin=True,
            below=10,
            if_none="Off",
            reminder="Elephant foot {:g} mm".format,
        ),
    )
    foot_layers: tuple[int, int] = (5, 10)
    """How many bottom and transition layers the printer has."""
    shrinkage: float | None = _row(
        None,
        Number(
            label="Shrinkage",
            help="How much the resin shrinks as it cures; the layers are made larger to allow for it",
            resin=True,
            unit="percent",
            below=20,
            step=0.1,
            if_none="Off",
            reminder="Enlarged for {:g}% shrinkage".format,
        ),
    )
    shrinkage_z: float | None = _row(
        None,
        Number(
            label="Shrinkage in Z",
            help="The shrinkage in height, if it differs",
            resin=True,
            unit="percent",
            sign="not negative",
            below=20,
            step=0.1,
            if_none="Same",
            reminder="{:g}% shrinkage in Z".format,
        ),
    )
    units: str = _row(
        "mm",
        Choice(
            label="Unit",
            help="Unit of files that declare none",
            section="model",
            choices={unit: unit for unit in MM_PER_UNIT},
        ),
    )
    scale: float = _row(
        1.0, Number(label="Scale", help="Factor on the size of the model", section="model", unit="factor")
    )
    engine: str = _row(
        "gpu",
        Choice(
            label="Engine",
            help="Where the work is done; hybrid cuts on the CPU and unites on the GPU",
            section="engine",
            choices=ENGINE_NAMES,
        ),
    )
    adapter: str | None = _row(
        None,
        AdapterName(
            label="Adapter",
            help="The graphics adapter that slices",
            section="engine",
            remembered=False,  # The next run may not have it.
        ),
    )
    """An adapter's number in `adapters()`, or part of its name."""
    max_gap: float | None = _row(
        None,
        Number(
            label="Bridge gaps",
            help="The widest gap that is bridged. Auto bridges any hole in a solid, and others to 10 mm",
            section="engine",
            sign="not negative",
            step=1,
            if_none="Auto",
            reminder="Bridge gaps {:g} mm".format,
        ),
    )
    resolution: float = _row(
        0.0001,
        Number(
            label="Grid step",
            help="Step of the integer grid, to which points are rounded once",
            section="engine",
            step=0.0001,
            decimals=9,
            reminder=lambda step: f"Grid step {step:g} mm" if step > Settings.resolution else None,
        ),
    )
    # The window has a tick for each check instead.
    check: bool = _row(False, Switch(label="Check", help="Run all the print checks", section=None))
    check_kinds: Collection[str] = ()
    """Checks to run besides those that `check` stands for. A slice refuses a kind that is unknown."""
    resin: bool = False
    """Whether the part is for a resin printer, so that `check` also looks for traps and cups."""
    pixel: float | None = None
    """The longer side of that printer's pixel. Islands, traps and cups are then judged as it prints them."""
    overhang_angle: float = _row(
        45.0,
        Number(
            label="Overhang angle",
            help="The steepest lean from the vertical that the check accepts",
            section="checks",
            unit="degrees",
            sign="not negative",
            below=90,
            step=5,
        ),
    )
    """Degrees from the vertical."""
    min_wall: float = _row(
        0.4,
        Number(
            label="Thinnest wall", help="The thinnest wall that the check accepts", section="checks", step=0.1
        ),
    )

    def __post_init__(self) -> None:
        for name, setting in SETTINGS.items():
            _validate(name, setting, getattr(self, name))
        if self.bed is not None:
            require_finite("bed", self.bed)
        object.__setattr__(self, "check_kinds", _sorted_kinds(self.check_kinds))
        if self.pixel is not None:
            require_positive("pixel", self.pixel)
        if self.heights is not None:
            object.__setattr__(self, "heights", rising_heights(self.heights))
        if self.boundaries is not None:
            object.__setattr__(self, "boundaries", rising_boundaries(self.boundaries))
        object.__setattr__(self, "height_ranges", sorted_ranges(self.height_ranges))
        object.__setattr__(self, "holes", checked_holes(self.holes))
        object.__setattr__(self, "cures", checked_cures(self.cures))
        object.__setattr__(self, "tips", checked_tips(self.tips))
        object.__setattr__(self, "keep_free", checked_faces(self.keep_free))
        object.__setattr__(self, "foot_layers", _checked_foot_layers(self.foot_layers))
        if self.support_area is not None:
            object.__setattr__(self, "support_area", checked_area(self.support_area))
        _refuse_contradictions(self)


SETTINGS: dict[str, Setting] = {one.name: one.metadata["setting"] for one in fields(Settings) if one.metadata}
COMPENSATIONS = ("elephant_foot", "shrinkage", "shrinkage_z")
"""The settings that make the layers differ from the model, so that the cured part does not."""


def settings_in(*sections: Section) -> dict[str, Setting]:
    return {name: setting for name, setting in SETTINGS.items() if setting.section in sections}


def orientation(settings: Settings) -> NDArray[np.float64]:
    """The 3×3 matrix from a mesh's coordinates to millimetres with the slicing axis up."""
    factors = enlargement(settings) * (settings.scale * MM_PER_UNIT[settings.units])
    return np.array(AXIS_ROTATIONS[settings.axis], float) * factors[:, None]


def enlargement(settings: Settings) -> NDArray[np.float64]:
    """The factors along X, Y and Z of the layers that the resin's shrinkage undoes."""
    across = settings.shrinkage or 0.0
    return 100 / (100 - np.array([across, across, across if (up := settings.shrinkage_z) is None else up]))


def is_uneven(settings: Settings) -> bool:
    """Whether the settings ask for layers that each have a thickness of their own."""
    return bool(settings.adaptive or settings.height_ranges or settings.boundaries)


def treats_voids(settings: Settings) -> bool:
    """Whether the settings ask for any trap or cup to be drilled or filled."""
    return bool(settings.drain or settings.fill_traps or settings.holes or settings.cures)


def is_supported(settings: Settings) -> bool:
    """Whether the settings ask for automatic supports."""
    return settings.supports != "none"


def elevation_of(settings: Settings) -> float:
    """The elevation in whole layers."""
    return _in_whole_layers(settings.elevation, settings)


def raft_top(settings: Settings) -> float:
    """The raft's thickness in whole layers. A part that stands on the plate has none."""
    if not (settings.raft and elevation_of(settings)):
        return 0.0
    return max(_in_whole_layers(RAFT_THICKNESS, settings), settings.layer_height)


def lift_of(settings: Settings) -> float:
    """How many millimetres a part is raised to be supported."""
    return round(elevation_of(settings) + raft_top(settings), 9)


def _in_whole_layers(height: float, settings: Settings) -> float:
    return round(round(height / settings.layer_height) * settings.layer_height, 9)


def least_thickness(settings: Settings) -> float:
    """The least thickness of adaptive layers."""
    return settings.min_layer_height or settings.layer_height / 4


def _sorted_kinds(kinds: Collection[str]) -> tuple[str, ...]:
    is_list = isinstance(kinds, Collection) and not isinstance(kinds, str)
    if not is_list or not all(isinstance(kind, str) for kind in kinds):
        raise InputError(f"The check kinds must be a list of names, not {kinds!r}.")
    return tuple(sorted(set(kinds)))


def _checked_foot_layers(counts: Any) -> tuple[int, int]:
    if not (
        is_row(counts, 2) and all(isinstance(one, Integral) and 0 <= int(one) <= MAX_LAYERS for one in counts)
    ):
        raise InputError(f"The foot layers must be two counts, of bottom and transition, not {counts!r}.")
    return int(counts[0]), int(counts[1])


def _refuse_contradictions(settings: Settings) -> None:
    if settings.heights and settings.boundaries:
        raise InputError("Give either the cut heights or the layer boundaries, not both.")
    given = "cut heights" if settings.heights else "layer boundaries" if settings.boundaries else None
    others = {
        "adaptive layers": settings.adaptive,
        "height ranges": settings.height_ranges,
        "a first layer height": settings.boundaries and settings.first_layer_height,
    }
    for other, value in others.items():
        if given and value:
            raise InputError(f"The {given} fix every layer, so they cannot be combined with {other}.")
    if settings.adaptive and least_thickness(settings) > settings.layer_height:
        raise InputError(
            f"The min layer height of {settings.min_layer_height} mm is more than the layer height of "
            f"{settings.layer_height} mm, which is the greatest thickness of adaptive layers."
        )


def _validate(name: str, setting: Setting, value: Any) -> None:
    if isinstance(setting, Choice):
        require_choice(name, value, setting.choices)
    elif isinstance(setting, Number) and not (value is None and setting.if_none):
        require = {"positive": require_positive, "not negative": require_not_negative, "any": require_finite}
        require[setting.sign](name, value)
        if setting.below is not None and value >= setting.below:
            bound = f"{setting.below:g} {setting.unit}"
            raise InputError(f"The {spoken(name)} must be under {bound}, not {value}.")


def rising_heights(heights: Sequence[float]) -> tuple[float, ...]:
    return _rising(heights, "heights", "cut height", fewest=1)


def rising_boundaries(boundaries: Sequence[float]) -> tuple[float, ...]:
    return _rising(boundaries, "boundaries", "layer boundary", fewest=2)


def sorted_ranges(ranges: Sequence[HeightRange]) -> tuple[HeightRange, ...]:
    if not isinstance(ranges, Collection) or not all(is_row(one, 3) for one in ranges):
        raise InputError("The height ranges must be a list of (low, high, thickness).")
    require_within(len(ranges), MAX_RANGES, "height ranges")
    for low, high, thickness in ranges:
        require_not_negative("start of a height range", low)
        require_finite("end of a height range", high)
        require_positive("thickness in a height range", thickness)
        if high <= low:
            raise InputError(f"A height range must end above its start, unlike {low} to {high} mm.")
    ordered = sorted((float(low), float(high), float(thickness)) for low, high, thickness in ranges)
    for lower, upper in pairwise(ordered):
        if upper[0] < lower[1]:
            raise InputError(f"The height ranges {range_words(lower)} and {range_words(upper)} overlap.")
    return tuple(ordered)


def range_words(one: HeightRange) -> str:
    return f"{one[0]:g} to {one[1]:g} mm"


def _rising(heights: Sequence[float], name: str, name_of_one: str, fewest: int) -> tuple[float, ...]:
    """`fewest` heights make one layer."""
    if not isinstance(heights, Collection):
        raise InputError(f"The {name} must be a list of numbers.")
    require_within(len(heights) - fewest + 1, MAX_LAYERS, "layers")
    for height in heights:
        require_finite(name_of_one, height)
    if len(heights) < fewest or any(low >= high for low, high in pairwise(heights)):
        count = "one" if fewest == 1 else "two"
        raise InputError(f"The {name} must be {count} or more numbers, each greater than the one before.")
    return tuple(map(float, heights))
