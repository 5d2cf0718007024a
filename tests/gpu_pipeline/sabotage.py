"""Spoils one word on the device in the middle of a recording, as faulty hardware or a driver might."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from gpu_pipeline.runtime.plan import COUNTS, EXTENT, AllExtents, Array, Kernel, Parameters

_FOLDER = TemporaryDirectory()
_EXTENTS = AllExtents()
_FIELDS = ("index", "word", "factor", "addend")
_FAULT = Parameters("fault", np.dtype([(name, "<u4") for name in _FIELDS]))
# Each makes a word into `word * factor + addend`.
CHANGES = {"one more": (1, 1), "one less": (1, 0xFFFFFFFF), "zero": (0, 0), "huge": (0, 0x7FFFFFF0)}


@dataclass(frozen=True)
class Site:
    """A place in the commands of a recording, and a word of an element of a buffer."""

    position: int
    resource: Array | AllExtents
    index: int
    word: int

    def spoil(self, recording, change):
        values = (self.index, self.word, *CHANGES[change])
        recording.set_parameters(_FAULT, **dict(zip(_FIELDS, values, strict=True)))
        stage, _ = recording.commands[self.position - 1]
        recording.commands.insert(self.position, (stage, _kernel(self.resource)))

    def __str__(self):
        return f"{self.resource.name}[{self.index}] word {self.word} before command {self.position}"


def needed(kernels):
    """Those that no small input can do without. A scan by one workgroup reads no sums of others."""
    return [one for one in kernels if one.path != "runtime/scan_reduce.wgsl"]


def count_sites(recording, index):
    """What each scan is given, what it makes of that, and the total that it publishes."""
    for position, (_, kernel) in enumerate(recording.commands):
        if getattr(kernel, "path", None) != "runtime/scan_apply.wgsl":
            continue
        reach = int(getattr(recording.commands[position - 1][1], "path", None) == "runtime/scan_reduce.wgsl")
        array = kernel.resources["items"]
        for word in range(array.dtype.itemsize // 4):
            yield Site(position - reach, array, index, word)
            yield Site(position + 1, array, index, word)
        total = COUNTS[kernel.resources["route"].fixed["total_slot"]]
        yield Site(position + 1, _EXTENTS, total.slot, word_of(EXTENT, "count"))


def last_write(recording, name, index, field=None):
    """The site just after the last kernel that writes the named array, if any does."""
    for position, (_, command) in reversed(list(enumerate(recording.commands, 1))):
        for _, array in getattr(command, "writes", ()):
            if array.name == name:
                return Site(position, array, index, word_of(array.dtype, field) if field else 0)
    return None


def word_of(dtype, field):
    return dtype.fields[field][1] // 4


@cache
def _kernel(resource):
    words = range(resource.dtype.itemsize // 4)
    fields = "".join(f"w{word}: u32, " for word in words)
    cases = "".join(f"case {word}u: {{ (*item).w{word} = spoilt((*item).w{word}); }}\n" for word in words)
    path = Path(_FOLDER.name, f"spoil_{len(words)}.wgsl")
    path.write_text(f"""
        struct Fault {{ index: u32, word: u32, factor: u32, addend: u32, }}
        struct Item {{ {fields} }}
        @group(0) @binding(0) var<uniform> fault: Fault;
        @group(0) @binding(1) var<storage, read_write> items: array<Item>;
        fn spoilt(word: u32) -> u32 {{ return word * fault.factor + fault.addend; }}
        @compute @workgroup_size(1)
        fn main() {{
            let item = &items[fault.index];
            switch fault.word {{ {cases} default: {{}} }}
        }}
    """)
    return Kernel(str(path), None, [_FAULT], [("items", resource)])
