"""A slicer's project, from its file to the layers and the report."""

import pytest

from app.cli import main
from app.job import run
from app.projects import project_of
from app.writers.mesh import left_out_of_mesh
from tests.app.readers.files import box, together, turned
from tests.app.readers.prusa_files import CUBE, HOLLOW, Thing, at, hole, project

TUBE = together(CUBE, turned(box((10, 10, 20), (-5, -5, -10))))


@pytest.fixture
def opened(tmp_path):
    def opened(*things):
        (path := tmp_path / "a.3mf").write_bytes(project(*things))
        return project_of([path]).with_settings(engine="cpu", layer_height=0.5)

    return opened


def test_each_object_is_made_as_its_project_says(opened):
    result = run(
        opened(
            Thing(settings=HOLLOW, holes=(hole((-10, 3, 4), (1, 0, 0)),)),
            Thing((TUBE,), (at(60, 30),), {"slicing_mode": "close_holes"}),
            Thing((TUBE,), (at(90, 30),)),
        )
    )
    assert result.stack.volume == pytest.approx(3880 + 8000 + 6000, abs=40)
    assert (result.report["closed_volume"], len(result.report["drilled"])) == (2000, 1)
    assert not result.warnings


def test_closed_holes_are_reported_only_when_asked_for(opened, tmp_path, capsys):
    plain = opened(Thing((TUBE,)))
    closed = plain.with_settings(close_holes=True)
    assert "closed_volume" not in run(plain).report
    assert main(["slice", str(tmp_path / "a.3mf"), "--engine", "cpu", "--close-holes"]) == 0
    assert "2,000.00 mm³ of holes filled" in capsys.readouterr().out
    assert "without the closing of holes" in left_out_of_mesh(closed)[0]
