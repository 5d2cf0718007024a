import copy
import errno
import os
import random
import subprocess
import sys

import numpy as np
import pytest

from app.projects import read_project, write_project
from app.readers import input_file, read_model
from gpu_pipeline import CancelledError, CancelToken, InputError, LayerscopeError
from tests.app.projects.plates import rewrite
from tests.app.readers.files import box, threemf, write_anew
from tests.app.readers.test_mutations import JSON_VALUES, mutated, places
from tests.systems import needs_links

ROUNDS = 150


def nested(depth):
    return {"bodies": [nested(depth - 1)]} if depth else 0


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda stored, _: stored.update(format="other"), "not a Layerscope project"),
        (lambda stored, _: stored.pop("version"), "no version"),
        (lambda stored, _: stored["settings"].update(layer_height=-1), "damaged: The layer height"),
        (lambda stored, _: stored["settings"].update(offset=float("nan")), "not finite"),
        (
            lambda stored, _: stored["models"][0]["parts"][0].update(scale="big"),
            r"damaged.*parts\[0\]\.scale",
        ),
        (lambda stored, _: stored["models"][0].update(source="cone"), "no source 'cone'"),
        (lambda stored, _: stored["meshes"][0].update(faces=12), "does not have the 144 bytes"),
        (lambda _, arrays: arrays.pop("meshes/1.faces"), "no part 'meshes/1.faces'"),
        (lambda _, arrays: arrays.update({"meshes/0.faces": b"\xff" * 132}), "damaged: A face has vertex"),
        (lambda stored, _: stored["meshes"][0].update(faces=60_000_000), "limit of 50,000,000 triangles"),
        (lambda stored, _: stored["meshes"][0].update(faces=30_000_000), "limit of 50,000,000 triangles"),
        (lambda stored, _: stored["models"][0].update(parts=[{}] * 10_001), "limit of 10,000 parts"),
        (lambda stored, _: stored["sources"][0]["objects"][0].update(solid=nested(300)), "levels of nesting"),
    ],
)
def test_damage_is_named(path, change, words):
    rewrite(path, change)
    with pytest.raises(InputError, match=rf"^plate\.layerscope: .*{words}"):
        read_project(path)


def test_files_that_are_no_project_are_told_apart(path, monkeypatch):
    whole = path.read_bytes()
    (stl := path.with_suffix(".stl")).write_bytes(whole)
    with pytest.raises(InputError, match=r"a project\. Rename it to \.layerscope"):
        read_model(stl)
    for content, words in (
        (b"", "empty"),
        (whole[: len(whole) // 2], "cut off"),
        (b"<html>Sign in</html>", "web page"),
        (threemf(*box()), "not a Layerscope project"),
    ):
        path.write_bytes(content)
        with pytest.raises(InputError, match=words):
            read_project(path)
    path.write_bytes(whole)
    monkeypatch.setattr(input_file, "MAX_FILE_BYTES", len(whole) + 1)
    with pytest.raises(InputError, match="The archive unpacks to"):
        read_project(path)


@pytest.mark.parametrize("what", ["bytes", "manifest", "arrays"])
def test_a_mutated_project_opens_or_is_refused(path, what):
    chance, whole, opened = random.Random(what), path.read_bytes(), 0

    def change(stored, arrays):
        if what == "arrays":
            name = chance.choice(sorted(arrays))
            arrays[name] = mutated(arrays[name], chance).ljust(len(arrays[name]))[: len(arrays[name])]
            return
        holder, key = chance.choice(list(places(stored)))
        if chance.random() < 0.2:
            del holder[key]
        else:
            holder[key] = copy.deepcopy(chance.choice([*JSON_VALUES, "\0", "\ud800.stl", "../..", 1e300]))

    for _ in range(ROUNDS * (4 if what == "manifest" else 1)):
        write_anew(path, mutated(whole, chance) if what == "bytes" else whole)
        if what != "bytes":
            rewrite(path, change)
        try:
            saved = read_project(path)
        except InputError:
            continue
        opened += 1
        assert all(np.isfinite(placed.source.bounds).all() for placed in saved.placed)
    assert 0 < opened < ROUNDS * (4 if what == "manifest" else 1)


def folder_of(path):
    return {file.name: file.read_bytes() for file in path.parent.iterdir() if file.is_file()}, len(
        list(path.parent.iterdir())
    )


def test_a_save_that_fails_or_is_cancelled_leaves_everything_as_it_was(path, saved, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before, changed, cancel = folder_of(path), saved.with_settings(layer_height=2.0), CancelToken()
    with pytest.raises(CancelledError):
        write_project(changed, path, progress=lambda done: done > 0.5 and cancel.cancel(), cancel=cancel)
    with monkeypatch.context() as patch, pytest.raises(LayerscopeError, match="No space left"):
        patch.setattr(os, "fsync", full)
        write_project(changed, path)
    # Root may write anything.
    with monkeypatch.context() as patch, pytest.raises(InputError, match="read-only"):
        patch.setattr(os, "access", lambda *_: False)
        write_project(changed, path)
    with pytest.raises(InputError, match=r"must end in \.layerscope"):
        write_project(changed, saved.parts[0].path)
    assert folder_of(path) == before


def test_a_kill_while_saving_leaves_the_file_before(path):
    script = (
        "import os, sys; from app.projects import read_project, write_project\n"
        "path = sys.argv[1]\n"
        "write_project(read_project(path), path, progress=lambda done: done > 0.5 and os._exit(9))"
    )
    before = path.read_bytes()
    assert subprocess.run([sys.executable, "-c", script, path], timeout=120).returncode == 9
    assert path.read_bytes() == before


@needs_links
def test_a_link_is_written_through_and_finds_the_models_of_its_file(path, saved, tmp_path):
    (tmp_path / "desk" / "top").mkdir(parents=True)
    (link := tmp_path / "desk" / "top" / "link.layerscope").symlink_to(path)
    path.chmod(0o640)
    write_project(saved.with_settings(layer_height=2.0), link)
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o640
    (tmp_path / "moved").mkdir()
    for name in ("models", "plate.layerscope"):
        (tmp_path / name).rename(tmp_path / "moved" / name)
    again = read_project(tmp_path / "moved" / "plate.layerscope")
    assert (again.settings.layer_height, again.parts[0].path) == (2, tmp_path / "moved/models/holed.stl")
