"""Whatever is done to a file, reading it ends in a mesh or in an InputError."""

import copy
import io
import os
import random
import re
import zipfile

import numpy as np
import pytest

from app.mesh_report import inspect_mesh
from gpu_pipeline import InputError, Mesh
from tests.app.readers import files, prusa_files

pytestmark = pytest.mark.filterwarnings("error")

ROUNDS = int(os.environ.get("LAYERSCOPE_MUTATIONS", "300"))
WORDS = (
    b"0 1 -1 3 255 65536 4294967295 99999999999999999999999 1e308 -1e308 1e-320 nan inf 1,5 "
    b'/ // # \\ - " < > '
    b"\x00 \xff\xfe \n \r solid endsolid facet vertex v f element property list char float end_header"
).split(b" ")
JSON_VALUES = [
    None,
    True,
    -1,
    0,
    1,
    2,
    5,
    6,
    5120,
    5126,
    1.5,
    10**30,
    1e308,
    float("nan"),
    "",
    "a",
    [],
    [0],
    {},
]


def mutated(content, chance):
    for _ in range(chance.randint(1, 3)):
        start = chance.randrange(len(content) + 1)
        end = start + chance.choice([0, 1, 1, 4, 30])
        if (kind := chance.randrange(5)) < 2 and (words := list(re.finditer(rb"[\w.]+", content))):
            start, end = chance.choice(words).span()
        inserts = [chance.choice(WORDS), chance.choice(WORDS), chance.randbytes(end - start), b""]
        content = content[:start] + [*inserts, content[start:end] * 2][kind] + content[end:]
    return content


def assert_both_outcomes(read, name, make_content):
    chance, meshes = random.Random(name), 0
    for _ in range(ROUNDS):
        try:
            solid = read(name, make_content(chance)).solid
        except InputError:
            continue
        meshes += 1
        for mesh in [solid] if isinstance(solid, Mesh) else solid.meshes(negatives=True):
            assert np.isfinite(mesh.bounds).all()
            assert inspect_mesh(mesh).bodies <= len(mesh.faces)
    assert 0 < meshes < ROUNDS


@pytest.mark.parametrize("name", files.WRITERS)
def test_mutated_bytes(read, name):
    vertices, faces = files.box()
    if name in files.POLYGON_WRITERS:
        faces = [*faces[:6], *files.CUBE_QUADS[3:5], (1, 5, 7, 0, 3)]
    content = files.WRITERS[name](vertices, faces)
    assert_both_outcomes(read, name, lambda chance: mutated(content, chance))


def test_mutated_xml_in_a_sound_archive(read):
    objects = files.mesh_object(1, files.many_boxes(2)) + files.mesh_object(3, files.box(2))
    objects += files.group_object(2, (1, 'transform="1 0 0 0 1 0 0 0 1 5 0 -4"'), 3)
    volume = '<volume firstid="12" lastid="23"><metadata key="volume_type" value="NegativeVolume"/></volume>'
    part = '<part id="3" subtype="negative_part"/>'
    plate = f"<plate>{files.plate_instance(2)}</plate>"
    parts = {
        "3D/3dmodel.model": files.model_xml(objects, '<item objectid="2"/>', 'unit="inch"'),
        "Metadata/Slic3r_PE_model.config": f'<config><object id="1">{volume}</object></config>',
        "Metadata/model_settings.config": f'<config><object id="2">{part}</object>{plate}</config>',
        "Metadata/project_settings.config": '{"layer_height": "0.2", "initial_layer_print_height": "0.3"}',
    }

    def make_content(chance):
        name = chance.choice(list(parts))
        return files.package("", parts | {name: mutated(parts[name].encode(), chance)})

    assert_both_outcomes(read, "xml.3mf", make_content)


def test_mutated_resin_project(read):
    holes = (prusa_files.hole((-10, 3, 4), (1, 0, 0)),)
    things = (
        prusa_files.Thing(places=(prusa_files.at(30, 30), prusa_files.at(190, 30)), holes=holes),
        prusa_files.Thing(settings=prusa_files.HOLLOW | {"slicing_mode": "even_odd"}, holes=holes),
    )
    content = prusa_files.project(*things, settings=prusa_files.RESIN | {"bed_shape": "0x0,120x68"})
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}

    def make_content(chance):
        name = chance.choice(list(parts))
        return files.package("", parts | {name: mutated(parts[name], chance)})

    assert_both_outcomes(read, "resin.3mf", make_content)


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def test_mutated_values_in_sound_json(read):
    original = files.Gltf(*files.box())
    original.node |= {"rotation": [0, 0, 0, 1], "scale": [1, 1, 1], "children": [], "weights": [0.5]}
    original.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}}
    original.primitive |= {"mode": 4, "targets": [{"POSITION": 0}]}
    original.json["bufferViews"][0]["byteStride"] = 12

    def make_content(chance):
        gltf = copy.deepcopy(original)
        for _ in range(chance.randint(1, 2)):
            holder, key = chance.choice(list(places(gltf.json)))
            if chance.random() < 0.2:
                del holder[key]
            else:
                holder[key] = copy.deepcopy(chance.choice(JSON_VALUES))
        return gltf.glb()

    assert_both_outcomes(read, "json.glb", make_content)
