"""Arrays in, layers out. The names in `__all__` are the whole public interface."""

from gpu_pipeline import toolkit as toolkit
from gpu_pipeline.model.control import CancelToken, Progress
from gpu_pipeline.model.errors import CancelledError, InputError, LayerscopeError
from gpu_pipeline.model.findings import Fallback, Nesting, Places, StairComparison, Stairs, Timing
from gpu_pipeline.model.masks import Mask, Screen
from gpu_pipeline.model.mesh import Assembly, Mesh
from gpu_pipeline.model.polygon import Polygon
from gpu_pipeline.model.reproducer import Reproducer
from gpu_pipeline.model.settings import Settings
from gpu_pipeline.model.stack import Layer, LayerStack
from gpu_pipeline.model.surplus import Surplus
from gpu_pipeline.model.trace import Trace
from gpu_pipeline.runtime.adapters import Adapter, adapters
from gpu_pipeline.slicer import Slicer

__all__ = [
    "Adapter",
    "Assembly",
    "CancelToken",
    "CancelledError",
    "Fallback",
    "InputError",
    "Layer",
    "LayerStack",
    "LayerscopeError",
    "Mask",
    "Mesh",
    "Nesting",
    "Places",
    "Polygon",
    "Progress",
    "Reproducer",
    "Screen",
    "Settings",
    "Slicer",
    "StairComparison",
    "Stairs",
    "Surplus",
    "Timing",
    "Trace",
    "adapters",
]
