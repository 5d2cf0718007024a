"""What PrusaSlicer's projects say beyond their meshes. It puts the holes where these tests do."""

import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from app.plate.model import NO_PLATE, OwnSettings
from app.readers.model_file import load_file
from gpu_pipeline import CancelToken, Settings, Slicer
from tests.app.readers.files import amf_object, amf_xml, bambu_plates, box, together, turned
from tests.app.readers.prusa_files import CUBE, HOLES, HOLLOW, POINTS, RESIN, Thing, at, hole, project
from tests.app.readers.range_files import PRUSA_RANGES, ranges_xml

SIDE = hole((-10, 3, 4), (1, 0, 0))
FILAMENT = {"printer_technology": "FFF"}
BEDS = {"bed_shape": "0x0,250x0,250x210,0x210"}
GAP = 0.3 * math.hypot(250, 210)


@pytest.fixture
def opened(tmp_path):
    """As a project opens it."""

    def opened(content, name="a.3mf"):
        (tmp_path / name).write_bytes(content)
        return load_file(tmp_path / name, True, None, CancelToken()).model

    return opened


def sliced(model):
    groups = [
        (one.solid, {name: getattr(one.own, name) for name in ("hollow", "fill", "close_holes")})
        for one in model.objects
    ]
    holes = [drain for one in model.objects for drain in one.own.holes]
    with Slicer() as slicer:
        return slicer.slice_groups(groups, Settings(engine="cpu", layer_height=0.5, holes=holes))


def holes_of(model):
    """For each object, a row of point, direction and diameter for each hole."""
    return [
        [pytest.approx([*point, *way, size]) for point, way, size in one.own.holes] for one in model.objects
    ]


def test_an_object_s_settings_win_over_the_project_s(opened):
    own = {}, {"hollowing_enable": 0, "slicing_mode": "regular"}, HOLLOW | {"slicing_mode": "close_holes"}
    settings = RESIN | {"hollowing_enable": 1, "slicing_mode": "even_odd"}
    model = opened(project(*(Thing(settings=one) for one in own), settings=settings))
    assert [one.own for one in model.objects] == [
        OwnSettings(hollow=3, fill="evenodd"),
        OwnSettings(),
        OwnSettings(hollow=2, close_holes=True),
    ]
    assert model.warnings == ()


def test_a_filament_project_has_only_its_slicing_mode(opened):
    settings = FILAMENT | HOLLOW | {"slicing_mode": "even_odd", "supports_enable": 1}
    model = opened(project(Thing(settings=HOLLOW, holes=(SIDE,)), settings=settings))
    assert (model.objects[0].own, model.warnings) == (OwnSettings(fill="evenodd"), ())


def test_hollowing_without_a_stored_printer_is_followed(opened):
    assert opened(project(Thing(settings=HOLLOW), settings=None)).objects[0].own.hollow == 2


def test_bambu_studio_s_slicing_mode_and_an_amf_s_settings_are_followed(opened):
    bambu = opened(bambu_plates({"a": box()}, settings={"slicing_mode": "close_holes"}))
    assert bambu.objects[0].own == OwnSettings(close_holes=True)
    about = '<metadata type="cad">PrusaSlicer</metadata>'
    about += '<metadata type="slic3rpe_config">; printer_technology = SLA\n; hollowing_enable = 1</metadata>'
    wall = '<metadata type="slic3r.hollowing_min_thickness">1.5</metadata>'
    amf = opened(amf_xml(about + amf_object(0, box(), extra=wall)), "a.amf")
    assert amf.objects[0].own == OwnSettings(hollow=1.5)


def test_the_hollow_cube_has_its_volume_and_its_hole(opened):
    stack = sliced(opened(project(Thing(settings=HOLLOW, holes=(SIDE,)))))
    assert stack.volume == pytest.approx(20**3 - 16**3 - 2 * math.pi * 4, rel=0.01)
    assert stack.drilled[0].outer_end == pytest.approx((20, 33, 14), abs=0.1)
    assert stack.warnings == ()


