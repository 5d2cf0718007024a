"""The files are read by trimesh and cut by Manifold, so that the engine does not judge its own work."""

from functools import reduce
from operator import xor

import numpy as np
import pytest
import shapely
import trimesh
from manifold3d import Manifold, Mesh64

from app.cli import main
from app.writers import ExportOptions, export, finished_mesh, lofting
from gpu_pipeline import (
    Assembly,
    CancelledError,
    CancelToken,
    InputError,
    LayerscopeError,
    Mesh,
    Settings,
    Slicer,
    toolkit,
)
from tests.app.parts import block_with_hole, prism, rectangle, save, without_wall
from tests.app.writers.bracket import bracket
from tests.app.writers.test_exporting import full_disk, posix_only, unchanged


def mesh_of(solid):
    made = solid.to_mesh64()
    return Mesh(made.vert_properties, made.tri_verts)


def cube(side, at):
    return Manifold.cube((side,) * 3).translate(at)


BALL = Manifold.sphere(6, 20).rotate((10, 20, 0)).translate((30, -20, 9))
TRAP = cube(12, (0, 0, 0)) - Manifold.sphere(3, 16).translate((6, 6, 4.5))
CUP = cube(10, (0, 0, 0)) - Manifold.cylinder(6.3, 3, 1, 16).translate((5, 5, -1))
CASES = {
    "hollowed and drained": (mesh_of(BALL), {"hollow": 1.5, "drain": 2}),
    "supported": (mesh_of(BALL), {"hollow": 1.5, "drain": 2, "supports": "medium"}),
    "turned and sunk": (mesh_of(BALL), {"axis": "x", "bed": 26, "scale": 0.8}),
    "a filled trap, hollowed": (mesh_of(TRAP), {"fill_traps": True, "hollow": 2}),
    "a filled cup": (mesh_of(CUP), {"cures": [((5, 5, 1), "fill")]}),
    "closed holes": (block_with_hole(), {"close_holes": True}),
    "a negative": (Assembly([mesh_of(BALL)], [mesh_of(cube(6, (29, -19, 8)))]), {"hollow": 1.5}),
    "even-odd": (Mesh.joined([mesh_of(cube(6, (at, at, 0))) for at in (0, 3)]), {"fill": "evenodd"}),
    "cubes on one edge": (Assembly(mesh_of(cube(4, (at, at, 0))) for at in (0, 4)), {}),
    "rings that touch": (bracket(), {}),
    "uneven layers": (mesh_of(BALL), {"hollow": 2, "adaptive": 0.15}),
}


def solid_of_arrays(mesh):
    return Manifold(Mesh64(np.array(mesh.vertices), np.array(mesh.faces, np.uint64)))


def read(path):
    """Refuses a mesh that is not closed once its vertices are welded."""
    mesh = trimesh.load_mesh(path)
    mesh.merge_vertices()
    assert mesh.is_watertight and mesh.is_winding_consistent
    return solid_of_arrays(mesh)


def shape_of(rings):
    return reduce(xor, shapely.make_valid([shapely.Polygon(ring) for ring in rings]), shapely.Polygon())


def assert_same_layers(solid, stack):
    for layer in stack:
        ours, theirs = (shape_of(rings) for rings in (layer.rings, solid.slice(layer.z + 1e-5).to_polygons()))
        for only in (ours - theirs, theirs - ours):
            assert only.buffer(-0.026).is_empty, layer
    assert solid.bounding_box()[2] == pytest.approx(0, abs=0.01)


def sealed_voids(solid):
    made = solid.to_mesh64()
    return sum(one.volume < 0 for one in trimesh.Trimesh(made.vert_properties, made.tri_verts).split())


@pytest.mark.parametrize(
    ("name", "has_model"),
    [(name, True) for name in CASES]
    + [(name, False) for name in ("hollowed and drained", "cubes on one edge", "rings that touch")],
)
def test_the_file_has_the_layers(sliced, tmp_path, name, has_model):
    model, settings = CASES[name]
    stack = sliced(model, layer_height=0.5, **settings)
    written = export(stack, tmp_path / "a.stl", model=model if has_model else None)
    assert not written.warnings
    assert_same_layers(solid := read(written.path), stack)
    assert solid.volume() == pytest.approx(stack.volume, rel=0.04)
    assert sealed_voids(solid) == ("hollow" in settings and "drain" not in settings)


def test_the_outside_keeps_its_triangles(sliced, tmp_path):
    stack = sliced(model := mesh_of(BALL), layer_height=0.4, hollow=2)
    written = export(stack, tmp_path / "a.3mf", ExportOptions(format="3mf-mesh"), model=model)

    def corners(mesh):
        return {frozenset(map(tuple, one)) for one in mesh.vertices[mesh.faces].round(6).tolist()}

    assert corners(model.transformed(stack.transform)) < corners(trimesh.load_mesh(written.path))
    assert_same_layers(read(written.path), stack)


@pytest.mark.parametrize("height", [0.3, 0.7, 0.9])
def test_no_film_between_two_cuts_seals_an_upright_hole(sliced, tmp_path, height):
    model = mesh_of(cube(10.4, (0, 0, 0)))
    stack = sliced(model, layer_height=height, hollow=2, holes=[((5, 5, 10.4), (0, 0, -1), 2)])
    solid = read(export(stack, tmp_path / "a.stl", model=model).path)
    assert stack.drilled and not any(solid.winding_number([(5, 5, z) for z in np.arange(5, 12, 0.01)]))


