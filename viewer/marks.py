"""What both views draw at the current layer: its fill, and all that is flagged on it."""

from functools import lru_cache
from weakref import ref

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import Fallback, Layer, LayerStack, support
from viewer.paths import Paths
from viewer.scene import Scene
from viewer.sketch import Sketch

Note = tuple[NDArray[np.float64], str]
"""A text, and the point in millimetres that it belongs to."""

_CHECK_ORDER = sorted(support.CHECKS, key=lambda kind: support.CHECKS[kind].severity)
_FAULTS = [kind for kind in _CHECK_ORDER if support.CHECKS[kind].is_fault]
_SPECK_PIXELS = 8
_MOST_NOTES = 200


def section(layer: Layer) -> Paths:
    return _section(ref(layer.stack), layer.index)


@lru_cache(maxsize=10)
def _section(stack: "ref[LayerStack]", index: int) -> Paths:
    """Shared by the two views. The weak reference lets an old stack go."""
    alive = stack()
    assert alive is not None
    return Paths.of_rings(alive[index])


def draw_section(sketch: Sketch, scene: Scene, outline_width: float, layer_below: bool = False) -> None:
    paths = section(scene.layer)
    sketch.fill(paths, scene.layer.source)
    if scene.region is not None:
        sketch.fill(Paths.of_polygon(scene.region), f"{scene.layer.source}_picked")
    if layer_below and scene.index > 0:
        sketch.lines(section(scene.stack[scene.index - 1]), "below", 1.5)
    sketch.lines(paths, "ink", outline_width)
    for kind in _CHECK_ORDER:
        if kind in scene.checks:
            flagged = section(scene.checks[kind][scene.index])
            sketch.fill(flagged, kind)
            # A finding may be narrower than a pixel, and must still stand out from the outline.
            sketch.lines(flagged, kind, 3.5 if kind in _FAULTS else 1.5)


def draw_findings(sketch: Sketch, scene: Scene, mm_per_pixel: float) -> list[Note]:
    if scene.compared is not None:
        on_gpu, on_cpu = scene.compared
        sketch.lines(section(on_gpu[scene.index]), "gpu_outline", 3.5)
        sketch.lines(section(on_cpu[scene.index]), "cpu_outline", 1.25)
    for kind in _FAULTS:
        if kind in scene.checks:
            sketch.dots(_specks(scene.checks[kind], scene.index, _SPECK_PIXELS * mm_per_pixel), kind, 8)
    fallback = scene.layer.fallback
    if fallback is None:
        return []
    sketch.lines(Paths.open(fallback.open_chains), "open_chain", 3)
    sketch.lines(Paths.of_rows(fallback.bridges), "bridge", 4)
    sketch.lines(Paths.of_rows(fallback.mesh_edges), "mesh_edge", 3)
    sketch.dots(fallback.places, "open_end" if fallback.kind == "open" else "place", 9)
    return _gap_notes(fallback, scene.layer.z)


def length_text(mm: float) -> str:
    return f"{mm:.2f} mm" if mm >= 0.1 else f"{mm * 1000:.3g} µm"


def _specks(flagged: LayerStack, index: int, size: float) -> NDArray[np.float64]:
    """The middles of the findings that are too small to see."""
    rings = slice(*flagged.layer_offsets[index : index + 2])
    boxes = flagged.nesting.boxes[rings][flagged.ring_areas[rings] > 0]
    return boxes[(boxes[:, 1] - boxes[:, 0]).max(axis=1) < size].mean(axis=1)


def _gap_notes(fallback: Fallback, z: float) -> list[Note]:
    bridges = fallback.bridges
    lengths = np.linalg.norm(bridges[:, 1] - bridges[:, 0], axis=1)
    longest = np.argsort(-lengths)[:_MOST_NOTES]
    return [
        (np.append(bridges[n].mean(axis=0), z), f"gap {length_text(lengths[n])}")
        for n in longest
        if lengths[n]
    ]
