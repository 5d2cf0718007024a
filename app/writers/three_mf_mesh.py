"""The mesh of a 3MF file, and whether it would print as the layers show."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from trimesh import Trimesh

from app.problems.flags import has_open_layers
from app.writers.content import Content
from gpu_pipeline import (
    Assembly,
    CancelToken,
    InputError,
    Layer,
    LayerStack,
    Mesh,
    Settings,
    adapters,
    toolkit,
)

# On a coarser grid the layers are visibly not the mesh's.
_COARSEST_STEP_MM = 0.01
# Bounds the memory that comparing takes.
_POINTS_PER_BATCH = 1 << 18
# In grid steps. See `_same_layers`.
_HEIGHT_NUDGE = 0.01


def mesh_for(content: Content, model: Mesh | Assembly) -> tuple[Mesh, bool]:
    """The material as one mesh in the layers' coordinates, and whether it is as good as the layers."""
    stack, cancel = content.stack, content.cancel
    parts = [_welded(mesh) for mesh in Assembly([model]).meshes()]
    mesh = Mesh.joined(parts)
    up = stack.transform[2]
    is_sunk = stack.settings.bed is not None and (mesh.vertices @ up[:3] + up[3]).min() < -stack.resolution
    comparable = not is_sunk and _is_plain_slice(content, model) and toolkit.is_watertight(mesh)
    matches = comparable and _slices_alike(mesh, stack, cancel)
    if not matches:
        # Parts are turned one by one, as they were sliced one by one: none is a cavity in another.
        outward = Mesh.joined([facing_outward(part, cancel) for part in parts])
        matches = comparable and outward != mesh and _slices_alike(outward, stack, cancel)
        mesh = outward
    return mesh.transformed(stack.transform), matches


def facing_outward(mesh: Mesh, cancel: CancelToken) -> Mesh:
    faces = toolkit.directions_of(mesh, cancel).faces
    return mesh if faces is None else Mesh(mesh.vertices, faces)


def _welded(mesh: Mesh) -> Mesh:
    """3MF wants neighbours to share their vertices. Welding two models that touch would spoil both."""
    welded = Trimesh(mesh.vertices, mesh.faces, process=False)
    welded.merge_vertices()
    return Mesh(welded.vertices, welded.faces)


def _is_plain_slice(content: Content, model: Mesh | Assembly) -> bool:
    """Whether the file has all the layers of this very model, with nothing added or taken away."""
    stack, settings, assembly = content.stack, content.stack.settings, Assembly([model])
    meshes = list(assembly.meshes())
    return (
        not stack.derived
        and len(content.indices) == len(stack)
        and len(list(assembly.meshes(negatives=True))) == len(meshes)
        and stack.triangles == sum(len(mesh.faces) for mesh in meshes)
        and (settings.offset, settings.closing, settings.fill) == (0, 0, "nonzero")
        and not (
            settings.hollow or settings.elephant_foot or toolkit.treats_voids(settings) or stack.supports
        )
        and not (settings.heights or settings.boundaries)
        and stack.resolution <= _COARSEST_STEP_MM
        and not has_open_layers(stack.fallbacks)
    )


def _slices_alike(mesh: Mesh, stack: LayerStack, cancel: CancelToken) -> bool:
    """Slices the mesh as a reader of 3MF would, under the positive fill rule.

    No cheaper test would find a surface that passes through itself.
    """
    layers_per_batch = max(1, len(stack) * _POINTS_PER_BATCH // max(len(stack.points), 1))
    slicer = toolkit.borrowed_slicer(stack, cancel)
    try:
        return all(
            _same_layers(slicer, mesh, stack[batch]) for batch in toolkit.chunks(len(stack), layers_per_batch)
        )
    except InputError:
        return False  # These settings do not suit the mesh, so it is not the one that was sliced.


def _same_layers(slicer: Callable[[Mesh, Settings], LayerStack], mesh: Mesh, layers: list[Layer]) -> bool:
    """A height halfway between two grid steps may have been rounded either way, so both are tried."""
    stack = layers[0].stack
    settings = replace(
        stack.settings,
        engine=engine_for(stack),
        fill="positive",
        close_holes=False,
        check=False,
        adaptive=None,
        height_ranges=(),
    )
    for nudge in (_HEIGHT_NUDGE, -_HEIGHT_NUDGE):
        heights = [layer.z + nudge * stack.resolution for layer in layers]
        again = slicer(mesh, replace(settings, heights=heights))
        lengths, expected = ([*one.size, one.transform[2, 3]] for one in (again, stack))
        if not np.allclose(lengths, expected, rtol=0, atol=stack.resolution):
            return False
        layers = [layer for layer, other in zip(layers, again, strict=True) if not _alike(layer, other)]
        if not layers:
            return True
    return False


def engine_for(stack: LayerStack) -> str:
    """The engine to slice again with. A software adapter is slower than the cpu engine."""
    is_from_hardware = stack.engine != "cpu" and any(
        str(one) == stack.adapter and one.kind != "software" for one in adapters()
    )
    return stack.engine if is_from_hardware else "cpu"


def _alike(layer: Layer, other: Layer) -> bool:
    """Whether area and centroid agree, to within what moving the outline by one grid step could change."""
    if all(map(np.array_equal, _on_grid(layer), _on_grid(other))):
        return True
    rings, other_rings = layer.rings, other.rings
    origin, reach = (rings or other_rings)[0][0], max(layer.stack.size[:2])
    slack = (layer.perimeter + other.perimeter) * layer.stack.resolution * np.array([1, reach, reach])
    return bool((np.abs(_moments(rings, origin) - _moments(other_rings, origin)) <= slack).all())


def _on_grid(layer: Layer) -> list[NDArray[Any]]:
    """The rings' sizes, their points in grid steps, and the first of those in millimetres."""
    stack = layer.stack
    offsets = stack.ring_offsets[stack.layer_offsets[layer.index] : stack.layer_offsets[layer.index + 1] + 1]
    points = stack.points[offsets[0] : offsets[-1]]
    return [np.diff(offsets), points, stack.to_mm(points[:1])]


def _moments(rings: list[NDArray[np.float64]], origin: NDArray[np.float64]) -> NDArray[np.float64]:
    """The area, and its first moments in x and y about `origin`."""
    if not rings:
        return np.zeros(3)
    starts = np.concatenate(rings) - origin
    ends = starts[toolkit.cyclic_next(toolkit.offsets_of(np.array([len(ring) for ring in rings])))]
    areas = (starts[:, 0] * ends[:, 1] - starts[:, 1] * ends[:, 0]) / 2
    return np.append(areas.sum(), areas @ (starts + ends) / 3)
