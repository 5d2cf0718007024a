import threading
from collections import Counter
from dataclasses import replace

import pytest

from app.job import run
from app.job.running import Job
from app.job.steps import STEPS
from app.kit import KitOptions
from app.printers import load_printer
from app.projects import project_of
from app.step import Step
from gpu_pipeline import CancelledError, CancelToken, InputError, Slicer
from tests.app.parts import block_with_hole, save


@pytest.fixture
def project(tmp_path):
    return project_of([save(block_with_hole(), tmp_path / "part.stl")]).with_settings(
        engine="cpu", layer_height=1
    )


def test_each_step_needs_only_earlier_ones():
    names = [step.name for step in STEPS]
    assert len(set(names)) == len(names)
    assert all(set(step.needs) <= set(names[:number]) for number, step in enumerate(STEPS))


@pytest.mark.parametrize(
    ("edit", "rerun"),
    [
        (lambda one: replace(one, repair=True), set()),
        (lambda one: one.with_settings(min_wall=2), {"thin_walls", "thin_walls places"}),
        (lambda one: one.with_printer(one.printer.with_settings(exposure=3)), {"print"}),
        (lambda one: one.with_kit(replace(one.kit, margin=3)), {"sheets"}),
        (lambda one: one.with_kit(replace(one.kit, kerf=0.3)), {"pieces", "sheets"}),
    ],
)
def test_only_the_steps_whose_inputs_have_changed_run_again(project, edit, rerun):
    project = (
        project.with_printer(load_printer("mars-5"))
        .with_settings(check=True)
        .with_kit(KitOptions(sheet=(99, 99)))
    )
    with Slicer() as slicer:
        job = Job(project, slicer)
        job.report()
        later, moved = job.edited(edit(project)), job.edited(project.with_settings(offset=0.1))
    assert {step.name for step in later.steps if later.known(step) is None} == rerun
    assert not [step for step in moved.steps if moved.known(step) is not None]


def test_a_step_runs_once_for_two_threads_and_again_if_the_first_is_cancelled(project):
    began, calls, first = threading.Event(), Counter(), CancelToken()

    def slow(context, _):
        calls["run"] += 1
        began.set()
        while context.cancel is first:
            first.raise_if_cancelled()
        return 7

    def cancelled():
        with pytest.raises(CancelledError):
            job.get(step, cancel=first)

    step = Step(name="slow", label="", run=slow, needs=())
    job = Job(project, None, steps=[step])
    thread = threading.Thread(target=cancelled)
    thread.start()
    began.wait(60)
    (impatient := CancelToken()).cancel()
    with pytest.raises(CancelledError):
        job.get(step, cancel=impatient)
    first.cancel()
    assert (job.get(step), job.get(step), calls["run"]) == (7, 7, 2)
    thread.join()


def test_run_tells_its_progress_and_its_result_outlasts_the_slicer(project, tmp_path):
    done = []
    result = run(project.with_kit(KitOptions(sheet=(99, 99))), tmp_path / "kit.svg", progress=done.append)
    assert done == sorted(done) and done[-1] == 1
    assert (result.stack.volume, len(result.kit.pieces), len(result.sheets)) == (736, 4, 1)
    assert result.report["mesh"]["bodies"] == 2 and result.written.path == tmp_path / "kit"


def test_a_cancelled_run_writes_nothing(project, tmp_path):
    cancel = CancelToken()
    with pytest.raises(CancelledError):
        run(
            project, tmp_path / "out.svg", progress=lambda done: done > 0.5 and cancel.cancel(), cancel=cancel
        )
    assert [path.name for path in tmp_path.iterdir()] == ["part.stl"]


def test_run_refuses_what_it_cannot_do(project, tmp_path):
    for arguments, options, message in (
        (["part.stl"], {}, "project_of"),
        ([project], {"tile": 2}, "needs an output"),
        ([project, tmp_path / "a.layerscope"], {}, "write_project"),
        ([project, tmp_path / "a.svg"], {"tiles": 2}, "no option tiles"),
        ([project, tmp_path / "a.svg"], {"layers": (2, 4)}, "must be a range"),
        ([project, tmp_path / "a.goo"], {"printer": load_printer("mars-5")}, "with_printer"),
        ([project, tmp_path / "part.stl"], {"format": "svg"}, "the model itself"),
        ([project.with_parts(replace(project.parts[0], visible=False))], {}, "shows no model"),
    ):
        with pytest.raises(InputError, match=message):
            run(*arguments, **options)
