"""What holds for every format: all or nothing, progress, notices and memory."""

import os
import re
import signal
import tempfile
import tracemalloc
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from app.writers import ExportOptions, export
from app.writers.preview import preview
from gpu_pipeline import CancelledError, CancelToken, InputError, LayerscopeError, Mesh
from tests.app.parts import prism, rectangle, without_wall
from tests.app.writers.bracket import bracket
from tests.app.writers.printer_files import DISTINCT_FORMATS, options_for

TARGETS = {
    **{
        key: (f"out{one.extension}", options_for(key))
        for key, one in DISTINCT_FORMATS.items()
        if not one.is_mesh
    },
    "svg-folder": ("out", ExportOptions(format="svg", per_layer=True)),
    "png-zip": ("out.zip", ExportOptions()),
}
every_target = pytest.mark.parametrize(("name", "options"), TARGETS.values(), ids=TARGETS)
new_and_existing = pytest.mark.parametrize("exists", [False, True], ids=["new", "existing"])
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX users, limits and links")


def remarks(result):
    """Less those that any printer's file of these thick layers gets."""
    return [one for one in result.warnings if not re.search("for resin|tried on a printer|holds only", one)]


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@contextmanager
def unchanged(folder):
    before = contents(folder)
    yield
    assert contents(folder) == before


@contextmanager
def full_disk():
    """The system itself refuses to let any file grow past a few bytes."""
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@contextmanager
def ordinary_user():
    """Root may write anywhere. Its saved id lets it come back."""
    if os.geteuid() != 0:
        yield
        return
    os.setresuid(65534, 65534, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)


@pytest.fixture
def public_folder():
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o777)
        yield Path(name)


@pytest.fixture
def earlier_export(sliced, tmp_path, name, options, exists):
    if exists:
        model = prism(rectangle(0, 0, 1, 1), 0, 4)
        export(sliced(model), tmp_path / name, options, model=model)


@every_target
def test_progress_rises_to_one(stack, tmp_path, name, options):
    fractions = []
    result = export(stack, tmp_path / name, options, model=bracket(), progress=fractions.append)
    assert fractions == [0.25, 0.5, 0.75, 1]
    assert set(contents(tmp_path)) == {result.path, *result.files}
    assert not remarks(result)


@every_target
@new_and_existing
@pytest.mark.parametrize("at", [0.5, 1])
@pytest.mark.usefixtures("earlier_export")
def test_a_cancelled_export_changes_nothing(stack, tmp_path, name, options, at):
    token, fractions = CancelToken(), []

    def cancel_in_time(fraction):
        fractions.append(fraction)
        if fraction == at:
            token.cancel()

    with unchanged(tmp_path), pytest.raises(CancelledError):
        export(stack, tmp_path / name, options, model=bracket(), progress=cancel_in_time, cancel=token)
    assert fractions[-1] == at


@posix_only
@every_target
@new_and_existing
@pytest.mark.usefixtures("earlier_export")
def test_a_full_disk_changes_nothing(stack, tmp_path, name, options):
    refusal = pytest.raises(LayerscopeError, match=r"Cannot write .*out.*: File too large")
    with unchanged(tmp_path), refusal as caught, full_disk():
        export(stack, tmp_path / name, options, model=bracket())
    assert not isinstance(caught.value, InputError)


@posix_only
@every_target
def test_a_read_only_folder_is_named(stack, public_folder, name, options):
    public_folder.chmod(0o555)
    with unchanged(public_folder), pytest.raises(InputError, match="is read-only"), ordinary_user():
        export(stack, public_folder / name, options, model=bracket())


@posix_only
def test_a_read_only_file_is_not_replaced(stack, public_folder):
    (path := public_folder / "kept.csv").write_text("kept")
    path.chmod(0o444)
    with unchanged(public_folder), pytest.raises(InputError, match="it is read-only"), ordinary_user():
        export(stack, path)


@posix_only
def test_a_link_is_written_through_and_permissions_stay(stack, tmp_path):
    (real := tmp_path / "real.csv").touch(0o600)
    (link := tmp_path / "link.csv").symlink_to(real)
    export(stack, link)
    assert link.is_symlink() and real.read_text().startswith("layer,")
    assert real.stat().st_mode & 0o777 == 0o600


