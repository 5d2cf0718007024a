"""What is said about pieces that fit no sheet."""

from app.kit.sheets import Sheets
from gpu_pipeline import Assembly, CancelToken, LayerStack, Mesh


def misfit_message(
    sheets: Sheets, stack: LayerStack, model: Mesh | Assembly | None, cancel: CancelToken | None = None
) -> str:
    """Names them, and the scale at which all fit. That scale is tried by slicing `model`, which takes time."""
    raise NotImplementedError
