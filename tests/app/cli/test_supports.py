"""Supports from flags, from saved projects and from PrusaSlicer's."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from app.arranging import arranged, copied, split
from app.job import run
from app.plate import placing
from app.printers import load_printer
from app.problems import list_problems
from app.projects import project_of, read_project, write_project
from gpu_pipeline import InputError, Mesh
from tests.app.parts import prism, rectangle, save
from tests.app.readers.files import box
from tests.app.readers.prusa_files import POINTS, RESIN, Thing, at, project

SUPPORTED = "--printer mine.toml --layer-height 0.5 --supports"


@pytest.fixture(autouse=True)
def own_printer(folder_with_part):
    Path("mine.toml").write_text('format = "goo"\npixels = [600, 400]\nsize = [60, 40, 20]\n')


def opened(path="part.stl", **settings):
    plain = project_of([path]).with_printer(load_printer("mine.toml"))
    return plain.with_settings(engine="cpu", layer_height=0.5, **settings)


def with_own(saved, **fields):
    return saved.with_parts(replace(saved.parts[0], **fields))


def test_the_report_and_the_summary_account_for_them(slice_on_cpu):
    report = slice_on_cpu(f"part.stl {SUPPORTED} medium --elevation 3 --json").report
    supports = report["supports"]
    assert (supports["elevation"], len(report["layers"])) == (3, (1 + 3 + 4) / 0.5)
    assert report["volume"] == pytest.approx(184 * 4 + supports["volume"] + supports["raft_volume"])
    out = slice_on_cpu(f"part.stl {SUPPORTED} medium --elevation 3").out
    assert f"{supports['tips']} tips; " in out and "No supported print" in out
    assert slice_on_cpu(f"part.stl {SUPPORTED} light --no-raft --json").report["supports"]["raft_volume"] == 0
    assert "supports" not in slice_on_cpu(f"part.stl {SUPPORTED} none --json").report


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--supports light", "--printer"),
        ("--printer mine.toml --no-raft", "--no-raft needs --supports"),
        (f"{SUPPORTED} light --elevation=-1", "elevation"),
        (f"{SUPPORTED} light --height-range 1-2:0.1", "one thickness"),
        (
            f"{SUPPORTED} light --elevation 17 -o a.goo",
            "Raised by 18 mm on its supports, the model is 2 mm too tall",
        ),
    ],
)
def test_what_cannot_be_done_is_refused(slice_on_cpu, flags, words):
    assert words in slice_on_cpu(f"part.stl {flags}").refusal


def test_a_job_refuses_tips_with_no_printer():
    with pytest.raises(InputError, match="with_printer"):
        run(with_own(project_of(["part.stl"]), tips=(((1, 1, 0), 0.4, "add"),)))


def test_a_part_s_own_are_saved_and_a_typed_strength_wins(slice_on_cpu):
    own = {"supports": "heavy", "tips": (((12, 5, 0), 0.8, "add"),), "free_faces": (((1, 1, 4), 0),)}
    write_project(with_own(opened(), **own), "a.layerscope")
    saved = read_project("a.layerscope")
    assert {name: getattr(saved.parts[0], name) for name in own} == own
    assert {tip.diameter for tip in run(saved).stack.supports.tips} == {0.5, 0.8}
    assert slice_on_cpu("a.layerscope --layer-height 0.5 --supports light -o b.layerscope").status == 0
    assert {tip.diameter for tip in run(read_project("b.layerscope")).stack.supports.tips} == {0.3, 0.8}


def test_a_place_with_no_support_is_listed_and_warned_of_without_check(layerscope):
    saved = with_own(opened(supports="light"), tips=(((5, 5, 2), 0.4, "add"),))
    result = run(saved)
    (problem,) = result.problems
    assert (problem["kind"], problem["place"], problem["first"]) == ("unsupportable", [5, 5, 8], 16)
    assert list_problems(None, result.stack) == [problem]
    write_project(saved, "a.layerscope")
    outcome = layerscope("slice a.layerscope -o a.goo")
    assert problem["reason"] in outcome.out
    assert outcome.err.startswith("layerscope: warning: 1 place could not be supported, in layer 17.")
    assert outcome.err.count("could not be supported") == 1


def test_prusaslicer_s_are_made_for_a_printer_and_else_left_out_with_a_warning(slice_on_cpu):
    points = {POINTS: "support_points_format_version=1\nobject_id=1|3 2 0 0.3 0"}
    settings = RESIN | {"supports_enable": 1, "support_object_elevation": 4}
    thing = Thing((box((8, 8, 2)),), (at(10, 10, 0),))
    Path("a.3mf").write_bytes(project(thing, settings=settings, parts=points))
    supports = run(opened("a.3mf")).stack.supports
    assert (supports.elevation, supports.raft_volume) == (4, 0)
    (stored,) = (tip for tip in supports.tips if tip.position == 0)
    assert (*stored.point, stored.diameter) == pytest.approx((13, 12, 4, 0.6), abs=0.3)
    bare = slice_on_cpu("a.3mf --json").report
    assert bare["volume"] == 128 and "need a resin printer" in bare["warnings"][0]
    assert slice_on_cpu(f"a.3mf {SUPPORTED} none --json").report["volume"] == 128


def test_each_body_of_a_split_part_keeps_the_marks_on_it():
    save(Mesh.joined([prism(rectangle(x, 0, x + 4, 4), 0, 2) for x in (0, 10)]), Path("two.stl"))
    tip, face = ((1, 1, 0), 0.4, "add"), ((12, 1, 0), 0)
    bodies = split(with_own(opened("two.stl"), tips=(tip,), free_faces=(face,))).parts
    assert [(one.tips, one.free_faces) for one in bodies] == [((tip,), ()), ((), (face,))]


def test_arranging_leaves_room_for_rafts_unless_a_part_would_then_have_none():
    def gap(saved):
        boxes = np.array([placing.box_of(one, "z") for one in saved.placed])
        return placing.gaps_between(boxes[:1], boxes[1:]).min()

    small = [with_own(opened(supports=one), scale=0.5) for one in ("none", "light")]
    assert [gap(copied(one, 2)) for one in small] == pytest.approx([5, 11])
    assert not arranged(with_own(opened(supports="light"), scale=2.9)).remarks
