"""Sorts a mesh's rims into holes, and judges each: is it a gap in a solid, or the edge of a sheet?"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from gpu_pipeline.arrays.ragged import offsets_of, ranges
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.surface.grouping import Array, components, renumbered
from gpu_pipeline.surface.measures import Areas, cone_volumes, face_areas, sums_by, tips_of
from gpu_pipeline.surface.patches import MOST_FOR_LEAST_AREA, MOST_SPLICED, band, least_area, patch
from gpu_pipeline.surface.rim_pairs import across_cracks, one_inside_another
from gpu_pipeline.surface.rims import Rims, unit
from gpu_pipeline.surface.sides import edge_keys
from gpu_pipeline.surface.topology import Topology

# The largest patch, as a share of the rest of its shell. A dome has a half, and half a long pipe 0.64.
_MOST_PATCH_SHARE = 0.6


class Holes:
    """A hole has one rim, or several that one patch would join. A part is what edges and holes connect."""

    def __init__(
        self, topology: Topology, rims: Rims, cracks: Array, nested: Array, bands: Array, cancel: CancelToken
    ) -> None:
        """The three arrays are (2, n) pairs of rims."""
        self.topology, self.rims = topology, rims
        self.vertices, self.edges = topology.vertices, topology.edges
        self._made = np.empty((0, 3), np.int32), np.empty(0, np.int64)
        self._cracks, self._nested, self.bands, self._cancel = cracks, nested, bands, cancel
        self._torn = np.empty(0, np.uint64)
        one, other = np.hstack([cracks, nested, bands])
        self.hole_of_rim, self.count = renumbered(components(len(rims), one, other, cancel))
        self.hole_of_side = self.hole_of_rim[rims.rim_of_side]
        self.rim_counts = np.bincount(self.hole_of_rim, minlength=self.count)
        self._rims_by_hole = np.argsort(self.hole_of_rim, kind="stable")
        self._rim_offsets = offsets_of(self.rim_counts)
        self.first_rims = self._rims_by_hole[self._rim_offsets[:-1]]

        self.first_faces = rims.sides[rims.offsets[self.first_rims]] // 3
        """By hole: one of the faces along it."""

    @staticmethod
    def of(topology: Topology, cancel: CancelToken) -> Holes:
        none = np.empty((2, 0), np.int64)
        rims = Rims(topology.vertices, topology.edges, cancel)
        if len(rims) < 2:
            return Holes(topology, rims, none, none, none, cancel)
        cracks, nested = across_cracks(rims, topology, cancel), one_inside_another(rims, cancel)
        return Holes(topology, rims, cracks, nested, none, cancel)

    def without(self, is_dropped: Array) -> Holes:
        """The holes without these faces."""
        return Holes.of(self.topology.without(is_dropped), self._cancel)._knowing(self._torn)

    def with_bands(self, bands: Array) -> Holes:
        """Each of these pairs of rims becomes a hole of its own."""
        nested = self._nested[:, ~np.isin(self._nested, bands).any(axis=0)]
        return Holes(self.topology, self.rims, self._cracks, nested, bands, self._cancel)._knowing(self._torn)

    def with_torn(self, bodies: Holes, is_torn: Array) -> Holes:
        """The same holes, with the torn ones of `bodies` taken for gaps in solids, not for walls' rims."""
        same = Holes(self.topology, self.rims, self._cracks, self._nested, self.bands, self._cancel)
        return same._knowing(bodies._side_keys[is_torn[bodies.hole_of_side]])

    def _knowing(self, torn: Array) -> Holes:
        self._torn = torn
        return self

    @property
    def _side_keys(self) -> Array:
        return edge_keys(*self.edges.ends(self.rims.sides).T)

    def side_links(self) -> Array:
        """(2, n): pairs of sides that connect all the faces along each hole."""
        return np.stack([self.rims.sides, 3 * self.first_faces[self.hole_of_side]])

    @cached_property
    def _parts(self) -> tuple[Array, int]:
        links = [one.links() for one in {self.topology.exact, self.edges}]
        return self.edges.connected(np.hstack([*links, self.side_links()]))

    @property
    def part_of_face(self) -> Array:
        return self._parts[0]

    @property
    def part_count(self) -> int:
        return self._parts[1]

    @cached_property
    def part_of_hole(self) -> Array:
        return self.part_of_face[self.first_faces]

    @cached_property
    def part_areas(self) -> Areas:
        return Areas(self.vertices, self.edges.faces, *self._parts)

    @cached_property
    def part_volumes(self) -> Array:
        """Each part's volume, with its holes closed by a fan of triangles round the middle of each rim."""
        tips = tips_of(self.vertices, self.edges.faces, self.part_of_face, self.part_count)
        cones = cone_volumes(self.vertices, self.edges.faces, tips, self.part_of_face)
        part_of_rim = self.part_of_hole[self.hole_of_rim]
        fans = ((self.rims.centres - tips[part_of_rim]) * self.rims.area_vectors).sum(axis=1) / 3
        return sums_by(self.part_of_face, cones, self.part_count) + sums_by(
            part_of_rim, fans, self.part_count
        )

    @cached_property
    def can_be_patched(self) -> Array:
        """By hole: whether it can be patched, as all can but a web of cracks among very many rims."""
        return ~self.is_crack | (self.rim_counts <= MOST_SPLICED)

    @cached_property
    def is_crack(self) -> Array:
        return np.isin(np.arange(self.count), self.hole_of_rim[self._cracks])

    @cached_property
    def is_band(self) -> Array:
        return np.isin(np.arange(self.count), self.hole_of_rim[self.bands])

    @property
    def centres(self) -> Array:
        """The centre of each hole's first rim."""
        return self.rims.centres[self.first_rims]

    @cached_property
    def normals(self) -> Array:
        """The way that each hole's patch faces on the whole."""
        return unit(self._summed(self.rims.area_vectors))

    @cached_property
    def is_in_solid(self) -> Array:
        """Whether the rest of each hole's shell encloses a solid or a cavity."""
        return self.is_small & ~self.is_of_wall

    @cached_property
    def is_small(self) -> Array:
        """Whether each hole's patch is small beside the rest of its shell. Any band counts as small."""
        if self.count == 0:
            return np.empty(0, bool)
        fans, enough = self._summed(self.rims.fan_areas), np.zeros(self.part_count)
        np.maximum.at(enough, self.part_of_hole, fans)
        most = _MOST_PATCH_SHARE * self.part_areas.up_to(enough / _MOST_PATCH_SHARE)[self.part_of_hole]
        least = np.linalg.norm(self._summed(self.rims.area_vectors), axis=1)
        found = self.is_band | (self.can_be_patched & (fans <= most))
        unsure = np.flatnonzero(self.can_be_patched & ~found & (least <= most))
        triangles, holes = self.patches(unsure)
        found[unsure] = (sums_by(holes, face_areas(self.vertices, triangles), self.count) <= most)[unsure]
        return found

    @cached_property
    def is_of_flipped(self) -> Array:
        """Whether each hole runs between faces that disagree about which way is out."""
        edges = self.edges.edges_at(self.rims.sides)
        return self.any_rim(self.rims.mostly(np.isin(edges, self.edges.clashes()[1])))

    @cached_property
    def is_of_wall(self) -> Array:
        """Whether each hole is rather the edge of an inner wall or a fin: a face too many, not one too few.

        For a single triangle it makes no difference, since its patch would just cancel it.
        """
        rims, edges = self.rims, self.edges
        is_crowded = edges.uses_at(rims.sides) > 2
        if not is_crowded.any():
            return np.zeros(self.count, bool)
        regions, count = edges.regions
        # No sheet is a wall once it is this large.
        enough, beside_odd = np.zeros(count), regions[edges.odd_sides // 3]
        enough[beside_odd] = rims.fan_areas.max() / _MOST_PATCH_SHARE
        areas = Areas(self.vertices, edges.faces, regions, count).up_to(enough)[beside_odd]
        keys, key_of_side = np.unique(edges.directed(edges.odd_sides), return_inverse=True)
        smallest = np.full(len(keys), np.inf)
        np.minimum.at(smallest, key_of_side, areas)
        beside = smallest[np.searchsorted(keys, edges.directed(rims.sides))]
        has_wall = rims.mostly(_MOST_PATCH_SHARE * beside < rims.fan_areas[rims.rim_of_side])
        is_like_wall = (rims.sizes > 3) & rims.greatest(is_crowded) & (has_wall | ~rims.greatest(~is_crowded))
        return self.any_rim(is_like_wall & ~rims.mostly(np.isin(self._side_keys, self._torn)))

    @cached_property
    def closed(self) -> tuple[Array, Array]:
        """The faces with all the patches that can be made, and for each of those a face of its own part."""
        patches, patched = self.patches(np.flatnonzero(self.can_be_patched))
        faces = self.edges.faces
        return np.concatenate([faces, patches]), np.append(np.arange(len(faces)), self.first_faces[patched])

    def patches(self, holes: Array) -> tuple[Array, Array]:
        """The triangles that close these, and the hole of each. No patch is made twice."""
        triangles, owners = self._made
        if len(new := np.setdiff1d(holes, owners)):
            more, their_owners = self._new_patches(new)
            self._made = triangles, owners = np.vstack([triangles, more]), np.append(owners, their_owners)
        is_wanted = np.isin(owners, holes)
        return triangles[is_wanted], owners[is_wanted]

    def _new_patches(self, holes: Array) -> tuple[Array, Array]:
        rims, firsts = self.rims, self.first_rims[holes]
        sizes = np.where(self.rim_counts[holes] == 1, rims.sizes[firsts], MOST_FOR_LEAST_AREA + 1)
        triangles, owners = [np.empty((0, 3), np.int32)], [np.empty(0, np.int64)]
        for size in np.unique(sizes[sizes <= MOST_FOR_LEAST_AREA]).tolist():
            starts = rims.offsets[firsts[sizes == size]]
            loops = rims.corners[ranges(starts, np.full(len(starts), size))].reshape(-1, size)[:, ::-1]
            triangles.append(least_area(self.vertices, loops, self._taken, self._cancel).reshape(-1, 3))
            owners.append(np.repeat(holes[sizes == size], size - 2))
        for hole in holes[sizes > MOST_FOR_LEAST_AREA].tolist():
            self._cancel.raise_if_cancelled()
            own = self._rims_by_hole[self._rim_offsets[hole] : self._rim_offsets[hole + 1]]
            corners = [rims.corners[rims.rows(rim)][::-1] for rim in own]
            if self.is_band[hole]:
                triangles.append(band(self.vertices, *corners))
            else:
                triangles.append(patch(self.vertices, corners, self._taken, self._cancel))
            owners.append(np.full(len(triangles[-1]), hole))
        return np.concatenate(triangles), np.concatenate(owners)

    @cached_property
    def _taken(self) -> Array:
        """The keys of the edges between corners of rims. A patch that used one would give it four faces."""
        on_rim = np.zeros(len(self.vertices), bool)
        on_rim[self.rims.corners] = True
        faces = self.edges.near_faces()
        a, b, c = on_rim.take(faces.T)
        faces = faces[a & b | b & c | c & a]
        return np.unique(edge_keys(faces, np.roll(faces, 1, axis=1)))

    @cached_property
    def edges_between_rims(self) -> Array:
        """(2, n): the edges between corners of rims, each both ways, with the first row rising."""
        ends = np.stack([self._taken >> np.uint64(32), self._taken & np.uint64(0xFFFFFFFF)]).astype(np.int64)
        ends = np.hstack([ends, ends[::-1]])
        return ends[:, np.argsort(ends[0])]

    def _summed(self, by_rim: Array) -> Array:
        return sums_by(self.hole_of_rim, by_rim, self.count)

    def any_rim(self, by_rim: Array) -> Array:
        return self._summed(by_rim.astype(float)) > 0
