"""Whatever a project stores, a flag can switch off."""

from dataclasses import replace

import pytest

from app.plate.export_options import ExportChoices
from app.projects import read_project


def stored(path):
    project = read_project(path)
    return replace(project, path=None, export=project.export or ExportChoices())


@pytest.mark.parametrize(
    ("on", "off"),
    [
        ("--hollow 1", "--hollow 0"),
        ("--hollow 1 --drain 1", "--hollow none --drain 0"),
        ("--first-layer-height 0.5", "--first-layer-height 0"),
        ("--adaptive 0.5 --min-layer-height 0.5", "--adaptive 0 --min-layer-height 0"),
        ("--height-range 0-2:0.5", "--height-range none"),
        ("--offset 0.1 --closing 0.1", "--offset 0 --closing 0"),
        ("--max-gap 3", "--max-gap auto"),
        ("--fill-traps --check --fill-holes", "--no-fill-traps --no-check --no-fill-holes"),
        ("--no-repair", "--repair"),
        ("--printer mars-5", "--printer none"),
        ("--sheet 90x90", "--sheet none"),
        ("--sheet 90x90 --pins 2 --kerf 0.1", "--sheet 0 --pins 0 --kerf 0"),
        ("--leave-out-small", "--no-leave-out-small"),
        ("--tile 2 --image-size 9x9", "--tile none --image-size none"),
        ("--per-layer --base-layer --no-antialias", "--no-per-layer --no-base-layer --antialias"),
    ],
)
def test_a_stored_option_is_switched_off(slice_on_cpu, layerscope, on, off):
    slice_on_cpu("part.stl -o plain.layerscope")
    slice_on_cpu(f"part.stl {on} -o on.layerscope")
    assert layerscope(f"slice on.layerscope {off} -o off.layerscope").status == 0
    assert stored("off.layerscope") == stored("plain.layerscope") != stored("on.layerscope")


def test_a_gap_of_zero_is_a_strict_limit(slice_on_cpu):
    slice_on_cpu("part.stl --max-gap 0 -o strict.layerscope")
    assert read_project("strict.layerscope").settings.max_gap == 0


def test_switching_off_what_is_not_on_changes_nothing(slice_on_cpu):
    flags = "--hollow 0 --pins 0 --sheet none --printer none --no-check --plate 0"
    assert slice_on_cpu(f"part.stl {flags} -o out.csv").status == 0
    assert (
        slice_on_cpu(f"part.stl {flags} --json").report["layers"]
        == slice_on_cpu("part.stl --json").report["layers"]
    )


def test_a_stored_layout_of_files_is_switched_off(slice_on_cpu, layerscope, tmp_path):
    slice_on_cpu("part.stl --format svg --per-layer -o on.layerscope")
    assert layerscope("slice on.layerscope --no-per-layer -o one.svg").status == 0
    assert (tmp_path / "one.svg").is_file()
