"""A part's own settings and negatives, and the bed."""

import os
import random
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

from app.job import run
from app.plate import placing
from app.plate.part import Part
from app.projects import project_of, read_project, write_project
from app.projects.overrides import Overrides
from app.readers import read_model
from app.readers.saved import manifest
from gpu_pipeline import InputError, Slicer
from tests.app.document.conftest import Driven
from tests.app.projects.plates import rewrite, rings
from tests.app.readers.files import bambu_plates, binary_stl, box, together, turned

RELEASED = Path(__file__).parents[1] / "projects/released"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def window():
    document = Driven()
    yield document
    document.close()


def stl(name, size=(10, 10, 10), corner=(0, 0, 0)):
    later = Path(name).stat().st_mtime_ns + 10**9 if Path(name).exists() else None
    Path(name).write_bytes(binary_stl(*box(size, corner)))
    if later:
        os.utime(name, ns=(later, later))
    return Path(name)


def opened(*paths):
    return project_of(paths).with_settings(engine="cpu", layer_height=1)


@pytest.fixture
def cubes():
    return opened(stl("a.stl"), stl("b.stl", corner=(20, 0, 0)))


def changed(project, number, **fields):
    return project.with_parts(replace(project.parts[number], **fields))


def with_rod(project, **fields):
    """A square rod of 2 mm, lying along X through both cubes."""
    rod = Part(
        9, None, opening=9, shape="box", negative=True, stretch=(3.0, 0.1, 0.1), position=(15.0, 5.0, -5.0)
    )
    return replace(project, parts=(*project.parts, replace(rod, **fields)))


def areas(project):
    return run(project).stack.areas.round(3).tolist()


def heights(window):
    return [round(window.transform.height_above_bed(part.key), 6) for part in window.project.bodies]


def test_one_part_is_hollowed_and_the_other_is_not(cubes):
    assert areas(changed(cubes, 0, hollow=2))[5] == pytest.approx(200 - 36, abs=1)
    assert areas(changed(cubes.with_settings(hollow=2), 0, hollow=0))[5] == pytest.approx(200 - 36, abs=1)
    report = run(changed(cubes, 1, hollow=2, drain=2)).report
    assert report["hollowed_volume"] == pytest.approx(216, rel=0.05)
    assert report["drilled"] and all(hole["outer_end"][0] > 19 for hole in report["drilled"])


def test_a_part_has_its_own_offset_and_fill_rule(cubes):
    assert areas(changed(cubes, 0, offset=-1)) == [164] * 10
    Path("c.stl").write_bytes(binary_stl(*together(box((10, 10, 10)), turned(box((10, 10, 10), (4, 4, 0))))))
    both = opened("c.stl", "b.stl")
    assert (areas(both)[0], areas(changed(both, 0, fill="positive"))[0]) == (264, 164)
    assert areas(changed(both.with_settings(fill="positive"), 0, fill="nonzero"))[0] == 264


def test_parts_with_equal_settings_share_a_cavity():
    both = opened(stl("a.stl"), stl("b.stl", corner=(8, 0, 0)))
    own = changed(changed(both, 0, hollow=2), 1, hollow=2)
    assert rings(run(own).stack) == rings(run(both.with_settings(hollow=2)).stack)
    assert rings(run(changed(both.with_settings(hollow=2), 0, hollow=2)).stack) == rings(run(own).stack)


@pytest.mark.parametrize(
    "fields", [{"hollow": 2}, {"drain": 0}, {"offset": 0.1}, {"fill": "evenodd"}, {"sink": 1}]
)
def test_what_a_part_has_of_its_own_is_saved_and_one_solid_cannot_hold_it(cubes, fields):
    write_project(own := changed(cubes, 1, **fields), "own.layerscope")
    assert rings(run(read_project("own.layerscope")).stack) == rings(run(own).stack)
    for read in (own.as_model, lambda: read_model("own.layerscope")):
        with pytest.raises(InputError, match=r"b\.stl has a setting of its own .* app\.job\.run"):
            read()


@pytest.mark.parametrize(
    "fields", [{"hollow": -1}, {"fill": "odd"}, {"sink": -1}, {"negative": True, "owner": 7}]
)
def test_a_bad_setting_of_a_part_is_refused(cubes, fields):
    with pytest.raises(InputError):
        changed(cubes, 0, **fields)


def test_a_typed_option_wins_over_a_part_s_own(cubes):
    own = changed(cubes, 0, hollow=2, offset=-1)
    assert areas(Overrides({"hollow": 0}).over(own)) == [164] * 10
    assert areas(Overrides({"hollow": 0, "offset": 0}).over(own)) == [200] * 10


