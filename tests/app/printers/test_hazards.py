import re
from itertools import combinations

import numpy as np
import pytest
import shapely

from app.printers import print_hazards
from gpu_pipeline import Assembly, CancelledError, CancelToken, Mesh, Settings
from tests.app.parts import prism, rectangle
from tests.app.writers.printer_files import small_printer

PRINTER = small_printer("goo")


def box(left, front, right, back, bottom, top):
    return prism(rectangle(left, front, right, back), bottom, top)


def cup(left, depth, bottom=0):
    """It opens towards the plate, and holds 100 mm³ for each millimetre of depth."""
    void = prism(rectangle(left + 1, 1, left + 11, 11)[::-1], bottom, bottom + depth)
    return Mesh.joined([box(left, 0, left + 12, 12, bottom, bottom + depth + 1), void])


@pytest.fixture
def hazards(slicer):
    def hazards(model, settings=None, **options):
        """But for what will not hold, of which these blocky models have much."""
        stack = slicer.slice(model, Settings(**{"engine": "cpu", "layer_height": 1} | (settings or {})))
        found = print_hazards(stack, slicer, **{"printer": PRINTER} | options)
        return [sentence for sentence in found if not re.search("any support|tear off", sentence)]

    return hazards


@pytest.fixture
def overlaps(hazards):
    def overlaps(parts, negatives=(), **settings):
        found = hazards(Assembly(parts.values(), negatives), settings, parts=parts)
        return [sentence for sentence in found if "overlap" in sentence]

    return overlaps


@pytest.mark.parametrize("printer", [PRINTER, None])
def test_each_cup_from_half_a_millilitre_has_its_size_and_place(hazards, printer):
    large, least = hazards(Mesh.joined([cup(0, 5), cup(15, 4), cup(30, 30)]), printer=printer)
    assert re.fullmatch(r"A cup of 3.0 ml .* layers 1-30, at \(36, 6, .*\)\.", large)
    assert re.fullmatch(r"A cup of 0.5 ml .* layers 1-5, at \(6, 6, .*\)\.", least)


@pytest.mark.parametrize("checked", [False, True])
def test_what_will_not_hold_is_warned_of(slicer, checked):
    table = Mesh.joined([box(0, 0, 4, 0.5, 0, 2), box(0, 0, 4, 79, 2, 3)])
    stack = slicer.slice(table, Settings(engine="cpu", layer_height=0.1, resin=True, check=checked))
    assert print_hazards(stack, slicer, printer=PRINTER) == [
        "A body may tear off at (2, 0.25, 0.05): its 316.0 mm² in layer 21 hang on under 1/150 of that area.",
        "The print has 302.2 mm² that is over 3 mm from any support, in layer 21.",
    ]
    assert print_hazards(stack, slicer, printer=PRINTER, layers=range(20)) == []


def test_only_the_exported_layers_are_judged(hazards):
    model = Mesh.joined([box(0, 0, 4, 4, 0, 9), box(8, 0, 9, 1, 6, 7)])
    assert "1 island" in hazards(model)[0] and "1 island" in hazards(model, layers=range(7))[0]
    assert hazards(model, layers=range(6)) == []


def test_checks_of_another_pixel_are_not_reused(slicer, monkeypatch):
    stack = slicer.slice(cup(0, 1), Settings(engine="cpu", check=True, resin=True, pixel=0.05))
    asked, check = [], slicer.check

    def noting(stack, kind, **others):
        asked.append((kind, (flagged := check(stack, kind, **others)).settings.pixel))
        return flagged

    monkeypatch.setattr(slicer, "check", noting)
    print_hazards(stack, slicer)
    print_hazards(stack, slicer, printer=small_printer("goo", pixels=(1280, 800)))
    assert asked == []
    print_hazards(stack, slicer, printer=PRINTER)
    assert asked == [("islands", 0.125), ("traps", 0.125), ("cups", 0.125)]


def test_specks_of_traps_are_worth_a_warning_only_together(slicer):
    specks = [box(x, 2, x + 0.25, 2.25, 1, 2) for x in (2, 4)]
    settings = Settings(engine="cpu", layer_height=1)
    stacks = (
        slicer.slice(Assembly([box(0, 0, 8, 8, 0, 4)], some), settings) for some in (specks[:1], specks)
    )
    assert [len(print_hazards(stack, slicer)) for stack in stacks] == [0, 1]


