"""Which way up a part prints best. Only `best_orientations` and `Orientation` are public."""

from app.orienting.search import best_orientations
from app.orienting.trials import Orientation

__all__ = ["Orientation", "best_orientations"]
