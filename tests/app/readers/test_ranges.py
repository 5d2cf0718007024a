import pytest

from app.plate.layer_heights import LayerHeights
from tests.app.readers.files import amf_object, amf_xml, box, group_object, mesh_object, model_xml, package
from tests.app.readers.range_files import PRUSA_RANGES, ranges_xml, two_plates_with_ranges

SETTINGS = {"Metadata/Slic3r_PE.config": "; layer_height = 0.2"}


@pytest.fixture
def heights(read):
    """Of a project with two objects, of which the first has a copy."""
    objects = mesh_object(1, box()) + group_object(2, 1) + mesh_object(3, box())
    model = model_xml(objects, "".join(f'<item objectid="{number}"/>' for number in (1, 2, 3)))
    listed = {"Metadata/Slic3r_PE_model.config": '<config><object id="1"/><object id="3"/></config>'}
    return lambda text, settings=SETTINGS: (
        read("a.3mf", package(model, listed | settings | {PRUSA_RANGES: text})).layer_heights
    )


def test_objects_are_counted_without_their_copies_and_may_agree(heights):
    ranges = [(1, "2.2999999999999998", 0.1), (2, 4, 0.3), (5, 6, 0.2), (7, "nan", 0.1), (8, 9, 0)]
    found = heights(ranges_xml(ranges, ranges))
    assert found.fields == {
        "layer_height": 0.2,
        "first_layer_height": None,
        "height_ranges": ((1, 2.3, 0.1), (2.3, 4, 0.3)),
    }
    assert not found.is_approximate
    assert found.described().endswith("layers of 0.1 mm from 1 to 2.3 mm and 0.3 mm from 2.3 to 4 mm.")


def test_the_thinnest_wins_where_objects_disagree_and_that_is_said(heights):
    found = heights(ranges_xml([(1, 5, 0.3)], [(2, 3, 0.1)]))
    assert found.height_ranges == ((1, 2, 0.3), (2, 3, 0.1), (3, 5, 0.3))
    assert "different ranges" in found.described()
    assert heights(ranges_xml([(1, 5, 0.3)])).objects_disagree


def test_ranges_need_no_other_settings_and_damaged_ones_lose_no_model(heights):
    text = ranges_xml([(1, 2, 0.1)], [(1, 2, 0.1)])
    assert heights(text, {}).flags() == "--height-range 1-2:0.1"
    assert heights(text[:-20]) == LayerHeights(0.2, varies=True)
    assert heights(ranges_xml([(at, at + 1, 0.1) for at in range(600)])) == LayerHeights(0.2, varies=True)


def test_each_plate_has_its_own(read):
    found = read("a.3mf", two_plates_with_ranges()).layer_heights
    assert [found.on_plates([plate]).height_ranges for plate in (1, 2)] == [((1, 2, 0.25),), ()]
    assert found.objects_disagree and not found.on_plates([1]).objects_disagree


def test_those_of_an_amf_project_are_read(read):
    about = '<metadata type="slic3r.layer_height_range">2;3</metadata>'
    about += '<metadata type="slic3r.layer_height">0.1</metadata>'
    ranges = f'<layer_config_ranges><range id="0">{about}</range></layer_config_ranges>'
    text = amf_xml('<metadata type="slic3rpe_amf_version">3</metadata>' + amf_object(0, box(), extra=ranges))
    assert read("a.amf", text).layer_heights.height_ranges == ((2, 3, 0.1),)
