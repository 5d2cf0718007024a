"""Finding a handed-over plate's meshes again."""

from dataclasses import replace
from pathlib import Path

import pytest

from app.document.preferences import Preferences
from app.document.storage.handover import FileRevision, Handover, HandoverCopy
from app.projects import project_of
from app.projects.recovery import RecoveryCopy
from gpu_pipeline import CancelToken, InputError
from tests.app.parts import block_with_hole, save


@pytest.fixture
def saved():
    return project_of([Path("part.stl")])


def moved(saved):
    return saved.with_parts(replace(saved.parts[0], position=(5, 0, 0)))


def handed(saved):
    handover = Handover(
        saved=replace(saved, files={}),
        files={path: FileRevision.of(file) for path, file in saved.files.items()},
        modified=True,
        recovery_folder=Path("copy"),
        preferences=Preferences(),
        is_exporting=False,
        is_to_be_placed=False,
    )
    return HandoverCopy(handover)


def copy(saved):
    RecoveryCopy(Path("copy")).write(saved, "part.stl", None, CancelToken())


def test_the_mesh_of_a_file_that_is_gone_comes_from_an_older_recovery_copy(saved):
    copy(saved)
    Path("part.stl").unlink()
    (placed,) = handed(moved(saved)).read(CancelToken()).placed
    assert (placed.part.position, placed.file.triangles) == ((5, 0, 0), 24)


def test_a_mesh_that_is_nowhere_is_named(saved):
    Path("part.stl").write_text("something else")
    with pytest.raises(InputError, match=r"part\.stl"):
        handed(saved).read(CancelToken())


def test_the_recovery_copy_stands_in_for_a_plate_with_a_mesh_that_is_nowhere(saved):
    copy(saved)
    save(block_with_hole(), Path("lid.stl"))
    later = handed(project_of([Path("part.stl"), Path("lid.stl")]))
    Path("lid.stl").unlink()
    assert [part.name for part in later.read(CancelToken()).parts] == ["part.stl"]
    assert not later.is_latest
