"""Groups the stages that the engine timed into steps that a user knows.

Wall-clock stages never overlap, so they and a remainder add up to their call. Kernels are timed by the
device, and summed over the call whichever wall-clock stage ran them. They take the place of the stage `gpu`
only if they all ran within it. Otherwise they are listed apart.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from app.document.results.runs import Run
from gpu_pipeline import Timing, toolkit

Place = Literal["GPU", "CPU", "both", ""]
SLICE, CHECKS, KERNELS = "Slice", "Checks", "Kernels of all steps"
FALLBACK, REMAINDER = "Bridged or redone", "Unaccounted for"
_WAITING, _UNSPLIT, _AROUND = "Launching and waiting", "Cutting and uniting", "Before and after"

# In the order of the work: each step's stages, and what each is called.
_STEPS = {
    "Starting the GPU": {"device start": "Starting the GPU"},
    "Preparing": {"round": "Rounding to the grid", "layers": "Choosing heights", "shells": "Finding shells"},
    "Decoding and outlining pixels": {"outline": "Decoding and outlining pixels"},
    "Transfers": {"upload": "Upload", "read-back": "Read-back"},
    _UNSPLIT: {"gpu": "On the GPU"},
    "Cutting": {"cut": "Cutting triangles", "closure": "Testing closure", "cpu cut": "Cutting on the CPU"},
    "Offsets and booleans": {
        "edges": "Rings into edges",
        "move edges": "Moving edges",
    },
    "Uniting": {
        "bin": "Binning into cells",
        "events": "Finding crossings",
        "pieces": "Keeping edges",
        "settle": "Settling",
        "cpu union": "Uniting on the CPU",
    },
    "Rings": {
        "rings": "Linking rings",
        "measure": "Measuring rings",
        "nesting": "Nesting rings",
        "cpu nesting": "Nesting on the CPU",
    },
    _WAITING: {"waiting": _WAITING},
    FALLBACK: {"fallback": FALLBACK, "survey": "Surveying a mesh's edges"},
    "Filling traps": {"fill traps": "Filling traps"},
    "Hollowing": {"hollow": "Hollowing", "depths": "Measuring depths", "contours": "Tracing the cavity"},
    "Draining": {"drain": "Draining"},
    "Searching": {
        "search": "Searching among edges",
        "cpu search": "Searching on the CPU",
    },
    "Necks and corners": {"necks": "Finding necks", "corners": "Leaving out corners"},
}
_STEP_OF = {stage: step for step, stages in _STEPS.items() for stage in stages}
# Wall-clock stages that run kernels of their own.
_MIXED = {"fill traps", "hollow", "drain"}
_OF_THE_GPU = {"gpu", "waiting", "upload", "read-back", "device start"}
_NOTES = {
    SLICE: "The steps under it add up to its time",
    CHECKS: "They follow the slice, and are no part of its time",
    KERNELS: "By the GPU's own clock. They lie within the steps above, and add nothing to them",
    _WAITING: "The time of the GPU's work, less what its own clock gives for the kernels",
    _UNSPLIT: "With rings and offsets. The GPU's times do not tell these apart for this slice",
    FALLBACK: "Bridging open contours, and making again the layers that the GPU gave up on",
    "Settling": "Every round of uniting after the first",
    REMAINDER: "Work between the timed stages, such as planning batches and compiling kernels",
    _AROUND: "The window's own work on the models, which is no part of the slice's time",
    "Reading": "Reading the files comes before the slice, and is no part of its time",
}


@dataclass(frozen=True)
class TimeStep:
    name: str
    ms: float
    place: Place = ""
    within: tuple["TimeStep", ...] = ()
    """Their times add up to its own."""
    stage: str = ""
    """The engine's name for it, if it is one stage."""

    @property
    def note(self) -> str:
        return _NOTES.get(self.name, "")


