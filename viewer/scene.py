"""Everything that the pictures show. Immutable, so that it can be handed to a drawing thread."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import Layer, LayerStack, Polygon
from viewer.build_volume import BuildVolume
from viewer.kit_drawings import KitScene
from viewer.moving_surface import MovingSurface
from viewer.palette import DARK, Palette
from viewer.problem_paint import ProblemPaint
from viewer.section import SectionPlane
from viewer.surface import Surface

Point = tuple[float, float]


@dataclass(frozen=True)
class Display:
    """The user's choice of what is drawn."""

    ghost: bool = True
    contours: bool = False
    """The stacked contours in place of the lit part."""
    layer_below: bool = False
    segments: bool = False
    mesh_faults: bool = False
    mesh: bool = False
    """The mesh in place of the layers. Stacked contours come before either."""
    section: bool = False
    pixels: bool = True
    """The printer's, once the layer view is close enough to tell them apart."""


@dataclass(frozen=True, eq=False)
class Scene:
    stack: LayerStack
    """Its areas, and the nesting of the checks, should be computed already."""
    surface: Surface | MovingSurface
    index: int
    bottom: int = 0
    """The lowest layer that the 3D view shows solid."""
    display: Display = field(default_factory=Display)
    palette: Palette = field(default_factory=lambda: DARK)
    checks: Mapping[str, LayerStack] = field(default_factory=dict)
    compared: tuple[LayerStack, LayerStack] | None = None
    """The GPU's layers and the CPU's."""
    mesh_faults: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)
    """By palette name: (n, 2, 3) edges or (n, 3, 3) faces."""
    selected_box: NDArray[np.float64] | None = None
    """(2, 3): opposite corners of the selected model's bounds."""
    region: Polygon | None = None
    measure: tuple[Point, Point] | None = None
    section_plane: SectionPlane = field(default_factory=SectionPlane)
    problems: ProblemPaint | None = None
    shown_problems: NDArray[np.bool_] | None = None
    """By row. None shows all."""
    selected_problem: int | None = None
    """A row. It is drawn even if it is not among those shown."""
    build_volume: BuildVolume | None = None
    kit: KitScene | None = None
    """Made of this very stack."""

    @property
    def is_live(self) -> bool:
        """Whether it is of a drag, and so is unlikely to be drawn twice."""
        return isinstance(self.surface, MovingSurface)

    @property
    def layer(self) -> Layer:
        return self.stack[self.index]
