"""Hands the end of a pipe to a child. Windows passes on handles, where other systems pass on descriptors."""

import os
import sys

if sys.platform == "win32":
    import msvcrt


def offered(descriptor: int) -> int:
    """The number by which the next child can take it."""
    os.set_inheritable(descriptor, True)
    if sys.platform == "win32":
        return msvcrt.get_osfhandle(descriptor)
    return descriptor


def taken(number: int) -> int:
    """A descriptor, which is not passed on any further."""
    if sys.platform == "win32":
        number = msvcrt.open_osfhandle(number, 0)
    os.set_inheritable(number, False)
    return number


def make_standard_error(descriptor: int) -> None:
    """For native code too."""
    os.dup2(descriptor, 2)
    os.close(descriptor)
    if sys.platform == "win32":
        import ctypes
        from subprocess import STD_ERROR_HANDLE

        # Rust asks Windows and not the C library, and dup2 tells Windows only in a console program.
        ctypes.windll.kernel32.SetStdHandle(STD_ERROR_HANDLE, ctypes.c_void_p(msvcrt.get_osfhandle(2)))