def test_a_negative_cuts_only_its_owner_and_is_hidden_with_it(cubes):
    assert areas(with_rod(cubes))[5] == 160
    own = with_rod(cubes, owner=cubes.parts[0].key)
    assert areas(own)[5] == 180
    assert areas(changed(own, 0, visible=False))[5] == 100
    write_project(own, "own.layerscope")
    assert areas(read_project("own.layerscope")) == areas(own)
    rewrite(Path("own.layerscope"), lambda stored, _: stored["models"][2]["parts"][0].update(owner=2))
    with pytest.raises(InputError, match="damaged"):
        read_project("own.layerscope")


@pytest.mark.parametrize("seed", range(20))
def test_a_negative_keeps_its_place_in_its_owner_whatever_is_done_to_that(cubes, seed):
    chance = random.Random(seed)

    def triple(low, high):
        return tuple(chance.uniform(low, high) for _ in "xyz")

    def in_owner(project):
        owner, _, negative = map(project.with_file, project.parts)
        return np.linalg.solve(owner.matrix, negative.matrix)

    project = with_rod(cubes, owner=cubes.parts[0].key, rotation=triple(-180, 180))
    before = in_owner(project)
    for _ in range(4):
        stretch = tuple(one * chance.choice([-1, 1]) for one in triple(0.5, 2))
        fields = {"rotation": triple(-180, 180), "position": triple(-9, 9), "scale": 1.5, "stretch": stretch}
        project = changed(project, 0, **dict(chance.sample(sorted(fields.items()), 2)))
        assert in_owner(project) == pytest.approx(before, abs=1e-6)
    negative = project.with_file(project.parts[2])
    assert placing.mirrored(negative, 1).matrix[:3, :3] == pytest.approx(
        np.diag([1, -1, 1]) @ negative.matrix[:3, :3]
    )


def test_in_the_window_a_hole_travels_with_its_part(window):
    window.load(stl("a.stl"), stl("b.stl", corner=(50, 0, 0)))
    first, second = window.project.parts
    window.transform.select([second.key])
    window.transform.add_shape("box", negative=True)
    for action, volume in (
        (lambda: None, 1910),
        (window.arranging.arrange, 1910),
        (lambda: window.transform.lay_on(second.key, np.array([1.0, 0, 0])), 1910),
        (lambda: window.transform.duplicate(second.key), 2820),
        (lambda: window.edit.remove_part(second.key), 1910),
        (window.edit.undo, 2820),
    ):
        action()
        window.settle()
        assert window.result.stack.volume == pytest.approx(volume)
    assert [part.owner is not None for part in window.project.parts if part.negative] == [True, True]
    assert first == window.project.parts[0]


def test_a_negative_that_is_moved_goes_to_what_it_then_cuts(window):
    window.load(stl("a.stl"), stl("b.stl", corner=(12, 0, 0)))
    first, second = window.project.parts
    window.transform.add_shape("box", negative=True)
    rod = window.project.parts[-1]
    for x, owner in ((17, second.key), (11, None), (5, first.key), (-50, first.key)):
        window.edit.change_part(rod.key, position=(float(x), *rod.position[1:]))
        assert window.project.parts[-1].owner == owner


def test_a_part_is_raised_or_sunk_and_no_other_moves(window):
    window.load(stl("a.stl", corner=(0, 0, -3)), stl("b.stl", corner=(20, 0, 1)))
    low = window.project.parts[0].key
    for height, expected in (
        (6, [0] * 4 + [100] * 2 + [200] * 8 + [100] * 2),
        (-7, [100] * 3 + [0] + [100] * 10),
    ):
        window.transform.set_height(low, height)
        window.settle()
        assert (heights(window), window.result.stack.areas.tolist()) == ([height, 4], expected)
        write_project(window.project, "moved.layerscope")
        assert areas(read_project("moved.layerscope")) == expected
    window.transform.set_rotation(low, (45.0, 0.0, 0.0))
    assert heights(window) == [-7, 4]
    window.transform.drop(low)
    assert (heights(window), window.project.parts[0].sink) == ([0, 4], 0)


def test_the_manual_s_recipe_slices_a_raised_plate_from_its_bed(cubes):
    raised = cubes.with_fixed_bed().raised(dict.fromkeys(cubes.parts, 2.0))
    with Slicer() as slicer:
        assert slicer.slice(raised.as_model().solid, raised.settings).areas.tolist() == [0] * 2 + [200] * 10


def test_from_python_a_part_is_sunk_by_its_field_and_lifted_if_it_is_only_moved(cubes):
    assert areas(changed(cubes, 0, sink=4)) == [200] * 6 + [100] * 4
    assert areas(changed(cubes.with_fixed_bed(), 0, position=(0, 0, -4))) == [200] * 10
    # Until the bed is fixed it follows the lowest part, as programs written for the first release expect.
    assert areas(changed(cubes, 0, position=(0, 0, -4))) == [100] * 4 + [200] * 6 + [100] * 4


