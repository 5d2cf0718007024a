"""Finds and chooses adapters."""

import threading
from dataclasses import dataclass
from functools import cache
from typing import Any

from gpu_pipeline.errors import InputError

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
    by_number = [adapter for adapter in found if str(adapter.number) == str(wanted)]
    by_name = [adapter for adapter in found if str(wanted).casefold() in str(adapter).casefold()]
    if not (matches := by_number or by_name):
        names = "; ".join(f"{adapter.number}: {adapter}" for adapter in found)
        raise InputError(f"No adapter matches {wanted!r}. This machine has {names}.")
    return matches[0]


def native_adapters() -> list[Any]:
    with _ENUMERATION:
        return _enumerate()


@cache
def _enumerate() -> list[Any]:
    import wgpu  # Slow to import, and the cpu engine does without it.

    usable = [one for one in wgpu.gpu.enumerate_adapters_sync() if one.info["backend_type"] in _BACKENDS]
    return sorted(usable, key=lambda one: list(_KINDS.values()).index(_kind(one.info)))


def _kind(info: Any) -> str:
    return _KINDS.get(info["adapter_type"], "other")
