"""A project with something of everything, and ways to damage one."""

import json
import zipfile
from dataclasses import replace

from app.plate.export_options import ExportChoices
from app.plate.part import Part
from app.plate.view import Orbit, Plan, Section, View
from app.projects import project_of
from app.readers.model_file import load_file
from app.readers.saved import manifest
from gpu_pipeline import CancelToken, Slicer
from tests.app.readers import files

VIEW = View(
    orbit=Orbit((1.0, 2.0, 3.0), 40.0, 10.0, -20.0),
    plan=Plan(5.0, 6.0, 70.0, 80.0),
    section=Section(45.0, 1.5),
    handles=(1.5, 3.5),
    display={"ghost": False, "section": True},
    selected=1,
    least_area=2.5,
)


def write_models(folder):
    """An STL with a flipped face and a hole, plates, and 3MFs with a negative and an inverted object."""
    vertices, faces = files.turned(files.box((10.1, 10, 5)), slice(0, 1))
    volume = '<volume firstid="12" lastid="23"><metadata key="volume_type" value="NegativeVolume"/></volume>'
    carved = files.together(files.box((8, 8, 4), (0, 40, 0)), files.box((2, 2, 6), (3, 43, 0)))
    inverted = files.mesh_object(1, files.box((9, 9, 4), (0, 60, 0)))
    inverted += files.mesh_object(2, files.turned(files.box((3, 3, 2), (3, 63, 1))))
    contents = {
        "holed.stl": files.binary_stl(vertices, faces[:-1]),
        "plates.3mf": files.bambu_plates(
            {"a": files.box((5, 5, 4), (20, 0, 0))},
            {"b": files.box((6, 6, 4), (20, 20, 0)), "c": files.box((2, 2, 4), (30, 20, 0))},
            settings={"layer_height": "0.16"},
        ),
        "carved.3mf": files.package(
            files.model_xml(files.mesh_object(1, carved)),
            {"Metadata/Slic3r_PE_model.config": f'<config><object id="1">{volume}</object></config>'},
        ),
        "inverted.3mf": files.package(files.model_xml(inverted, '<item objectid="1"/><item objectid="2"/>')),
    }
    folder.mkdir(exist_ok=True)
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    return [folder / name for name in contents]


def full_plate(folder):
    saved = project_of(write_models(folder)).with_settings(
        engine="cpu", layer_height=0.5, first_layer_height=0.3, offset=0.1, overhang_angle=30
    )
    holed, a, b, c, *others = saved.parts
    holed = replace(holed, rotation=(0.0, 0.0, 33.0), stretch=(-1.0, 0.5, 1.0), fill_holes=True)
    holed = replace(
        holed, holes=(((1.0, 2.0, 3.0), (0.0, 1.0, 0.0), 2.0),), cures=(((3.0, 2.0, 1.0), "fill", 3.0),)
    )
    holed = replace(holed, tips=(((1.0, 2.0, 0.0), 0.5, "plan"),), free_faces=(((1.0, 1.0, 5.0), 2.0),))
    parts = (
        holed,
        replace(holed, key=90, copy=2, units="cm", scale=0.05, position=(-20.0, 0.1, 0.0)),
        *(a, b, replace(c, visible=False), *others),
        Part(91, None, opening=91, shape="cylinder", negative=True, scale=0.1, position=(5.0, 5.0, 1.0)),
        Part(92, None, opening=92, shape="box", scale=0.2, position=(50.0, 0.0, 0.0)),
    )
    return replace(
        saved,
        parts=parts,
        checks=saved.checks.changed(frozenset({"overhangs", "empty"})),
        plates={a.opening: 2},
        export=ExportChoices(
            format="png", per_layer=True, zipped=True, pixel_size=0.5, image_size=(300, 400)
        ),
        view=VIEW,
    )


def with_sample(saved):
    sample = load_file(None, True, print, CancelToken())
    parts = (*saved.parts, Part(99, None, opening=99, scale=0.1))
    return replace(saved, parts=parts, files={**saved.files, None: sample})


def sliced(saved):
    with Slicer() as slicer:
        return slicer.slice(saved.as_model(turn_shells=True).solid, replace(saved.settings, engine="cpu"))


def rings(stack):
    return [array.tobytes() for array in (stack.z, stack.points, stack.ring_offsets, stack.layer_offsets)]


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, change):
    """`change` gets the manifest and all members, to alter in place."""
    contents = members(path)
    stored = json.loads(contents.pop(manifest.NAME))
    change(stored, contents)
    files.write_anew(path, files.zipped({manifest.NAME: json.dumps(stored), **contents}))
