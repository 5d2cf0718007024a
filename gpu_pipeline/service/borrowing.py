"""Slices and compares for a caller who has a stack, but not the slicer that made it."""

from collections.abc import Callable
from functools import partial

from gpu_pipeline.batching.call import Call
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.model.mesh import Mesh
from gpu_pipeline.model.plate import Plate
from gpu_pipeline.model.settings import Settings
from gpu_pipeline.model.stack import LayerStack
from gpu_pipeline.model.surplus import Surplus
from gpu_pipeline.operations.memo import Memo
from gpu_pipeline.operations.model_cut import ModelCut, Placements
from gpu_pipeline.service.comparing import surpluses
from gpu_pipeline.service.stack_making import StackMaker


def borrowed_slicer(stack: LayerStack, cancel: CancelToken) -> Callable[[Mesh, Settings], LayerStack]:
    """Slices on that slicer's device while it is open, and otherwise on the CPU. Its cache is left alone."""
    placements: Placements = {}

    def sliced(mesh: Mesh, settings: Settings) -> LayerStack:
        nonlocal placements
        call = Call("slice", settings, None, cancel)
        cut = ModelCut(Plate.of([(mesh, {})], settings), placements, call)
        placements = cut.placements
        work = partial(StackMaker(call, None, Memo(0)).from_cut, cut)
        return work() if call.engine == "cpu" else stack._run_on_slicer(call, work)

    return sliced


def borrowed_surpluses(
    stack: LayerStack, other: LayerStack, tolerance: float, cancel: CancelToken
) -> tuple[Surplus, Surplus]:
    """`Slicer.surpluses` on the first's slicer, by the engine that made the other."""
    call = Call("compare", other.settings, None, cancel)
    work = partial(surpluses, StackMaker(call, None, Memo(0)), stack, other, tolerance)
    return work() if call.engine == "cpu" else stack._run_on_slicer(call, work)