def steps_of(run: Run, beside: Run | None = None) -> list[TimeStep]:
    """Grouped so that they line up with those of the run `beside` it."""
    runs = [run, beside] if beside else [run]
    steps = _call(SLICE, run.timings, run.record["engine"], [one.timings for one in runs])
    checks: list[TimeStep] = []
    for kind in (kind for kind in toolkit.CHECKS if kind in run.checks):
        alike = [one.checks[kind] for one in runs if kind in one.checks]
        checks.append(_call(toolkit.CHECKS[kind].label, run.checks[kind], run.record["engine"], alike)[0])
    load_ms = run.record["timings_ms"].get("load")
    reading = [] if load_ms is None else [TimeStep("Reading", load_ms, "CPU", stage="load")]
    around = [TimeStep(name, ms, "CPU") for name, ms in run.around_ms.items()]
    groups = [_sum(name, within) for name, within in ((CHECKS, checks), (_AROUND, around)) if within]
    return [*reading, *steps, *groups]


def longest_steps(run: Run) -> list[TimeStep]:
    """Those of the slice itself, the longest first."""
    whole = _call(SLICE, run.timings, run.record["engine"], [run.timings])[0]
    return sorted(whole.within, key=lambda step: -step.ms)


def lacks_device_times(run: Run) -> bool:
    return any(one.stage == "gpu" for one in run.timings) and not _times(run.timings, "device")


def _call(
    name: str, timings: Sequence[Timing], engine: str, alike: Iterable[Sequence[Timing]]
) -> list[TimeStep]:
    """The call's step, and then its kernels if they are apart."""
    wall, device = _times(timings[:-1], "wall"), _times(timings, "device")
    remainder = timings[-1].ms - sum(wall.values())
    kernels = [_stage(stage, ms, "GPU") for stage, ms in device.items()]
    is_split = all(map(_can_split, alike))
    if is_split and "gpu" in wall:
        wall["waiting"] = wall.pop("gpu") - sum(device.values())
    stages = [_stage(stage, ms, _place(stage, engine)) for stage, ms in wall.items()]
    steps = _grouped([*stages, *kernels]) if is_split else _grouped(stages, unsplit=True)
    within = (*steps, TimeStep(REMAINDER, max(remainder, 0))) if steps else ()
    whole = TimeStep(name, timings[-1].ms, _common_place(steps), within)
    return [whole, _sum(KERNELS, _grouped(kernels))] if kernels and not is_split else [whole]


def _can_split(timings: Sequence[Timing]) -> bool:
    wall, device = _times(timings, "wall"), _times(timings, "device")
    if not device:
        return "gpu" not in wall
    # The survey's kernels run within the time of the fallback.
    return _MIXED.isdisjoint(wall) and "survey" not in device and sum(device.values()) <= wall.get("gpu", 0)


def _times(timings: Sequence[Timing], clock: str) -> dict[str, float]:
    return {one.stage: one.ms for one in timings if one.clock == clock}


def _place(stage: str, engine: str) -> Place:
    return "GPU" if stage in _OF_THE_GPU else "both" if stage in _MIXED and engine != "cpu" else "CPU"


def _stage(stage: str, ms: float, place: Place) -> TimeStep:
    name = _STEPS[_STEP_OF[stage]][stage] if stage in _STEP_OF else stage.capitalize()
    return TimeStep(name, ms, place, stage="" if stage == "waiting" else stage)


def _grouped(stages: Iterable[TimeStep], *, unsplit: bool = False) -> list[TimeStep]:
    """A stage that the table lacks is a step of its own."""
    groups: dict[str, list[TimeStep]] = {name: [] for name in _STEPS}
    for one in stages:
        name = _STEP_OF.get(one.stage, one.name)
        groups.setdefault(_UNSPLIT if unsplit and name in ("Cutting", "Uniting") else name, []).append(one)
    return [
        members[0] if [one.name for one in members] == [name] else _sum(name, members)
        for name, members in groups.items()
        if members
    ]


def _sum(name: str, steps: Sequence[TimeStep]) -> TimeStep:
    return TimeStep(name, sum(one.ms for one in steps), _common_place(steps), tuple(steps))


def _common_place(steps: Sequence[TimeStep]) -> Place:
    places = {one.place for one in steps}
    return "both" if len(places) > 1 else places.pop() if places else ""