def test_slabs_join_without_a_gap(sliced, tmp_path, monkeypatch):
    monkeypatch.setattr(lofting, "_POINTS_PER_SLAB", 300)
    stack = sliced(mesh_of(BALL), layer_height=0.4)
    assert_same_layers(solid := read(export(stack, tmp_path / "a.stl").path), stack)
    assert solid.genus() == 0


def test_what_is_built_from_the_layers_is_named(sliced, tmp_path):
    whole, broken = mesh_of(BALL), without_wall(prism(rectangle(0, 0, 4, 3), 2, 6), x=4)
    for model, settings, cause in (
        (Assembly([whole, broken]), {}, "not closed"),
        (whole, {"offset": -0.3}, "An offset"),
    ):
        written = export(stack := sliced(model, **settings), tmp_path / "a.stl", model=model)
        assert cause in written.warnings[-1] and "from the layers of 1 mm" in written.warnings[-1]
        assert_same_layers(read(written.path), stack)


def test_a_part_with_an_offset_of_its_own(tmp_path):
    meshes = [mesh_of(BALL.translate((at, 0, 0))) for at in (0, 20, 40)]
    groups = list(zip(meshes, [{}, {"offset": 0.3}, {"offset": -0.3, "hollow": 2}], strict=True))
    with Slicer() as slicer:
        stack = slicer.slice_groups(groups, Settings(engine="cpu", layer_height=1))
    assert_same_layers(solid := read(export(stack, tmp_path / "a.stl", model=Assembly(meshes)).path), stack)
    assert solid.genus() == -3


def test_a_wrong_surface_is_patched_or_else_refused(sliced, tmp_path, monkeypatch):
    stack = sliced(model := mesh_of(BALL), hollow=2)
    monkeypatch.setattr(lofting, "_SIMPLIFIED_MM", 0.3)
    assert_same_layers(read(export(stack, tmp_path / "a.stl", model=model).path), stack)
    monkeypatch.setattr(finished_mesh, "_MOST_PATCHINGS", 0)
    with unchanged(tmp_path), pytest.raises(InputError, match=r"within 0\.05 mm: it differs in layers"):
        export(stack, tmp_path / "a.stl", model=model)


def test_triangles_that_give_other_layers_give_way_to_the_layers(sliced, tmp_path, monkeypatch):
    model = mesh_of(cube(8, (0, 0, 0)))
    monkeypatch.setattr(finished_mesh._Finisher, "_corrected", lambda _, solid, *rest, **more: solid)
    written = export(stack := sliced(model, hollow=2), tmp_path / "a.stl", model=model)
    assert "own triangles gave other layers" in written.warnings[0]
    assert_same_layers(read(written.path), stack)


def test_far_from_the_origin_only_3mf_is_fine_enough(sliced, tmp_path):
    stack = sliced(model := mesh_of(BALL.translate((1e7, 0, 0))))
    with pytest.raises(InputError, match="too coarse this far"):
        export(stack, tmp_path / "a.stl", model=model)
    assert not export(stack, tmp_path / "a.3mf", ExportOptions(format="3mf-mesh"), model=model).warnings


def test_progress_rises_and_a_cancel_at_any_step_writes_nothing(sliced, tmp_path):
    stack, fractions = sliced(model := mesh_of(BALL), hollow=2), []
    export(stack, tmp_path / "a.stl", model=model, progress=fractions.append)
    assert fractions == sorted(fractions) and fractions[2:] and fractions[-1] == 1
    for at in fractions[:-1]:
        token = CancelToken()

        def cancel_in_time(done, at=at, token=token):
            if done == at:
                token.cancel()

        with unchanged(tmp_path), pytest.raises(CancelledError):
            export(stack, tmp_path / "b.stl", model=model, progress=cancel_in_time, cancel=token)


@posix_only
def test_a_full_disk_changes_nothing(stack, tmp_path):
    with unchanged(tmp_path), pytest.raises(LayerscopeError, match="File too large"), full_disk():
        export(stack, tmp_path / "a.stl", model=bracket())


def test_the_command_line(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save(mesh_of(cube(10, (0, 0, 0))), "part.stl")

    def said(line):
        status = main(f"slice part.stl --engine cpu --layer-height 0.5 {line}".split())
        return status, capsys.readouterr().err

    assert said("--sink 2 --hollow 2 -o a.stl") == (0, "")
    assert read("a.stl").volume() == pytest.approx(800 - 6 * 6 * 4, rel=0.02)
    assert "the format 3mf-mesh" in said("--hollow 2 -o a.3mf")[1]
    with unchanged(tmp_path):
        assert "is the model itself" in said("-o part.stl")[1]
        assert "takes no range of layers" in said("-o b.stl --layers 2-3")[1]


def test_the_gpu_that_made_the_layers_proves_the_mesh(tmp_path, monkeypatch):
    monkeypatch.setattr(finished_mesh, "engine_for", lambda stack: stack.engine)
    compare, engines = toolkit.borrowed_surpluses, []

    def noting_engines(stack, other, *rest):
        sides = compare(stack, other, *rest)
        engines.extend([other.engine, sides[0].stack.engine])
        return sides

    monkeypatch.setattr(toolkit, "borrowed_surpluses", noting_engines)
    with Slicer() as slicer:
        stack = slicer.slice(model := mesh_of(TRAP), Settings(layer_height=1, fill_traps=True))
        assert read(export(stack, tmp_path / "a.stl", model=model).path).volume() == pytest.approx(12**3)
    assert set(engines) == {"gpu"}
