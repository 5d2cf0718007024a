from dataclasses import replace

from app.printers import load_printer
from tests.app.readers.files import bambu_plates, box
from tests.pictures import block, save


def hazards_of(document):
    document.printing.examine(None, antialias=True)
    document.settle()
    return document.printing.hazards


def test_another_pixel_checks_again_and_slices_nothing(document, tmp_path):
    document.load(save(tmp_path / "a.stl", block((4, 4, 0), (4.1, 4.1, 1)), block((0, 0, 1), (8, 8, 2))))
    document.edit.change_checks(kinds=frozenset({"islands", "thin_walls"}))
    document.settle()
    result, found, fine = document.result, document.steps.checks, load_printer("mars-5-ultra")
    for printer, islands in ((fine, 0), (replace(fine, pixels=(1000, 500)), 1), (fine, 0)):
        document.printing.choose(printer)
        document.settle()
        checks = document.steps.checks
        assert {checks[kind].settings.pixel for kind in ("islands", "traps", "cups")} == {printer.pixel}
        assert document.result is result and checks["thin_walls"] is found["thin_walls"]
        assert checks["islands"][1].outers == sum("island" in one for one in hazards_of(document)) == islands
    known = document.steps.checks, document.printing.hazards
    document.printing.change("exposure", 3)
    assert (document.steps.checks, document.printing.hazards) == known and document.idle


def test_a_part_that_is_moved_into_another_is_named(document, tmp_path):
    document.load(save(tmp_path / "a.stl", block((0, 0, 0), (4, 4, 2)), block((2, 0, 0), (6, 4, 2))))
    document.printing.choose(load_printer("mars-5"))
    document.transform.duplicate(document.project.parts[0].key)
    document.settle()
    assert hazards_of(document) == []
    document.edit.change_part(document.project.parts[1].key, position=(5.0, 0.0, 0.0))
    document.settle()
    (overlap,) = hazards_of(document)
    assert overlap.startswith("a.stl and a.stl (2) overlap") and "8.0 mm³" in overlap


def test_objects_are_one_part_for_as_long_as_they_lie_as_in_their_file(document, tmp_path):
    (tmp_path / "two.3mf").write_bytes(bambu_plates({"a": box((4, 4, 2)), "b": box((4, 4, 2), (3, 0, 0))}))
    key = document.load(tmp_path / "two.3mf")
    document.printing.choose(load_printer("mars-5"))
    assert hazards_of(document) == []
    document.edit.change_part(key, position=(-1.0, 0.0, 0.0))
    document.settle()
    (overlap,) = hazards_of(document)
    assert overlap.startswith("a and b overlap") and "16.0 mm³" in overlap


def test_a_first_printer_puts_its_checks_in_the_place_of_overhangs(document, tmp_path):
    document.load(save(tmp_path / "a.stl", block((0, 0, 0), (4, 4, 2))))
    document.edit.change_checks(kinds=frozenset({"overhangs"}))
    document.printing.choose(load_printer("mars-5"))
    kinds = document.project.checks.kinds
    assert kinds == {"traps", "cups", "unsupported", "overloaded"}
    document.edit.change_checks(kinds=kinds | {"overhangs"})
    document.printing.choose(load_printer("sl1s"))
    assert "overhangs" in document.project.checks.kinds


def test_the_thickness_of_a_kit_is_not_judged_as_resin(document):
    def warnings():
        return [text for text in document.notices.texts("warning") if "unusually thick" in text]

    document.edit.change("Printer", None, lambda project: project.with_printer(load_printer("sl1")))
    assert warnings()
    document.kit_edit.switch(True)
    assert not warnings()
