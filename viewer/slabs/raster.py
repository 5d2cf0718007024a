"""Runs the slab shaders. They use wgpu directly, since pygfx has no indirect draws."""

from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import numpy as np
import pygfx as gfx
import wgpu
from numpy.typing import NDArray
from pygfx.renderers.wgpu.engine.update import ensure_wgpu_object

from gpu_pipeline import CancelToken, toolkit
from viewer.rendering.renderer import PYGFX
from viewer.slabs.levels import SlabRange
from viewer.slabs.outlines import Slabs
from viewer.slabs.store import STORAGE, Chunk, Store
from viewer.slabs.viewpoint import STEP, Viewpoint

_USAGE = wgpu.BufferUsage
_SLABS_PER_WORD = 32
_THREADS = 64
_EDGE_BYTES = 24
_ROW_HEADER = 2
_NO_COUNTS = np.array([0, 1, 0, 0, 0, 1, 1, 0], np.uint32)
_RIM_DISPATCH_AT = 16
TOGGLE_BYTES = 64 << 20


class DepthMap:
    """The nearest surface at each sample, and its tag. common.wgsl has the format."""

    def __init__(self) -> None:
        self.buffer: gfx.Buffer | None = None
        self.drawn_for: object = None
        """What it shows. Set it to None to release those slabs."""

    def with_room_for(self, count: int) -> Any:
        if self.buffer is None or self.buffer.nitems < count:
            self.buffer = gfx.Buffer(nitems=count, nbytes=4 * count, format="u4", usage=STORAGE)
        return ensure_wgpu_object(self.buffer)