def test_files_that_are_added_below_the_bed_are_lifted_as_one(window):
    window.load(stl("a.stl"))
    write_project(window.project, "a.layerscope")
    added = stl("b.stl", corner=(20, 0, -5)), stl("c.stl", corner=(20, 0, 5))
    window.load(*added, add=True)
    said = "Lifted b.stl and c.stl by 5 mm, onto the bed."
    assert heights(window) == [0, 0, 10] and said in window.notices.texts("warning")
    typed = run(project_of(["a.layerscope", *added]))
    assert rings(typed.stack) == rings(window.result.stack) and typed.warnings == [said]


@pytest.mark.parametrize(
    "revision", [((10, 10, 4), (0, 0, 6)), ((10, 10, 4), (0, 0, -9)), ((4, 10, 4), (0, 0, 0))]
)
@pytest.mark.parametrize("rotation", [(0.0, 0.0, 0.0), (0.0, 90.0, 0.0)])
def test_a_revision_rests_on_the_bed_and_moves_no_other_part(window, revision, rotation):
    window.load(stl("a.stl"), stl("b.stl", corner=(20, 0, 0)))
    window.transform.set_rotation(window.project.parts[0].key, rotation)
    write_project(window.project, "both.layerscope")
    stl("a.stl", *revision)
    window.notice_changes()
    assert heights(window) == [0, 0]
    assert rings(run(read_project("both.layerscope")).stack) == rings(window.result.stack)


def test_the_objects_of_a_file_are_lifted_together(window):
    Path("stack.3mf").write_bytes(
        bambu_plates({"a": box((5, 5, 2), (20, 0, 0)), "b": box((5, 5, 2), (20, 0, 2))})
    )
    window.load(stl("high.stl", corner=(0, 0, 30)))
    window.load(Path("stack.3mf"), add=True)
    assert heights(window) == [0, 0, 2]


def test_another_axis_or_unit_starts_the_bed_anew(window):
    key = window.load(stl("a.stl", corner=(7, 0, 3)))
    window.edit.change_part(key, units="cm")
    assert heights(window) == [0]
    window.transform.set_height(key, -2)
    window.edit.change_settings(axis="x", layer_height=10.0)
    window.settle()
    assert (heights(window), window.result.stack.volume) == ([0], 1e6)


def test_a_negative_of_version_1_becomes_its_part_s_own_unless_it_cuts_several(cubes):
    def as_version_1(stored, _):
        stored["version"] = 1
        for part in (part for model in stored["models"] for part in model["parts"]):
            for name in ("hollow", "drain", "offset", "fill", "sink", "owner", "shear"):
                del part[name]
        del stored["bed"]

    for fields, owner in (({}, None), ({"stretch": (0.6, 0.1, 0.1), "position": (25.0, 5.0, -5.0)}, 1)):
        write_project(project := with_rod(cubes, **fields), path := Path("old.layerscope"))
        rewrite(path, as_version_1)
        read = read_project(path)
        assert read.parts[2].owner == owner and rings(run(read).stack) == rings(run(project).stack)


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*.layerscope")), ids=lambda path: path.stem)
def test_a_released_project_has_the_same_layers_in_the_window_and_once_it_is_saved_again(window, path):
    saved = read_project(path).with_settings(engine="cpu", layer_height=2).with_kit(None)
    window.files.adopt(saved.files)
    window.edit.open_project(saved)
    window.settle()
    write_project(window.project, "again.layerscope")
    again = read_project("again.layerscope")
    assert manifest.VERSION == 2 and again.bed is None
    assert rings(run(saved).stack) == rings(window.result.stack) == rings(run(again).stack)


@pytest.mark.parametrize("shift", [-25, -5, 5, 40])
@pytest.mark.parametrize("order", [1, -1])
def test_files_that_lie_over_each_other_stay_together_when_both_are_revised(window, shift, order):
    def write(dz):
        base, lid = ("base.stl", (20, 20, 10), (0, 0, dz)), ("lid.stl", (10, 10, 5), (5, 5, 10 + dz))
        return [stl(*one) for one in (base, lid)][::order]

    window.load(*write(0), stl("beside.stl", corner=(30, 0, 0)))
    write_project(window.project, "all.layerscope")
    before = rings(window.result.stack)
    write(shift)
    window.notice_changes()
    reopened = run(read_project("all.layerscope"))
    assert rings(window.result.stack) == rings(reopened.stack) == before
    assert any(text.endswith("mm, onto the bed.") for text in reopened.warnings)


