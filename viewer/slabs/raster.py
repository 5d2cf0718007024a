"""Runs the slab shaders. They use wgpu directly, since pygfx has no indirect draws."""

from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import numpy as np
import pygfx as gfx
import wgpu
from numpy.typing import NDArray
from pygfx.renderers.wgpu.engine.update import ensure_wgpu_object

from gpu_pipeline import CancelToken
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
        self._device = device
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
        self._store = Store(device)
        self._all_shown = self._store.sent(np.ones(1, np.uint32))
        self._canvas: Any = None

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
            if self._canvas is None or self._canvas.size[:2] != viewpoint.samples:
                # A render pass must have a target, though the walls write nothing to it.
                usage = wgpu.TextureUsage.RENDER_ATTACHMENT
                texture = self._device.create_texture(size=(width, height, 1), format="r8unorm", usage=usage)
                self._canvas = texture.create_view()
            encoder = self._device.create_command_encoder()
            encoder.clear_buffer(self._depths)
            self._device.queue.submit([encoder.finish()])
        try:
            for slabs, wanted in ranges:
                step = viewpoint.step_for(slabs)
                for first in wanted[::most_slabs]:
                    self._draw_batch(slabs, range(first, min(first + most_slabs, wanted.stop)), step, cancel)
        except BaseException:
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
            first, stop = np.searchsorted(chunk.slab_of_run, np.array([batch.start, batch.stop], np.uint32))
            step["first_run"], step["run_count"] = first, stop - first
            with PYGFX:
                toggles = self._store.room("toggles", words * self._word_bytes)
                self._device.queue.write_buffer(self._step, 0, step.tobytes())
                self._device.queue.write_buffer(self._counts, 0, _NO_COUNTS)
                encoder = self._device.create_command_encoder()
                self._record(encoder, step, chunk, toggles, number == numbers[-1])
                self._device.queue.submit([encoder.finish()])
            # Otherwise all that is sent for a huge stack would pile up in the queue.
            if cancel is not None or (len(numbers) > 1 and not chunk.is_resident):
                self._wait()
            if cancel is not None:
                cancel.raise_if_cancelled()

    def _record(self, encoder: Any, step: NDArray[Any], chunk: Chunk, toggles: Any, fill: bool) -> None:
        walls, rims = (self._store.room(name, _EDGE_BYTES * chunk.most_edges) for name in ("walls", "rims"))
        counts, shown, depths = self._counts, self._shown, self._depths
        computing = encoder.begin_compute_pass()
        self._bind(
            computing, self._trace, chunk, chunk.points, chunk.runs, shown, counts, walls, rims, depths
        )
        computing.dispatch_workgroups(-(-int(step["run_count"]) // _THREADS))
        self._bind(computing, self._toggle, chunk, counts, rims, toggles)
        computing.dispatch_workgroups_indirect(counts, _RIM_DISPATCH_AT)
        if fill:
            self._bind(computing, self._fill, chunk, None, None, toggles, depths)
            computing.dispatch_workgroups(-(-int(step["size"][1]) // _THREADS), int(step["word_count"]))
        computing.end()
        drawing = encoder.begin_render_pass(
            color_attachments=[{"view": self._canvas, "load_op": "load", "store_op": "store"}]
        )
        self._bind(drawing, self._walls, chunk, walls, depths)
        drawing.draw_indirect(counts, 0)
        drawing.end()

    def _bind(self, recorder: Any, pipeline: Any, chunk: Chunk, *others: Any) -> None:
        """Binds the step, the table and `others`, in which None skips a binding that is not used."""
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
        recorder.set_pipeline(pipeline)
        recorder.set_bind_group(0, chunk.bind_groups[key][1])

    def _wait(self) -> None:
        with PYGFX:
            encoder = self._device.create_command_encoder()
            encoder.clear_buffer(self._fence)
            self._device.queue.submit([encoder.finish()])
        self._fence.map_sync("READ_NOSYNC")
        self._fence.unmap()

    def _module(self, name: str) -> Any:
        folder = files("viewer.slabs")
        sources = (folder.joinpath(f"{one}.wgsl").read_text(encoding="utf-8") for one in ("common", name))
        return self._device.create_shader_module(code="\n".join(sources))
