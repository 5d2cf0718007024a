from dataclasses import replace

from app.job.replaying import REPLAY
from app.projects.recovery import RecoveryCopy
from app.writers.reproducer import write_reproducer
from gpu_pipeline import CancelToken, Slicer
from tests.gpu_pipeline.remade import COARSE, TORN, bytes_of


def test_a_window_replays_it_under_its_own_settings(document, tmp_path):
    with Slicer() as slicer:
        stack = slicer.slice(TORN, replace(COARSE, engine="cpu", offset=0.5))
        write_reproducer(slicer.reproducer(stack, 2), tmp_path / "case.layercase")
    document.edit.change_settings(fill="negative")
    document.load(tmp_path / "case.layercase")
    assert (bytes_of(document.result.stack[0]), document.notices.texts("error")) == (bytes_of(stack[2]), [])
    assert document.steps.value(REPLAY).differences == ""
    assert document.steps.mesh_faults.counts["open_edges"] == 0
    assert not document.problems.can_fill_holes

    copy = RecoveryCopy(tmp_path / "recovery")
    copy.write(document.project, "case", None, CancelToken())
    assert copy.read(CancelToken()).parts == ()