@pytest.mark.parametrize("reverse_build", [False, True])
def test_each_copy_has_the_holes_in_its_place_and_at_their_size(opened, reverse_build):
    quarter = Rotation.from_euler("z", 90, degrees=True).as_matrix()
    places = at(100, 0), at(0, 100, turn=quarter), at(50, 50, 20, np.diag([-2, 2, 2]))
    things = Thing(places=(at(0, 0), at(25, 0))), Thing(places=places, settings=HOLLOW, holes=(SIDE,))
    model = opened(project(*things, reverse_build=reverse_build))
    expected = [[], [], [[90, 3, 14, 1, 0, 0, 4]], [[-3, 90, 14, 0, 1, 0, 4]], [[70, 56, 28, -1, 0, 0, 4]]]
    assert holes_of(model) == expected[:: -1 if reverse_build else 1]
    assert model.warnings == ()


def test_holes_are_in_millimetres_whatever_the_unit(opened):
    thing = Thing((box((2, 2, 2), (-1, -1, -1)),), (at(0, 0, 1),), HOLLOW, (SIDE,))
    assert holes_of(opened(project(thing, unit="centimeter"))) == [[[-10, 3, 14, 1, 0, 0, 4]]]


@pytest.mark.parametrize(("release", "y"), [("2.4.0", 33), ("2.5.0+win64", 35), ("2.6.0", 33)])
def test_some_releases_count_from_the_middle_of_the_first_volume(opened, release, y):
    volumes = box((20, 20, 20), (-10, -8, -10)), box((5, 5, 5), (30, 0, -10))
    model = opened(project(Thing(volumes, settings=HOLLOW, holes=(SIDE,)), release=release))
    assert holes_of(model) == [[[20, y, 14, 1, 0, 0, 4]]]


def test_a_hole_is_moved_onto_the_surface_even_if_a_negative_makes_that(opened):
    pocket = box((4, 12, 12), (-11, -6, -6))
    thing = Thing(settings=HOLLOW, holes=(hole((-6.5, 0, 0), (1, 0, 0)),), negatives=(pocket,))
    model = opened(project(thing))
    assert (holes_of(model), model.warnings) == ([[[23, 30, 10, 1, 0, 0, 4]]], ())


@pytest.mark.parametrize(("x", "depth"), [(-10, 1), (-10, 19), (-7, 5), (-30, 5)])
def test_a_hole_that_does_not_go_just_through_the_wall_is_named(opened, x, depth):
    model = opened(project(Thing(settings=HOLLOW, holes=(hole((x, 0, 0), (1, 0, 0), depth=depth),))))
    assert len(model.objects[0].own.holes) == 1
    assert model.warnings[0].startswith("A drain hole of 'Thing 1' starts or ends elsewhere in the project.")


@pytest.mark.parametrize(("depth", "length"), [(5, 5), (30, 20)])
def test_a_hole_in_a_solid_object_is_cut_as_it_is(opened, depth, length):
    model = opened(project(Thing(holes=(hole((1, 2, 10), (0, 0, -1), depth=depth),))))
    stack = sliced(model)
    assert 8000 - stack.volume == pytest.approx(math.pi * 4 * length, rel=0.01)
    assert (model.objects[0].own.holes, model.warnings, stack.warnings) == ((), (), ())


def test_a_hole_into_the_model_s_own_cavity_is_a_drain_hole(opened):
    shell = together(CUBE, turned(box((14, 14, 14), (-7, -7, -7))))
    model = opened(project(Thing((shell,), holes=(SIDE,))))
    assert (len(sliced(model).drilled), model.warnings) == (1, ())


@pytest.mark.parametrize(
    ("printer", "release", "area"), [(FILAMENT, "2.5.0", 500), (RESIN, "2.5.0", 400), (RESIN, "2.6.0", 500)]
)
def test_even_odd_holds_for_each_volume_but_in_early_resin_projects(opened, printer, release, area):
    thing = Thing((CUBE, box((20, 10, 20), (0, -5, -10))), settings={"slicing_mode": "even_odd"})
    assert sliced(opened(project(thing, settings=printer, release=release)))[5].area == area