@posix_only
def test_a_pipe_is_not_replaced_by_a_file(stack, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.csv")
    with pytest.raises(InputError, match="not a file"):
        export(stack, pipe)
    assert pipe.is_fifo()


def test_a_failure_while_files_take_their_places_puts_the_old_ones_back(stack, tmp_path):
    (tmp_path / "layer-0001.png").write_text("old")
    (tmp_path / "layer-0003.png").mkdir()
    with unchanged(tmp_path), pytest.raises(InputError, match="layer-0003"):
        export(stack, tmp_path, ExportOptions(format="png"))


def test_other_files_in_a_folder_stay_and_stale_layers_are_pointed_out(stack, tmp_path):
    for name in ("notes.txt", "layer-0001.png", "layer-0009.png"):
        (tmp_path / name).write_text("old")
    result = export(stack, tmp_path, ExportOptions(format="png"))
    assert {path.name for path, data in contents(tmp_path).items() if data == b"old"} == {
        "notes.txt",
        "layer-0009.png",
    }
    assert result.warnings == (
        f"{tmp_path} also holds 1 file from an earlier export, left in place: layer-0009.png.",
    )


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("out.gcode", {}, r"format of .*out.gcode is not clear"),
        ("out.svg", {"format": "gerber"}, "format must be one of svg"),
        ("out.zip", {"format": "csv"}, "always one file"),
        ("missing/out.svg", {}, "no folder"),
        ("out.svg", {"layers": range(2, 5)}, "no layer 5: the model has 4 layers"),
        ("out.svg", {"layers": range(-1, 2)}, "no layer 0"),
        ("out.svg", {"layers": range(2, 2)}, "one or more"),
        ("out.svg", {"layers": range(0, 4, 2)}, "in a row"),
        ("out.svg", {"tile": -1}, "gap between tiles"),
        ("x" * 300 + ".svg", {}, "Cannot write"),
    ],
)
def test_bad_requests_are_refused(stack, tmp_path, name, options, message):
    with unchanged(tmp_path), pytest.raises(InputError, match=message):
        export(stack, tmp_path / name, ExportOptions(**options))


@every_target
def test_bridged_gaps_are_mentioned_only_for_the_layers_written(sliced, tmp_path, name, options):
    model = Mesh.joined(
        [prism(rectangle(0, 0, 5, 3), 0, 1), without_wall(prism(rectangle(0, 0, 4, 3), 1, 3), x=4)]
    )
    (notice,) = remarks(export(sliced(model), tmp_path / name, options, model=model))
    assert "up to 3 mm were bridged in layers 2-3" in notice
    first_only = replace(options, layers=range(1))
    assert not remarks(export(sliced(model), tmp_path / f"first-{name}", first_only, model=model))


@every_target
def test_a_stack_with_no_material_gets_a_warning_or_for_a_printer_a_refusal(sliced, tmp_path, name, options):
    model = without_wall(prism(rectangle(0, 0, 4, 3), 0, 2), x=4)
    if options.printer:
        with pytest.raises(InputError, match=r"nothing to print.*stayed open, in layers 1-2"):
            export(sliced(model, max_gap=1), tmp_path / name, options, model=model)
        return
    result = export(sliced(model, max_gap=1), tmp_path / name, options, model=model)
    assert "stayed open in layers 1-2" in result.warnings[0]
    assert result.warnings[1] == "Every exported layer is empty."
    assert all(file.stat().st_size for file in result.files)


def finished_preview(content):
    picture = Future()
    picture.set_result(preview(content.stack, content.indices, content.bounds))
    return picture


@every_target
@pytest.mark.usefixtures("small_batches")
def test_memory_does_not_grow_with_the_layers_written(sliced, tmp_path, monkeypatch, name, options):
    monkeypatch.setattr("gpu_pipeline.operations.masking._LAYERS_PER_WINDOW", 1)
    monkeypatch.setattr("app.writers.printing._BYTES_PER_WRITE", 1)
    monkeypatch.setattr("app.writers.preview._MOST_POINTS", 1000)
    # Or the peak would depend on what the preview's thread happened to overlap.
    monkeypatch.setattr("app.writers.printing.start_preview", lambda _, content: finished_preview(content))
    angles = np.linspace(0, 2 * np.pi, 500, endpoint=False)
    model = prism((5 * np.column_stack([np.cos(angles), np.sin(angles)])).tolist(), 0, 61)
    stack = sliced(model)

    def peak_bytes(count):
        tracemalloc.start()
        try:
            export(stack, tmp_path / name, replace(options, layers=range(count)), model=model)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak_bytes(2)  # Takes the imports.
    # Only a file's name may be kept, which is far less than the 8,000 bytes of a layer's points.
    assert (peak_bytes(60) - peak_bytes(10)) / 50 < 2000
