"""What only a whole process shows: imports, signals, terminals, pipes and a machine with no adapter."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from gpu_pipeline import adapters

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's terminals and Vulkan loader")
LAYERSCOPE = [sys.executable, "-m", "app"]
NO_ADAPTER = {"VK_ICD_FILENAMES": os.devnull, "VK_DRIVER_FILES": os.devnull}
# wgpu prints this where DirectX lacks a part that every Windows has.
WINE_NOISE = re.compile(r"create_factory_media failed: .*\n")


def run(arguments, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "XDG_RUNTIME_DIR"} | variables
    done = subprocess.run(
        [*LAYERSCOPE, *arguments.split()], env=environment, capture_output=True, text=True, timeout=300
    )
    done.stderr = WINE_NOISE.sub("", done.stderr)
    return done


def on_a_terminal(arguments, interrupt_at=None, interrupt_with=signal.SIGINT):
    import pty
    import termios

    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    with subprocess.Popen(
        [*LAYERSCOPE, *arguments.split()], stdout=subprocess.PIPE, stderr=terminal
    ) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # How Linux says that the other end has closed.
            while piece := os.read(screen, 4096):
                shown += piece
                if interrupt_at and re.search(interrupt_at, shown):
                    process.send_signal(interrupt_with)
                    interrupt_at = None
        os.close(screen)
        printed = process.stdout.read()
    return process.returncode, printed, shown.decode()


def test_slice_imports_no_qt_and_prints_no_noise():
    done = run("slice part.stl --json -o part.dxf", PYTHONPROFILEIMPORTTIME="1")
    assert json.loads(done.stdout)["engine"] == "gpu"
    assert all(line.startswith("import time:") for line in done.stderr.splitlines())
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "wgpu" in imported
    assert not imported & {"PySide6", "pygfx", "rendercanvas", "viewer"}


def test_a_bad_file_is_refused_without_waiting_for_the_device():
    never_ready = "import time, gpu_pipeline; gpu_pipeline.Slicer.warm_up = lambda *_: time.sleep(600)"
    # With the cpu engine there is no supervisor, whose child would not have the patch.
    arguments = ["slice", "missing.stl", "--engine", "cpu"]
    command = [sys.executable, "-c", f"{never_ready}; import app.__main__", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert "missing.stl" in done.stderr


def test_devices_lists_every_adapter():
    done = run("devices")
    assert (done.returncode, done.stderr) == (0, "")
    assert adapters()
    for adapter in adapters():
        assert f"{adapter.number}  {adapter.name}\n   {adapter.kind}, {adapter.backend}" in done.stdout


@linux_only
def test_with_no_adapter_devices_says_what_to_install_and_slice_says_why():
    assert "mesa-vulkan-drivers" in run("devices", **NO_ADAPTER).stdout
    report = json.loads(run("slice part.stl --json", **NO_ADAPTER).stdout)
    assert (report["engine"], report["adapter"], report["volume"]) == ("cpu", None, pytest.approx(736))
    assert "adapter" in report["reason"]


@linux_only
def test_a_terminal_gets_progress_and_standard_output_stays_clean():
    status, printed, shown = on_a_terminal("slice part.stl --engine cpu --json")
    assert (status, len(json.loads(printed)["layers"])) == (0, 20)
    assert "Reading part.stl" in shown and "Slicing" in shown


@linux_only
@pytest.mark.parametrize("engine", ["gpu", "cpu"])
def test_ctrl_c_while_slicing(engine):
    status, printed, shown = on_a_terminal(
        f"slice part.stl --layer-height 0.00005 --engine {engine}", b"Slicing"
    )
    assert (status, printed) == (130, b"")
    assert shown.endswith("layerscope: Interrupted.\r\n") and "Traceback" not in shown


@linux_only
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_while_exporting_leaves_the_old_file_alone(stop):
    Path("masks.zip").write_text("old")
    arguments = "slice part.stl --engine cpu --layer-height 0.01 -o masks.zip --pixel-size 0.005"
    status, printed, shown = on_a_terminal(arguments, rb"Writing masks.zip: +[1-9]", stop)
    assert (status, printed) == (130, b"")
    assert shown.endswith("layerscope: Interrupted.\r\n") and "Traceback" not in shown
    assert sorted(path.name for path in Path().iterdir()) == ["masks.zip", "part.stl"]
    assert Path("masks.zip").read_text() == "old"


@linux_only
@pytest.mark.parametrize("sink", ["closed pipe", "full disk"])
def test_output_that_cannot_be_written_ends_without_a_traceback(sink):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe, Path("/dev/full").open("wb") as full:
        command = [*LAYERSCOPE, "slice", "part.stl", "--engine", "cpu"]
        done = subprocess.run(command, stdout=full if sink == "full disk" else pipe, stderr=subprocess.PIPE)
    wanted = b"layerscope: error: [Errno 28] No space left on device\n" if sink == "full disk" else b""
    assert (done.returncode, done.stderr) == (1, wanted)


def test_a_console_without_the_characters_still_gets_the_summary():
    Path("part.stl").rename("деталь.stl")
    done = run("slice деталь.stl --engine cpu", PYTHONIOENCODING="ascii")
    assert (done.returncode, done.stderr) == (0, "")
    assert "24 triangles" in done.stdout