def test_holes_are_closed_in_each_volume_by_itself(opened):
    corners = (-10, -10), (-10, 6), (6, -10)
    sides = box((20, 4, 20), (*corners[0], -10)), box((20, 4, 20), (*corners[1], -10))
    ends = box((4, 20, 20), (*corners[0], -10)), box((4, 20, 20), (*corners[2], -10))
    model = opened(project(Thing((*sides, *ends), settings={"slicing_mode": "close_holes"})))
    assert sliced(model)[5].area == 400 - 144


def test_one_warning_names_what_is_not_followed(opened):
    harmless = {"slice_closing_radius": 0.049, "relative_correction": "1,1", "hollowing_closing_distance": 2}
    assert opened(project(Thing(), settings=RESIN | harmless)).warnings == ()
    things = Thing(settings={"supports_enable": 1}), Thing(settings=HOLLOW | {"slicing_mode": "new"})
    settings = RESIN | harmless | {"pad_enable": 1, "material_correction_z": 1.02}
    assert opened(project(*things, settings=settings)).warnings == (
        "The layers are made without the project's size corrections, slicing mode 'new', pad "
        "and closing distance for hollowing.",
    )


SUPPORTED = RESIN | {"supports_enable": 1, "pad_enable": 1}


@pytest.mark.parametrize(
    ("stored", "strength", "stance", "left_out"),
    [
        ({}, "medium", (5, True), ""),
        ({"support_head_front_diameter": 0.8, "support_object_elevation": 3}, "heavy", (3, True), ""),
        ({"support_head_front_diameter": 0.2, "pad_enable": 0}, "light", (5, False), ""),
        ({"pad_around_object": 1}, "medium", (0, True), "pad"),
    ],
)
def test_supports_arrive_with_their_elevation_and_pad(opened, stored, strength, stance, left_out):
    model = opened(project(Thing(), settings=SUPPORTED | stored))
    assert (model.objects[0].own.supports, model.objects[0].stance) == (strength, stance)
    assert model.warnings == (f"The layers are made without the project's {left_out}.",) * bool(left_out)


def test_each_copy_gets_the_support_points_at_their_own_size(opened):
    points = "support_points_format_version=1\nobject_id=2|1 2 -10 0.25 1 -3 0 -10 5 0\n"
    copies = at(30, 30), at(80, 30, 20, 2 * np.eye(3))
    model = opened(project(Thing(), Thing(places=copies), settings=SUPPORTED, parts={POINTS: points}))
    assert [one.own.tips for one in model.objects] == [
        (),
        (((31, 32, 0), 0.5, "plan"), ((27, 30, 0), 2, "plan")),
        (((82, 34, 0), 0.5, "plan"), ((74, 30, 0), 2, "plan")),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "1\nobject_id=1|1 2 3",
        "1\nobject_id=2|1 2 3 1 0",
        "1\nx",
        "2\n",
        "1\nobject_id=1|" + "1 2 3 1 0 " * 10_001,
    ],
    ids=["short", "no object", "no numbers", "newer", "too many"],
)
def test_support_points_that_cannot_be_read_are_left_out_with_a_warning(opened, text):
    model = opened(project(Thing(), parts={POINTS: f"support_points_format_version={text}"}))
    (warning,) = model.warnings
    assert warning.startswith("Left out the project's support points") and not model.objects[0].own.tips


def test_only_one_solid_warns_that_it_cannot_hold_the_settings(read):
    (warning,) = read("a.3mf", project(Thing(settings=HOLLOW))).warnings
    assert "project_of" in warning
    assert "app.job.run" in warning
    assert read("a.3mf", project(Thing())).warnings == ()


