"""What a row of the settings table can say about its setting."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

Section = Literal["slicing", "engine", "checks", "model"]


@dataclass(frozen=True, kw_only=True)
class Setting:
    label: str
    help: str
    """One phrase for both `--help` and the tooltip."""
    section: Section | None = "slicing"
    """Where the window has it: under a heading, with the checks, or with each model."""
    uneven: bool = False
    """Whether the setting is about uneven layers. The window keeps those together in a fold."""
    resin: bool = False
    """Whether the window has it with the resin printer."""
    remembered: bool = True
    """Whether the window keeps it for the next run."""
    reminder: Callable[[Any], str | None] | None = None
    """The top of the window's warning for a value other than the default."""


@dataclass(frozen=True, kw_only=True)
class Number(Setting):
    unit: str = "mm"
    sign: Literal["positive", "not negative", "any"] = "positive"
    below: float | None = None
    """An upper bound, which is itself refused."""
    step: float = 0.05
    """How far one click on an arrow of its spin box changes the value."""
    decimals: int = 6
    if_none: str | None = None
    """What None means, for a number that may be left out."""

    @property
    def none_word(self) -> str | None:
        """What is typed for None, where 0 is a value of its own and cannot stand for it."""
        return self.if_none.lower() if self.if_none and self.sign != "positive" else None


@dataclass(frozen=True, kw_only=True)
class Choice(Setting):
    choices: Mapping[str, str]
    """Each value, and its label."""


@dataclass(frozen=True, kw_only=True)
class Switch(Setting):
    """Its flag switches it on, and the flag with --no- off."""


@dataclass(frozen=True, kw_only=True)
class AdapterName(Setting):
    """A choice of adapter. The choices are known only once the adapters have been listed."""
