"""What to install when there is no adapter."""

import sys

_LINUX = """\
Install the Vulkan driver for your GPU. On Debian and Ubuntu:
  sudo apt-get install mesa-vulkan-drivers
That covers AMD and Intel, and adds a software adapter. NVIDIA's own driver includes Vulkan."""
_OTHERS = {
    "win32": "Install the current driver from the maker of your GPU. It must offer DirectX 12 or Vulkan.",
    "darwin": "Layerscope needs Metal, which comes with macOS but is missing in some virtual machines.",
}

ADAPTER_ADVICE = _OTHERS.get(sys.platform, _LINUX)
