"""Messages and progress. Both go to standard error, which leaves standard output to the result."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from app.supervision import link
from gpu_pipeline import Progress


def say(message: str) -> None:
    """Prints the message, unless an earlier run printed it before losing its device."""
    if message not in link.earlier.said:
        print(f"layerscope: {message}", file=sys.stderr)
        link.tell("said", message)


@contextmanager
def progress_bar(label: str) -> Iterator[Progress | None]:
    """Yields None unless standard error is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    with tqdm(desc=label, total=1.0, leave=False, miniters=0, bar_format="{l_bar}{bar}| {elapsed}") as bar:
        yield lambda fraction: bar.update(fraction - bar.n)
