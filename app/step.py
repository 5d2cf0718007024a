"""What a step of a job is. Each feature describes its own, and `app.job.steps` lists them in order."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from app.plate.assembling import Assembled, Assembler
from app.plate.export_options import ExportOptions
from app.plate.project import SavedProject
from app.problems import Located
from gpu_pipeline import Assembly, CancelToken, LayerStack, Mesh, Progress, Slicer

if TYPE_CHECKING:
    from viewer.scene import Lines

Value = TypeVar("Value")
SummaryRow = tuple[str, str]
"""A label and its text."""
Lane = Literal["engine", "mesh", "listing", "kit"]


@dataclass(frozen=True)
class Output:
    """What a job is to write. Its options have the kit that is to be made for that."""

    options: ExportOptions = field(default_factory=ExportOptions)
    is_written: bool = False
    is_on_screen: bool = False
    """Whether the layers become masks of the printer's screen."""
    is_printer_file: bool = False


@dataclass(frozen=True)
class Context:
    """What a step works with. None of it may change the step's value."""

    slicer: Slicer
    assembler: Assembler
    progress: Progress | None
    cancel: CancelToken
    earlier: Any = None
    """The step's last value, for other inputs, if it asks for that. Parts of it may be reused."""


@dataclass(frozen=True, eq=False)
class Sliced:
    """The value of the step "slice", on which all others build."""

    assembled: Assembled
    stack: LayerStack
    own_settings: tuple[Mapping[str, Any], ...]
    """For each group of parts that was sliced by itself, the settings that it had of its own."""

    @property
    def solid(self) -> Mesh | Assembly:
        return self.assembled.solid

    def uses(self, setting: str) -> bool:
        """Whether it is switched on for any part."""
        return any(own.get(setting, getattr(self.stack.settings, setting)) for own in self.own_settings)


@dataclass(frozen=True, eq=False, kw_only=True)
class Step(Generic[Value]):
    """A step runs again only when its inputs, or the values that it needs, have changed."""

    name: str
    label: str
    """Shown while it runs."""
    run: Callable[..., Value]
    """Takes a `Context`, the inputs, and the value of each step in `needs`, or None for one that is off."""
    inputs: Callable[[SavedProject, Output], object] = lambda project, output: ()
    """All that it reads of the job, as something that `==` compares. None switches the step off."""
    needs: tuple[str, ...] = ("slice",)
    """Names of earlier steps."""
    lane: Lane | None = "engine"
    """The window's worker that runs it after each edit. With None, it waits until a file is written."""
    reuses_earlier: bool = False
    is_for_report: bool = False
    """Whether a job that is run to its end leaves it out until the report is asked for."""
    problems: Callable[[Value], Located] | None = None
    warnings: Callable[[Value], Sequence[str]] | None = None
    report: Callable[[Value], Mapping[str, Any]] | None = None
    """Its fields of the JSON report."""
    summary: Callable[[Value], Sequence[SummaryRow]] | None = None
    overlay: Callable[[Value], Lines] | None = None
    """What the window's views draw for it."""
