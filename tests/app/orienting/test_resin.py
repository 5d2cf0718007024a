from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from app.orienting import best_orientations
from app.orienting.search import best_trials
from app.orienting.wording import figures_sentence
from gpu_pipeline import Assembly, Settings, Slicer
from tests.app.orienting.parts import UP, figurine, rod, turned, united
from tests.pictures import as_mesh, block

RESIN = Settings(engine="cpu", layer_height=0.5, resin=True)


def both_ways(solid):
    with Slicer() as slicer:
        return [
            best_orientations(slicer, solid, Settings(engine="cpu", layer_height=1, resin=resin))
            for resin in (False, True)
        ]


def test_a_tray_is_laid_on_its_side_where_it_is_no_cup():
    tray = Assembly([as_mesh(block((0, 0, 0), (30, 20, 12)))], [as_mesh(block((2, 2, 2), (28, 18, 13)))])
    for_filament, for_resin = both_ways(tray)
    assert for_filament[0].is_present and for_filament[0].cup_volume is None
    assert (for_resin[0].cup_volume, for_resin[0].largest_layer, for_resin[0].height) == (0, 240, 30)
    (present,) = (one for one in for_resin if one.is_present)
    assert present.cup_volume == pytest.approx(26 * 16 * 10)
    assert figures_sentence(present).startswith("0 islands, 4,160 mm³ of cups, at most 600 mm² a layer")


def test_a_slab_is_stood_up_so_that_its_layers_are_small():
    for_filament, for_resin = both_ways(as_mesh(block((0, 0, 0), (40, 30, 4))))
    assert (for_filament[0].largest_layer, for_resin[0].largest_layer) == (1200, 120)


def from_askew(solid, seed=0):
    """The best orientation, and how far up it turns what was up."""
    start = Rotation.random(random_state=seed).as_matrix()
    with Slicer() as slicer:
        best, *others = best_orientations(slicer, turned(solid, start), RESIN)
    return best.turn @ start @ UP @ UP, best, others


@pytest.mark.parametrize(("sides", "thickness"), [(64, 1), (64, 3), (64, 10), (12, 3), (6, 3)])
def test_a_coin_lies_flat(sides, thickness):
    _, best, _ = from_askew(united(rod(16, (0, 0, 0), (0, 0, thickness), sides)), seed=sides)
    assert best.height == pytest.approx(thickness)


@pytest.mark.parametrize("tassels", [1, 9])
def test_a_figure_stays_on_its_base_however_many_islands_that_makes(tassels):
    upness, best, others = from_askew(figurine(tassels), seed=tassels)
    assert (upness, best.islands, best.contact_area) == pytest.approx((1, tassels, 300), abs=0.01)
    assert "may not hold" not in figures_sentence(best)
    assert all(figures_sentence(one).endswith("; may not hold to the plate") for one in others)


def test_a_cup_is_not_rolled_onto_its_side_to_vent_it():
    cup = rod(15, (0, 0, 0), (0, 0, 35), 48).difference(rod(13, (0, 0, 2), (0, 0, 36), 48))
    upness, best, _ = from_askew(united(cup))
    assert (upness, best.cup_volume) == pytest.approx((1, np.pi * 13**2 * 33), rel=0.01)


def test_a_sheet_is_not_stood_on_an_edge_that_the_film_would_lever_off():
    assert from_askew(as_mesh(block((0, 0, 0), (80, 60, 1))))[1].height == pytest.approx(1)


def test_the_trials_are_judged_by_the_printers_pixel():
    with Slicer() as slicer:
        trials = best_trials(slicer, as_mesh(block((0, 0, 0), (4, 3, 2))), replace(RESIN, pixel=0.05))
    assert {flagged.settings.pixel for trial in trials for flagged in trial.checks.values()} == {0.05}


@pytest.mark.parametrize("relief", [0.2, 0.4])
def test_a_coin_with_raised_lettering_on_both_faces_lies_flat(relief):
    strokes = [block((x, -3, -relief), (x + 0.8, 3, 2.5 + relief)) for x in (-4, 0, 4)]
    coin = united(rod(14, (0, 0, 0), (0, 0, 2.5), 64), *strokes)
    with Slicer() as slicer:
        best, *_ = best_orientations(slicer, coin, replace(RESIN, layer_height=0.1))
    assert best.height == pytest.approx(2.5 + 2 * relief)
