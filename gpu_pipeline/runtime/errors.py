"""What can go wrong in the runtime."""


class DeviceError(Exception):
    """The device cannot do this work and must not be used again. The message is for users."""


class NoMemoryError(DeviceError):
    """The device's memory ran out."""


class UnfitError(Exception):
    """There is no device that the work fits on, though none has failed. The message is for users."""


class TooLargeError(Exception):
    """A recording needs more memory than the budget or a binding allows. The device is unharmed."""

    def __init__(self, needed: int | None = None, allowed: int | None = None) -> None:
        """In bytes, where memory is the cause."""
        super().__init__(needed, allowed)
        self.needed, self.allowed = needed, allowed


class PlanError(Exception):
    """A kernel does not compile, or breaks its plan or WebGPU's rules: a bug, so nothing falls back."""


class CorruptError(Exception):
    """Counts disagree, so nothing that the recording made can be trusted. The device may be used again."""