@pytest.mark.parametrize(
    ("name", "value", "wanted"),
    [
        ("hollowing_enable", "yes", "0 or 1"),
        ("hollowing_min_thickness", "-2", "a positive number"),
        ("hollowing_min_thickness", "nan", "a number"),
        ("hollowing_min_thickness", "2,5", "a number"),
    ],
)
def test_a_damaged_setting_is_named(refusal, name, value, wanted):
    message = refusal("a.3mf", project(Thing(settings=HOLLOW | {name: value})))
    assert message == f"The project's setting {name} must be {wanted}, not '{value}'."


@pytest.mark.parametrize(
    ("version", "line", "cause"),
    [
        (2, "object_id=1|0 0 0 1 0 0 2 6", "starts with 'drain_holes_format_version=2'"),
        (1, "0 0 0 1 0 0 2 6", "names no object"),
        (1, "object_id=2|0 0 0 1 0 0 2 6", "no object 2"),
        (1, "object_id=1|0 0 0 1 0 0 2", "8 finite numbers"),
        (1, "object_id=1|0 0 inf 1 0 0 2 6", "8 finite numbers"),
        (1, "object_id=1|0 0 0,5 1 0 0 2 6", "not a comma"),
        (1, "object_id=1|0 0 0 0 0 0 2 6", "a direction"),
        (1, "object_id=1|0 0 0 1 0 0 0 6", "positive radius"),
        (1, "object_id=1|0 0 0 1 0 0 1e308 6", "not a finite number"),
    ],
)
def test_a_damaged_list_of_holes_is_refused(refusal, version, line, cause):
    parts = {HOLES: f"drain_holes_format_version={version}\n{line}\n"}
    assert cause in refusal("a.3mf", project(Thing(), parts=parts))


def on_bed(column, row, x=125, y=105):
    return at(x + column * (250 + GAP), y + row * (210 + GAP))


def test_beds_fill_growing_squares(opened):
    cells = (0, 0), (1, 0), (0, 1), (1, 1), (2, 0), (2, 1), (0, 2), (1, 2), (2, 2)
    model = opened(project(Thing(places=[on_bed(*cell, x=-9, y=219) for cell in cells]), settings=BEDS))
    assert ([one.plate for one in model.objects], len(model.plates)) == (list(range(1, 10)), 9)


def test_the_gap_between_large_beds_is_100_mm(opened):
    settings = {"bed_shape": "-180x-180,180x-180,180x180,-180x180"}
    model = opened(project(Thing(places=(at(0, 0), at(271, 0), at(269, 0))), settings=settings))
    assert [one.plate for one in model.objects] == [1, 2, NO_PLATE]
    assert model.warnings[0] == "What lies on no bed is left out when a plate is chosen: 'Thing 1'."


def test_a_bed_is_chosen_as_a_plate_with_its_own_ranges(read, refusal):
    things = Thing(places=(on_bed(0, 0),)), Thing(places=(on_bed(0, 1),))
    content = project(*things, settings=BEDS, parts={PRUSA_RANGES: ranges_xml([], [(1, 2, 0.25)])})
    model = read("a.3mf", content, plate=3)
    assert ([one.name for one in model.objects], model.warnings) == (["Thing 2"], ())
    assert [one.plate for one in model.layer_heights.objects if one.ranges] == [3]
    assert refusal("a.3mf", content, plate=2) == "Plate 2 has nothing to slice."


@pytest.mark.parametrize(
    ("release", "place"), [("2.8.1", on_bed(1, 0)), ("2.9.2", at(-50, 100)), ("2.9.2", at(300, 100))]
)
def test_an_object_that_is_merely_off_the_bed_stays_on_the_only_plate(opened, release, place):
    model = opened(project(Thing(places=(on_bed(0, 0), place)), settings=BEDS, release=release))
    assert ([one.plate for one in model.objects], model.plates, model.warnings) == ([1, 1], (), ())


@pytest.mark.parametrize("shape", ["0x0,250", "0x0,nanx1", "0x0"])
def test_a_damaged_bed_shape_is_named(opened, shape):
    model = opened(project(Thing(places=(on_bed(0, 0), on_bed(1, 0))), settings={"bed_shape": shape}))
    assert model.plates == ()
    assert "is damaged, so all its beds are one plate" in model.warnings[0]
