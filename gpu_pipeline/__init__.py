"""Arrays in, layers out. The names exported here are the whole public interface."""

from gpu_pipeline.control import CancelToken, Progress
from gpu_pipeline.errors import CancelledError, InputError, LayerscopeError
from gpu_pipeline.findings import Fallback, Nesting, Timing
from gpu_pipeline.layer import Layer, Polygon
from gpu_pipeline.mesh import Assembly, Mesh
from gpu_pipeline.runtime.adapters import Adapter, adapters
from gpu_pipeline.settings import Settings
from gpu_pipeline.slicer import Slicer
from gpu_pipeline.stack import LayerStack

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
    "Mesh",
    "Nesting",
    "Polygon",
    "Progress",
    "Settings",
    "Slicer",
    "Timing",
    "adapters",
]
