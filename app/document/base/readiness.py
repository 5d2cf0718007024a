"""Spares the window's thread the work that a stack puts off."""

from gpu_pipeline import CancelToken, LayerStack


def make_ready(stack: LayerStack, cancel: CancelToken, *, nested: bool = True) -> LayerStack:
    """Computes on the worker what the stack would otherwise compute when it is first shown."""
    if nested:
        stack.find_nesting(cancel)
    _ = stack.ring_areas, stack.areas
    return stack
