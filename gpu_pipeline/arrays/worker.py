"""The program of a worker process: reads a function and its arguments, writes the result, and so on.

It is run by its path, with only the standard library in reach. Any error ends it, and the parent then does
the task itself.
"""

import os
import pickle
import signal
import sys
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

_PR_SET_PDEATHSIG = 1


def _serve(module: str, *folders: str) -> None:
    """`folders` are those in which the parent found the packages, first that of `module`."""
    if sys.platform == "linux":
        import ctypes

        # Elsewhere, an orphan ends when it finds its pipes closed, which is after its present task.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    tasks, results = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sys.path += folders[1:]
    # The package's own __init__ is not run, since it imports the whole engine and wgpu.
    spec = PathFinder.find_spec(module.partition(".")[0], folders[:1])
    assert spec is not None
    sys.modules[spec.name] = module_from_spec(spec)
    import_module(module)
    result = None
    while True:
        pickle.dump(result, results, pickle.HIGHEST_PROTOCOL)
        results.flush()
        work, arguments = pickle.load(tasks)
        result = work(*arguments)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
