"""The finished part as one closed mesh, proved by slicing it.

It begins as the model's own triangles, less the negatives and the drilled holes. Whatever else the layers
have or lack, such as the cavity, is found by comparing, is lofted, and is added or taken away.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely
from manifold3d import Manifold, ManifoldError

from app.mending.seams import seams_closed_in
from app.wording import named_layers, thickness_text
from app.writers.content import Content
from app.writers.lofting import lofted_solid
from app.writers.mesh_booleans import box_between, closed_mesh, evaluated, solid_of, united, without_overlaps
from app.writers.three_mf_mesh import engine_for
from gpu_pipeline import (
    Assembly,
    CancelToken,
    InputError,
    LayerStack,
    Mesh,
    Polygon,
    Progress,
    Settings,
    toolkit,
)

TOLERANCE_MM = 0.05
"""No layer of the mesh differs from the job's by anything wider."""

# Narrower differences between the model and the layers are not worth a surface.
_LEAST_WIDTH_MM = 0.02
# Outlines that are this near each other are the same one, rounded differently.
_HAIRLINE_MM = 0.002
# How far a change reaches past the surface that it replaces, so that no film is left between the two.
_OVERLAP_MM = 0.1
_MOST_PATCHINGS = 2
# The first attempt's share of the progress, which cannot go back for a second attempt.
_FIRST_ATTEMPT = 0.9

_OFFSET = "An offset keeps none of the model's triangles, so the surface"
_OPEN = "A mesh is not closed, and filling its holes may help. Its surface"
_UNSOUND = "The model's own triangles gave other layers, as faces that cross can. So the surface"


class _Difference(NamedTuple):
    """How a mesh's layers differ from those that are wanted."""

    wanted: LayerStack
    got: LayerStack
    missing: LayerStack
    extra: LayerStack

    @property
    def layers(self) -> list[int]:
        return np.flatnonzero(np.diff(self.missing.layer_offsets + self.extra.layer_offsets)).tolist()


def finished_mesh(content: Content, extension: str, advance: Progress) -> tuple[Mesh, list[str]]:
    """The mesh, in the coordinates of the layers, and its warnings. Raises if no mesh gives those layers."""
    stack, cancel = content.stack, content.cancel
    if not len(stack.points):
        raise InputError("There is no mesh to write: every layer is empty.")
    finisher, own, causes = _Finisher(stack, extension == ".stl", cancel), Manifold(), list[str]()
    if stack.settings.offset:
        causes.append(_OFFSET)
    elif content.model is not None:
        own = _own_solid(content.model, stack, causes, cancel)
    if extension == ".stl" and np.spacing(np.float32(np.abs(content.bounds).max())) > TOLERANCE_MM / 2:
        raise InputError(
            "STL is too coarse this far from the origin. Move the part, or use the format 3mf-mesh."
        )
    mesh, differing = finisher.proved(own, _within(advance, 0, _FIRST_ATTEMPT))
    if differing and not own.is_empty():
        causes = [_UNSOUND]
        mesh, differing = finisher.proved(Manifold(), _within(advance, _FIRST_ATTEMPT, 1))
    if differing or mesh is None:
        raise InputError(
            f"No mesh was found that slices to these layers within {TOLERANCE_MM:g} mm: "
            f"it differs in {named_layers(differing)}."
        )
    layers = thickness_text(stack.thicknesses.min(), stack.thicknesses.max())
    return mesh, [f"{cause} was built from the layers of {layers}, and is no finer." for cause in causes[:1]]


def _within(advance: Progress, start: float, stop: float) -> Progress:
    return lambda done: advance(start + (stop - start) * done)


def _own_solid(model: Mesh | Assembly, stack: LayerStack, causes: list[str], cancel: CancelToken) -> Manifold:
    """The bodies that are closed, as far as the layers reach, with their holes drilled."""

    def combined(one: Mesh | Assembly) -> Manifold:
        if isinstance(one, Assembly):
            return united(map(combined, one.bodies)) - united(map(combined, one.negatives))
        try:
            return solid_of(one.transformed(stack.transform), cancel)
        except ManifoldError:
            causes.append(_OPEN)
            return Manifold()

    solid = evaluated(combined(model), cancel)
    if solid.is_empty():
        return solid
    low, high = np.reshape(solid.bounding_box(), (2, 3))[:, 2]
    top = stack.boundaries[-1] if stack.settings.boundaries else high + 1
    if low < stack.boundaries[0] - stack.resolution or high > top:
        solid ^= box_between(solid, stack.boundaries[0], top)
    for hole in stack.drilled:
        ends = np.array([hole.outer_end, hole.inner_end])
        axis = (ends[0] - ends[1]) / np.linalg.norm(ends[0] - ends[1])
        # It clears the layers, but the true surface may lie half a layer further up or down.
        overrun = axis * abs(axis[2]) * stack.thicknesses.max()
        drill = toolkit.Cylinder(ends[0] + overrun, ends[1] - overrun, hole.diameter / 2)
        solid -= Manifold.hull_points(drill.prism.reshape(-1, 3))
    return evaluated(solid, cancel)


