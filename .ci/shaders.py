"""Writes each shader into a folder, as wgpu is given it. Fails if a line of a .wgsl file is in none of them.

python .ci/shaders.py FOLDER [kernels]
"""

import gc
import importlib
import pkgutil
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from unittest.mock import patch

import pytest
from wgpu.backends.wgpu_native import GPUDevice

import gpu_pipeline
from gpu_pipeline.runtime.plan import Kernel
from gpu_pipeline.runtime.wgsl import WgslSource
from gpu_pipeline.stages import nesting

_NOT_FOR_THE_COMPILER = re.compile(r"^#include|#for_each|^\$\$|\{\$|\{\{")


def main(folder: Path, *, with_viewer: bool) -> None:
    shaders = kernels()
    require_every_line("gpu_pipeline", shaders.values())
    if with_viewer:
        shaders |= viewer_shaders()
        require_every_line("viewer", shaders.values())
    folder.mkdir(parents=True)
    for name, code in shaders.items():
        (folder / f"{name}.wgsl").write_text(narrowed(code) if name.endswith(".int64") else code, "utf-8")


def kernels() -> dict[str, str]:
    for module in pkgutil.walk_packages(gpu_pipeline.__path__, "gpu_pipeline."):
        importlib.import_module(module.name)
    # All the others are made on import.
    made_on_demand = [nesting.merge(0)]
    shaders = {}
    for sources in {one.sources for one in [*gc.get_objects(), *made_on_demand] if type(one) is Kernel}:
        name = "+".join(sources).replace(".wgsl", "").replace("/", ".")
        shaders[name] = WgslSource(sources).code
        if (native := WgslSource(sources, native_int64=True).code) != shaders[name]:
            shaders[f"{name}.int64"] = native
    print(f"{sum(not name.endswith('.int64') for name in shaders)} kernels, in {len(shaders)} variants")
    return shaders


def narrowed(code: str) -> str:
    """64-bit integers are wgpu's addition to WGSL. With 32 bits in their place, Tint can read the rest."""
    return re.sub(r"\b([iu])64\b", r"\g<1>32", code).replace("product >> 32u", "product >> 31u")


def viewer_shaders() -> dict[str, str]:
    """pygfx fills in its templates only when it draws, so these are what the viewer's tests compile."""
    create = GPUDevice.create_shader_module
    with patch.object(GPUDevice, "create_shader_module", autospec=True, side_effect=create) as spy:
        if pytest.main(["--quiet", "--numprocesses=0", "tests/viewer"]):
            sys.exit("The viewer's tests failed.")
    # Ours are told from pygfx's own by the first line of each file.
    openings = [path.read_text("utf-8").partition("\n")[0] for path in Path("viewer").rglob("*.wgsl")]
    codes = dict.fromkeys(call.kwargs["code"] for call in spy.call_args_list)
    ours = [code for code in codes if any(opening in code for opening in openings)]
    print(f"{len(ours)} shaders of the viewer")
    return {f"viewer.{number}": code for number, code in enumerate(ours)}


def require_every_line(package: str, shaders: Iterable[str]) -> None:
    """So that no kernel, and no branch of a template, escapes the check."""
    collected = {_bare(line) for code in shaders for line in code.splitlines()}
    missing = [
        f"{path}:{number}: in no shader: {line}"
        for path in sorted(Path(package).rglob("*.wgsl"))
        for number, line in enumerate(map(_bare, path.read_text("utf-8").splitlines()), 1)
        if line not in collected and not _NOT_FOR_THE_COMPILER.search(line)
    ]
    if missing:
        sys.exit("\n".join(missing))


def _bare(line: str) -> str:
    """pygfx keeps an assignment to an unused varying as a comment."""
    return line.replace("// unused: ", "").partition("//")[0].strip()


if __name__ == "__main__":
    main(Path(sys.argv[1]), with_viewer=sys.argv[2:] != ["kernels"])
