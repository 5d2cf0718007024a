"""What a job says of the supports that its slice has, and of those that it cannot have."""

from typing import Any, NamedTuple

from app.plate.part import Placed
from app.plate.project import SavedProject
from app.problems.unsupportable import about_unsupportable, unsupportable_problems
from app.step import Context, Sliced, Step, SummaryRow
from app.wording import counted, millilitres
from gpu_pipeline import InputError, LayerStack, toolkit

UNTRIED = "No supported print from Layerscope has been tried on a printer."
_LEFT_OUT = "The layers are made without the project's supports, which need a resin printer."


def require_printer(project: SavedProject, advice: str) -> None:
    """Refuses supports that the user asked for. Most of PrusaSlicer's projects have them unasked."""
    if project.printer is None and project.asks_for_supports:
        plate = project.plate_settings
        if toolkit.is_supported(plate) or plate.tips or any(map(_has_own, project.placed)):
            raise InputError(f"Supports need a resin printer. {advice}")


def _has_own(placed: Placed) -> bool:
    """Whether the part has supports that its file does not give it."""
    part, stored = placed.part, placed.source.own
    is_by_hand = any(action == "add" for *_, action in part.tips)
    return not part.negative and (is_by_hand or part.supports not in (None, "none", stored.supports))


def account_of(supports: toolkit.Supports) -> str:
    """The count of tips, and the resin that the supports take."""
    permanent = supports.permanent_tips
    inside = f", {permanent:,} of them permanent in the cavity" if permanent else ""
    resin = millilitres(supports.volume + supports.raft_volume) + " with the raft" * bool(
        supports.raft_volume
    )
    return f"{counted(len(supports.tips), 'tip')}{inside}; {resin}"


class Supported(NamedTuple):
    stack: LayerStack
    has_printer: bool

    def warnings(self) -> list[str]:
        return about_unsupportable(self.stack) if self.has_printer else [_LEFT_OUT]

    def summary(self) -> list[SummaryRow]:
        supports = self.stack.supports
        return [("Supports", account_of(supports)), ("", UNTRIED)] if supports else []

    def report(self) -> dict[str, Any]:
        if not (supports := self.stack.supports):
            return {}
        record = {
            "tips": len(supports.tips),
            "permanent_tips": supports.permanent_tips,
            "volume": round(supports.volume, 9),
            "raft_volume": round(supports.raft_volume, 9),
            "elevation": supports.elevation,
        }
        return {"supports": record}


def _gathered(_: Context, has_printer: bool, sliced: Sliced) -> Supported:
    return Supported(sliced.stack, has_printer)


SUPPORTS = Step(
    name="supports",
    label="Listing supports",
    run=_gathered,
    inputs=lambda project, output: project.printer is not None if project.asks_for_supports else None,
    lane="listing",
    problems=lambda supported: unsupportable_problems(supported.stack),
    warnings=Supported.warnings,
    summary=Supported.summary,
    report=Supported.report,
)
