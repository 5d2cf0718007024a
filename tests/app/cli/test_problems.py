"""The summary, the printed report and the exported one give the same problems."""

import json
from pathlib import Path

import pytest

from gpu_pipeline import Mesh
from tests.app.parts import save
from tests.shapes import box


@pytest.fixture(autouse=True)
def shelves(folder_with_part):
    """A wall with five shelves and a speck of one, and two blocks that share a corner's width."""
    depths = [3, 1.05, 6, 2, 5, 4]
    parts = [box((0, 3 * n, 1), (depth, 3 * n + 1, 2)) for n, depth in enumerate(depths)]
    parts += [box((-2, 0, 0), (0, 16, 2)), box((20, 0, 0), (22.02, 2.02, 1)), box((22, 2, 0), (24, 4, 1))]
    save(Mesh.joined(parts), "shelves.stl")


def problem_lines(summary):
    lines = summary[summary.index("Problems") + len("Problems") : summary.index("Time")].splitlines()
    return [line.strip() for line in lines]


def test_the_report_is_complete_and_the_export_agrees(slice_on_cpu):
    report = slice_on_cpu("shelves.stl --check --json -o layers.json").report
    *overhangs, neck = report["problems"]
    assert [one["amount"] for one in overhangs] == pytest.approx([5, 4, 3, 2, 1, 0.05], abs=0.001)
    assert sum(one["amount"] for one in overhangs) == pytest.approx(report["layers"][1]["overhang_area"])
    assert (neck["kind"], neck["neck"]) == ("thin_wall", True)
    assert json.loads(Path("layers.json").read_text())["problems"] == report["problems"]


def test_the_summary_has_totals_the_worst_rows_and_a_count_of_the_small(slice_on_cpu):
    *lines, neck, folded = problem_lines(slice_on_cpu("shelves.stl --check").out)
    assert lines[:5] == [
        "5 overhangs, 15 mm²",
        "Overhang, 5 mm²: layer 2, at (3.5, 6.5, 1.5)",
        "Overhang, 4 mm²: layer 2, at (3, 12.5, 1.5)",
        "Overhang, 3 mm²: layer 2, at (2.5, 15.5, 1.5)",
        "and 2 more",
    ]
    assert neck.startswith("Neck, 0.0")
    assert folded == "1 under 0.1 mm² not shown (--least-area)"


def test_the_threshold_folds_anything_but_a_neck(slice_on_cpu):
    total, neck, folded = problem_lines(slice_on_cpu("shelves.stl --check --least-area 50").out)
    assert (total[:11], neck[:4], folded[:14]) == ("1 thin wall", "Neck", "6 under 50 mm²")
    assert "not shown" not in slice_on_cpu("shelves.stl --check --least-area 0").out


def test_no_problem_is_claimed_only_after_checking(slice_on_cpu):
    assert problem_lines(slice_on_cpu("part.stl --check").out) == ["none"]
    assert "Problems" not in slice_on_cpu("shelves.stl").out


@pytest.mark.parametrize("options", ["1", "1 --check --json", "-1 --check", "nan --check"])
def test_a_threshold_that_would_do_nothing_is_refused(slice_on_cpu, options):
    assert "--least-area" in slice_on_cpu(f"shelves.stl --least-area {options}").refusal


def test_the_summary_names_the_model_among_several(slice_on_cpu):
    save(Mesh.joined([box((50, 0, 0), (51, 9, 1)), box((50, 0, 1), (59, 9, 2))]), "roof.stl")
    _, largest, second, *_ = problem_lines(slice_on_cpu("shelves.stl roof.stl --check").out)
    assert largest.endswith(") in roof.stl") and second.endswith(") in shelves.stl")
