"""Everything that the pictures show, as immutable plain data that can be handed to a drawing thread."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import Layer, LayerStack, Polygon
from viewer.geometry.measuring import Measure
from viewer.geometry.paths import Paths
from viewer.geometry.section import SectionPlane
from viewer.scene.build_volume import BuildVolume
from viewer.scene.kit import KitScene
from viewer.scene.palette import DARK, Palette
from viewer.scene.problem_paint import ProblemPaint
from viewer.scene.supports import SupportScene
from viewer.scene.surface import MovingSurface, Surface
from viewer.scene.traced import Traced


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
    """The printer's pixels, once the layer view is close enough to tell them apart."""
    supports: bool = True


@dataclass(frozen=True, eq=False)
class Lines:
    """Segments drawn over the part. Hand in the same object while they stay the same: it is uploaded once."""

    segments: NDArray[np.float64]
    """(n, 2, 3), in the coordinates of the layers."""
    colour: str
    """A name in the palette."""
    legend: str

    @cached_property
    def paths(self) -> Paths:
        return Paths.of_rows(self.segments)

    @cached_property
    def box(self) -> NDArray[np.float64]:
        return np.array([self.segments.min(axis=(0, 1)), self.segments.max(axis=(0, 1))])

    def within(self, low: float, high: float) -> NDArray[np.float64]:
        """The segments that lie between two heights or cross them. One that only ends on either does not."""
        lows, highs = np.minimum(*self.segments[..., 2].T), np.maximum(*self.segments[..., 2].T)
        return self.segments[(highs > low) & (lows < high) | (lows >= low) & (highs <= high)]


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
    baseline: LayerStack | None = None
    """What `stack` is compared with. The differences are among the `problems`."""
    traced: Traced | None = None
    """The layer view draws it in place of the layer, whose index it must have."""
    mesh_faults: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)
    """By palette name: (n, 2, 3) edges or (n, 3, 3) faces."""
    selected_boxes: NDArray[np.float64] | None = None
    """(n, 2, 3): opposite corners of each selected model's bounds."""
    region: Polygon | None = None
    measure: Measure | None = None
    section_plane: SectionPlane = field(default_factory=SectionPlane)
    problems: ProblemPaint | None = None
    shown_problems: NDArray[np.bool_] | None = None
    """Whether each row of `problems` is drawn. None shows all."""
    selected_problem: int | None = None
    """A row of `problems`. It is drawn even if it is not among those shown."""
    build_volume: BuildVolume | None = None
    kit: KitScene | None = None
    """It must have been made from `stack`."""
    lines: Sequence[Lines] = ()
    """The 3D view draws them all, and the layer view those in the current layer."""
    supports: SupportScene | None = None

    @property
    def is_live(self) -> bool:
        """Whether this is a step of a drag, and so is unlikely to be drawn twice."""
        return isinstance(self.surface, MovingSurface)

    @property
    def is_exploded(self) -> bool:
        return self.kit is not None and self.kit.spread != 0

    @property
    def hides_supports(self) -> bool:
        return self.stack.part_layers is not None and not self.display.supports

    @cached_property
    def layer(self) -> Layer:
        return self.stack[self.index]
