import pytest

from app.plate.layer_heights import LayerHeights
from gpu_pipeline import Mesh, Settings, Slicer
from tests.app.readers.files import (
    bambu_plates,
    binary_stl,
    box,
    group_object,
    mesh_object,
    model_xml,
    package,
    plate_instance,
    together,
    volume,
)

CUBE = mesh_object(1, box(10))
PRUSA, PRUSA_OBJECTS = "Metadata/Slic3r_PE.config", "Metadata/Slic3r_PE_model.config"
BAMBU, BAMBU_OBJECTS = "Metadata/project_settings.config", "Metadata/model_settings.config"


def item(object_id=1, x=0, z=0, more=""):
    return f'<item objectid="{object_id}" transform="1 0 0 0 1 0 0 0 1 {x} 0 {z}" {more}/>'


def sliced(solid):
    with Slicer() as slicer:
        return slicer.slice(solid, Settings(layer_height=2, engine="cpu"))


def prusa_volumes(build, *volumes):
    listed = "".join(
        f'<volume firstid="{12 * at}" lastid="{12 * at + 11}">'
        f'<metadata key="volume_type" value="{kind}"/></volume>'
        for at, (kind, _) in enumerate(volumes)
    )
    xml = model_xml(mesh_object(1, together(*(shape for _, shape in volumes))), build)
    return package(xml, {PRUSA_OBJECTS: f'<config><object id="1">{listed}</object></config>'})


def test_plates_are_sliced_together_aloud_or_one_by_one(read, refusal):
    content = bambu_plates({"a": box(1)}, {}, {"b": box(2, (300, 0, 0))}, beside={"c": box(3, (-50, 0, 0))})
    model = read("a.3mf", content)
    assert isinstance(model.solid, Mesh)
    assert (volume(model.solid), len(model.plates)) == (pytest.approx(36), 3)
    assert "2 plates and of objects that are on no plate" in model.warnings[0]
    model = read("a.3mf", content, plate=3)
    assert (volume(model.solid), model.warnings) == (8, ())
    assert refusal("a.3mf", content, plate=2) == "Plate 2 has nothing to slice."
    assert "plates 1 to 3" in refusal("a.3mf", content, plate=4)


def test_a_file_without_plates_has_one(read, refusal):
    content = binary_stl(*box(10))
    assert volume(read("a.stl", content, plate=1).solid) == 1000
    assert "only one" in refusal("a.stl", content, plate=2)
    assert all("whole number" in refusal("a.stl", content, plate=bad) for bad in (0, -1, 1.5, "1"))


def test_an_instance_is_known_by_its_place_among_its_object_s_items(read):
    build = item(more='printable="0"') + item(2) + item(x=300) + item(x=20)
    first = plate_instance(1, 0) + plate_instance(1, 2) + plate_instance(2)
    second = f'<metadata key="plater_name" value="Lids"/>{plate_instance(1, 1)}'
    config = f"<config><plate>{first}</plate><plate>{second}</plate></config>"
    content = package(model_xml(CUBE + mesh_object(2, box(1)), build), {BAMBU_OBJECTS: config})
    model = read("a.3mf", content, plate=2)
    assert (model.solid.bounds[:, 0].tolist(), model.plates) == ([300, 310], ("", "Lids"))


def test_every_object_has_a_name_of_its_own(read):
    objects = CUBE + group_object(2, 1) + mesh_object(3, box(), 'name="nut (2)"') + mesh_object(4, box())
    config = '<config><object id="1"><metadata type="object" key="name" value="nut"/></object></config>'
    content = package(model_xml(objects, "".join(map(item, (1, 3, 2, 4)))), {PRUSA_OBJECTS: config})
    assert [one.name for one in read("a.3mf", content).objects] == ["nut", "nut (2)", "nut (3)", "Object 4"]


