"""No command writes over what it reads."""

import os
from pathlib import Path

import pytest
import trimesh

from app.projects import read_project, write_project
from app.readers import companions
from app.writers.overwriting import require_other_than
from gpu_pipeline import InputError
from tests.app.parts import prism, rectangle, save
from tests.app.readers.files import box, obj
from tests.app.readers.step_files import step_box
from tests.systems import needs_links


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def refused(layerscope):
    def refused(line):
        before = contents()
        refusal = layerscope(line + " --engine cpu --layer-height 1" * line.startswith("slice")).refusal
        assert contents() == before and "Choose another name" in refusal
        return refusal

    return refused


def gltf_with_buffer(name):
    files = trimesh.exchange.gltf.export_gltf(trimesh.creation.box([0.01] * 3), merge_buffers=True)
    text = files.pop("model.gltf").decode()
    ((old, data),) = files.items()
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(data)
    Path("scene.gltf").write_text(text.replace(old, name.replace("é", "%C3%A9").replace("/", "\\/")))


@needs_links
def test_repair_refuses_its_input_under_any_name(refused):
    Path("link.stl").symlink_to("part.stl"), os.link("part.stl", "hard.stl")
    Path("folder").symlink_to(".")
    for output in ("part.stl", "link.stl", "hard.stl", "folder/part.stl", Path("part.stl").absolute()):
        assert "is the model itself" in refused(f"repair part.stl -o {output}")
    refused("repair link.stl -o part.stl")


@pytest.mark.parametrize("seconds", [None, 100, -100], ids=["unchanged", "newer", "older"])
def test_a_project_s_files_are_refused_whether_or_not_they_are_followed(refused, slice_on_cpu, seconds):
    slice_on_cpu("part.stl -o p.layerscope")
    if seconds:
        time = Path("part.stl").stat().st_mtime + seconds
        save(prism(rectangle(0, 0, 3, 3), 0, 2), "part.stl"), os.utime("part.stl", (time, time))
    for options in ("", "--meshes stored"):
        refused(f"repair p.layerscope -o part.stl {options}")
        refused(f"slice p.layerscope -o part.stl --format json {options}")


@needs_links
def test_a_link_leads_no_project_over_a_model_and_no_mesh_over_a_project(refused, slice_on_cpu):
    slice_on_cpu("part.stl -o p.layerscope")
    Path("link.layerscope").symlink_to("part.stl"), Path("link.stl").symlink_to("p.layerscope")
    refused("slice part.stl -o link.layerscope"), refused("repair p.layerscope -o link.stl")
    with pytest.raises(InputError, match="the model itself"):
        write_project(read_project("p.layerscope"), "link.layerscope")


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("data.stl", "repair scene.gltf -o data.stl"),
        ("café.bin", "slice scene.gltf --format json -o café.bin"),
        ("out/layer-0002.svg", "slice scene.gltf --per-layer -o out.svg"),
        ("out/assembly.html", "slice scene.gltf --sheet 300x200 -o out"),
        ("data.json", "slice p.layerscope -o data.json"),
    ],
)
def test_a_gltf_s_buffer_is_refused(refused, slice_on_cpu, name, line):
    gltf_with_buffer(name)
    assert slice_on_cpu("scene.gltf -o p.layerscope").status == 0
    assert "belongs to the model scene.gltf" in refused(line)


def test_an_obj_s_materials_and_textures_are_refused(refused, monkeypatch):
    # So that every name lies across the end of a block.
    monkeypatch.setattr(companions, "_BLOCK_BYTES", 64)
    Path("part.obj").write_bytes(obj(*box()) + b"\nmtllib other.mtl my part.mtl\n")
    Path("my part.mtl").write_text("newmtl skin\nmap_Kd -s 1 1 1 .\\part.png\n")
    Path("part.png").write_bytes(b"texture"), Path("other.mtl").touch()
    refused("slice part.obj --layers 1 -o part.png"), refused("slice part.obj --format csv -o other.mtl")


def test_a_step_file_beside_an_assembly_is_refused():
    Path("parts").mkdir()
    for name in ("top.step", "parts/bolt.dat"):
        Path(name).write_bytes(step_box())
    with pytest.raises(InputError, match=r"belongs to the model top\.step"):
        require_other_than(Path("parts/bolt.dat"), [Path("top.step")])
    require_other_than(Path("part.stl"), [Path("top.step")])


def test_earlier_exports_are_still_replaced(layerscope, slice_on_cpu):
    gltf_with_buffer("out/data.bin")
    for _ in range(2):
        assert slice_on_cpu("scene.gltf --per-layer -o out.svg").status == 0
        assert layerscope("repair scene.gltf -o out/scene.stl").status == 0
