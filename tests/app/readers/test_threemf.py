import io
import struct
import zipfile
import zlib

import numpy as np
import pytest

from app.readers import archive as archive_module
from app.readers import markup
from gpu_pipeline import Assembly, Mesh, Settings, Slicer
from tests.app.readers.files import (
    BOX_VOLUME,
    box,
    group_object,
    many_boxes,
    mesh_object,
    model_xml,
    package,
    threemf,
    together,
    volume,
)

BOX = mesh_object(1, box())
BLOCK, DRILL, HELPER = box((20, 20, 10)), box((10, 10, 14), (5, 5, -2)), box(10, (-9, 0, 0))
PEG = box((2, 2, 10), (9, 9, 0))


def items(*object_ids):
    return "".join(f'<item objectid="{object_id}"/>' for object_id in object_ids)


def moved(x):
    return f'transform="1 0 0 0 1 0 0 0 1 {x} 0 0"'


def layer_areas(solid):
    with Slicer() as slicer:
        return [layer.area for layer in slicer.slice(solid, Settings(layer_height=5, engine="cpu"))]


@pytest.mark.parametrize(
    ("unit", "mm"), [("micron", 0.001), ("inch", 25.4), ("foot", 304.8), ("meter", 1000)]
)
def test_the_unit_scales_translations_too(read, unit, mm):
    xml = model_xml(BOX, f'<item objectid="1" {moved(2)}/>', f'unit="{unit}"')
    assert read("a.3mf", package(xml)).solid.bounds == pytest.approx(
        np.array([[2, 0, 0], [12.5, 20, 30]]) * mm
    )


def test_components_apply_inside_out_and_mirrored_copies_stay_solid(read):
    objects = BOX + group_object(2, (1, moved(100)), (1, 'transform="-1 0 0 0 1 0 0 0 1 0 0 0"'))
    turn = '<item objectid="2" transform="0 1 0 -1 0 0 0 0 1 0 0 5"/>'
    model = read("a.3mf", package(model_xml(objects, turn)))
    assert model.solid.bounds.tolist() == [[-20, -10.5, 5], [0, 110.5, 35]]
    assert (volume(model.solid), model.warnings) == (2 * BOX_VOLUME, ())


def test_production_parts_have_their_own_ids_and_units(read):
    parts = {
        "3D/Objects/a b.model": model_xml(BOX, ""),
        "3D/Objects/Ü.model": model_xml(mesh_object(2, box(1)) + group_object(1, 2), "", 'unit="centimeter"'),
    }
    paths = ["/3D/Objects/a%20b.model", "/3d/objects/Ü.model", "/3D/Objects/Ü.model"]
    build = "".join(f'<item objectid="1" partnumber="same" p:path="{path}"/>' for path in paths)
    content = package(model_xml("", build, 'requiredextensions="p"'), parts, root="3D/other.model")
    model = read("a.3mf", content)
    assert (volume(model.solid), model.warnings) == (BOX_VOLUME + 2000, ())


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_part_names_that_the_archive_does_not_flag_as_unicode(read, encoding):
    name = "3D/Objects/立方体_1.model"
    stored = name.encode(encoding)
    # zipfile would flag the real name, so one of its length stands in until the archive is written.
    entry = zipfile.ZipInfo("?" * len(stored))
    if encoding != "utf-8":
        field = struct.pack("<BI", 1, zlib.crc32(stored)) + name.encode()
        entry.extra = struct.pack("<HHB", 0x5455, 1, 0) + struct.pack("<HH", 0x7075, len(field)) + field
    stream = io.BytesIO(package(model_xml("", f'<item objectid="1" p:path="/{name}"/>')))
    with zipfile.ZipFile(stream, "a") as archive:
        archive.writestr(entry, model_xml(BOX, ""))
    assert volume(read("a.3mf", stream.getvalue().replace(b"?" * len(stored), stored)).solid) == BOX_VOLUME


def test_a_sliced_plate_without_its_model_is_named(refusal):
    assert "G-code" in refusal("a.gcode.3mf", package(model_xml("", ""), {"Metadata/plate_1.gcode": "G28"}))


def test_a_stand_in_mesh_is_said(read):
    xml = model_xml(mesh_object(1, box(), 'xmlns:s="s" s:meshresolution="lowres"'))
    assert "stand-in" in read("a.3mf", package(xml)).warnings[0]


