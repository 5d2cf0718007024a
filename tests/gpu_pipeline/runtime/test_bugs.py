"""Our own mistakes raise. No fallback may hide one behind a story of a lost device."""

import pytest

from gpu_pipeline.runtime import wgsl
from gpu_pipeline.runtime.errors import PlanError
from gpu_pipeline.runtime.recording import Recording
from tests.gpu_pipeline.expectations import made_by
from tests.gpu_pipeline.internals import tuned_slicer
from tests.shapes import box

CUBE = box((0, 0, 0), (2, 2, 2))


@pytest.mark.parametrize(
    "mistake",
    ["fn broken( {", "fn broken() -> u32 { return 1.5; } // the device is lost, and out of memory"],
    ids=["syntax", "a type, on a line that reads like trouble with the device"],
)
def test_a_shader_that_does_not_compile(monkeypatch, mistake):
    read = wgsl._read
    monkeypatch.setattr(
        wgsl, "_read", lambda path: read(path) + (mistake if path.endswith("stamp.wgsl") else "")
    )
    with tuned_slicer() as slicer, pytest.raises(PlanError, match=r"stamp\.wgsl does not compile"):
        slicer.slice(CUBE)


def test_a_command_that_webgpu_refuses(slicer, monkeypatch):
    download = Recording.download
    with monkeypatch.context() as patch:
        patch.setattr(
            Recording, "download", lambda self, source, most, **more: download(self, source, 1 << 16)
        )
        with pytest.raises(PlanError, match="refused a command"):
            slicer.slice(CUBE)
    assert made_by("gpu", slicer.slice(CUBE)).volume == pytest.approx(8)
