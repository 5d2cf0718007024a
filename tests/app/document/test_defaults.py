from dataclasses import replace

import pytest

from app.document.edits.defaults import own_choices
from app.kit import KitOptions
from tests.app.document.conftest import Driven
from tests.pictures import block, save


@pytest.fixture
def cube(tmp_path):
    return save(tmp_path / "cube.stl", block((0, 0, 0), (6, 6, 6)))


def next_height(document):
    return own_choices(document.project).settings.layer_height


def test_a_kit_s_thickness_is_never_the_user_s_layer_height(document, cube):
    document.load(cube)
    edit = document.edit
    edit.change_settings(layer_height=0.2), document.kit_edit.switch(True)
    assert (document.project.plate_settings.layer_height, next_height(document)) == (3, 0.2)
    # Thicker than the user's own layers may be.
    (
        edit.change_settings(layer_height=4.0, adaptive=1.0, min_layer_height=2.0),
        document.kit_edit.switch(False),
    )
    assert (document.project.plate_settings.layer_height, next_height(document)) == (0.2, 0.2)
    edit.change_settings(layer_height=5.0)
    assert next_height(document) == 5
    edit.undo()
    assert next_height(document) == 0.2


def test_what_the_user_sets_for_all_models_stays_and_undo_brings_back_the_rest(document, cube):
    document.load(cube)
    document.edit.change_settings(offset=0.1, hollow=2.0)
    before = document.project
    document.load(cube, add=True)
    assert document.project.plate_settings == before.settings
    document.edit.undo(), document.load(cube)
    assert document.project.plate_settings == replace(before.settings, hollow=None)
    document.edit.undo()
    assert document.project == before


def test_what_is_set_with_no_model_open_is_for_the_next_one(document, cube):
    document.edit.remove_part(document.load(cube))
    document.edit.change_settings(hollow=2.0)
    document.load(cube)
    assert document.project.plate_settings.hollow == 2


def test_typed_hollowing_and_a_typed_kit_outlast_the_sample_but_not_the_first_file(cube):
    document = Driven(hollow=9.0, layer_height=5.0)
    try:
        document.edit.start_from(document.project.with_kit(KitOptions(kerf=0.1)))
        document.load(None)
        document.edit.change_settings(fill_traps=True, layer_height=6.0)
        for hollow, height, kit in ((9, 6, KitOptions(kerf=0.1)), (None, 5, None)):
            document.load(cube)
            settings = document.project.plate_settings
            assert (settings.hollow, settings.layer_height, document.project.kit) == (hollow, height, kit)
            assert not settings.fill_traps
    finally:
        document.close()