def test_the_only_object_may_be_mirrored(read):
    xml = model_xml(BOX, '<item objectid="1" transform="-1 0 0 0 1 0 0 0 1 0 0 0"/>')
    mesh = read("a.3mf", package(xml)).solid
    assert (mesh.bounds[:, 0].tolist(), volume(mesh)) == ([-10.5, 0], BOX_VOLUME)


def test_what_is_not_material(read, refusal):
    cura = '<metadatagroup><metadata name="cura:anti_overhang_mesh">True</metadata></metadatagroup><mesh>'
    objects = BOX + mesh_object(2, HELPER, 'type="other"') + mesh_object(3, HELPER).replace("<mesh>", cura)
    objects += mesh_object(4, HELPER) + group_object(5, 1, 2)
    model = read("a.3mf", package(model_xml(objects, items(2, 3, 5) + '<item objectid="4" printable="0"/>')))
    assert volume(model.solid) == BOX_VOLUME
    assert model.warnings == ("Left out the objects that the project marks as not printable.",)
    assert "type 'other'" in refusal("a.3mf", package(model_xml(objects, items(2))))


def prusa_project(build, last="47"):
    kinds = [("volume_type", "ModelPart"), ("volume_type", "NegativeVolume"), ("modifier", "1")]
    kinds.append(("volume_type", "SupportBlocker"))
    volumes = "".join(
        f'<volume firstid="{12 * index}" lastid="{12 * index + 11}">'
        f'<metadata key="{key}" value="{value}"/></volume>'
        for index, (key, value) in enumerate(kinds)
    ).replace("47", last)
    objects = (
        mesh_object(1, together(BLOCK, DRILL, HELPER, HELPER)) + mesh_object(2, PEG) + group_object(9, 1)
    )
    config = f'<config><object id="1">{volumes}</object></config>'
    return package(model_xml(objects, build), {"Metadata/Slic3r_PE_model.config": config})


def bambu_project(build):
    meshes = mesh_object(1, BLOCK) + mesh_object(3, DRILL, 'type="other"') + mesh_object(4, HELPER)
    path = 'p:path="/3D/Objects/object_1.model"'
    # The block's mesh is there a second time, as a modifier.
    parts = [(1, "normal_part"), (3, "negative_part"), (4, "support_enforcer"), (1, "modifier_part")]
    components = [(1, path), (3, path), (4, path), (1, f"{path} {moved(30)}")]
    listed = "".join(f'<part id="{part}" subtype="{kind}"/>' for part, kind in parts)
    others = {
        "3D/Objects/object_1.model": model_xml(meshes, ""),
        "Metadata/model_settings.config": f'<config><object id="9">{listed}</object></config>',
    }
    return package(model_xml(group_object(9, *components) + mesh_object(2, PEG), build), others)


@pytest.mark.parametrize("project", [prusa_project, bambu_project])
def test_a_negative_volume_is_taken_from_its_own_object_only(read, project):
    model = read("a.3mf", project(items(9, 2) + f'<item objectid="9" {moved(100)}/>'))
    assert [type(body) for body in model.solid.bodies] == [Mesh, Assembly, Assembly]
    assert (model.solid.negatives, model.warnings) == ((), ())
    assert layer_areas(model.solid) == [2 * 300 + 4] * 2


def test_volumes_that_do_not_fit_are_refused(refusal):
    assert "do not fit" in refusal("a.3mf", prusa_project(items(1), last="48"))


def test_a_part_is_not_read_without_its_beam_lattice(refusal):
    beams = '<b:beamlattice xmlns:b="b"><b:beams><b:beam v1="0" v2="1"/></b:beams></b:beamlattice>'
    for shape in (box(), (box()[0], [])):
        assert "beam lattices" in refusal("a.3mf", package(model_xml(mesh_object(1, shape, extra=beams))))


def test_a_boolean_shape_is_refused_only_where_it_is_printed(read, refusal):
    objects = BOX + '<object id="2"><o:booleanshape xmlns:o="o" objectid="1"/></object>'
    assert "boolean shapes" in refusal("a.3mf", package(model_xml(objects, items(1, 2))))
    assert read("a.3mf", package(model_xml(objects, items(1)))).warnings == ()


