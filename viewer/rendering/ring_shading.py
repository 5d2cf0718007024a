"""The pygfx objects behind rings.wgsl, and the one buffer that holds all the rings of a picture.

A scrub step is a new layer and its findings, so what counts is how little the host does for each point.
Here it writes one record, from which the shaders make both the fill and the line.
"""

from typing import ClassVar

import numpy as np
import pygfx as gfx
import wgpu
from numpy.typing import NDArray
from pygfx.renderers.wgpu import Binding

from viewer.geometry.paths import DrawnRings
from viewer.rendering.shading import Shaded, Uniforms

_RECORD = np.dtype([("x", "f4"), ("y", "f4"), ("ring", "u8")])
_MOST_SPARE_RECORDS = 1 << 20


class RingShading(Uniforms):
    sources = ("rendering/rings.wgsl",)
    uniform_type: ClassVar = dict(gfx.Material.uniform_type, colour="4xf4", width="f4")

    def bindings(self, geometry: gfx.Geometry) -> list[Binding]:
        return [Binding("s_records", "buffer/read_only_storage", geometry.rings, "VERTEX")]


class RingRecords:
    """The points of all the rings of a picture, as the records that rings.wgsl describes."""

    def __init__(self) -> None:
        self._records = np.zeros(1, _RECORD)
        self._buffer: gfx.Buffer | None = None
        self.clear()

    def clear(self) -> None:
        self._count = 1
        self._starts: dict[DrawnRings, int] = {}
        self._users: list[Shaded] = []

    def show(self, user: Shaded, rings: DrawnRings, origin: NDArray[np.float64]) -> None:
        if rings not in self._starts:
            self._starts[rings] = self._add(rings, origin)
        self._users.append(user)
        start, count = self._starts[rings], len(rings.points)
        runs = {
            "flip": (3 * start, 3 * count),
            "stroke": (6 * start, 6 * count),
            "cover": (6 * (start + count), 6),
        }
        user.show(*runs[user.material.style])

    def send(self, z: float) -> None:
        if not self._users:
            return
        self._records["x"][0] = z
        if self._buffer is None or self._buffer.nitems < self._count:
            room = self._records.view(np.uint32).reshape(-1, 4)
            usage = wgpu.BufferUsage.COPY_DST
            self._buffer = gfx.Buffer(nitems=len(room), nbytes=room.nbytes, format="4xu4", usage=usage)
        self._buffer.send_data(0, self._records[: self._count].view(np.uint32).reshape(-1, 4))
        for user in self._users:
            if vars(user).get("ring_buffer") is not self._buffer:
                user.ring_buffer = user.geometry.rings = self._buffer

    def _add(self, rings: DrawnRings, origin: NDArray[np.float64]) -> int:
        start, self._count = self._count, self._count + len(rings.points) + 2
        if self._count > len(self._records):
            spare = min(self._count, _MOST_SPARE_RECORDS)
            self._records = np.append(self._records[:start], np.zeros(self._count + spare - start, _RECORD))
        records = self._records[start : self._count]
        for axis, name in enumerate("xy"):
            local = rings.points[:, axis] * rings.step
            local += rings.zero[axis] - origin[axis]
            records[name][:-2], records[name][-2:] = local, (local.min(), local.max())
        offsets = rings.offsets + start
        records["ring"][:-2] = np.repeat(offsets[:-1] | offsets[1:] << 32, np.diff(offsets))
        return start
