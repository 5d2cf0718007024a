"""From a stack to a kit."""

from app.kit.options import KitOptions
from app.kit.parts import Kit
from gpu_pipeline import CancelToken, LayerStack, Progress, Slicer


def make_kit(
    slicer: Slicer | None,
    stack: LayerStack,
    options: KitOptions,
    *,
    layers: range | None = None,
    progress: Progress | None = None,
    cancel: CancelToken | None = None,
) -> Kit:
    """`layers` makes a kit of only those."""
    raise NotImplementedError
