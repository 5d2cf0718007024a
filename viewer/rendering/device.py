"""The one device that all views draw with, and what takes its place when it is lost."""

from typing import Any

import wgpu
from pygfx.renderers.wgpu.engine.utils import gpu_caches

from gpu_pipeline import LayerscopeError, toolkit

_GIVEN_UP = (
    "Nothing is drawn, since the GPU device was lost more than once.\n\n"
    "You can still save and export. Then update the GPU's driver, or restart the computer."
)


class NoAdapterError(LayerscopeError):
    """There is nothing to draw with."""


class _Devices:
    """After a lost device the views draw in software, and after another they draw nothing."""

    in_software = False
    at_all = True
    in_use: Any = None


def draw_in_software() -> None:
    """Use a software adapter, unless that is the usual one. Call it before the first view is made."""
    _Devices.in_software = True


def draw_nothing() -> None:
    _Devices.at_all = False


def is_lost() -> bool:
    return _Devices.in_use is not None and not toolkit.is_alive(_Devices.in_use)


def start() -> None:
    if not _Devices.at_all:
        raise LayerscopeError(_GIVEN_UP)
    if _Devices.in_software and _Devices.in_use is None:
        usual = wgpu.gpu.request_adapter_sync()
        software = [one for one in wgpu.gpu.enumerate_adapters_sync() if _is_usable_software(one.info)]
        if usual.info["adapter_type"] == "CPU" or not software:
            raise LayerscopeError(_GIVEN_UP)
        wgpu.preconfigure_default_device("Layerscope", adapter=software[0])
    _Devices.in_use = wgpu.get_default_device()
    # pygfx would keep its last 128 bind groups, and so the buffers of meshes that were closed long ago.
    gpu_caches.bindings.disable()


def _is_usable_software(info: Any) -> bool:
    return bool(info["adapter_type"] == "CPU" and info["backend_type"] != "OpenGL")
