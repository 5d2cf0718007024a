"""How shrinkage and the elephant foot meet the screen, supports, holes and each kind of export."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh

from app.arranging import arranged, copied
from app.arranging.layout import beside_screen
from app.document.results.supports import for_a_drag
from app.job import run
from app.kit import KitOptions
from app.projects import project_of
from gpu_pipeline import InputError, toolkit
from tests.app.writers.printer_files import read_sl1, small_printer
from tests.pictures import block, save

PRINTER = small_printer("sl1", mirror_x=False).with_settings(bottom_layers=2, transition_layers=0)


@pytest.fixture
def project(tmp_path):
    """A block of 18 × 9 × 3.6 mm, far from the origin, which is 20 × 10 × 4 mm once enlarged."""
    plain = project_of([save(tmp_path / "a.stl", block((90, 45, 9), (108, 54, 12.6)))]).with_printer(PRINTER)
    return plain.with_settings(engine="cpu", layer_height=0.5, shrinkage=10)


def test_the_file_has_the_enlarged_layers_where_the_part_was_put(project, tmp_path):
    placed = project.with_screen((90, 45)).with_settings(elephant_foot=0.5, shrinkage_z=0)
    result = run(placed, tmp_path / "a.sl1")
    masks = read_sl1(tmp_path / "a.sl1").masks
    areas = [mask.sum() / 255 * 0.1 * 0.125 for mask in masks]
    assert areas == pytest.approx([19 * 9] * 2 + [200] * 5) == result.stack.areas.tolist()
    rows, columns = np.nonzero(masks[-1])
    assert (columns.min(), rows.max()) == (320, 159)
    assert "first layers" in run(placed, tmp_path / "b.sl1", layers=range(3, 5)).written.warnings[0]


def test_fitting_and_arranging_go_by_the_enlarged_size(project, tmp_path):
    wide = project.with_parts(replace(project.parts[0], stretch=(3.4, 1, 1)))
    assert run(wide.with_settings(shrinkage=0)).report["printer"]["fits"]
    with pytest.raises(InputError, match="4 mm too wide"):
        run(wide, tmp_path / "a.sl1")
    assert beside_screen(wide.with_fixed_screen())
    many = arranged(copied(project, 12))
    on_screen = many.without_parts(beside_screen(many))
    assert 4 <= len(on_screen.parts) < 12 and run(on_screen).report["printer"]["fits"]


def test_marks_stay_on_the_part_and_lengths_of_the_print_are_not_enlarged(project):
    part = replace(
        project.parts[0], tips=(((99, 49.5, 9), 0.5, "add"),), holes=(((99, 45, 10.8), (0, 1, 0), 1),)
    )
    supported = project.with_parts(part).with_settings(
        supports="light", elevation=2, hollow=1, elephant_foot=0.2
    )
    stack = run(supported).stack
    (tip,) = (one for one in stack.supports.tips if one.position is not None)
    (hole,) = stack.drilled
    assert tip.point == pytest.approx((110, 55, 3), abs=0.01)
    assert hole.diameter == 1 and np.take(hole.outer_end, [0, 2]) == pytest.approx((110, 5))
    assert np.flatnonzero(stack.part_layers.areas).tolist() == list(range(6, 14))
    low, high = toolkit.stack_bounds(stack)
    assert (np.abs([low - (110, 55), high - (110, 55)]) <= (32, 20)).all()
    footless = run(supported.with_settings(elephant_foot=0)).stack
    assert (stack.areas[:2] < footless.areas[:2]).all() and (stack.areas[2:] == footless.areas[2:]).all()
    assert stack.support_layers.areas[0] == pytest.approx(stack.areas[0])
    added = stack.supports.volume + stack.supports.raft_volume
    assert stack.volume == pytest.approx(stack.part_layers.volume + added)


def test_meshes_and_kits_have_the_model_s_size_and_other_layers_say_that_they_have_not(project, tmp_path):
    project = project.with_settings(elephant_foot=0.2)
    for name in ("b.stl", "b.3mf"):
        assert "model's own size" in run(project, tmp_path / name).written.warnings[0]
        mesh = trimesh.load_mesh(tmp_path / name)
        assert (*mesh.extents, mesh.volume) == pytest.approx((18, 9, 3.6, 18 * 9 * 3.6), rel=1e-4)
    (said,) = run(project, tmp_path / "b.svg").written.warnings
    assert "enlarged by 11.1%" in said and "0.2 mm at the foot" in said
    kit = project.with_kit(KitOptions(sheet=(100, 100)))
    assert run(kit).stack.areas == pytest.approx([18 * 9] * 7)
    assert run(project.with_printer(None)).stack.areas == pytest.approx([18 * 9] * 7)


@pytest.mark.parametrize(("name", "format"), [("b.sl1", "sl1"), ("b.zip", "png")])
def test_a_printer_s_masks_allow_for_the_resin_though_the_project_has_a_kit(project, tmp_path, name, format):
    project = project.with_settings(elephant_foot=0.5)
    plain, with_kit = (
        run(one, tmp_path / name, format=format)
        for one in (project, project.with_kit(KitOptions(sheet=(100, 100))))
    )
    assert with_kit.stack.areas == pytest.approx([19 * 9] * 2 + [20 * 10] * 6, abs=0.01)
    assert with_kit.written.warnings == plain.written.warnings


def test_a_kit_has_no_supports_and_no_warning_of_resin_but_its_project_s_print_has_both(project, tmp_path):
    supported = project.with_settings(supports="light", shrinkage=0, elevation=2)
    kit = supported.with_kit(KitOptions(sheet=(100, 100)))
    cut = run(kit, tmp_path / "a.dxf")
    assert cut.stack.supports is None and cut.stack.areas == pytest.approx([18 * 9] * 7)
    assert not [text for text in (*cut.warnings, *cut.written.warnings) if "resin" in text]
    printed = run(kit, tmp_path / "a.sl1")
    assert printed.stack.supports.tips == run(supported).stack.supports.tips != ()
    assert any("unusually thick" in text for text in printed.written.warnings)
    assert run(kit, tmp_path / "a.3mf", format="3mf-mesh").stack.supports.tips == printed.stack.supports.tips


def test_a_drag_keeps_the_size_and_leaves_the_foot_for_its_release(project):
    assert run(for_a_drag(project.with_settings(elephant_foot=0.2))).stack.areas == pytest.approx([200] * 8)
