import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from trimesh.creation import icosphere
from trimesh.transformations import translation_matrix

from app.arranging.asked import PlacingOptions
from app.cli import slicing
from app.orienting import best_orientations
from app.orienting.plate import MOVED_APART
from app.printers import load_printer
from app.projects import read_project
from app.readers import read_model
from gpu_pipeline import Settings
from tests.app.orienting.parts import figurine, stool, turned, united, written
from tests.shapes import box


@pytest.fixture
def path(tmp_path):
    return written(stool(), tmp_path / "stool.stl")


def offers_of(document):
    document.orienting.start()
    document.settle()
    return document.orienting.offers


@pytest.mark.parametrize("axis", ["z", "x"])
def test_each_offer_in_turn_gives_its_figures_on_a_mirrored_and_stretched_part(document, path, axis):
    key = document.load(path)
    document.edit.change_settings(axis=axis)
    document.edit.change_part(key, stretch=(-1.0, 1.5, 1.0), rotation=(20.0, 30.0, 40.0))
    offers, bed, start = offers_of(document), document.transform.bed(), document.project
    assert offers[0].orientation.contact_area == pytest.approx(480, abs=0.01)
    for offer in offers:
        document.orienting.apply(offer)
        document.settle()
        stack = document.result.stack
        assert document.orienting.present is offer
        assert stack.areas == pytest.approx(offer.scene.stack.areas, abs=0.01)
        assert document.transform.bed() == pytest.approx(bed)
    for _ in offers:
        assert document.edit.history.undo_label == "Orient"
        document.edit.undo()
    assert (document.project, document.orienting.offers) == (start, offers)


def test_a_search_leaves_the_slice_and_the_cache_alone(document, path):
    document.load(path)
    result = document.result
    for angle in (20.0, 30.0, 40.0, 50.0):
        document.edit.change_checks(overhang_angle=angle)
        assert offers_of(document)
    assert document.result is result
    assert document.slicer.slice(result.sliced.solid, result.stack.settings).reused


def test_offers_outlast_a_move_but_not_a_change_of_shape(document, path):
    key, orienting = document.load(path), document.orienting
    offers = offers_of(document)
    document.edit.change_part(key, position=(5.0, 0.0, 3.0), rotation=(0.0, 0.0, 30.0))
    assert (orienting.offers, orienting.is_outdated) == (offers, False)
    document.edit.change_part(key, rotation=(10.0, 0.0, 0.0))
    assert (orienting.present, orienting.is_outdated) == (None, True)
    document.edit.change_part(key, scale=2.0)
    before = document.project
    orienting.apply(offers[0])
    assert (orienting.offers, orienting.is_outdated, document.project) == ([], True, before)
    assert offers_of(document)[0].orientation.contact_area == pytest.approx(1280, abs=0.01)
    written(box((0, 0, 0), (5, 5, 5)), path)
    document.notice_changes()
    assert (orienting.offers, orienting.is_outdated) == ([], True)


@pytest.mark.parametrize("how", ["cancel", "remove", "hide"])
def test_a_search_ends_with_no_offers(document, path, how):
    key, orienting = document.load(path), document.orienting
    orienting.start()
    {
        "cancel": document.cancel,
        "remove": lambda: document.edit.remove_part(key),
        "hide": lambda: document.edit.change_part(key, visible=False),
    }[how]()
    document.settle()
    assert (orienting.part, orienting.offers, orienting.is_outdated) == (None, [], False)


def test_all_are_oriented_once_read_and_kept_apart_as_one_step(document, path, tmp_path):
    # It stands under the seat, where the seat will be.
    post = written(box((6, 0, 1), (9, 3, 4)), tmp_path / "post.stl")
    document.edit.open([path, post])
    document.arranging.place_as_asked(PlacingOptions(orient=True))
    document.settle()
    assert document.result.stack.areas[[0, 2, 3]] == pytest.approx([329, 25, 16])
    assert MOVED_APART in document.notices.texts("warning")[0]
    document.edit.undo()
    assert not np.any([(part.rotation, part.position) for part in document.project.parts])


def test_all_are_oriented_as_they_are_after_a_change_meanwhile(document, path):
    key = document.load(path)
    document.arranging.place_as_asked(PlacingOptions(orient=True))
    document.edit.change_part(key, scale=2.0)
    document.settle()
    assert [(part.rotation, part.scale) for part in document.project.parts] == [((180, 0, 0), 2)]


