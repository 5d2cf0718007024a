"""What can go wrong in the runtime."""


class DeviceError(Exception):
    """The device cannot do this work and must not be used again. The message is for users."""


class TooLargeError(Exception):
    """A recording needs more memory than the budget or a binding allows. The device is unharmed."""


class PlanError(Exception):
    """A kernel's plan disagrees with its shader or the limits. This is a bug, so nothing falls back."""


class CorruptError(Exception):
    """Counts disagree, so nothing that the recording made can be trusted. The device may be used again."""
