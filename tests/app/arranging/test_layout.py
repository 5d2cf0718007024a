import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import shapely
from PIL import Image
from scipy.spatial.transform import Rotation

from app.arranging import arranged, copied
from app.arranging.footprints import shadow_of
from app.cli import main
from app.job import run
from app.plate import placing
from app.plate.selection import Selection
from app.projects import read_project, write_project
from gpu_pipeline import CancelledError, CancelToken, InputError
from tests.app.arranging.plates import TINY, areas, cube, islands, least_gap, opened, printer, stl
from tests.app.readers.files import bambu_plates, box

RELEASED = Path(__file__).parents[1] / "projects/released"


def ell(name="ell.stl"):
    return stl(name, box((50, 10, 2)), box((10, 50, 2)))


def lit_box(path):
    """Of the first mask, in millimetres from the screen's lower left corner."""
    with zipfile.ZipFile(path) as archive:
        first = min(name for name in archive.namelist() if name.endswith("00000.png"))
        left, top, right, bottom = Image.open(io.BytesIO(archive.read(first))).getbbox()
    return left / 5, (300 - bottom) / 5, right / 5, (300 - top) / 5


@pytest.mark.parametrize(("size", "gap"), [((143, 89), 5), ((121, 68), 2), ((104, 62), 1)])
def test_fifteen_cubes_lie_five_by_three_with_the_widest_gap_that_fits(size, gap):
    result = run(copied(opened(cube(), on=printer(*size)), 15))
    assert result.report["printer"]["fits"] and result.stack.size[:2] == (100 + 4 * gap, 60 + 2 * gap)
    assert (len(islands(result.stack)), least_gap(islands(result.stack))) == (15, gap)


@pytest.mark.parametrize("axis", "xyz")
def test_parts_whose_boxes_have_no_room_nest_by_their_footprints(axis):
    project = opened(ell(), on=printer(75, 75)).with_settings(axis=axis)
    upright = replace(project.parts[0], rotation=placing.angles_of(placing.upright(axis).T))
    result = run(copied(project.with_parts(upright), 2))
    assert result.report["printer"]["fits"] and result.stack.areas == pytest.approx([1800, 1800])
    assert least_gap(islands(result.stack)) >= 5 - 1e-6


def test_a_part_is_spun_only_if_it_must_be():
    rods = stl("deep.stl", box((10, 70, 2))), stl("long.stl", box((88, 3, 2)))
    assert arranged(opened(rods[0], on=printer(80, 80))).parts[0].rotation == (0, 0, 0)
    for rod in rods:
        project = arranged(opened(rod, on=printer()))
        assert project.parts[0].rotation[2] and run(project).report["printer"]["fits"]


def test_what_has_no_room_lies_beside_the_screen_and_is_never_printed_in_part(capsys):
    project = copied(opened(cube(), on=printer()), 8)
    result = run(project)
    assert (
        result.warnings[0] == "2 of the 8 models have no room on the screen of the tiny, and lie beside it."
    )
    assert not result.report["printer"]["fits"] and least_gap(islands(result.stack)) == 5
    with pytest.raises(InputError, match=r"too wide|beyond the right edge"):
        run(project, "out.sl1")
    assert not arranged(project.without_parts(project.parts[:2])).remarks


def test_an_offset_counts_towards_the_gap():
    project = copied(opened(cube(), on=printer()).with_settings(offset=2), 4)
    assert least_gap(islands(run(project).stack)) == pytest.approx(5, abs=1e-3)


def test_closing_fuses_no_arranged_parts_and_none_goes_into_a_hole_that_is_closed():
    assert run(copied(opened(cube(), on=printer()).with_settings(closing=3), 4)).stack[0].outers == 4
    walls = [box((56, 4, 2), (0, y, 0)) for y in (0, 52)] + [box((4, 56, 2), (x, 0, 0)) for x in (0, 52)]
    project = opened(stl("frame.stl", *walls), cube(side=30), on=printer())
    assert not arranged(project).remarks and arranged(project.with_settings(close_holes=True)).remarks


def test_each_plate_of_a_slicer_s_project_has_its_own_place_on_the_screen():
    Path("two.3mf").write_bytes(bambu_plates({"a": box((20, 20, 2))}, {"b": box((20, 20, 2), (300, 0, 0))}))
    first = opened("two.3mf", on=printer()).on_plate(1)
    write_project(Selection(first, [0]).shifted((-25, 10, 0)), "two.layerscope")
    again = read_project("two.layerscope")
    assert lit_box(run(again.on_plate(2), "b.sl1").written.path) == (30, 20, 50, 40)
    assert lit_box(run(again.on_plate(2).on_plate(1), "a.sl1").written.path) == (5, 30, 25, 50)


