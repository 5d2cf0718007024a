"""With supports on, tilts are tried too."""

from dataclasses import replace

import numpy as np
import pytest

from app.job import run
from app.orienting import best_orientations
from app.orienting.plate import best_moves
from app.orienting.wording import figures_sentence
from app.printers import load_printer
from app.projects import project_of
from gpu_pipeline import Assembly, CancelledError, CancelToken, Settings, Slicer
from tests.app.parts import save
from tests.pictures import as_mesh, block

SUPPORTED = Settings(engine="cpu", layer_height=0.5, resin=True, supports="light")
SLAB = as_mesh(block((0, 0, 0), (14, 10, 3)))


@pytest.fixture(scope="module")
def slicer():
    with Slicer() as slicer:
        yield slicer


def test_a_cup_is_tilted_until_it_holds_nothing(slicer):
    cup = Assembly([as_mesh(block((0, 0, 0), (12, 12, 10)))], [as_mesh(block((2, 2, 2), (10, 10, 11)))])
    best, *others = best_orientations(slicer, cup, SUPPORTED)
    (present,) = (one for one in others if one.is_present)
    assert (present.cup_volume, present.overhang_area, present.height) == pytest.approx((512, 144, 10))
    assert best.cup_volume < 50 and best.overhang_area < 20
    stack = slicer.slice(cup.transformed(best.matrix), SUPPORTED)
    assert best.tips == pytest.approx(len(stack.supports.tips), abs=3)
    assert figures_sentence(best).startswith(f"{best.tips} tips, ")


def test_a_tilted_part_rests_on_the_bed_and_spares_its_free_face(slicer, tmp_path):
    project = project_of([save(SLAB, tmp_path / "slab.stl")]).with_printer(load_printer("sl1"))
    project = project.with_settings(engine="cpu", layer_height=0.5)
    project = project.with_parts(replace(project.parts[0], supports="light", free_faces=(((7, 5, 0), 0),)))
    (move,) = best_moves(slicer, project.with_fixed_bed(), None, CancelToken())
    (part,) = (placed.part for placed in move.group)
    assert not move.orientation.is_present and part.sink == 0
    # The marked face looked down, and now needs no support.
    assert (part.turn @ [0, 0, -1])[2] > -np.sqrt(0.5) - 1e-6
    result = run(project.with_fixed_bed().with_parts(part), slicer=slicer)
    assert result.solid.bounds[0, 2] == pytest.approx(6) and not result.problems


def test_the_search_can_be_cancelled(slicer):
    cancel = CancelToken()
    with pytest.raises(CancelledError):
        best_orientations(slicer, SLAB, SUPPORTED, lambda done: done > 0.1 and cancel.cancel(), cancel)
