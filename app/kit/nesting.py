"""From a kit to its sheets."""

from app.kit.options import KitOptions
from app.kit.parts import Kit
from app.kit.sheets import Sheets
from gpu_pipeline import CancelToken, Progress


def nest(
    kit: Kit,
    options: KitOptions | None = None,
    *,
    layers: range | None = None,
    progress: Progress | None = None,
    cancel: CancelToken | None = None,
) -> Sheets:
    """Only the sheet, margin and gap of `options` count, and the default is the kit's own.

    `layers` lays out only the pieces of those, with the numbers and holes that they have in the whole kit.
    """
    raise NotImplementedError
