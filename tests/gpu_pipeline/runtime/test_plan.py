from dataclasses import replace

import numpy as np
import pytest

from gpu_pipeline.runtime.errors import PlanError
from gpu_pipeline.runtime.plan import PORTABLE_LIMITS, Array, Kernel, check_plan
from gpu_pipeline.runtime.recording import Recording
from gpu_pipeline.runtime.wgsl import WgslSource
from tests.gpu_pipeline.runtime.plans import ITEMS, NUMBER, SIZES, TOTAL
from tests.shapes import box

COUNT = ("item_count", TOTAL)


@pytest.mark.parametrize(
    ("reads", "writes", "problem"),
    [
        ([COUNT], [], "items is planned 0 times"),
        ([COUNT], [ITEMS, ITEMS], "items is planned 2 times"),
        ([COUNT, SIZES], [ITEMS], "sizes is planned but not in the shader"),
        ([COUNT, ITEMS], [], "items is read_write in the shader but read in the plan"),
        ([COUNT], [Array("items", np.dtype("<u8"), TOTAL)], "items has elements of 4 bytes .* but 8"),
    ],
)
def test_a_wrong_plan_is_refused_before_dispatch_by_kernel_and_binding(runner, reads, writes, problem):
    recording = Recording()
    recording.set_count(TOTAL, 1)
    recording.run("number", replace(NUMBER, reads=reads, writes=writes))
    with pytest.raises(PlanError, match=rf"number\.wgsl: binding {problem}"):
        runner.run(recording)


def storage(number, name, access="read"):
    return f"@group(0) @binding({number}) var<storage, {access}> {name}: array<u32>;\n"


NINE = [Array(f"input{number}", ITEMS.dtype, TOTAL) for number in range(9)]


@pytest.mark.parametrize(
    ("declarations", "threads", "reads", "writes", "problem"),
    [
        (storage(0, "items") + storage(0, "sizes"), 256, [ITEMS, SIZES], [], "items shares its number"),
        (
            storage(0, "before") + storage(1, "items", "read_write"),
            256,
            [("before", ITEMS)],
            [ITEMS],
            "items writes a buffer that is bound twice",
        ),
        ("", 64, [], [], "64 threads"),
        ("".join(storage(n, one.name) for n, one in enumerate(NINE)), 256, NINE, [], "9 for max-storage"),
        ("var<workgroup> sums: array<u32, 4097>;", 256, [], [], "16388 for max-compute-workgroup-storage"),
    ],
)
def test_a_shader_that_webgpu_would_not_run_is_refused(
    tmp_path, declarations, threads, reads, writes, problem
):
    path = tmp_path / "faulty.wgsl"
    path.write_text(f"{declarations}\n@compute @workgroup_size({threads})\nfn main() {{}}\n")
    with pytest.raises(PlanError, match=rf"faulty\.wgsl: .*{problem}"):
        check_plan(Kernel(str(path), TOTAL, reads, writes), WgslSource([str(path)]), PORTABLE_LIMITS)


def test_no_fallback_hides_a_wrong_plan(slicer, monkeypatch):
    record = Recording.run
    monkeypatch.setattr(
        Recording, "run", lambda self, stage, *_: record(self, stage, replace(NUMBER, writes=[]))
    )
    with pytest.raises(PlanError, match="binding items"):
        slicer.slice(box((0, 0, 0), (1, 1, 1)))


def test_records_are_laid_out_by_wgsls_rules(tmp_path):
    path = tmp_path / "records.wgsl"
    path.write_text(
        "struct Inner { a: u32, point: vec2i, b: atomic<i32>, }\n"
        "struct Outer { c: u32, // d: u32,\n inner: Inner, @size(12) e: u32, }\n"
    )
    inner, outer = map(WgslSource([str(path)]).dtype, ("Inner", "Outer"))
    assert ([inner.fields[name][1] for name in inner.names], inner.itemsize) == ([0, 8, 16], 24)
    assert ([outer.fields[name][1] for name in outer.names], outer.itemsize) == ([0, 8, 32], 48)
