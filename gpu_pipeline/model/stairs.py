"""How closely layers follow the surface."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Stairs:
    """Of one way to divide a model into layers. Lengths are millimetres."""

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
