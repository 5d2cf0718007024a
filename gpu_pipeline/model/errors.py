"""The errors that callers are meant to catch."""


class LayerscopeError(Exception):
    """Base of all errors whose message is fit to show to a user."""


class InputError(LayerscopeError, ValueError):
    """A mesh, file or setting that cannot be used. The message names the cause."""


class CancelledError(LayerscopeError):
    """The work stopped because its token was cancelled."""
