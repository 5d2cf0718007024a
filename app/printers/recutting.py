"""Cuts other solids at the heights of a stack, so that they can be combined with it."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from gpu_pipeline import Assembly, CancelToken, LayerStack, Mesh, Settings, Slicer, toolkit


def cut_like(
    slicer: Slicer,
    stack: LayerStack,
    solids: Iterable[Mesh | Assembly],
    cancel: CancelToken,
    **settings: object,
) -> LayerStack:
    """The solids are in the coordinates of the layers. The keywords are fields of `Settings`."""
    # Heights count from a model's lowest point. A face without area keeps that where the stack has it.
    anchor = Mesh([[*stack.to_mm(np.zeros(2)), 0]] * 3, [[0, 1, 2]])
    alike = Settings(
        heights=stack.z.tolist(),
        resolution=stack.resolution,
        engine=stack.settings.engine,
        adapter=stack.settings.adapter,
    )
    model = Assembly([*solids, anchor])
    return slicer.slice(model, replace(alike, **settings), cancel=cancel, remember=False)  # type: ignore[arg-type]


def only_layers(slicer: Slicer, stack: LayerStack, layers: range, cancel: CancelToken) -> LayerStack:
    """The stack with all its other layers empty."""
    from trimesh import creation  # Slow to import.

    around = toolkit.stack_bounds(stack) + np.array([[-1], [1]])
    box = creation.box(bounds=np.c_[around, stack.boundaries[[layers.start, layers.stop]]])
    slab = cut_like(slicer, stack, [Mesh(box.vertices, box.faces)], cancel)
    return slicer.intersection(stack, slab, cancel=cancel)