@pytest.mark.parametrize("seed", range(4))
def test_a_footprint_holds_every_triangle_and_little_more(seed):
    random = np.random.default_rng(seed)
    corners = random.uniform(0, 40, (30, 1, 3)) + random.normal(size=(30, 3, 3)) * random.choice(
        [0.02, 6], (30, 3, 1)
    )
    project = opened(stl("soup.stl", (corners.reshape(-1, 3), np.arange(90).reshape(-1, 3))))
    (placed,) = project.with_parts(replace(project.parts[0], rotation=(10.0 * seed, 20.0, 30.0))).placed
    mesh = placed.source.solid.transformed(placed.matrix)
    true = shapely.union_all(shapely.polygons(mesh.vertices[mesh.faces][..., :2]))
    found, length = shadow_of(placed, "z", CancelToken()), np.ptp(mesh.bounds[:, :2], axis=0).max()
    assert found.buffer(1e-4).contains(true) and true.buffer(0.013 * length).contains(found)


@pytest.mark.parametrize("seed", range(3))
def test_any_mix_keeps_its_shapes_and_stays_apart(seed):
    random = np.random.default_rng(seed)
    paths = [stl(f"{n}.stl", box((*random.uniform(4, 22, 2), 2), (0, 0, 3 * n))) for n in range(9)]
    project = opened(*paths, on=printer(70, 60))
    spun = (replace(part, rotation=(0.0, 0.0, random.uniform(0, 90))) for part in project.parts)
    project = project.with_parts(*spun)
    result = run(arranged(project))
    assert (
        result.stack.volume == pytest.approx(run(project).stack.volume, rel=1e-4) and len(result.stack) == 2
    )
    assert len(islands(result.stack)) == 9 and least_gap(islands(result.stack)) >= 1 - 1e-3
    assert result.report["printer"]["fits"] != bool(result.warnings[0].count("no room"))


def test_parts_print_where_they_were_put_and_a_project_keeps_that():
    project = opened(cube(corner=(100, 200, 0)), on=printer())
    assert lit_box(run(project, "centred.sl1").written.path) == (30, 20, 50, 40)
    moved = Selection(project, [0]).shifted((-25, 10, 0))
    write_project(moved, "moved.layerscope")
    for one in (moved, read_project("moved.layerscope")):
        assert lit_box(run(one, "moved.sl1").written.path) == (5, 30, 25, 50)
    assert lit_box(run(moved.with_screen(None), "again.sl1").written.path) == (30, 20, 50, 40)
    with pytest.raises(InputError, match="2 mm beyond the left and 1 mm beyond the back edge"):
        run(Selection(moved, [0]).shifted((-7, 11, 0)), "off.sl1")


def test_turning_or_moving_with_no_printer_places_nothing_on_a_screen():
    project = opened(cube(), on=printer())
    assert Selection(project, [0]).turned(Rotation.random(random_state=1).as_matrix()).screen is None
    assert Selection(project.with_printer(None), [0]).shifted((5, 0, 0)).screen is None
    assert {read_project(path, follow=False).screen for path in RELEASED.glob("*.layerscope")} == {None}


def test_a_group_is_arranged_and_copied_as_one():
    project = opened(cube("a.stl", 10), stl("lid.stl", box((12, 12, 2), (-1, -1, 10))), on=printer())
    three = copied(project.with_group(project.parts), 3)
    assert areas(three) == [300] * 10 + [432] * 2
    assert sorted(map(len, {part.group: three.group_of(part) for part in three.parts}.values())) == [2, 2, 2]
    write_project(three, "three.layerscope")
    assert areas(arranged(read_project("three.layerscope"))) == areas(three)
    assert areas(arranged(project)) == [244] * 2 + [100] * 8


def test_copies_that_are_there_count_unless_they_differ():
    five = copied(copied(opened(cube(side=10)), 3), 5)
    assert [part.copy for part in five.parts] == [1, 2, 3, 4, 5] and len(copied(five, 2).parts) == 5
    assert len(copied(five.with_parts(replace(five.parts[0], hollow=2.0)), 5).parts) == 10
    with pytest.raises(InputError, match="parts"):
        copied(five, 20_000)


def test_arranging_can_be_cancelled():
    cancel = CancelToken()
    cancel.cancel()
    with pytest.raises(CancelledError):
        copied(opened(ell(), on=printer(75, 75)), 2, cancel=cancel)


def test_the_command_line_advises_arranging_and_takes_its_flags_in_order(capsys):
    def command(line):
        status = main(["slice", *line.split(), "--engine", "cpu", "--layer-height", "1"])
        return status, *capsys.readouterr()

    Path("tiny.toml").write_text(TINY)
    cube("a.stl"), cube("b.stl", corner=(0, 90, 0)), stl("step.stl", box((10, 10, 2)), box((5, 5, 4)))
    status, _, error = command("a.stl b.stl --printer tiny.toml -o out.sl1")
    assert status and "too deep" in error and "add --arrange" in error
    assert command("a.stl b.stl --printer tiny.toml --arrange -o out.sl1")[0] == 0
    report = json.loads(command("step.stl --copies 3 --sink 1 --rotate -180,0,0 --scale 2 --json")[1])
    assert [layer["area"] for layer in report["layers"]] == [300] * 3 + [1200] * 4
    for bad in ("--rotate 90", "--rotate 1,2,nan", "--rotate 0,0,0 --orient", "--copies 0", "--sink -1"):
        assert command(f"a.stl {bad}")[0] == 2
