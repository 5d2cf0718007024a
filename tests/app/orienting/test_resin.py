import pytest

from app.orienting import best_orientations
from app.orienting.wording import figures_sentence
from gpu_pipeline import Assembly, Settings, Slicer
from tests.pictures import as_mesh, block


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
