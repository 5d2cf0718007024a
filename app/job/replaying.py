"""A job whose model is a reproducer: what is replayed, and whether that matches what was recorded."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from app.plate.part import Placed
from app.plate.project import SavedProject
from app.step import Context, Output, Sliced, Step, SummaryRow
from app.wording import listed
from gpu_pipeline import InputError, Reproducer, Settings, toolkit

_RECORDED = (
    *toolkit.settings_in("slicing"),
    "height_ranges",
    "heights",
    "boundaries",
    "max_gap",
    "resolution",
)
_STATES = {"gpu": "made on the GPU", "bridged": "bridged", "cpu": "made on the CPU"}


def reproducer_among(plate: Sequence[Placed]) -> Reproducer | None:
    return next((one for placed in plate if (one := placed.file.model.reproducer)), None)


def require_as_recorded(plate: Sequence[Placed], settings: Settings) -> None:
    placed, *others = plate
    part = placed.part
    is_changed = part.own_settings or part.holes or part.cures or part.sink or settings.bed is not None
    if settings.axis != "z":
        raise InputError(f"A reproducer's layer lies flat. Slice it along z, not {settings.axis}.")
    if others or is_changed or not np.array_equal(placed.matrix, np.eye(4)):
        raise InputError(
            "A reproducer is replayed alone, and as it was recorded. "
            "It cannot be moved, turned, scaled, changed or sliced with other models."
        )


def with_recorded(settings: Settings, reproducer: Reproducer) -> Settings:
    """A window's settings are its user's, so all that shapes a layer is taken from the reproducer."""
    return replace(settings, **{name: getattr(reproducer.settings, name) for name in _RECORDED})


class Replay(NamedTuple):
    reproducer: Reproducer
    outcome: toolkit.Outcome
    asked: Settings

    @property
    def differences(self) -> str:
        """Empty if the replay matches."""
        then, now, found = self.reproducer.outcome, self.outcome, []
        # The cpu engine has no GPU to give up.
        is_same_cause = then.fallback == now.fallback or self.asked.engine == "cpu"
        if then.state != now.state or not is_same_cause:
            found.append(f"it is {_state(now)}, and was {_state(then)}")
        if then.digest != now.digest:
            is_expected = (then.state == "cpu") != (now.state == "cpu")
            found.append(
                "its rings have other bytes" + ", as the CPU's and the GPU's usually do" * is_expected
            )
        return "; ".join(found)

    @property
    def verdict(self) -> str:
        return f"differs: {self.differences}" if self.differences else "matches, byte for byte"

    @property
    def origin(self) -> str:
        one = self.reproducer
        layer = f"layer {one.index + 1:,}, at z = {one.z:g} mm, {_state(one.outcome)}"
        return f"{layer}, by Layerscope {one.version} on {_machine(one)}"


def _inputs(project: SavedProject, _: Output) -> tuple[Reproducer, Settings] | None:
    reproducer = reproducer_among(project.placed)
    return (reproducer, project.plate_settings) if reproducer else None


def _judged(_: Context, inputs: tuple[Reproducer, Settings], sliced: Sliced) -> Replay:
    return Replay(inputs[0], toolkit.Outcome.of(sliced.stack[0]), inputs[1])


def _warnings(replay: Replay) -> list[str]:
    reproducer, texts = replay.reproducer, []
    unused = [
        name.replace("_", " ")
        for name in _RECORDED
        if getattr(replay.asked, name) not in (getattr(Settings, name), getattr(reproducer.settings, name))
    ]
    if unused:
        texts.append(f"A reproducer keeps its own settings, in place of yours for {listed(unused)}.")
    if reproducer.left_out:
        texts.append(f"The reproducer is of the layer before {listed(list(reproducer.left_out))}.")
    if replay.differences:
        texts.append(
            f"The replay differs from the layer recorded on {_machine(reproducer)}: {replay.differences}."
        )
    return texts


def _summary(replay: Replay) -> list[SummaryRow]:
    return [("Recorded", replay.origin), ("Replay", replay.verdict)]


def _report(replay: Replay) -> dict[str, Any]:
    reproducer = replay.reproducer
    recorded, now = (one._asdict() for one in (reproducer.outcome, replay.outcome))
    recorded |= {"adapter": reproducer.adapter, "version": reproducer.version}
    return {"replay": {"matches": not replay.differences, "recorded": recorded, "now": now}}


def _state(outcome: toolkit.Outcome) -> str:
    return _STATES[outcome.state] + (
        f" ({outcome.fallback})" if outcome.state == "cpu" and outcome.fallback else ""
    )


def _machine(reproducer: Reproducer) -> str:
    if (adapter := reproducer.adapter) is None:
        return "the CPU"
    return f"{adapter['name']} ({', '.join(filter(None, (adapter['backend'], adapter['driver'])))})"


REPLAY = Step(
    name="replay",
    label="Comparing with the record",
    run=_judged,
    inputs=_inputs,
    lane="listing",
    warnings=_warnings,
    report=_report,
    summary=_summary,
)
