"""The supervisor, with small children that end in every way."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

from app.error_report import report_path
from app.supervision.link import COMPLETE
from app.supervision.supervisor import clear_up

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
CHILD = """
import os, signal, time
from app.supervision import link
link.attach(*pipes)

def panic(cause):
    os.write(2, f"\\nthread '<unnamed>' (7) panicked at src/lib.rs:605:5:\\n{cause}\\n".encode())
    os.abort()
"""
LOSE = "panic('Parent device is lost')"


def start(program, most_losses=1):
    script = f"""
import sys
from app.cli import main
from app.supervision.supervisor import Supervisor
status = Supervisor({f"exec({CHILD + program!r})"!r}, [], most_losses={most_losses}).run()
assert "numpy" not in sys.modules
sys.exit(status)
"""
    pipe = subprocess.PIPE
    return subprocess.Popen([sys.executable, "-c", script], stdin=pipe, stdout=pipe, stderr=pipe, text=True)


def outcome(process, typed=""):
    """The pipes close only when the child has ended too."""
    out, err = process.communicate(typed, timeout=60)
    return process.returncode, out, err


def test_input_output_and_status_are_the_childs():
    program = "print(input()); os.write(2, b'from a driver\\n'); sys.exit(2)"
    assert outcome(start(program), "typed\n") == (2, "typed\n", "from a driver\n")


def test_losses_that_never_stop_end_with_a_message():
    status, out, err = outcome(start(f"print(link.earlier.losses, flush=True); {LOSE}", most_losses=2))
    assert (status, out.split(), len(err.splitlines())) == (1, ["0", "1", "2"], 1)
    assert "lost again" in err


def test_a_loss_after_the_work_changes_nothing():
    assert outcome(start(f"print('done', flush=True); link.tell('finished', 0); {LOSE}")) == (0, "done\n", "")


def test_a_warning_is_not_said_twice():
    program = f"from app.cli.terminal import say; say('early'); link.earlier.losses or {LOSE}; say('late')"
    assert outcome(start(program)) == (0, "", "layerscope: early\nlayerscope: late\n")


def test_another_crash_is_shown_and_cleared_up_but_not_repeated():
    Path("staged").mkdir()
    program = "print('ran', flush=True); link.tell('staging', 'staged'); panic('Buffer is destroyed')"
    status, out, err = outcome(start(program))
    assert (status != 0, out, Path("staged").exists()) == (True, "ran\n", False)
    assert "Buffer is destroyed" in err


@posix_only
def test_a_crash_leaves_a_report_of_where_it_was():
    status, _, err = outcome(start("import ctypes\ndef careless(): ctypes.string_at(0)\ncareless()"))
    assert (status, len(err.splitlines())) == (139, 1) and str(report_path()) in err
    assert all(words in report_path().read_text() for words in ("Segmentation", "in careless", "Adapters"))


@posix_only
@pytest.mark.parametrize(("sent", "status"), [("SIGINT", 130), ("SIGTERM", -15), ("SIGKILL", -9)])
def test_the_child_ends_with_its_supervisor(sent, status):
    process = start("signal.signal(signal.SIGINT, signal.SIG_DFL); print(flush=True); time.sleep(600)")
    process.stdout.readline()
    process.send_signal(getattr(signal, sent))
    assert outcome(process) == (status, "", "")


@posix_only
def test_a_loss_after_ctrl_c_starts_nothing_again():
    process = start(f"signal.signal(signal.SIGINT, lambda *_: {LOSE}); print(flush=True); time.sleep(600)")
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert outcome(process) == (130, "", "")


def test_files_that_were_half_moved_into_a_folder_are_all_moved():
    workspace = Path("out/.layerscope-1")
    (workspace / COMPLETE).mkdir(parents=True)
    for name, text in {"../1": "new", "1": "old", "../2": "old", f"{COMPLETE}/2": "new"}.items():
        (workspace / name).write_text(text)
    clear_up(str(workspace))
    assert {file.name: file.read_text() for file in Path("out").iterdir()} == {"1": "new", "2": "new"}
