import json
import os
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from app.projects import project_of, read_project, write_project
from app.readers.saved import manifest
from app.readers.shares import Shares
from tests.app.projects.plates import members, rewrite, rings, sliced
from tests.app.readers.files import bambu_plates, binary_stl, box, turned
from tests.app.readers.prusa_files import POINTS, RESIN, Thing, project
from tests.systems import needs_links


@pytest.fixture
def model(tmp_path):
    (tmp_path / "job").mkdir()
    (path := tmp_path / "job" / "part.stl").write_bytes(binary_stl(*box((10, 10, 2))))
    write_project(project_of([path]), path.with_suffix(".layerscope"))
    return path


def change(path, content, seconds=10):
    time = path.stat().st_mtime + seconds
    path.write_bytes(content)
    os.utime(path, (time, time))


def opened(model, **choices):
    """The width of the part, whether the file is followed, and what is said."""
    saved = read_project(model.with_suffix(".layerscope"), **choices)
    (placed,) = saved.placed
    return placed.source.bounds[1, 0], placed.part.path == model, [remark.kind for remark in saved.remarks]


def test_a_project_from_before_supports_gains_none_when_its_file_is_copied(tmp_path):
    def forget(stored, _):
        for one in (stored["sources"][0]["objects"][0]["own"], stored["models"][0]["parts"][0]):
            del one["supports"], one["tips"]

    (model := tmp_path / "a.3mf").write_bytes(project(Thing(), settings=RESIN | {"supports_enable": 1}))
    write_project(project_of([model]), path := model.with_suffix(".layerscope"))
    change(model, model.read_bytes())
    assert read_project(path).parts[0].supports == "medium"
    rewrite(path, forget)
    saved = read_project(path)
    assert (saved.parts[0].supports, saved.parts[0].path, saved.remarks) == (None, model, ())


def test_supports_that_a_file_has_gained_are_a_change(tmp_path):
    (model := tmp_path / "a.3mf").write_bytes(project(Thing(), settings=RESIN))
    write_project(project_of([model]), path := model.with_suffix(".layerscope"))
    points = {POINTS: "support_points_format_version=1\nobject_id=1|1 2 -10 0.25 1\n"}
    change(model, project(Thing(), settings=RESIN | {"supports_enable": 1}, parts=points))
    saved = read_project(path)
    assert (saved.parts[0].supports, len(saved.parts[0].tips), len(saved.remarks)) == ("medium", 1, 1)


def test_a_file_that_is_the_same_is_followed_in_silence(model):
    assert opened(model) == (10, True, [])
    change(model, model.read_bytes())
    assert opened(model) == (10, True, [])


def test_a_newer_file_is_sliced_in_place_of_the_stored_mesh_and_an_older_one_only_when_asked(model):
    change(model, binary_stl(*box((20, 10, 2))))
    assert (opened(model), opened(model, follow=False)) == ((20, True, ["newer"]), (10, False, []))
    change(model, model.read_bytes(), -100)
    assert (opened(model), opened(model, trusted=[model])) == ((10, False, ["older"]), (20, True, []))


@needs_links
def test_the_original_is_known_through_a_linked_folder(model, tmp_path):
    (tmp_path / "link").symlink_to(model.parent)
    write_project(project_of([tmp_path / "link" / model.name]), model.with_suffix(".layerscope"))
    change(model, binary_stl(*box((20, 10, 2))))
    assert opened(model) == (20, True, ["newer"])


@pytest.mark.parametrize("seconds", [10, -10])
def test_writing_keeps_the_stored_mesh_unless_it_is_to_be_replaced(model, seconds):
    project = model.with_suffix(".layerscope")
    change(model, binary_stl(*box((20, 10, 2))), seconds)
    before = members(project), opened(model)
    for follow in (True, False, "unchanged"):
        write_project(read_project(project, follow=follow), project)
        write_project(project_of([project], follow=follow), project)
        assert (members(project), opened(model)) == before
    write_project(read_project(project, trusted=[model]), project)
    assert members(project) == before[0]
    write_project(read_project(project, follow="replace"), project)
    assert (opened(model), opened(model, follow=False)) == ((20, True, []), (20, False, []))


def test_the_stored_objects_are_kept_with_their_places_whatever_the_file_holds_now(path, saved):
    file, stored = saved.parts[2].path, read_project(path)
    a, b = (replace(part, position=(part.key, 1.0, 0.0)) for part in stored.parts[2:4])
    write_project(stored.with_parts(b), path)
    change(file, bambu_plates({"a": box()}, {"c": box(), "new": box()}))
    write_project(read_project(path).with_parts(a), path)
    kept, wanted = read_project(path, follow=False), stored.with_parts(a, b)
    assert sorted((one.name, one.position, one.visible) for one in kept.parts) == sorted(
        (one.name, one.position, one.visible) for one in wanted.parts
    )
    assert rings(sliced(kept)) == rings(sliced(wanted))


def test_a_model_is_kept_when_its_file_has_lost_it_but_not_when_the_user_removes_it(tmp_path):
    (file := tmp_path / "two.3mf").write_bytes(bambu_plates({"a": box(), "b": box()}))
    both, path = project_of([file, file]), tmp_path / "p.layerscope"
    first_b, second_a = both.parts[1:3]
    write_project(replace(both, parts=(first_b, second_a)), path)
    change(file, bambu_plates({"a": box((3, 3, 3))}))
    saved = read_project(path)
    assert [part.name for part in saved.parts] == ["a"]
    write_project(replace(saved, parts=()), path)
    assert [part.name for part in read_project(path, follow=False).parts] == ["b"]


