"""One progress bar for work that is done in several steps."""

from gpu_pipeline import Progress


def step_of(whole: Progress | None, number: int, count: int) -> Progress:
    """The progress of one of `count` equal steps, counted from 0."""

    def advance(fraction: float) -> None:
        if whole:
            whole((number + fraction) / count)

    return advance
