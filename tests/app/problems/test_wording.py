import numpy as np
import pytest

from app.problems import KINDS, ProblemTable
from app.problems.wording import problem_cells, problem_text, problem_totals


def table_of(kind, *amounts, last=6, **columns):
    count = len(amounts)
    layers = {"firsts": [4] * count, "lasts": [last] * count, "worsts": [min(5, last)] * count}
    where = {"places": np.zeros((count, 3)), "boxes": np.zeros((count, 2, 2))}
    return ProblemTable.of(kind, amounts=amounts, **layers, **where, **columns)


@pytest.mark.parametrize(
    ("table", "cells"),
    [
        (table_of("overhang", 1234.5), ("Overhang", "1,234 mm²", "5–7")),
        (table_of("island", 0.0000123, last=4), ("Island", "0.000012 mm²", "5")),
        (table_of("bridge", 80, spans=9.54), ("Bridge 9.5 mm", "80 mm²", "5–7")),
        (table_of("thin_wall", 0.02, is_neck=True), ("Neck", "0.02 mm²", "5–7")),
        (table_of("empty", 1, last=4), ("Empty", "1 layer", "5")),
    ],
)
def test_cells(table, cells):
    assert problem_cells(table, 0) == cells


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_has_a_sentence_that_names_its_layers_and_any_doubt(kind):
    sure, doubted = (problem_text(table_of(kind, 3, spans=2, in_doubt=doubt), 0) for doubt in (False, True))
    assert "layers 5–7" in sure and "doubt" not in sure
    assert ("is layer 6" in sure) == (kind not in ("gave_up", "empty"))
    assert doubted.startswith(sure) and "doubt" in doubted


def test_only_small_areas_are_folded_and_totals_leave_them_out():
    table = ProblemTable.concatenated(
        [
            table_of("hole", 0.01),
            table_of("gave_up", 2, 3),
            table_of("island", 0.01, 0.02),
            table_of("overhang", 40, 1, 0.9),
            table_of("thin_wall", 0.01, 0.02, is_neck=[True, False]),
            table_of("empty", 1),
        ]
    )
    assert np.flatnonzero(table.is_small(1)).tolist() == [7, 9]
    assert not table.is_small(0).any()
    assert problem_totals(table, 50)["overhang"] == "3 small overhangs, 42 mm²"
    assert problem_totals(table, 1) == {
        "hole": "1 hole, 0.01 mm",
        "gave_up": "5 layers on the CPU",
        "island": "2 islands, 0.03 mm²",
        "overhang": "2 overhangs, 41 mm²",
        "thin_wall": "1 thin wall, 0.01 mm²",
        "empty": "1 empty layer",
    }


def test_a_cup_is_a_speck_at_a_size_at_which_a_trap_is_not():
    table = ProblemTable.concatenated([table_of("trap", 4), table_of("cup", 11, 4)])
    assert table.is_small(0.1).tolist() == [False, False, True]
    assert not table.is_small(0).any()
