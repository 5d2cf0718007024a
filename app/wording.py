"""Counts, units, layers and advice, as they are put in messages."""

import sys
from collections.abc import Iterable
from itertools import groupby

from gpu_pipeline import LayerStack, Stairs, toolkit

UNIT_NAMES = {"in": "inches", "m": "metres"}
_MOST_RUNS = 5


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def millilitres(cubic_mm: float) -> str:
    return f"{cubic_mm / 1000:,.1f} ml" if cubic_mm >= 1000 else f"{cubic_mm / 1000:.2g} ml"


def cubic_millimetres(volume: float) -> str:
    return f"{volume:,.2f} mm³" if volume >= 0.1 else f"{volume:.2g} mm³"


def duration_text(seconds: float) -> str:
    hours, minutes = divmod(max(1, round(seconds / 60)), 60)
    return f"{f'{hours} h ' if hours else ''}{minutes} min"


def place_text(point: Iterable[float]) -> str:
    # Adding zero turns -0.0 into 0.0.
    return f"({', '.join(f'{round(float(value), 2) + 0:g}' for value in point)})"


def listed(items: list[str]) -> str:
    return " and ".join([", ".join(items[:-1]), items[-1]] if len(items) > 1 else items)


def layer_span(first: int, last: int) -> str:
    return f"layer {first + 1}" if first == last else f"layers {first + 1}–{last + 1}"


def named_layers(indices: Iterable[int]) -> str:
    """Rising indices as people count them, such as "layers 1-4, 9"."""
    return named_numbers("layer", (index + 1 for index in indices))


def named_numbers(noun: str, rising: Iterable[int]) -> str:
    runs = [
        [number for _, number in run] for _, run in groupby(enumerate(rising), lambda pair: pair[1] - pair[0])
    ]
    shown = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:_MOST_RUNS])
    hidden = sum(map(len, runs[_MOST_RUNS:]))
    plural = "" if sum(map(len, runs)) == 1 else "s"
    return f"{noun}{plural} {shown}" + (f" and {hidden:,} more" if hidden else "")


_LINUX = """\
Install the Vulkan driver for your GPU. On Debian and Ubuntu:
  sudo apt-get install mesa-vulkan-drivers
That covers AMD and Intel, and adds a software adapter. NVIDIA's own driver includes Vulkan."""
_OTHERS = {
    "win32": "Install the current driver from the maker of your GPU. It must offer DirectX 12 or Vulkan.",
    "darwin": "Layerscope needs Metal, which comes with macOS but is missing in some virtual machines.",
}

ADAPTER_ADVICE = _OTHERS.get(sys.platform, _LINUX)


def range_text(one: toolkit.HeightRange) -> str:
    return f"{one[2]:g} mm from {one[0]:g} to {one[1]:g} mm"


def thickness_text(thinnest: float, thickest: float) -> str:
    return " to ".join(dict.fromkeys(f"{one:.4g}" for one in (thinnest, thickest))) + " mm"


def stair_rows(stack: LayerStack) -> dict[str, Stairs]:
    """The stair steps of the stack, and of even layers to compare with. Empty if the stack is even."""
    if (stairs := stack.stairs) is None:
        return {}
    rows = {"Adaptive" if stack.settings.adaptive else "These": stairs.own}
    for even in filter(None, (stairs.even, stairs.fine)):
        rows[f"Even {even.layer_height:g} mm"] = even
    return rows


def stairs_text(stairs: Stairs) -> str:
    return f"{counted(stairs.layers, 'layer')}, worst step {stairs.worst_step:.3g} mm"
