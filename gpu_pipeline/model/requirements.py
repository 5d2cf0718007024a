"""Refuses a value that makes no sense, or a size that would exhaust memory, in words that name it."""

import math
from collections.abc import Collection
from decimal import Decimal
from numbers import Real

from gpu_pipeline.model.errors import InputError

MAX_TRIANGLES = 50_000_000
MAX_LAYERS = 100_000
MAX_SEGMENTS = 400_000_000


def require_finite(name: str, value: float) -> None:
    # A float is told far more quickly than a Real, and every edit of a part checks dozens.
    if not isinstance(value, (float, Real)) or not math.isfinite(value):
        raise InputError(f"The {spoken(name)} must be a finite number, not {value!r}.")


def require_positive(name: str, value: float) -> None:
    require_finite(name, value)
    if value <= 0:
        raise InputError(f"The {spoken(name)} must be greater than zero, not {value}.")


def require_not_negative(name: str, value: float) -> None:
    require_finite(name, value)
    if value < 0:
        raise InputError(f"The {spoken(name)} must not be negative, but is {value}.")


def require_choice(name: str, value: str, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"The {spoken(name)} must be one of {', '.join(choices)}, not {value!r}.")


def is_row(value: object, *sizes: int) -> bool:
    """Whether the value is an ordered collection with one of these lengths."""
    is_ordered = not isinstance(value, set | frozenset | dict)
    return isinstance(value, Collection) and is_ordered and len(value) in sizes


def spoken(name: str) -> str:
    return name.replace("_", " ")


def require_within(count: float, limit: int, what: str) -> None:
    if count > limit:
        shown = f"{count:,.0f}" if count < 1e15 else f"{Decimal(count):.3g}"
        raise InputError(f"{shown} {what} is past the limit of {limit:,} {what}.")
