"""What a slice says about itself beside its rings: flags, times, nesting, stairs and places."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

STATES = ("gpu", "bridged", "cpu")
"""How a layer was made, by its code in `LayerStack.states`."""


@dataclass(frozen=True, eq=False)
class Fallback:
    """Why a layer, or one it was made from, needed the CPU, and where.

    Coordinates are millimetres, as in the layer's rings.
    """

    kind: str
    """open, budget, capacity, unsettled or self-check."""
    reason: str
    places: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 2)))
    """(n, 2): the open ends of an open contour, and where the GPU gave up, if that has a place."""
    bridges: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 2, 2)))
    """(n, 2, 2): the two ends of each gap that was closed. Ends that met have a bridge of no length."""
    open_chains: tuple[NDArray[np.float64], ...] = field(default_factory=tuple)
    """(n, 2) each: polylines that stayed open and add no area."""
    mesh_edges: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 2, 3)))
    """(n, 2, 3): the mesh edges on which the open ends lie."""
    inner_chains: tuple[int, ...] = field(default_factory=tuple)
    """The numbers of the open chains that lie in the layer's material, such as inner walls."""
    # Plain defaults would be class attributes, and be read in place of the fields of one that is `deferred`.
    measure: str = field(default_factory=str)
    """What the GPU counted when it gave up, such as "segments in one cell". Empty if the layer is only open.

    If a layer has several causes, this is the first, and its place and box come before any others.
    """
    amount: int | None = field(default_factory=lambda: None)
    """How many it counted, if there is a number."""
    limit: int | None = field(default_factory=lambda: None)
    boxes: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 2, 2)))
    """(n, 2, 2): the lowest and the highest corner of each region at fault."""
    spot: tuple[float, float] | None = field(default_factory=lambda: None)
    """The one of `places` at which the GPU gave up. None if it did not, or if the cause has no place."""

    @property
    def lost_chains(self) -> tuple[NDArray[np.float64], ...]:
        """The other open chains: those whose material the layer may lack."""
        inner = set(self.inner_chains)
        return tuple(chain for number, chain in enumerate(self.open_chains) if number not in inner)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """Fills in the fields of one that was `deferred`."""
            if name not in self.__dataclass_fields__ or "_make" not in vars(self):
                raise AttributeError(f"A Fallback has no attribute {name!r}.")
            made = self._make()
            vars(self).update({one.name: getattr(made, one.name) for one in fields(made)})
            return vars(self)[name]

    def __reduce__(self) -> tuple[Any, ...]:
        return Fallback, tuple(getattr(self, one.name) for one in fields(self))


def deferred(
    kind: str, make: Callable[[], Fallback], size: int, loses_contour: bool, is_redone: bool = False
) -> Fallback:
    """A fallback that calls `make` only when a field is read, since most are never looked at."""
    fallback = object.__new__(Fallback)
    vars(fallback).update(
        kind=kind, _make=make, _size=size, _loses_contour=loses_contour, _is_redone=is_redone
    )
    return fallback


def is_redone(fallback: Fallback) -> bool:
    """Whether the GPU gave up on the layer, which it does not for being open."""
    known = vars(fallback)
    return known["_is_redone"] if "_make" in known else fallback.kind != "open" or bool(fallback.measure)


def loses_contour(fallback: Fallback) -> bool:
    known = vars(fallback)
    return known["_loses_contour"] if "_make" in known else bool(fallback.lost_chains)


def size_of(fallback: Fallback) -> int:
    """The bytes that a fallback's arrays take."""
    if "_make" in vars(fallback):
        return vars(fallback)["_size"]
    arrays = fallback.places, fallback.bridges, fallback.mesh_edges, fallback.boxes, *fallback.open_chains
    return sum(array.nbytes for array in arrays)


@dataclass(frozen=True)
class Timing:
    stage: str
    ms: float
    clock: str
    """wall or device. Device times are spent during the wall-clock stage named gpu."""


@dataclass(frozen=True, eq=False)
class Nesting:
    """How the rings of a stack lie in each other, with one row for each ring."""

    parents: NDArray[np.int32]
    """The number in the stack of the ring directly around this one, or -1."""
    depths: NDArray[np.int32]
    """Even for outers, odd for holes."""
    boxes: NDArray[np.float64]
    """(n, 2, 2): the lowest and the highest corner, in millimetres."""
    engine: str
    fallbacks: dict[int, str]
    """The reason for each layer whose nesting was redone on the CPU."""
    timings: tuple[Timing, ...]

    def __post_init__(self) -> None:
        for array in (self.parents, self.depths, self.boxes):
            array.flags.writeable = False

    def __reduce__(self) -> tuple[Any, ...]:
        """Unpickles through the constructor, which makes the arrays read-only again."""
        return Nesting, tuple(vars(self).values())


@dataclass(frozen=True)
class Stairs:
    """The stair steps of one way to divide a model into layers. Lengths are millimetres."""

    layers: int
    layer_height: float
    """The usual thickness of even layers, and the greatest of others."""
    worst_step: float
    """Thickness × |n_z| on a sloped face. On a flat one, its distance from the nearest boundary."""


@dataclass(frozen=True)
class StairComparison:
    own: Stairs
    even: Stairs | None
    """Even layers of the settings' layer height. None if the model is too thin or too tall for them."""
    fine: Stairs | None
    """Thinner even layers, which follow the slopes as closely as the stack's own. None if `even` does."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Places:
    """What a check flags, joined from layer to layer: one row for each place, unordered, in millimetres."""

    of_rings: NDArray[np.int64]
    """The place of each ring of the flagged stack."""
    firsts: NDArray[np.int64]
    lasts: NDArray[np.int64]
    worsts: NDArray[np.int64]
    """The layer in which it has the most area."""
    areas: NDArray[np.float64]
    """Each place's area, summed over its layers."""
    volumes: NDArray[np.float64]
    points: NDArray[np.float64]
    """(n, 3): inside its largest polygon in the worst layer."""
    boxes: NDArray[np.float64]
    """(n, 2, 2): around all of it in the worst layer."""
    spans: NDArray[np.float64]
    """The longest way between the supports of a bridge. NaN for anything else."""
    is_neck: NDArray[np.bool_]
    engine: str
    reason: str | None
    """Why that is not the engine that was asked for."""

    def __len__(self) -> int:
        return len(self.firsts)
