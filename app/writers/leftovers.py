"""The files that earlier exports left in a folder. They could pass for this model's, but are not deleted."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import groupby
from pathlib import Path

from app.wording import counted, listed
from app.writers.formats import FORMATS

PAGE = "assembly.html"

_EXTENSIONS = {one.extension for one in FORMATS.values() if one.always_per_layer or one.is_for_cutter}
_NUMBERED = re.compile(r"(sheet|layer)-([0-9]+)(\.\w+)")
_MOST_RUNS = 12


def leftover_warnings(folder: Path, written: Collection[Path]) -> Iterator[str]:
    """Names all that an export of any format could have put there, and that this one did not write."""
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