def load_negative(document, mesh, path):
    document.edit.change_part(document.load(written(mesh, path), add=True), negative=True)
    document.settle()


@pytest.mark.parametrize("by_dialog", [False, True])
def test_a_negative_keeps_cutting_the_same_place(document, path, tmp_path, by_dialog):
    key = document.load(path)
    load_negative(document, box((5, 3, 9), (8, 6, 11)), tmp_path / "pocket.stl")
    start = document.project
    if by_dialog:
        document.transform.select([key])
        offers = offers_of(document)
        for offer in reversed(offers):
            document.orienting.apply(offer)
            document.settle()
            assert document.orienting.present is offer
            assert document.result.stack.areas == pytest.approx(offer.scene.stack.areas, abs=0.01)
    else:
        document.arranging.place_as_asked(PlacingOptions(orient=True))
        document.settle()
    assert document.result.stack.areas == pytest.approx([311, 320, *[16] * 8])
    while document.edit.history.undo_label == "Orient":
        document.edit.undo()
    assert document.project == start


def test_models_that_one_negative_cuts_turn_together(document, path, tmp_path):
    document.load(path, written(stool().transformed(translation_matrix([25, 0, 0])), tmp_path / "next.stl"))
    load_negative(document, box((5, 3, 9), (20, 6, 11)), tmp_path / "groove.stl")
    document.arranging.place_as_asked(PlacingOptions(orient=True))
    document.settle()
    assert document.result.stack.areas == pytest.approx([610, 640, *[32] * 8])


def test_a_flat_that_a_negative_cuts_comes_level_with_the_other_models(document, tmp_path):
    document.load(written(united(icosphere(2, 10)), tmp_path / "ball.stl"))
    document.load(written(box((40, 0, -10), (50, 10, -8)), tmp_path / "tile.stl"), add=True)
    load_negative(document, box((-11, -11, 5), (11, 11, 13)), tmp_path / "cutter.stl")
    document.arranging.place_as_asked(PlacingOptions(orient=True))
    document.settle()
    first = next(layer for layer in document.result.stack if layer.area)
    assert (first.outers, first.area) == (2, pytest.approx(100 + np.pi * (100 - 4.5**2), rel=0.03))


@pytest.mark.parametrize("name", [None, "mars-5"])
def test_the_window_the_command_line_and_python_turn_a_part_alike(document, tmp_path, name):
    askew = turned(figurine(), Rotation.from_euler("xy", [1, 2]).as_matrix())
    path, saved = written(askew, tmp_path / "figure.stl"), tmp_path / "figure.layerscope"
    printer = load_printer(name) if name else None
    document.load(path)
    document.printing.choose(printer)
    document.edit.change_settings(layer_height=1.0)
    best = offers_of(document)[0]
    settings = Settings(engine="cpu", layer_height=1, resin=bool(printer), pixel=printer and printer.pixel)
    assert best.scene.stack.settings.pixel == settings.pixel
    document.orienting.apply(best)

    options = ["--orient", "--engine", "cpu", "--layer-height", "1", *["--printer", name] * bool(name)]
    assert slicing.run([str(path), *options, "-o", str(saved)]) == 0
    turn = best_orientations(document.slicer, read_model(path).solid, settings)[0].turn
    for part in (*document.project.parts, *read_project(saved).parts):
        assert part.turn == pytest.approx(turn, abs=1e-9)
    assert best.orientation.contact_area == pytest.approx(300, abs=0.01)


@pytest.mark.parametrize("all_at_once", [False, True])
def test_a_group_turns_as_one_with_its_hidden_part(document, tmp_path, all_at_once):
    shapes = box((-2, -2, 0), (2, 2, 8)), box((-10, -8, 8), (10, 8, 10)), box((5, 5, 3), (6, 6, 4))
    hidden = document.load(*(written(shape, tmp_path / f"{at}.stl") for at, shape in enumerate(shapes)))
    document.edit.change_part(hidden, visible=False)
    document.edit.select([part.key for part in document.project.parts][::-1], hold=False)
    document.transform.group()
    if all_at_once:
        document.arranging.place_as_asked(PlacingOptions(orient=True))
    else:
        document.orienting.apply(offers_of(document)[0])
    document.settle()
    assert document.result.stack.areas.tolist() == pytest.approx([320] * 2 + [16] * 8)
    first, *others = (document.project.with_file(part).matrix for part in document.project.parts)
    assert np.allclose(others, first)
