"""Takes a mesh through the survey stage, and audits the result."""

import numpy as np

from gpu_pipeline.arrays.host_memory import pooled_empty
from gpu_pipeline.arrays.threads import chunks, map_threads
from gpu_pipeline.batching.call import Call
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.runtime.errors import DeviceError, TooLargeError
from gpu_pipeline.runtime.recording import Outcome, Recording
from gpu_pipeline.stages import survey as stage
from gpu_pipeline.surface.grouping import Array, blocks
from gpu_pipeline.surface.survey import HashedMesh, Survey, survey_on_host

# The host is done with fewer faces before the device could answer.
_FEWEST_FACES = 1 << 14
_HOMES_PER_ITEM = 1.5
# A kernel takes this many items in less time than all those of a union take for a segment.
_ITEMS_PER_SEGMENT = 16
_FAILED_CHECK = "Failed self-check: the GPU's survey of a mesh's edges was not consistent."


def surveyed(call: Call, mesh: HashedMesh, cancel: CancelToken) -> Survey:
    """With its call, a `Surveyor` that uses the device where that pays."""
    # A software adapter takes several times as long as numpy, on the same cores.
    pays = call.engine == "gpu" and call.gpu.adapter.kind != "software" and len(mesh.faces) >= _FEWEST_FACES
    return (survey_on_device(call, mesh) if pays else None) or survey_on_host(mesh, cancel)


def survey_on_device(call: Call, mesh: HashedMesh) -> Survey | None:
    """None if the mesh does not fit, or a loop grows too long. Raises DeviceError if the result is wrong."""
    try:
        survey = _Surveying(call, mesh).result()
    except (TooLargeError, _GaveUpError):
        return None
    if not _is_plausible(survey, mesh):
        raise DeviceError(_FAILED_CHECK)
    return survey


class _GaveUpError(Exception):
    """A loop reached its bound."""


class _Surveying:
    def __init__(self, call: Call, mesh: HashedMesh) -> None:
        keys, faces = mesh.keys, mesh.faces
        self._call, self._keys, self._faces = call, keys, faces
        self._homes = int(_HOMES_PER_ITEM * max(len(keys), faces.size))
        self._counts = {
            stage.VERTEX_COUNT: len(keys),
            stage.FACE_COUNT: len(faces),
            stage.SIDE_COUNT: faces.size,
            stage.SLOT_COUNT: self._homes + stage.MOST_TURNS,
        }

    def result(self) -> Survey:
        self._upload()
        for sweeps in stage.FIND_CORES:
            self._sweep(sweeps)
        core_count, near_count = self._sweep(stage.NUMBER_CORES), self._sweep(stage.LIST_NEAR)
        faces, near, cores = (
            pooled_empty((size,), np.int32) for size in (self._faces.size, near_count, len(self._faces))
        )
        for array, into in ((stage.CORNERS, faces), (stage.CORES, cores), (stage.NEAR_SIDES, near)):
            recording = self._recording()
            recording.download(array, len(into), into=into)
            self._submit(recording)
        self._call.gpu.runner.finish_downloads()
        return Survey(faces.reshape(-1, 3), near, cores, core_count)

    def _upload(self) -> None:
        recording = self._recording(carries=False)
        recording.upload(stage.KEYS, self._keys.view(np.int32))
        recording.upload(stage.CORNERS, self._faces.astype(np.uint32, copy=False))
        recording.upload(stage.STATUS, np.zeros(1, np.uint32))
        # Every array gets its buffer now, since later recordings keep them as they are.
        for array in stage.ARRAYS:
            recording.download(array, 0)
        self._submit(recording)

    def _sweep(self, sweeps: list[stage.Sweep]) -> int:
        """Returns the total of their scan, if they have one."""
        count, most = self._counts[sweeps[0].over], _ITEMS_PER_SEGMENT * self._call.gpu.sizer.segments
        trips = [(sweeps, slice(0, count))]
        if count * len(sweeps) > most:
            trips = [([sweep], batch) for sweep in sweeps for batch in chunks(count, most)]
        total = 0
        for together, batch in trips:
            recording = self._recording()
            recording.set_count(stage.STEP_COUNT, batch.stop - batch.start)
            recording.make_room(stage.FOUND_COUNT, self._faces.size)
            recording.set_parameters(stage.STEP, first=batch.start, homes=self._homes)
            for sweep in together:
                recording.run("survey", *(() if batch.start else sweep.before), sweep.kernel)
            total += self._submit(recording).counts.last[stage.FOUND_COUNT]
        return total

    def _recording(self, *, carries: bool = True) -> Recording:
        recording = Recording()
        for count, value in self._counts.items():
            recording.set_count(count, value)
        if carries:
            recording.carry(*stage.ARRAYS)
        return recording

    def _submit(self, recording: Recording) -> Outcome:
        self._call.cancel.raise_if_cancelled()
        recording.download(stage.STATUS, 1)
        outcome = self._call.gpu.submit(self._call, recording)
        if (status := outcome.downloads[stage.STATUS][0]) & stage.GAVE_UP:
            raise _GaveUpError
        if status or outcome.counts.overflow or not outcome.counts.consistent:
            raise DeviceError(_FAILED_CHECK)
        return outcome


def _is_plausible(survey: Survey, mesh: HashedMesh) -> bool:
    """All numbers are in range, and the near sides are as far from balance as the mesh that was sent."""
    near = survey.near_sides
    return (
        _are_below(survey.faces, len(mesh.keys))
        and _are_below(survey.core_of_face, survey.core_count)
        and _are_below(near, mesh.faces.size)
        and bool((near[1:] > near[:-1]).all())
        and mesh.imbalance_of(survey.faces, near) == mesh.imbalance
    )


def _are_below(numbers: Array, limit: int) -> bool:
    unsigned = numbers.ravel().view(np.uint32)
    return all(map_threads(lambda rows: unsigned[rows].max(initial=0) < limit, blocks(len(unsigned))))