@pytest.mark.parametrize(
    ("application", "parts", "bottom"),
    [
        ("", {}, -4),
        ("Autodesk Fusion", {}, -4),
        ("A colouring script", {BAMBU_OBJECTS: '<config><object id="1"/></config>'}, -4),
        ("PrusaSlicer-2.9.0+win64", {}, 0),
        ("Ultimaker Cura", {}, 0),
        ("Some fork", {BAMBU: "{}"}, 0),
        ("", {PRUSA: ""}, 0),
    ],
)
def test_only_a_slicer_s_project_has_a_bed(read, application, parts, bottom):
    about = f'<metadata name="Application">{application}</metadata><resources>'
    model = read("a.3mf", package(model_xml(CUBE, item(z=-4)).replace("<resources>", about), parts))
    assert model.solid.bounds[:, 2].tolist() == [bottom, 6]
    assert ["bed" in warning for warning in model.warnings] == [True] * (bottom == 0)


def test_the_size_is_of_what_is_left_above_the_bed(read, refusal):
    foot, post, drill = box((50, 50, 2)), box((10, 10, 12)), box((2, 2, 20), (1, 1, -1))
    volumes = [("ModelPart", foot), ("ModelPart", post), ("NegativeVolume", drill)]
    model = read("a.3mf", prusa_volumes(item(z=-6) + item(x=200, z=-30), *volumes))
    stack = sliced(model.solid)
    assert (stack.size, stack.areas.tolist(), dict(stack.fallbacks)) == ((10, 10, 6), [96] * 3, {})
    assert "'Object 1'" in model.warnings[0] and "wholly below the bed: 'Object 1 (2)'" in model.warnings[1]
    assert "below the bed" in refusal("a.3mf", prusa_volumes(item(z=-30), *volumes))


def test_a_negative_volume_of_prusaslicer_cuts_only_the_parts_before_it(read):
    part, negative = "ModelPart", "NegativeVolume"
    sides = [(negative, 30), (part, 20), (negative, 10), (part, 4), (negative, 2), (part, 1)]
    model = read("a.3mf", prusa_volumes(item(), *((kind, box((side, side, 2))) for kind, side in sides)))
    assert sliced(model.solid).areas.tolist() == [400 - 100 + 16 - 4 + 1]


def test_supports_are_not_material(read, refusal):
    cura = '<metadatagroup><metadata name="cura:support_mesh">True</metadata></metadatagroup><mesh>'
    objects = CUBE + mesh_object(2, box(), 'type="support"') + mesh_object(3, box(), 'type="solidsupport"')
    objects += mesh_object(4, box()).replace("<mesh>", cura) + group_object(5, 1, 2)
    model = read("a.3mf", package(model_xml(objects, item(3) + item(4) + item(5))))
    assert volume(model.solid) == 1000 and "support" in model.warnings[0]
    assert "supports" in refusal("a.3mf", package(model_xml(objects, item(2))))


CURA = {
    "Cura/My printer.global.cfg": "[containers]\n0 = mine\n1 = empty\n3 = draft\n",
    "Cura/mine.inst.cfg": "[values]\nlayer_height = 0.12\n",
    "Cura/draft.inst.cfg": "[values]\nlayer_height = 0.3\nlayer_height_0 = 0.27\n",
}
RANGES = {"Metadata/Prusa_Slicer_layer_config_ranges.xml": '<option opt_key="layer_height">0.1</option>'}


@pytest.mark.parametrize(
    ("parts", "heights"),
    [
        (
            {PRUSA: "; first_layer_height = 0.3\r\n; layer_height = 0.15\r\n; max_layer_height = 1"},
            (0.15, 0.3),
        ),
        ({PRUSA: "; first_layer_height = 150%\n; layer_height = 0.1"}, (0.1, 0.15)),
        (
            {PRUSA: "; initial_layer_height = 0.05\n; layer_height = 0.05\n; printer_technology = SLA"},
            (0.05,),
        ),
        ({PRUSA: "; layer_height = 0.2", **RANGES}, (0.2, None, True)),
        ({BAMBU: '{"layer_height": "0.16", "initial_layer_print_height": "0.2"}'}, (0.16, 0.2)),
        (CURA, (0.12, 0.27)),
        ({PRUSA: "; layer_height = nan"}, None),
        ({BAMBU: '{"layer_height": -1}'}, None),
        ({BAMBU: '{"layer_height'}, None),
    ],
)
def test_stored_layer_heights(read, parts, heights):
    model = read("a.3mf", package(model_xml(CUBE), parts))
    assert (model.layer_heights, model.warnings) == (heights and LayerHeights(*heights), ())
