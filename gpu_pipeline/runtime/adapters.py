"""Finds and chooses adapters."""

import logging
import threading
from dataclasses import dataclass
from functools import cache
from typing import Any

from gpu_pipeline.model.errors import InputError
from gpu_pipeline.runtime.native import parse_type_names_quickly

_KINDS = {"DiscreteGPU": "discrete", "IntegratedGPU": "integrated", "Unknown": "other", "CPU": "software"}
# OpenGL is left out: its compute support varies too much to promise the same bytes.
_BACKENDS = ("Vulkan", "Metal", "D3D12")
_ENUMERATION = threading.Lock()


@dataclass(frozen=True)
class Adapter:
    number: int
    name: str
    kind: str
    """discrete, integrated, other or software."""
    backend: str
    driver: str

    def __str__(self) -> str:
        return f"{self.name} ({self.backend}{', software' if self.kind == 'software' else ''})"


def adapters() -> list[Adapter]:
    """The Vulkan, Metal and DirectX 12 adapters of this machine. The first is the default."""
    return [
        Adapter(number, info["device"], _kind(info), info["backend_type"], info["description"])
        for number, info in enumerate(native.info for native in native_adapters())
    ]


def choose_adapter(wanted: str | None) -> Adapter | None:
    """None when the machine has no adapter at all."""
    found = adapters()
    if wanted is None or not found:
        return next(iter(found), None)
    text = str(wanted).casefold()
    # One digit is a number, though nearly every name has it somewhere. More may name a model, as in 4090.
    is_number = text.isdecimal() and len(text) == 1
    matches = found[int(text) :][:1] if is_number else [one for one in found if text in str(one).casefold()]
    if not matches:
        names = "; ".join(f"{adapter.number}: {adapter}" for adapter in found)
        raise InputError(f"No adapter matches {wanted!r}. This machine has {names}.")
    return matches[0]


def native_adapters() -> list[Any]:
    with _ENUMERATION:
        return _enumerate()


def forget_adapters() -> None:
    """WebGPU lets an adapter go stale when a device of it is lost, so the next must come from a new one."""
    with _ENUMERATION:
        _enumerate.cache_clear()


@cache
def _enumerate() -> list[Any]:
    import wgpu  # Slow to import, and the cpu engine does without it.

    try:
        parse_type_names_quickly()
        found = wgpu.gpu.enumerate_adapters_sync()
    except (wgpu.GPUError, RuntimeError, OSError) as error:
        logging.getLogger(__name__).warning("The graphics adapters could not be listed: %s", error)
        return []
    usable = [one for one in found if one.info["backend_type"] in _BACKENDS]
    return sorted(usable, key=lambda one: list(_KINDS.values()).index(_kind(one.info)))


def _kind(info: Any) -> str:
    return _KINDS.get(info["adapter_type"], "other")