def test_a_changed_file_that_is_named_as_well_is_stored_beside_the_kept_mesh(model):
    project = model.with_suffix(".layerscope")
    change(model, binary_stl(*box((20, 10, 2))))
    write_project(project_of([project, model]), project)
    assert [one.source.bounds[1, 0] for one in read_project(project, follow=False).placed] == [10, 20]


def test_the_stored_mesh_stands_in_for_a_damaged_file_and_stays_so_when_saved_again(model):
    change(model, b"<html>")
    assert opened(model) == (10, True, ["unreadable"])
    write_project(read_project(model.with_suffix(".layerscope")), model.with_suffix(".layerscope"))
    assert opened(model) == (10, True, ["unreadable"])


def test_a_copied_folder_follows_its_own_files_until_they_differ_and_a_lone_project_the_originals(
    model, tmp_path
):
    copy = shutil.copytree(model.parent, tmp_path / "copy") / "part.stl"
    assert opened(copy) == (10, True, [])
    # Nothing tells an edited copy from any other file of that name.
    change(copy, binary_stl(*box((30, 10, 2))))
    assert (opened(copy), opened(copy, trusted=[copy])) == ((10, False, ["elsewhere"]), (30, True, []))
    copy.unlink()
    assert read_project(copy.with_suffix(".layerscope")).parts[0].path == model


def test_saving_where_the_file_is_missing_keeps_the_link(model):
    project = model.with_suffix(".layerscope")
    link = json.loads(members(project)[manifest.NAME])["sources"][0]["link"]
    model.unlink()
    write_project(read_project(project), project)
    assert json.loads(members(project)[manifest.NAME])["sources"][0]["link"] == link
    assert link["relative"] == "part.stl"


def test_objects_keep_their_places_in_a_changed_file(path, saved):
    file = saved.parts[2].path
    change(file, bambu_plates({"a": box()}, {"c": box(), "new": box()}))
    parts = [part for part in read_project(path).parts if part.path == file]
    assert [(part.name, part.visible) for part in parts] == [("a", True), ("c", False), ("new", True)]
    assert len({part.key for part in read_project(path).parts}) == len(saved.parts)


def test_repair_is_stored_and_can_be_switched_on_without_the_file(model):
    model.write_bytes(binary_stl(*turned(box((10, 10, 2)), slice(4, 5))))
    repaired, project = project_of([model]), model.with_suffix(".layerscope")
    write_project(project_of([model], repair=False), project)
    assert not read_project(project).repair and not read_project(project).as_model().warnings
    model.unlink()
    assert read_project(project, repair=True).as_model().warnings == repaired.as_model().warnings != ()
    assert rings(sliced(read_project(project, repair=True))) == rings(sliced(repaired))


def test_two_projects_keep_their_own_meshes_of_one_missing_file(model):
    change(model, binary_stl(*box((20, 10, 2))))
    write_project(project_of([model]), model.with_name("wide.layerscope"))
    model.unlink()
    both = project_of([model.with_suffix(".layerscope"), model.with_name("wide.layerscope")])
    assert [placed.source.bounds[1, 0] for placed in both.placed] == [10, 20]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs pipes")
def test_a_pipe_or_a_folder_in_the_file_s_place_is_not_opened(model):
    for make in (os.mkfifo, os.mkdir):
        model.unlink()
        make(model)
        assert opened(model) == (10, False, [])


@pytest.fixture
def share(tmp_path, monkeypatch):
    """A local folder that passes for a mounted share."""
    (folder := tmp_path / "share").mkdir()
    mount = SimpleNamespace(mountpoint=str(folder), fstype="cifs", opts="rw")
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: [mount])
    return folder


@pytest.mark.parametrize("through_a_link", [False, pytest.param(True, marks=needs_links)])
def test_a_share_is_not_touched_unless_the_user_asks(model, share, monkeypatch, through_a_link):
    far = model.rename(share / "part.stl")
    if through_a_link:
        model.symlink_to("../share/part.stl")
    else:
        link = {"absolute": str(far), "relative": None}
        rewrite(model.with_suffix(".layerscope"), lambda stored, _: stored["sources"][0]["link"].update(link))
    touched, named = [], model if through_a_link else far

    def watched(real, path, **more):
        """Only stat goes on to where a link leads."""
        touched.append(far if real is stat and path == named and more.get("follow_symlinks", True) else path)
        return real(path, **more)

    stat = os.stat
    with monkeypatch.context() as patch:
        for name in ("stat", "lstat", "readlink"):
            patch.setattr(os, name, partial(watched, getattr(os, name)))
        assert opened(model) == (10, False, ["on_a_share"])
    assert touched and not [path for path in touched if Path(path).is_relative_to(share)]
    assert read_project(model.with_suffix(".layerscope"), trusted=[named]).parts[0].path == named


def test_a_project_on_a_share_follows_files_on_that_share(model, share):
    assert opened(model.parent.rename(share / "job") / "part.stl") == (10, True, [])


def test_a_path_that_names_a_host_is_a_share(tmp_path, monkeypatch):
    shares = Shares(tmp_path)
    with monkeypatch.context() as patch:
        for name in ("stat", "lstat", "readlink"):
            patch.delattr(os, name)
        is_share = shares.holds(Path("//host.invalid/share/part.stl"))
    assert is_share
