"""A 3MF whose mesh is only a stand-in for its slices."""

import numpy as np
import pytest
import shapely

from app.readers import read_model
from app.writers import export
from gpu_pipeline import Assembly, Settings, Slicer
from tests import shapes
from tests.app.readers.files import BOX_VOLUME, box, mesh_object, model_xml, package, volume

STAND_IN = mesh_object(1, box(), 's:meshresolution="lowres" s:slicestackid="7"')


def square(top, side):
    corners = "".join(f'<s:vertex x="{x}" y="{y}"/>' for x, y in shapes.rectangle(0, 0, side, side))
    loop = "".join(f'<s:segment v2="{number}"/>' for number in (1, 2, 3, 0))
    polygon = f'<s:polygon startv="0">{loop}</s:polygon>'
    return f'<s:slice ztop="{top}"><s:vertices>{corners}</s:vertices>{polygon}</s:slice>'


def part(content, objects=STAND_IN, bottom=1, attributes=""):
    stacks = f'<s:slicestack id="6">{square(9, 9)}</s:slicestack>'
    stacks += f'<s:slicestack id="7" zbottom="{bottom}">{content}</s:slicestack>'
    return model_xml(stacks + objects, attributes=f'xmlns:s="s" {attributes}')


STEPS = square(2, 4) + '<s:slice ztop="3"/>' + square(5, 2)


def test_an_export_opens_as_the_part_that_was_exported(tmp_path):
    body, drill = shapes.box((0, 0, 0), (20, 20, 10)), shapes.prism(shapes.circle(3, 24, (6, 6)), 5, 11)
    model, path = Assembly([body], [drill]), tmp_path / "part.3mf"
    with Slicer() as slicer:
        first = slicer.slice(model, Settings(layer_height=0.5, hollow=1.5, engine="cpu"))
        export(first, path, model=model)
        opened = read_model(path).mended()
        again = slicer.slice(opened.solid, Settings(layer_height=0.5, engine="cpu"))
    assert first.volume < 0.7 * 4000
    assert (len(opened.warnings), again.warnings, dict(again.fallbacks)) == (1, (), {})
    for one, other in zip(first, again, strict=True):
        assert (
            shapely.geometry.shape(one) ^ shapely.geometry.shape(other)
        ).area < first.resolution * one.perimeter


def test_slices_in_their_unit_with_an_empty_one(read):
    model = read("a.3mf", package(part(STEPS, attributes='unit="centimeter"')))
    assert volume(model.solid) == pytest.approx(24_000)
    assert np.array_equal(model.solid.bounds, [[0, 0, 10], [40, 40, 50]])
    assert "slices" in model.warnings[0]


def test_slices_in_other_parts(read):
    links = "".join(f'<s:sliceref slicestackid="7" slicepath="/2D/{name}.model"/>' for name in "ab")
    others = {"2D/a.model": part(square(2, 4), ""), "2D/b.model": part(square(5, 2), "", bottom=3)}
    assert volume(read("a.3mf", package(part(links), others)).solid) == pytest.approx(24)


def test_a_true_mesh_is_read_in_place_of_its_slices(read):
    model = read("a.3mf", package(part(STEPS).replace("lowres", "fullres")))
    assert (volume(model.solid), model.warnings) == (BOX_VOLUME, ())


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('slicestack id="7"', 'slicestack id="8"', "slice stack '7'"),
        ('ztop="5"', 'ztop="2"', "do not rise"),
        ('ztop="5"', 'ztop="nan"', "not a valid height"),
        ('ztop="5"', "", "has no 'ztop'"),
        ('segment v2="3"', 'segment v2="4"', "names a vertex"),
        ('<s:segment v2="0"/>', "", "is open"),
        ('s:vertex x="4"', 's:vertex x="inf"', "not finite"),
        ('s:vertex x="4"', 's:vertex x="4,5"', "decimal point"),
        ('s:vertex x="4"', 's:vertex x="1e300"', "past the limit"),
    ],
)
def test_damaged_slices_are_refused(refusal, old, new, said):
    assert said in refusal("a.3mf", package(part(STEPS).replace(old, new)))
