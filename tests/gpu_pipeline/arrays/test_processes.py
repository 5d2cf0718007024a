"""Workers for a small package of the test's own, which start in a moment since it needs no numpy."""

import os
import signal
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path

import psutil
import pytest

from gpu_pipeline.arrays import processes
from gpu_pipeline.arrays.processes import Pool, Tasks, Weights

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs fork or process groups")

WORK = """
import os, time
def work(what, caller):
    print("noise", flush=True) if os.getpid() != caller else None
    if what == "die" and os.getpid() != caller: os._exit(1)
    if what == "fail": raise KeyError(what)
    if what == "hang" and os.getpid() != caller: time.sleep(600)
    return what, os.getpid()
"""
SCRIPT = """
import os, sys, time
sys.path[:0] = {paths!r}
from chores.work import work
from gpu_pipeline.arrays.processes import Pool, Tasks, Weights
pool = Pool(work, int, [], Weights(0, 1, 9))
pool.size = 2
def started():
    pool.expect(2, 2)
    while len(pool.processes) < 2: time.sleep(0.01)
    return [process.pid for process in pool.processes]
def doers(what="", checkpoint=int):
    done = []
    with Tasks(pool, 2, 2, checkpoint) as tasks:
        for _ in range(2): tasks.add((what, os.getpid()), 1, done.append)
        tasks.finish()
    return {{doer for _, doer in done}}
"""


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    (folder / "chores").mkdir()
    (folder / "chores/__init__.py").write_text("import psutil  # Out of a worker's reach.")
    (folder / "chores/work.py").write_text(WORK)
    return folder


@pytest.fixture
def pool(folder, monkeypatch):
    monkeypatch.syspath_prepend(folder)
    pool = Pool(import_module("chores.work").work, int, [], Weights(2, 100, 3))
    pool.size = 2
    yield pool
    for process in list(pool.processes):
        process.kill()


def start(pool):
    pool.expect(2, 100)
    wait_for(lambda: len(pool.processes) == 2)
    return [process.pid for process in pool.processes]


def run(pool, whats, checkpoint=int):
    """Each task's answer, and whether the caller made it."""
    done = []
    with Tasks(pool, len(whats), len(whats), checkpoint) as tasks:
        for what in whats:
            tasks.add((what, os.getpid()), 1, done.append)
        tasks.finish()
    return sorted((what, doer == os.getpid()) for what, doer in done)


def script(folder, body, **options):
    """A user's script, with no guard around its work."""
    paths = [str(folder), str(Path(processes.__file__).parents[2])]
    (file := folder / "script.py").write_text(SCRIPT.format(paths=paths) + body)
    pipe = subprocess.PIPE
    return subprocess.Popen([sys.executable, file], stdout=pipe, stderr=pipe, text=True, **options)


def test_workers_start_only_once_enough_work_has_come(pool):
    assert run(pool, range(99)) == [(number, True) for number in range(99)]
    assert not pool._threads
    run(pool, range(2))
    wait_for(lambda: pool.processes)
    assert run(pool, range(50)) == [(number, False) for number in range(50)]
    assert run(pool, ["alone"]) == [("alone", True)]


def test_only_so_much_is_under_way(pool):
    start(pool)
    done = []
    with Tasks(pool, 30, 30, int) as tasks:
        for number in range(30):
            tasks.add((number, 0), 1, done.append)
            assert number + 1 - len(done) <= pool.weights.at_once


def test_the_caller_does_the_tasks_of_workers_that_die(pool):
    start(pool)
    assert run(pool, ["die"] * 6) == [("die", True)] * 6
    wait_for(lambda: not pool._threads)
    start(pool)
    assert run(pool, "ab") == [("a", False), ("b", False)]


def test_an_error_is_raised_in_the_caller(pool):
    start(pool)
    with pytest.raises(KeyError, match="fail"):
        run(pool, ["fine", "fail"])


def test_cancelling_ends_the_wait_and_then_the_workers_that_go_on(pool, monkeypatch):
    monkeypatch.setattr(processes, "_GRACE_SECONDS", 0.01)
    pids = start(pool)

    def checkpoint():
        if pool.waiting.empty():
            time.sleep(0.05)
            raise InterruptedError

    with pytest.raises(InterruptedError):
        run(pool, ["hang"] * 2, checkpoint)
    wait_for(lambda: all(map(has_ended, pids)))


def test_idle_workers_end(pool, monkeypatch):
    pids = start(pool)
    monkeypatch.setattr(processes, "_IDLE_SECONDS", 0.01)
    wait_for(lambda: run(pool, "ab") and time.sleep(0.02) is None and not pool.processes)
    wait_for(lambda: all(map(has_ended, pids)))


def test_no_module_is_shadowed_from_the_working_folder(pool, tmp_path, monkeypatch):
    (tmp_path / "pickle.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend("")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    start(pool)
    assert run(pool, "ab") == [("a", False), ("b", False)]


def test_workers_that_cannot_start_are_not_tried_again(pool, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    assert run(pool, range(100)) == [(number, True) for number in range(100)]
    wait_for(lambda: pool.size == 0)


@pytest.mark.parametrize("why", ["embedded", "frozen", "daemonic", "asked"])
def test_some_processes_start_no_workers(pool, monkeypatch, why):
    match why:
        case "embedded":
            monkeypatch.setattr(sys, "executable", "modeller")
        case "frozen":
            monkeypatch.setattr(sys, "frozen", True, raising=False)
        case "daemonic":
            monkeypatch.setitem(import_module("multiprocessing").current_process()._config, "daemon", True)
        case "asked":
            monkeypatch.setenv("LAYERSCOPE_NO_WORKERS", "1")
    assert run(pool, range(100)) == [(number, True) for number in range(100)]
    assert (len(pool._threads), pool.size) == (0, 2)


@posix_only
def test_a_forked_child_has_workers_of_its_own_and_ctrl_c_reaches_none(folder):
    body = """
import signal, warnings
warnings.simplefilter("ignore", DeprecationWarning)
first = started()
if child := os.fork():
    os.waitpid(child, 0)
    signal.signal(signal.SIGINT, lambda *_: None)
    os.killpg(0, signal.SIGINT)
    time.sleep(0.05)
    print("parent", doers() <= {*first})
else:
    own = started()
    print("child", doers() <= {*own} - {*first})
"""
    assert script(folder, body, process_group=0).communicate(timeout=60) == ("child True\nparent True\n", "")


def test_workers_end_with_a_killed_parent_and_hold_none_of_its_pipes(folder):
    # Only Linux can end one in the middle of a task.
    what = "hang" if sys.platform == "linux" else ""
    body = f"""
pids = started()
def checkpoint():
    time.sleep(0.1)
    print(os.getpid(), *pids, flush=True)
    time.sleep(600)
doers({what!r}, checkpoint)
"""
    process = script(folder, body)
    parent, *pids = map(int, process.stdout.readline().split())
    os.kill(parent, getattr(signal, "SIGKILL", signal.SIGTERM))
    assert process.communicate(timeout=60) == ("", "")
    wait_for(lambda: len(pids) == 2 and all(map(has_ended, pids)))