def test_a_reloaded_part_that_is_lifted_says_so(window):
    window.load(stl("a.stl"), stl("b.stl", corner=(20, 0, 0)))
    stl("a.stl", corner=(0, 0, -2))
    window.notice_changes()
    assert "Lifted a.stl by 2 mm, onto the bed." in window.notices.texts("warning")


def test_a_cut_out_is_the_selected_part_s_though_another_s_box_holds_it(window):
    window.load(stl("a.stl", (20, 20, 10)), stl("b.stl", (10, 10, 20), (5, 5, 0)))
    window.transform.select([window.project.parts[1].key])
    window.transform.add_shape("box", negative=True)
    rod = window.project.parts[-1]
    window.edit.change_part(rod.key, position=(rod.position[0] + 1, *rod.position[1:]))
    window.settle()
    window.arranging.arrange()
    window.settle()
    assert window.result.stack.areas[[0, -1]].tolist() == [491, 91]


@pytest.mark.parametrize("is_added", [False, True])
def test_a_cutter_that_reaches_below_the_bed_cuts_where_its_file_has_it(window, is_added):
    block, cutter = stl("block.stl"), stl("cutter.stl", (4, 4, 10), (3, 3, -5))
    if is_added:
        window.load(block)
    window.load(*[block] * (not is_added), cutter, add=is_added)
    for negative in (True, False, True):
        window.edit.change_part(window.project.parts[1].key, negative=negative)
        window.settle()
        assert not negative or window.result.stack.areas.tolist() == [84] * 5 + [100] * 5


def test_another_unit_moves_no_other_part_and_keeps_an_assembly_whole(window):
    window.load(stl("a.stl", corner=(-50, 0, 0)))
    window.load(stl("base.stl", (1, 1, 1), (0, 0, -0.5)), stl("lid.stl", (1, 1, 1), (0, 0, 0.5)), add=True)
    for part in window.project.parts[1:]:
        window.edit.change_part(part.key, units="cm")
    assert heights(window) == [0, 0, 10]


def test_a_negative_s_shells_follow_the_fill_rule_of_what_it_cuts(window):
    overlapping = together(box((10, 10, 10), (5, 5, 0)), turned(box((10, 10, 10), (10, 5, 0))))
    Path("cutter.stl").write_bytes(binary_stl(*overlapping))
    window.load(stl("block.stl", (30, 30, 10)), Path("cutter.stl"))
    block, cutter = window.project.parts
    window.edit.change_part(cutter.key, negative=True)
    window.edit.change_part(block.key, fill="positive")
    window.settle()
    write_project(window.project, "cut.layerscope")
    assert window.result.stack.volume == run(read_project("cut.layerscope")).stack.volume == 8500


def test_from_python_a_negative_that_is_moved_onto_another_part_cuts_that(cubes):
    owned = with_rod(cubes, stretch=(0.1, 0.1, 1.0), position=(5.0, 5.0, -5.0), owner=cubes.parts[0].key)
    moved = changed(owned, 2, position=(25.0, 5.0, -5.0))
    assert (moved.parts[2].owner, areas(moved)) == (cubes.parts[1].key, [196] * 10)


def test_a_raised_part_keeps_its_height_when_it_is_spun_and_lands_when_it_is_tilted(window):
    window.load(stl("a.stl"), stl("b.stl", corner=(20, 0, 9)))
    for rotation, height in (((0.0, 0.0, 10.0), 9), ((10.0, 0.0, 10.0), 0)):
        window.transform.set_rotation(window.project.parts[1].key, rotation)
        assert heights(window) == [0, height]


def test_a_part_that_is_wholly_below_the_bed_is_warned_of(window):
    window.load(stl("a.stl"), stl("b.stl", corner=(20, 0, 0)))
    window.transform.set_height(window.project.parts[1].key, -10)
    window.settle()
    said = "b.stl is sunk wholly below the bed, so none of it is made."
    assert run(window.project).warnings == [said] and said in window.notices.texts("warning")


@pytest.mark.parametrize("fields", [{}, {"sink": 4}, {"hollow": 2}, {"offset": 0.3}])
def test_a_3mf_claims_the_full_shape_only_for_a_mesh_that_is_what_was_sliced(cubes, fields):
    run(changed(cubes, 0, **fields), "out.3mf")
    with ZipFile("out.3mf") as archive:
        assert (b"lowres" in archive.read("3D/3dmodel.model")) == bool(fields)


def test_a_negative_that_a_revision_leaves_behind_is_warned_of(cubes):
    write_project(with_rod(cubes, owner=cubes.parts[0].key), "cut.layerscope")
    stl("a.stl", corner=(0, 0, -20))
    said = "Box does not reach its part, a.stl, and so cuts nothing."
    assert said in run(read_project("cut.layerscope")).warnings
