import re

import pytest

from app.readers import text
from tests.app.readers.files import BOX_VOLUME, box, obj, volume


@pytest.mark.parametrize("chunk_bytes", [text.CHUNK_BYTES, 50])
def test_negative_indices_count_back_from_their_own_line(read, monkeypatch, chunk_bytes):
    monkeypatch.setattr(text, "CHUNK_BYTES", chunk_bytes)
    objects = [obj(vertices, faces - 9) for vertices, faces in (box(), box(5, (20, 0, 0)))]
    assert volume(read("a.obj", b"o one\n" + objects[0] + b"o two\n" + objects[1]).solid) == BOX_VOLUME + 125


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (rb"(?m)( \d)(?= |$)", rb"\1/7/2"),
        (rb"(?m)( \d)(?= |$)", rb"\1//2"),
        (rb"(?m)^(v .*)$", rb"\1 0.5 0.5 0.5\nvn 0 0 1\nvt 0 1"),
        (rb"\n", rb"# v 1 2 3 \\\n"),
        (rb"(?m)^(f \d) ", rb"\1 \\\n  "),
        (rb"(?m)^([vf] )", rb"g Layer 1\\\n\1"),
        (rb"(?m)^(f .*)$", rb"\1 \\\n"),
        (rb"(?m)^f", b"g caf\xe9\nusemtl red\ns off\nmtllib absent.mtl\nf"),
    ],
)
@pytest.mark.parametrize("chunk_bytes", [text.CHUNK_BYTES, 7])
def test_what_does_not_change_the_shape(read, monkeypatch, pattern, replacement, chunk_bytes):
    monkeypatch.setattr(text, "CHUNK_BYTES", chunk_bytes)
    model = read("a.obj", re.sub(pattern, replacement, obj(*box())))
    assert (volume(model.solid), model.warnings) == (BOX_VOLUME, ())


def test_what_is_left_out_is_named(read):
    model = read("a.obj", obj(*box()) + b"l 1 2\ncurv 0 1 1 2 3 4\nvw 1 2\n")
    assert model.warnings == (
        "Skipped lines that are not OBJ statements, first line 23 ('vw').",
        "Left out lines and free-form curves, which cannot be sliced.",
    )


@pytest.mark.parametrize(
    ("line", "named"), [(b"surf 0 1 0 1 1 2 3 4", "NURBS"), (b"call b.obj", "other OBJ")]
)
def test_a_part_is_not_read_without_some_of_its_shape(refusal, line, named):
    assert named in refusal("a.obj", obj(*box()) + line + b"\n")


def test_index_zero_is_refused(refusal):
    assert (
        refusal("a.obj", obj(*box()) + b"f 0 1 2\n")
        == "Line 21: a face names vertex 0, but OBJ counts from 1."
    )


def test_a_stray_vertex_adds_no_size(read):
    model = read("a.obj", obj(*box()) + b"v 900 900 900\nv nan 0 0\n")
    assert (model.solid.bounds[1].tolist(), model.warnings) == ([10.5, 20, 30], ())


@pytest.mark.parametrize("start", [b"v10.5", b"v-10.5", b"v\xa010.5"])
def test_a_vertex_is_never_skipped(refusal, start):
    assert refusal("a.obj", obj(*box()).replace(b"v 10.5", start, 1) + b"v 9 9 9\n").startswith("Line 5: ")
