import numpy as np
import pytest

from app.document.model.oriented_plate import MOVED_APART, NEGATIVES_STAY
from tests.app.orienting.parts import stool, written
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
    offers, bed, start = offers_of(document), document.hand.bed(), document.project
    assert offers[0].orientation.contact_area == pytest.approx(480, abs=0.01)
    for offer in offers:
        document.orienting.apply(offer)
        document.settle()
        stack = document.result.stack
        assert document.orienting.present is offer
        assert stack.areas == pytest.approx(offer.scene.stack.areas, abs=0.01)
        assert document.hand.bed() == pytest.approx(bed)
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
    assert document.slicer.slice(result.solid, result.request.settings).reused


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
    document.orienting_all.start()
    document.settle()
    assert document.result.stack.areas[[0, 2, 3]] == pytest.approx([329, 25, 16])
    assert MOVED_APART in document.notices.texts("warning")[0]
    document.edit.undo()
    assert not np.any([(part.rotation, part.position) for part in document.project.parts])


def test_all_are_oriented_as_they_are_after_a_change_meanwhile_and_negatives_stay(document, path):
    key = document.load(path)
    document.orienting_all.start()
    document.edit.change_part(key, scale=2.0)
    document.hand.add_shape("box", negative=True)
    negative = document.project.parts[1]
    document.settle()
    assert [part.rotation for part in document.project.parts] == [(180, 0, 0), (0, 0, 0)]
    assert (document.project.parts[0].scale, document.project.parts[1]) == (2, negative)
    assert NEGATIVES_STAY in document.notices.texts("warning")[0]
