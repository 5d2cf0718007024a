"""The program of a worker process: reads a function and its arguments, writes the result, and so on.

It is run by its path, with only the standard library in reach. Any error ends it, and the parent then does
the task itself.
"""

import ctypes
import os
import pickle
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from itertools import count

_PR_SET_PDEATHSIG = 1


def _serve(package: str, *folders: str) -> None:
    """`folders` are those in which the parent found the package, and then the libraries."""
    if sys.platform == "linux":
        # Elsewhere, an orphan ends when it finds its pipes closed, which is after its present task.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    tasks, results = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sys.path += folders[1:]
    # The package's own __init__ is not run, since it imports the whole engine and wgpu.
    spec = PathFinder.find_spec(package, folders[:1])
    assert spec is not None
    sys.modules[package] = module_from_spec(spec)
    for number in count():
        work, arguments = pickle.load(tasks)
        with nullcontext() if number else _on_one_core():
            pickle.dump(work(*arguments), results, pickle.HIGHEST_PROTOCOL)
        results.flush()


@contextmanager
def _on_one_core() -> Iterator[None]:
    """A library that is first used meanwhile starts no threads, which would spin on other workers' cores.

    manifold3d has no setting for that, and macOS has no affinity.
    """
    if sys.platform == "linux":
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, [cores[os.getpid() % len(cores)]])
        yield
        os.sched_setaffinity(0, cores)
    elif sys.platform == "win32":
        kernel, own, mask = ctypes.windll.kernel32, ctypes.c_void_p(-1), ctypes.c_size_t()
        kernel.GetProcessAffinityMask(own, ctypes.byref(mask), ctypes.byref(ctypes.c_size_t()))
        kernel.SetProcessAffinityMask(own, ctypes.c_size_t(mask.value & -mask.value))
        yield
        kernel.SetProcessAffinityMask(own, mask)
    else:
        yield


if __name__ == "__main__":
    _serve(*sys.argv[1:])
