"""`layerscope devices`."""

import sys
from collections.abc import Sequence

from app.cli.parsing import Parser
from gpu_pipeline import adapters

_LINUX_ADVICE = """\
Install the Vulkan driver for your GPU. On Debian and Ubuntu:
  sudo apt-get install mesa-vulkan-drivers
That covers AMD and Intel, and adds a software adapter. NVIDIA's own driver includes Vulkan."""
_ADVICE = {
    "win32": "Install the current driver from the maker of your GPU. It must offer DirectX 12 or Vulkan.",
    "darwin": "Layerscope needs Metal, which comes with macOS but is missing in some virtual machines.",
}


def run(arguments: Sequence[str]) -> int:
    Parser(prog="layerscope devices", description="Lists the graphics adapters.").parse_args(arguments)
    found = adapters()
    for adapter in found:
        default = ", default" if adapter is found[0] else ""
        print(f"{adapter.number}  {adapter.name}")
        print(f"   {adapter.kind}, {adapter.backend}{default}; {adapter.driver}")
    if not found:
        print("No adapter was found. Slices run on the CPU, and the window cannot draw.")
        print(_ADVICE.get(sys.platform, _LINUX_ADVICE))
    elif all(adapter.kind == "software" for adapter in found):
        print(
            "There is only a software adapter, which is slow. If this machine has a GPU, install its driver."
        )
    return 0