class _Finisher:
    def __init__(self, stack: LayerStack, is_stl: bool, cancel: CancelToken) -> None:
        self._stack, self._is_stl, self._cancel = stack, is_stl, cancel
        self._slicer = toolkit.borrowed_slicer(stack, cancel)
        self._settings = Settings(
            bed=0.0,
            heights=stack.z.tolist(),
            fill="nonzero" if is_stl else "positive",  # As other programs read each format.
            max_gap=0,
            resolution=stack.resolution,
            engine=engine_for(stack),
            adapter=stack.settings.adapter,
        )

    def proved(self, own: Manifold, advance: Progress) -> tuple[Mesh | None, list[int]]:
        """The mesh as the file will hold it, and the layers in which it is wrong."""
        stack, cancel = self._stack, self._cancel
        part, shaping = stack.part_layers or stack, _within(advance, 0.15, 0.8)
        if (mesh := closed_mesh(own, is_single=False, cancel=cancel)) is None:
            closed = seams_closed_in(part, range(len(part)), cancel)
            part.find_nesting(cancel)
            shapes = [_shape(one or layer.polygons) for layer, one in zip(part, closed, strict=True)]
            solid = lofted_solid(shapes, stack.z, stack.boundaries, shaping, cancel)
        else:
            solid = self._corrected(own, self._difference(part, mesh, _LEAST_WIDTH_MM), shaping)
        for tree in stack.supports.trees if stack.supports else ():
            for shells in tree.meshes():
                solid += without_overlaps(shells, cancel)
        for patchings in range(_MOST_PATCHINGS + 1):
            solid = evaluated(solid, cancel)
            advance(1 - 0.1 / (1 + patchings))
            if (mesh := closed_mesh(solid, is_single=self._is_stl, cancel=cancel)) is None:
                return None, np.flatnonzero(stack.areas).tolist()
            difference = self._difference(stack, mesh, TOLERANCE_MM)
            if not difference.layers or patchings == _MOST_PATCHINGS:
                break
            solid = self._corrected(solid, difference, lambda _: None, is_exact=True)
        return mesh, difference.layers

    def _difference(self, wanted: LayerStack, mesh: Mesh, tolerance: float) -> _Difference:
        got = self._slicer(mesh, self._settings)
        # Even layers pair up one to one, even where given cut heights leave some without a thickness.
        even = np.linspace(0, len(got) * float(wanted.thicknesses.max()), len(got) + 1)
        first, second = (replace(one, boundaries=even) for one in (wanted, got))
        missing, extra = toolkit.borrowed_surpluses(first, second, tolerance, self._cancel)
        return _Difference(wanted, got, missing.stack, extra.stack)

    def _corrected(
        self, solid: Manifold, difference: _Difference, advance: Progress, *, is_exact: bool = False
    ) -> Manifold:
        z, boundaries, cancel = self._stack.z, self._stack.boundaries, self._cancel
        sides = [one for one in (difference.extra, difference.missing) if len(one.points)]
        shares = toolkit.offsets_of([len(one.points) for one in sides])
        for side, (start, stop) in zip(sides, pairwise(shares / max(shares[-1], 1)), strict=True):
            shapes = list(_overlapping(difference, side, cancel))
            change = lofted_solid(
                shapes, z, boundaries, _within(advance, start, stop), cancel, is_exact=is_exact
            )
            solid = solid + change if side is difference.missing else solid - change
        return solid


def _overlapping(
    difference: _Difference, side: LayerStack, cancel: CancelToken
) -> Iterator[shapely.Geometry]:
    """Each layer of one side. Where it ends on the mesh's surface, it reaches past that, also up and down.

    A film between two cuts would show in no layer, and yet could seal a drain hole.
    """
    is_missing, empty = side is difference.missing, shapely.MultiPolygon()

    @lru_cache(4)
    def got(index: int) -> shapely.Geometry:
        shapely.prepare(shape := _shape(difference.got[index].polygons))
        return shape

    @lru_cache(4)
    def split(index: int) -> tuple[shapely.Geometry, shapely.Geometry]:
        """The polygons that are clear of the surface, and the others when grown."""
        if not 0 <= index < len(side) or not (polygons := side[index].polygons):
            return empty, empty
        parts = shapely.get_parts(_shape(polygons))
        shapely.prepare(surface := got(index).boundary)
        touches = shapely.dwithin(surface, parts, _HAIRLINE_MM)
        for near in map(got, (max(index - 1, 0), min(index + 1, len(side) - 1))):
            touches |= shapely.intersects(near, parts) if is_missing else ~shapely.contains(near, parts)
        # Shrinking takes off the hairlines that rounding leaves along the surface.
        cores = shapely.buffer(parts[touches], -_HAIRLINE_MM, join_style="bevel")
        grown = shapely.buffer(shapely.simplify(cores, _OVERLAP_MM / 5), _OVERLAP_MM, quad_segs=2)
        return _areas_of(parts[~touches]), shapely.union_all([empty, *grown])

    for one in (side, difference.wanted, difference.got):
        one.find_nesting(cancel)
    for index in range(len(side)):
        cancel.raise_if_cancelled()
        shape, reaching = split(index)[0], [split(at)[1] for at in (index - 1, index, index + 1)]
        if not shapely.is_empty(reaching).all():
            whole, wanted = shapely.union_all([shape, *reaching]), _shape(difference.wanted[index].polygons)
            shape = _areas_of(whole & wanted if is_missing else whole - wanted)
        yield shape


def _shape(polygons: Sequence[Polygon]) -> shapely.Geometry:
    """A layer's rings may touch themselves, which shapely takes for invalid."""
    shape = shapely.MultiPolygon([(one.outer, one.holes) for one in polygons])
    return shape if shape.is_valid else shapely.make_valid(shape, method="structure", keep_collapsed=False)


def _areas_of(shape: shapely.Geometry) -> shapely.Geometry:
    parts = shapely.get_parts(shape)
    return shapely.MultiPolygon(list(parts[shapely.area(parts) > 0]))
