"""A profile by the wall clock, which unlike cProfile's shows the waits for the device and for threads."""

import sys
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable
from pathlib import Path

_INTERVAL_SECONDS = 0.001
_LEAST_SHARE = 0.01


def print_profile(work: Callable[[], object]) -> None:
    """The calling thread's milliseconds, as a tree of calls."""
    thread, done, depth = threading.get_ident(), threading.Event(), len(traceback.extract_stack())
    spent: Counter[tuple[str, ...]] = Counter()

    def sample() -> None:
        last = time.perf_counter()
        while not done.wait(_INTERVAL_SECONDS):
            codes = [frame.f_code for frame, _ in traceback.walk_stack(sys._current_frames()[thread])]
            path = tuple(f"{Path(code.co_filename).stem}.{code.co_name}" for code in reversed(codes))[depth:]
            microseconds = round(1e6 * (time.perf_counter() - last))
            last += microseconds / 1e6
            spent.update({path[:length]: microseconds for length in range(len(path) + 1)})

    sampler, usual = threading.Thread(target=sample), sys.getswitchinterval()
    sys.setswitchinterval(_INTERVAL_SECONDS / 2)
    sampler.start()
    try:
        work()
    finally:
        done.set()
        sampler.join()
        sys.setswitchinterval(usual)
    shown = {path: spent[path] for path in sorted(spent) if path and spent[path] >= _LEAST_SHARE * spent[()]}
    calls: list[tuple[str, ...]] = []
    for path, microseconds in shown.items():
        calls.append(path)
        # Calls that only pass their time on share a line.
        if not any(one[:-1] == path and 1.05 * own > microseconds for one, own in shown.items()):
            names = dict.fromkeys(one[-1] for one in (*calls[:2], calls[-1]))
            print(f"{spent[calls[0]] / 1000:8.1f} {' ' * len(calls[0])}{' > '.join(names)}")
            calls.clear()
