import numpy as np
import pytest

from app.plate.layer_heights import LayerHeights
from app.readers import amf as amf_module
from app.readers import markup
from gpu_pipeline import Settings, Slicer
from tests.app.readers.files import BOX_VOLUME, amf, amf_object, amf_xml, box, many_boxes, volume, zipped

BOX = amf_object(1, box())


def metadata(kind, text):
    return f'<metadata type="{kind}">{text}</metadata>'


def constellation(own_id, *instances):
    body = "".join(
        f'<instance objectid="{target}">{"".join(f"<{k}>{v}</{k}>" for k, v in values.items())}</instance>'
        for target, values in instances
    )
    return f'<constellation id="{own_id}">{body}</constellation>'


@pytest.mark.parametrize(
    ("unit", "mm"), [("micron", 0.001), ("inch", 25.4), ("feet", 304.8), ("meter", 1000)]
)
def test_the_unit_scales_translations_too(read, unit, mm):
    model = read("a.amf", amf_xml(BOX + constellation(2, (1, {"deltax": 2})), f'unit="{unit}"'))
    assert model.solid.bounds == pytest.approx(np.array([[2, 0, 0], [12.5, 20, 30]]) * mm)
    assert (model.declares_units, model.warnings) == (True, ())


def test_constellations_nest_and_turn_in_degrees_about_x_first(read):
    inner = constellation(2, (1, {"rx": 90, "rz": 90}))
    outer = constellation(3, (2, {"deltaz": -50}), (2, {"deltax": 100}))
    mesh = read("a.amf", amf_xml(outer + inner + BOX)).solid
    assert (mesh.bounds.tolist(), volume(mesh)) == ([[0, 0, -50], [130, 10.5, 20]], 2 * BOX_VOLUME)


def test_volumes_share_vertices_and_an_object_that_nothing_places_is_read_too(read):
    body = amf_object(1, box(10), box(10, (10, 0, 0))) + amf_object(2, box(2, (0, 50, 0)))
    model = read("a.amf", amf_xml(body + constellation(3, (1, {}))))
    assert (volume(model.solid), model.warnings) == (pytest.approx(2008), ())


def test_a_slicer_s_project(read):
    roles = [("", ""), ("volume_type", "NegativeVolume"), ("modifier", "1"), ("volume_type", "ModelPart")]
    shapes = [box((20, 20, 10)), box((10, 10, 12), (5, 5, -1)), box(99), box((2, 2, 10), (9, 9, 0))]
    volumes = [
        (shape, metadata(f"slic3r.{key}", text)) for shape, (key, text) in zip(shapes, roles, strict=True)
    ]
    placed = {"deltaz": -4, "rz": np.pi / 2, "scalex": 2, "mirrory": -1}
    body = metadata("slic3rpe_amf_version", 2) + metadata("slic3rpe_config", "\n; layer_height = 0.3\n")
    body += amf_object(1, *volumes, extra=metadata("name", "nut &amp; bolt"))
    model = read(
        "a.zip.amf", amf_xml(body + constellation(1, (1, placed), (1, {"deltaz": 0, "printable": 0})))
    )
    with Slicer() as slicer:
        stack = slicer.slice(model.solid, Settings(layer_height=2, engine="cpu"))
    assert (stack.areas.tolist(), stack.size) == ([608] * 3, pytest.approx((20, 40, 6)))
    assert ([one.name for one in model.objects], model.layer_heights) == (["nut & bolt"], LayerHeights(0.3))
    assert "not printable" in model.warnings[0] and "bed" in model.warnings[1]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("><", ">\r\n\t<"),
        ("<x>0.0</x><y>0.0</y>", "<y> 0 </y><x>&#48;e0</x>"),
        ("</coordinates>", "</coordinates><color><r>1</r><g>0</g><b>0</b></color>"),
        ("</v3>", '</v3><texmap rtexid="1"><utex1>7</utex1></texmap>'),
        (
            "</triangle>\n",
            "</triangle><!--" + "<triangle><v1>0</v1><v2>1</v2><v3>2</v3></triangle>" * 5 + "-->",
        ),
    ],
)
def test_any_spelling_of_the_xml_across_any_blocks(read, monkeypatch, old, new):
    monkeypatch.setattr(amf_module, "BLOCK_BYTES", 197)
    vertices, faces = many_boxes(4)
    mesh = read("a.amf", amf(vertices, faces).replace(old.encode(), new.encode())).solid
    assert np.array_equal(mesh.vertices[mesh.faces], vertices[faces])


def test_of_several_in_an_archive_the_one_with_its_name_is_read(read):
    model = read("b.amf", zipped({"._b.amf": b"", "a.amf": amf(*box(1)), "b.amf": amf(*box(2))}))
    assert volume(model.solid) == 8 and "several" in model.warnings[0]


def chain(depth, copies):
    return "".join(constellation(level + 1, *[(level, {})] * copies) for level in range(1, depth + 1))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (amf_xml(BOX + constellation(2, (3, {})) + constellation(3, (2, {}))), "cycle"),
        (amf_xml(BOX + chain(70, 1)), "limit of 64"),
        (amf_xml(BOX + chain(30, 10)), "limit of 50,000,000"),
        (amf_xml(BOX + constellation(2, (7, {}))), "object '7'"),
        (amf_xml(BOX + BOX + constellation(2, (1, {}))), "several"),
        (amf_xml(BOX + constellation(2, (1, {"rx": "nan"}))), "not finite"),
        (amf_xml(BOX, 'unit="cubit"'), "cubit"),
        (amf_xml(BOX.replace("10.5", "10,5")), "comma"),
        (amf_xml(BOX.replace("<v3>3</v3>", "")), "has no 'v3'"),
        (amf_xml(BOX.replace("<v3>3</v3>", "<v3>8</v3>")), "vertex 8"),
        (amf_xml(BOX)[:-30], "incomplete"),
        (amf_xml("<a>" * 300), "limit of 256"),
        (amf_xml(BOX).replace(b"<amf", b'<!DOCTYPE m [<!ENTITY a "b">]><amf'), "never expanded"),
        (b"<?xml version='1.0'?><svg/>", "not an AMF"),
        (zipped({"a.stl": b"1", "b.stl": b"2"}), "no AMF file"),
        (zipped({"a.amf": amf_xml(BOX)})[:-40], "cut off"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(refusal, content, cause):
    assert cause in refusal("a.amf", content)


def test_triangles_are_counted_as_they_are_read(refusal, monkeypatch):
    monkeypatch.setitem(markup._LIMITS, "triangles", 20)
    assert "limit of 20" in refusal("a.amf", amf(*many_boxes(2)))
