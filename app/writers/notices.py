"""Warnings about an export: files that earlier ones left in its folder, and layers of uneven thickness."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import groupby
from pathlib import Path

from app.wording import counted, listed, thickness_text
from app.writers.content import Content
from app.writers.formats import FORMATS
from gpu_pipeline import toolkit

PAGE = "assembly.html"

_EXTENSIONS = {one.extension for one in FORMATS.values() if one.always_per_layer or one.is_for_cutter}
_NUMBERED = re.compile(r"(sheet|layer)-([0-9]+)(\.\w+)")
_MOST_RUNS = 12
# Why these formats suit only even layers. The others record each layer's top or thickness.
_LIMITS = {
    "png": "a printer takes masks for layers of one thickness",
    "svg": "a cutter takes outlines for sheets of one thickness",
    "dxf": "DXF does not say which has which",
}


def leftover_warnings(folder: Path, written: Collection[Path]) -> Iterator[str]:
    """Names the files of earlier exports in any format. They could pass for this model's, but are kept."""
    ours = {path.name for path in written}
    series: defaultdict[tuple[str, str, int], list[tuple[int, str]]] = defaultdict(list)
    for path in folder.glob("*-*.*"):
        if (match := _NUMBERED.fullmatch(path.name)) and match[3] in _EXTENSIONS and path.name not in ours:
            series[match[1], match[3], len(match[2])].append((int(match[2]), path.name))
    runs = [[PAGE]] if PAGE not in ours and (folder / PAGE).exists() else []
    for _, files in sorted(series.items()):
        for _, run in groupby(enumerate(sorted(files)), lambda pair: pair[1][0] - pair[0]):
            runs.append([name for _, (_, name) in run])
    if not runs:
        return
    names = [
        name for run in runs[:_MOST_RUNS] for name in (run if len(run) <= 3 else [f"{run[0]} to {run[-1]}"])
    ]
    if more := sum(map(len, runs[_MOST_RUNS:])):
        names.append(f"{more:,} more")
    count = counted(sum(map(len, runs)), "file")
    yield f"{folder} also holds {count} from an earlier export, left in place: {listed(names)}."


def thickness_warnings(content: Content, format_key: str) -> Iterator[str]:
    thicknesses = content.stack.thicknesses[content.indices.start : content.indices.stop]
    thinnest, thickest = thicknesses.min(), thicknesses.max()
    if format_key in _LIMITS and toolkit.is_uneven(content.stack.settings) and thickest - thinnest > 1e-6:
        yield (
            f"The layers are {thickness_text(thinnest, thickest)} thick, but {_LIMITS[format_key]}. "
            "A CSV export lists the thickness of each."
        )
