from importlib.util import find_spec

import numpy as np
import pytest

from app.readers import step
from gpu_pipeline import CancelledError, CancelToken
from tests.app.readers.files import BOX_VOLUME, CUBE_QUADS, Gltf, box, volume

needs_extra = pytest.mark.skipif(find_spec("cascadio") is None, reason="needs the step extra")


def step_box(prefix=".MILLI."):
    """The box as a faceted boundary representation."""
    entities = []

    def add(text):
        entities.append(f"#{len(entities) + 1}={text};")
        return f"#{len(entities)}"

    def triple(kind, values):
        return add(f"{kind}('',({','.join(f'{value:.6f}' for value in values)}))")

    vertices = box()[0]
    points = [triple("CARTESIAN_POINT", vertex) for vertex in vertices]
    faces = []
    for quad in CUBE_QUADS:
        along, across = vertices[[quad[1], quad[3]]] - vertices[quad[0]]
        directions = [triple("DIRECTION", np.sign(vector)) for vector in (np.cross(along, across), along)]
        axes = add(f"AXIS2_PLACEMENT_3D('',{points[quad[0]]},{','.join(directions)})")
        loop = add(f"POLY_LOOP('',({','.join(points[corner] for corner in quad)}))")
        bound, plane = add(f"FACE_OUTER_BOUND('',{loop},.T.)"), add(f"PLANE('',{axes})")
        faces.append(add(f"FACE_SURFACE('',({bound}),{plane},.T.)"))
    shell = add(f"CLOSED_SHELL('',({','.join(faces)}))")
    solid = add(f"FACETED_BREP('',{shell})")
    unit = add(f"(LENGTH_UNIT()NAMED_UNIT(*)SI_UNIT({prefix},.METRE.))")
    space = add(
        f"(GEOMETRIC_REPRESENTATION_CONTEXT(3)GLOBAL_UNIT_ASSIGNED_CONTEXT(({unit}))REPRESENTATION_CONTEXT('',''))"
    )
    shape = add(f"FACETED_BREP_SHAPE_REPRESENTATION('',({solid}),{space})")
    application = add("APPLICATION_CONTEXT('')")
    field = add(f"PRODUCT_CONTEXT('',{application},'mechanical')")
    product = add(f"PRODUCT('box','box','',({field}))")
    version = add(f"PRODUCT_DEFINITION_FORMATION('','',{product})")
    stage = add(f"PRODUCT_DEFINITION_CONTEXT('',{application},'design')")
    definition = add(f"PRODUCT_DEFINITION('','',{version},{stage})")
    use = add(f"PRODUCT_DEFINITION_SHAPE('','',{definition})")
    add(f"SHAPE_DEFINITION_REPRESENTATION({use},{shape})")
    header = (
        "FILE_DESCRIPTION((''),'2;1');FILE_NAME('','',(''),(''),'','','');FILE_SCHEMA(('AUTOMOTIVE_DESIGN'));"
    )
    lines = [
        "ISO-10303-21;",
        "HEADER;",
        header,
        "ENDSEC;",
        "DATA;",
        *entities,
        "ENDSEC;",
        "END-ISO-10303-21;",
    ]
    return "\n".join(lines).encode()


@pytest.fixture
def converter(monkeypatch):
    """Puts a script in the place of cascadio."""
    monkeypatch.setattr(step, "find_spec", lambda _: True)
    return lambda script: monkeypatch.setattr(step, "_CONVERT", script)


@needs_extra
@pytest.mark.parametrize(("prefix", "mm"), [(".MILLI.", 1), (".CENTI.", 10)])
def test_a_solid_in_its_own_unit_with_z_up(read, capfd, prefix, mm):
    model = read("деталь.STP", b"\xef\xbb\xbf" + step_box(prefix))
    assert model.solid.bounds[1] == pytest.approx(np.multiply([10.5, 20, 30], mm))
    assert volume(model.solid) == pytest.approx(BOX_VOLUME * mm**3)
    assert (model.declares_units, model.warnings, capfd.readouterr().out) == (True, (), "")


def test_without_the_extra_the_install_command_is_given(refusal, monkeypatch):
    monkeypatch.setattr(step, "find_spec", lambda _: None)
    assert 'pip install "layerscope[step]"' in refusal("a.step", step_box())


def test_a_cut_off_file_and_a_crash(refusal, converter):
    converter("raise SystemExit(139)")
    assert "cut off" in refusal("a.step", step_box()[:-200])
    assert "damaged" in refusal("a.step", step_box())


def test_the_converter_s_complaints_become_a_warning(read, converter, capfd):
    converter(f"open('model.glb', 'wb').write({Gltf(*box()).glb()!r}); print('*** ERR StepReaderData')")
    assert "damaged" in read("a.step", step_box()).warnings[0]
    assert capfd.readouterr().out == ""


def test_cancelling_ends_the_converter(read, converter, monkeypatch):
    converter("import time; time.sleep(600)")
    cancel, start = CancelToken(), step.subprocess.Popen
    monkeypatch.setattr(
        step.subprocess, "Popen", lambda *args, **named: cancel.cancel() or start(*args, **named)
    )
    with pytest.raises(CancelledError):
        read("a.step", step_box(), cancel=cancel)
