from pathlib import Path

import pytest

from tests.app.readers.files import bambu_plates, box


@pytest.fixture(autouse=True)
def project(folder_with_part):
    settings = {"layer_height": "0.5", "initial_layer_print_height": "0.25"}
    plates = {"a": box((10, 10, 4))}, {"b": box((20, 20, 4), (300, 0, 0))}
    Path("two.3mf").write_bytes(bambu_plates(*plates, settings=settings))


def test_one_plate_or_all_with_a_warning(slice_on_cpu):
    report = slice_on_cpu("two.3mf --json").report
    assert report["volume"] == 2000 and "--plate" in report["warnings"][0]
    report = slice_on_cpu("two.3mf --plate 2 --json").report
    assert (report["size"], report["warnings"]) == ([20, 20, 4], [])
    assert slice_on_cpu("part.stl two.3mf --plate 2 --json").report["layers"][0]["area"] == 400 + 184


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("two.3mf --plate 3", "plates 1 to 2"),
        ("two.3mf --plate 1.5", "whole number from 1"),
        ("two.3mf --plate first", "whole number from 1"),
        ("part.stl --plate 2", "only one"),
    ],
)
def test_a_bad_plate_is_refused(slice_on_cpu, arguments, message):
    assert message in slice_on_cpu(arguments).refusal


def test_the_project_s_heights_are_named_unless_one_is_given(layerscope):
    line = "slice two.3mf --plate 1 --engine cpu --json"
    report = layerscope(line).report
    assert len(report["layers"]) == 20
    assert "add --layer-height 0.5 --first-layer-height 0.25" in report["warnings"][0]
    assert layerscope(f"{line} --layer-height 0.2").report["warnings"] == []