def test_an_unknown_required_extension_is_named(read):
    xml = model_xml(BOX, attributes='requiredextensions="q" xmlns:q="urn:example:quilting"')
    assert "quilting" in read("a.3mf", package(xml)).warnings[0]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"', "'"),
        ("\n", "\r\n\t"),
        ('"/>\n', '"></vertex>\n'),
        (' y="0.0" z="0.0"', ' z=" 0 " y = "&#48;e0"'),
        ('"/>\n<triangle', '" pid="1"/>\n<triangle'),
        ("<vertices>", "<vertices><!--" + '<vertex x="1" y="2" z="3"/>' * 50 + "-->"),
        ("<resources>", '<resources><s:slicestack><s:vertices><s:vertex x="1"/></s:vertices></s:slicestack>'),
        ("<?xml", "\ufeff<?xml"),
    ],
)
def test_any_spelling_of_the_xml_across_any_blocks(read, monkeypatch, old, new):
    monkeypatch.setattr(archive_module, "BLOCK_BYTES", 97)
    vertices, faces = many_boxes(4)
    xml = model_xml(mesh_object(1, (vertices, faces))).replace(old, new, 20 if "</vertex>" in new else -1)
    mesh = read("a.3mf", package(xml)).solid
    assert np.array_equal(mesh.vertices[mesh.faces], vertices[faces])


def chain(depth, copies=1):
    groups = "".join(group_object(level + 1, *[level] * copies) for level in range(1, depth + 1))
    return model_xml(BOX + groups, items(*range(1, depth + 2)) if copies == 1 else items(depth + 1))


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        (model_xml(group_object(1, 2) + group_object(2, 1)), "cycle"),
        (chain(65), "limit of 64"),
        (chain(2000, copies=2), "limit of 64"),
        (chain(30, copies=10), "limit of 50,000,000"),
        (model_xml(BOX, items(7)), "object '7'"),
        (model_xml(BOX, ""), "build is empty"),
        (model_xml(BOX + BOX), "same id"),
        (model_xml(BOX, '<item objectid="1" p:path="/3D/gone.model"/>'), "gone.model"),
        (model_xml(BOX, '<item objectid="1" transform="1 0 0"/>'), "12 numbers"),
        (model_xml(BOX, f'<item objectid="1" {moved("nan")}/>'), "not finite"),
        (model_xml(BOX, attributes='unit="cubit"'), "cubit"),
        (model_xml(BOX.replace("10.5", "10,5")), "comma"),
        (model_xml(BOX)[:-30], "incomplete"),
        (model_xml(BOX).replace("<model", '<!DOCTYPE m [<!ENTITY a "b">]><model'), "never expanded"),
    ],
    ids=lambda value: value[-20:],
)
def test_refusals(refusal, xml, cause):
    assert cause in refusal("a.3mf", package(xml))


def test_the_deepest_nesting_allowed(read):
    assert volume(read("a.3mf", package(chain(64))).solid) == 65 * BOX_VOLUME


def test_empty_components_may_multiply_at_no_cost(read):
    groups = "".join(group_object(level + 1, *[level] * 10) for level in range(2, 40))
    xml = model_xml(BOX + group_object(2) + groups, items(1, 40))
    assert volume(read("a.3mf", package(xml)).solid) == BOX_VOLUME


def test_triangles_are_counted_across_parts_as_they_are_read(refusal, monkeypatch):
    monkeypatch.setitem(markup._LIMITS, "triangles", 20)
    xml = model_xml(BOX, '<item objectid="1" p:path="/3D/b.model"/>')
    assert "limit of 20" in refusal("a.3mf", package(xml, {"3D/b.model": model_xml(BOX)}))


def with_declared_size(content, size):
    """Of the archive's last entry."""
    at = content.rindex(b"PK\x01\x02") + 24
    return content[:at] + struct.pack("<I", size) + content[at + 4 :]


def test_an_archive_cannot_unpack_without_end(refusal):
    assert "limit of 4 GiB" in refusal("a.3mf", with_declared_size(threemf(*box()), 2**32 - 2))
    assert "damaged" in refusal("a.3mf", with_declared_size(threemf(*box()), 100))
    assert "Deflate" in refusal("a.3mf", package(model_xml(BOX), method=zipfile.ZIP_BZIP2))
