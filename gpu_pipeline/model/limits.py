"""Sizes past which input is refused, before the memory is taken."""

from decimal import Decimal

from gpu_pipeline.model.errors import InputError

MAX_TRIANGLES = 50_000_000
MAX_LAYERS = 100_000
MAX_SEGMENTS = 400_000_000


def require_within(count: float, limit: int, what: str) -> None:
    if count > limit:
        shown = f"{count:,.0f}" if count < 1e15 else f"{Decimal(count):.3g}"
        raise InputError(f"{shown} {what} is past the limit of {limit:,} {what}.")