class SlabRaster:
    def __init__(self, device: Any) -> None:
        self._device, self._queue = device, toolkit.DrawingQueue(device)
        self._trace, self._toggle, self._fill = (
            device.create_compute_pipeline(
                layout="auto", compute={"module": self._module(name), "entry_point": entry}
            )
            for name, entry in (("trace", "trace"), ("faces", "toggle"), ("faces", "fill"))
        )
        walls = self._module("walls")
        self._walls = device.create_render_pipeline(
            layout="auto",
            vertex={"module": walls},
            fragment={"module": walls, "targets": [{"format": "r8unorm", "write_mask": 0}]},
        )
        self._step = device.create_buffer(size=STEP.itemsize, usage=_USAGE.UNIFORM | _USAGE.COPY_DST)
        self._counts = device.create_buffer(size=_NO_COUNTS.nbytes, usage=STORAGE | _USAGE.INDIRECT)
        self._fence = device.create_buffer(size=4, usage=_USAGE.MAP_READ | _USAGE.COPY_DST)
        self._store = Store(device, self._queue)
        self._all_shown = self._store.sent(np.ones(1, np.uint32))
        self._canvas: toolkit.RenderTarget | None = None

    def draw(
        self,
        target: DepthMap,
        ranges: Sequence[SlabRange],
        viewpoint: Viewpoint,
        cancel: CancelToken | None,
        shown_rows: NDArray[np.bool_] | None = None,
    ) -> None:
        """Does nothing if `target` shows just this already.

        With `cancel`, it waits for each step, so that it can stop and other views can draw in between.
        """
        drawn_for = ranges, viewpoint, None if shown_rows is None else shown_rows.tobytes()
        if target.drawn_for == drawn_for:
            return
        target.drawn_for, self._target = None, id(target)
        width, height = viewpoint.samples
        self._word_bytes = 4 * (width + _ROW_HEADER) * height
        most_slabs = max(TOGGLE_BYTES // self._word_bytes, 1) * _SLABS_PER_WORD
        with PYGFX:
            self._depths, self._shown = target.with_room_for(width * height), self._all_shown
            if shown_rows is not None:
                bits = np.pad(shown_rows, (0, 32 - len(shown_rows) % 32))
                self._shown = self._store.sent(np.packbits(bits, bitorder="little"), "shown")
            if self._canvas is None or self._canvas.size != viewpoint.samples:
                # A render pass must have a target, though the walls write nothing to it.
                usage = wgpu.TextureUsage.RENDER_ATTACHMENT
                texture = self._device.create_texture(size=(width, height, 1), format="r8unorm", usage=usage)
                self._canvas = toolkit.RenderTarget([texture.create_view()], clears=False)
            self._queue.clear(self._depths)
        try:
            for slabs, wanted in ranges:
                step = viewpoint.step_for(slabs)
                for first in wanted[::most_slabs]:
                    self._draw_batch(slabs, range(first, min(first + most_slabs, wanted.stop)), step, cancel)
            if not self._queue.is_empty:
                with PYGFX:
                    self._queue.submit()
        except BaseException:
            self._queue.discard()
            # Toggles that were never filled would streak the next picture.
            self._store.discard("toggles")
            raise
        target.drawn_for = drawn_for

    def _draw_batch(self, slabs: Slabs, batch: range, step: NDArray[Any], cancel: CancelToken | None) -> None:
        words = -(-len(batch) // _SLABS_PER_WORD)
        step["first_slab"], step["word_count"] = batch.start, words
        numbers = slabs.chunks_of(batch)
        for number in numbers:
            chunk = self._store.chunk(slabs, number)
            first, stop = chunk.slab_of_stretch.searchsorted(np.array([batch.start, batch.stop], np.uint32))
            step["first_stretch"], step["stretch_count"] = first, stop - first
            step["first_run"] = chunk.run_offsets[first]
            step["run_count"] = chunk.run_offsets[stop] - chunk.run_offsets[first]
            with PYGFX:
                toggles = self._store.room("toggles", words * self._word_bytes)
                self._queue.write(self._step, 0, step[None].view(np.uint8))
                self._queue.write(self._counts, 0, _NO_COUNTS.view(np.uint8))
                self._record(step, chunk, toggles, number == numbers[-1])
                self._queue.submit()
            # Otherwise all that is sent for a huge stack would pile up in the queue.
            if cancel is not None or (len(numbers) > 1 and not chunk.is_resident):
                self._wait()
            if cancel is not None:
                cancel.raise_if_cancelled()

    def _record(self, step: NDArray[Any], chunk: Chunk, toggles: Any, fill: bool) -> None:
        walls, rims = (self._store.room(name, _EDGE_BYTES * chunk.most_edges) for name in ("walls", "rims"))
        counts, shown, depths = self._counts, self._shown, self._depths
        traced = chunk.points, chunk.stretches, shown, counts, walls, rims, depths
        runs, rows = (-(-int(count) // _THREADS) for count in (step["run_count"], step["size"][1]))
        steps: list[tuple[Any, Any, Any]] = [
            (self._trace, self._group(self._trace, chunk, *traced), (runs, 1, 1)),
            (self._toggle, self._group(self._toggle, chunk, counts, rims, toggles), _RIM_DISPATCH_AT),
        ]
        if fill:
            group = self._group(self._fill, chunk, None, None, toggles, depths)
            steps.append((self._fill, group, (rows, int(step["word_count"]), 1)))
        self._queue.dispatch(steps, counts)
        assert self._canvas is not None
        with self._queue.rendering(self._canvas) as drawing:
            drawing.set_pipeline(self._walls)
            drawing.set_bind_group(0, self._group(self._walls, chunk, walls, depths))
            drawing.draw_indirect(counts, 0)

    def _group(self, pipeline: Any, chunk: Chunk, *others: Any) -> Any:
        """The bind group of the step, the table and `others`, in which None skips a binding not in use."""
        buffers = self._step, chunk.table, *others
        # The part and its problems take turns, each with a depth map of its own.
        key = pipeline, self._target
        if key not in chunk.bind_groups or chunk.bind_groups[key][0] != buffers:
            entries = [
                {"binding": number, "resource": {"buffer": buffer}}
                for number, buffer in enumerate(buffers)
                if buffer is not None
            ]
            group = self._device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)
            chunk.bind_groups[key] = buffers, group
        return chunk.bind_groups[key][1]

    def _wait(self) -> None:
        with PYGFX:
            self._queue.clear(self._fence)
            self._queue.submit()
        self._fence.map_sync("READ_NOSYNC")
        self._fence.unmap()

    def _module(self, name: str) -> Any:
        folder = files("viewer.slabs")
        sources = (folder.joinpath(f"{one}.wgsl").read_text(encoding="utf-8") for one in ("common", name))
        return self._device.create_shader_module(code="\n".join(sources))
