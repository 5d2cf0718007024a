import pytest

from app.document.results.runs import Run
from app.document.results.time_steps import longest_steps, steps_of
from gpu_pipeline import Timing
from tests.pictures import block, save


def run_of(wall, device=(), engine="gpu", whole=100):
    timings = [Timing(stage, ms, "wall") for stage, ms in wall.items()]
    timings += [Timing(stage, ms, "device") for stage, ms in dict(device).items()]
    record = {"engine": engine, "timings_ms": {}}
    return Run(1, None, "", "", record, frozenset(), (*timings, Timing("slice", whole, "wall")))


def listed(steps):
    return [(step.name, step.ms, step.place) for step in steps]


def test_kernels_take_the_place_of_the_time_that_contains_them_and_a_fallback_is_the_cpus():
    run = run_of({"upload": 5, "gpu": 50, "fallback": 40}, {"cut": 10, "bin": 20, "events": 5, "rings": 8})
    (whole,) = steps_of(run)
    assert listed(whole.within) == [
        ("Transfers", 5, "GPU"),
        ("Cutting", 10, "GPU"),
        ("Uniting", 25, "GPU"),
        ("Rings", 8, "GPU"),
        ("Launching and waiting", 7, "GPU"),
        ("Bridged or redone", 40, "CPU"),
        ("Unaccounted for", 5, ""),
    ]
    assert [step.stage for step in whole.within[2].within] == ["bin", "events"]
    assert [step.name for step in longest_steps(run)[:2]] == ["Bridged or redone", "Uniting"]


@pytest.mark.parametrize(("other", "kernel_ms"), [("hollow", 20), ("read-back", 35)])
def test_kernels_that_may_have_run_in_another_step_are_listed_apart(other, kernel_ms):
    whole, kernels = steps_of(run_of({"gpu": 30, other: 70}, {"bin": kernel_ms}))
    assert ("Cutting and uniting", 30, "GPU") in listed(whole.within)
    assert sum(step.ms for step in whole.within) == 100
    assert listed(kernels.within) == [("Uniting", kernel_ms, "GPU")]


def test_a_run_is_grouped_as_coarsely_as_the_one_beside_it():
    on_cpu = run_of({"cpu cut": 10, "cpu union": 30, "hollow": 60}, engine="cpu")
    hollowed = run_of({"gpu": 30, "hollow": 70}, {"bin": 50})
    assert [step.name for step in steps_of(on_cpu)[0].within[:2]] == ["Cutting", "Uniting"]
    assert listed(steps_of(on_cpu, hollowed)[0].within[:2]) == [
        ("Cutting and uniting", 40, "CPU"),
        ("Hollowing", 60, "CPU"),
    ]


def test_an_unknown_stage_is_a_step_of_its_own():
    assert listed(steps_of(run_of({"polishing": 90}))[0].within)[0] == ("Polishing", 90, "CPU")


@pytest.mark.parametrize("engine", ["gpu", "hybrid", "cpu"])
def test_every_step_of_a_real_run_is_the_sum_of_those_within_it(document, tmp_path, engine):
    def check(step):
        assert step.ms >= 0 and "piece" not in step.name.lower()
        if step.within:
            assert sum(map(check, step.within)) == pytest.approx(step.ms)
        return step.ms

    document.edit.change_settings(engine=engine, layer_height=2, hollow=2.0)
    document.edit.change_checks(kinds=frozenset({"overhangs", "islands"}))
    document.load(save(tmp_path / "brick.stl", block((0, 0, 0), (10, 10, 10))))
    steps = {step.name: step for step in steps_of(document.runs.recent[-1])}
    assert document.result.stack.engine == engine
    assert [check(step) for step in steps.values()][1] == document.result.stack.timings[-1].ms
    assert "Hollowing" in [step.name for step in steps["Slice"].within]
    assert [step.name for step in steps["Checks"].within] == ["Islands", "Overhangs"]