def test_a_tip_and_a_crack_are_judged_by_the_printer_s_pixel(hazards):
    on_tip = Mesh.joined([box(4, 4, 4.1, 4.1, 0, 1), box(0, 0, 8, 8, 1, 2)])
    cracked = Assembly([box(0, 0, 8, 8, 0, 4)], [box(2, 2, 6, 6, 1, 3), box(4, 3, 9, 3.1, 1, 3)])
    for model, finding in ((on_tip, "1 island"), (cracked, "seals in")):
        assert finding in hazards(model, {"check": True, "resin": True})[0]
        assert hazards(model, printer=None) == []


@pytest.mark.parametrize("printer", [PRINTER, None])
def test_the_plate_holds_and_seals_the_first_layer_of_the_file(hazards, printer):
    stray = Mesh([(0, 0, 0), (1, 0, 0), (0, 1, 0)], [[0, 1, 2]])
    (only,) = hazards(Mesh.joined([cup(0, 6, bottom=3), stray]), {"check": True}, printer=printer)
    assert "cup of 0.6 ml" in only and "layers 4-9" in only
    on_legs = Mesh.joined([cup(0, 8, bottom=3), box(0, 0, 1, 1, 0, 3)])
    assert hazards(on_legs, printer=printer) == []
    (only,) = hazards(on_legs, printer=printer, layers=range(4, 12))
    assert "cup of 0.7 ml" in only


@pytest.mark.parametrize("engine", ["gpu", "hybrid", "cpu"])
def test_an_overlap_has_its_parts_size_and_place(overlaps, engine):
    posts = Mesh.joined([box(1, 1, 2, 2, 10, 14), box(5, 5, 7, 7, 10, 14)])
    parts = {"far": box(20, 0, 22, 2, 10, 12), "figure": box(0, 0, 8, 8, 13, 16), "supports": posts}
    assert overlaps(parts, engine=engine) == [
        "figure and supports overlap, and print fused into one piece. They share 5.0 mm³ in layer 4, "
        "in 2 places, the largest at (6, 6, 3.5)."
    ]


def test_parts_that_share_no_material_do_not_overlap(overlaps):
    ring, pin = cup(0, 4), box(1.1, 1.1, 10.9, 10.9, 0, 3)
    assert overlaps({"ring": ring, "pin": pin}) == []
    assert len(overlaps({"ring": ring, "pin": pin}, offset=0.2)) == 1
    assert len(overlaps({"ring": ring, "pin": pin}, close_holes=True)) == 1
    lower, upper = prism([(0, 0), (9, 0), (9, 7)], 0, 3), prism([(0, 0), (4.5, 3.5), (9, 7), (0, 7)], 0, 2)
    assert overlaps({"lower": lower, "upper": upper.transformed(np.eye(4) + 1e-4 * np.eye(4, k=3))}) == []
    stepped = Mesh.joined([box(0, 0, 4, 4, 0, 1.5), box(5, 0, 6, 1, 0, 3)])
    assert overlaps({"under": stepped, "on a cut": box(0, 0, 4, 4, 1.5, 3)}) == []
    parts = {"left": box(0, 0, 5, 4, 0, 2), "right": box(4, 0, 9, 4, 0, 2)}
    assert len(overlaps(parts)) == 1 and overlaps(parts, [box(3, -1, 6, 5, -1, 3)]) == []


def test_random_parts_overlap_as_shapely_says(overlaps):
    random = np.random.default_rng(22)
    shapes = {
        f"p{number}": (shapely.Point(random.uniform(0, 14, 2)).buffer(2.5, 2), int(random.integers(3)))
        for number in range(14)
    }
    expected = {
        (a, b): volume
        for (a, (one, low)), (b, (other, high)) in combinations(shapes.items(), 2)
        if (volume := one.intersection(other).area * (2 - abs(low - high)))
    }
    parts = {
        name: prism(shapely.orient_polygons(one).exterior.coords[:-1], low, low + 2)
        for name, (one, low) in shapes.items()
    }
    said = [re.match(r"(\w+) and (\w+) .* share (\S+)", one).groups() for one in overlaps(parts)]
    assert len(expected) > 10
    assert {(a, b): float(volume) for a, b, volume in said} == pytest.approx(expected, abs=0.06)


def test_the_search_for_overlaps_can_be_cancelled(hazards):
    parts, cancel = {"left": box(0, 0, 5, 4, 0, 2), "right": box(4, 0, 9, 4, 0, 2)}, CancelToken()
    with pytest.raises(CancelledError):
        hazards(
            Assembly(parts.values()),
            parts=parts,
            cancel=cancel,
            progress=lambda done: done > 0.8 and cancel.cancel(),
        )
