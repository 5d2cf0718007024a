from contextlib import suppress

import numpy as np
import pytest
import trimesh

from app.printers import require_fit
from app.printers.layout import lay_out
from gpu_pipeline import Assembly, InputError, Mesh, Settings
from tests.app.parts import prism, rectangle
from tests.app.writers.printer_files import small_printer
from tests.pictures import as_mesh

PRINTER = small_printer("goo", pixels=(200, 100), size=(20, 10, 10))
WIDE = prism(rectangle(0, 0, 24, 8), 0, 4)
FITTING = {
    "negative": (Assembly([WIDE], [prism(rectangle(20, -1, 25, 9), -1, 5)]), {}, None),
    "offset": (WIDE, {"offset": -2}, None),
    "stray": (
        Mesh.joined([prism(rectangle(0, 0, 8, 8), 0, 4), Mesh(np.eye(3) + 300, [[0, 1, 2]])]),
        {},
        None,
    ),
    "layers": (Mesh.joined([WIDE, prism(rectangle(0, 0, 8, 8), 4, 30)]), {}, range(8, 28)),
    "axis": (prism(rectangle(0, 0, 8, 18), 0, 9), {"axis": "x"}, None),
    "flange between cuts": (
        Mesh.joined([prism(rectangle(0, 0, 8, 8), 0, 4), prism(rectangle(0, 0, 40, 8), 0, 0.2)]),
        {},
        None,
    ),
}


def settings_with(**given):
    return Settings(engine="cpu", layer_height=0.5, **given)


@pytest.mark.parametrize(("model", "given", "layers"), FITTING.values(), ids=FITTING)
def test_a_model_whose_layers_fit_passes(slicer, model, given, layers):
    require_fit(slicer, model, settings_with(**given), PRINTER, layers=layers)
    assert lay_out(PRINTER, slicer.slice(model, settings_with(**given)), layers).refusal is None


def test_one_layer_that_sticks_out_is_found_among_many(slicer):
    model = Mesh.joined([prism(rectangle(0, 0, 8, 8), 0, 9), prism(rectangle(0, 0, 25, 1), 3.3, 3.32)])
    with pytest.raises(InputError, match=r"is 5 mm too wide .* 80% of its size"):
        require_fit(slicer, model, Settings(engine="cpu", layer_height=0.02), PRINTER)


def test_a_stray_face_hides_no_misfit_and_adds_nothing_to_it(slicer):
    model = Mesh.joined([WIDE, Mesh([(300, 0, 0), (301, 0, 0), (300, 1, 0)], [[0, 1, 2]])])
    with pytest.raises(InputError, match="at least 4 mm too wide for"):
        require_fit(slicer, model, settings_with(), PRINTER)


def test_it_agrees_with_the_whole_slice_on_random_models(slicer):
    random, verdicts = np.random.default_rng(22), []
    for _ in range(30):
        body, negative = (
            as_mesh(trimesh.convex.convex_hull(random.uniform(0, 1, (12, 3)) * [22, 11.5, 11.5]))
            for _ in "ab"
        )
        model = Assembly([body], [negative] * int(random.integers(2)))
        settings = Settings(engine="cpu", layer_height=0.1, offset=random.choice([-0.4, 0, 0.4]))
        is_refused = True
        with suppress(InputError):
            require_fit(slicer, model, settings, PRINTER)
            is_refused = False
        verdicts.append((is_refused, lay_out(PRINTER, slicer.slice(model, settings)).oversize is not None))
    assert (True, False) not in verdicts and verdicts.count((False, False)) > 5
    assert verdicts.count((True, True)) > 5 * max(1, verdicts.count((False, True)))
