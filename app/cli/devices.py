"""`layerscope devices`."""

from collections.abc import Sequence

from app.cli.parsing import Parser
from app.wording import ADAPTER_ADVICE
from gpu_pipeline import adapters


def run(arguments: Sequence[str]) -> int:
    Parser(prog="layerscope devices", description="Lists the graphics adapters.").parse_args(arguments)
    found = adapters()
    for adapter in found:
        default = ", default" if adapter is found[0] else ""
        print(f"{adapter.number}  {adapter.name}")
        print(f"   {adapter.kind}, {adapter.backend}{default}; {adapter.driver}")
    if not found:
        print("No adapter was found. Slices run on the CPU, and the window cannot draw.")
        print(ADAPTER_ADVICE)
    elif all(adapter.kind == "software" for adapter in found):
        print(
            "There is only a software adapter, which is slow. If this machine has a GPU, install its driver."
        )
    return 0
