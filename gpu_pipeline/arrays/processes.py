"""Spreads work that holds the GIL over worker processes.

A worker is a new interpreter. multiprocessing would fork a process that has a device, or else run the user's
script again. Workers only ever save time: whatever none of them can do, the caller does itself.
"""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Generic, NamedTuple, TypeVar

from gpu_pipeline.arrays.threads import WORKERS

Result = TypeVar("Result")
_Process = subprocess.Popen[bytes]

_IDLE_SECONDS = 30.0
_POLL_SECONDS = 0.01
# A task that nobody waits for may take this long to end, since a worker is slow to replace.
_GRACE_SECONDS = 0.5
_ENVIRONMENT = {
    "PYTHONPATH": "",
    "PYTHONINSPECT": "",
    "OPENBLAS_NUM_THREADS": "1",
    # glibc would give back each task's memory, and touching it afresh takes a quarter of the time.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
}


class Weights(NamedTuple):
    """In the unit of the tasks' weights, which stand for both their time and their memory."""

    worth_sending: int
    """A caller with less in all does not use the workers."""
    worth_starting: int
    at_once: int
    """The most that a caller has under way, unless it is one task."""


class _Task(Future[Any]):
    def __init__(self, arguments: tuple[Any, ...], weight: int, deliver: Callable[[Any], None]) -> None:
        super().__init__()
        self.arguments, self.weight, self.deliver = arguments, weight, deliver
        self.process: _Process | None = None


class Pool(Generic[Result]):
    """Workers for one function, each fed by a thread. They start when they would pay, and end when idle."""

    def __init__(
        self, work: Callable[..., Result], trial: Callable[[], None], libraries: list[str], weights: Weights
    ) -> None:
        """`work` may import its own package and `libraries`. A new worker first runs `trial`, on one core."""
        self.work, self._trial, self._libraries, self.weights = work, trial, libraries, weights
        self.size = WORKERS
        self._begin()
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._leave_to_parent)

    def _begin(self) -> None:
        self.waiting: SimpleQueue[_Task] = SimpleQueue()
        self.processes: set[_Process] = set()
        """The workers that have passed their trial."""
        self._started: set[_Process] = set()
        self._threads: set[threading.Thread] = set()
        self._lock, self._unserved = threading.Lock(), 0

    def expect(self, tasks: int, weight: int) -> None:
        """Starts workers in the background, once enough work has had too few."""
        with self._lock:
            missing = min(tasks, self.size) - len(self._threads)
            self._unserved += weight * (missing > 0)
            if self._unserved < self.weights.worth_starting or self.size < 2 or not _may_start_workers():
                return
            self._unserved = 0
            with suppress(RuntimeError):  # The system has no more threads.
                for _ in range(missing):
                    thread = threading.Thread(target=self._keep_worker, name="layerscope worker", daemon=True)
                    thread.start()
                    self._threads.add(thread)

    def _keep_worker(self) -> None:
        if sys.platform != "win32":
            # A script may have made it fatal to write to a closed pipe.
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPIPE])
        has_started = False
        with suppress(Exception), self._new_process() as process:
            try:
                self._started.add(process)
                _ask(process, self._trial, ())
                has_started = True
                self.processes.add(process)
                while True:
                    self._run(self.waiting.get(timeout=_IDLE_SECONDS), process)
            finally:
                self.processes.discard(process)
                self._started.discard(process)
                process.kill()
        with self._lock:
            self._threads.discard(threading.current_thread())
            # What keeps one from starting will keep the next too.
            self.size -= not has_started

    def _run(self, task: _Task, process: _Process) -> None:
        if task.set_running_or_notify_cancel():
            task.process = process
            try:
                task.set_result(_ask(process, self.work, task.arguments))
            except Exception as error:
                task.set_exception(error)
                raise

    def _new_process(self) -> _Process:
        program, package = Path(__file__).with_name("worker.py"), self.work.__module__.partition(".")[0]
        folders = map(_folder_of, [package, *self._libraries])
        # Apart from the terminal, so that Ctrl-C reaches only the caller.
        apart: dict[str, Any] = {"process_group": 0}
        if sys.platform == "win32":
            apart = {"creationflags": subprocess.CREATE_NO_WINDOW}
        return subprocess.Popen(
            [sys.executable, "-P", "-S", program, package, *folders],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # Windows cannot remove a folder while it is some process's working one.
            cwd=program.parent,
            env=os.environ | _ENVIRONMENT,
            **apart,
        )

    def _leave_to_parent(self) -> None:
        """A forked child closes its copies of the pipes beneath their buffers, which may be locked."""
        for process in self._started:
            for pipe in (process.stdin, process.stdout):
                pipe.raw.close()  # type: ignore[union-attr]
        self._begin()


class Tasks(Generic[Result]):
    """One caller's tasks. Their results are delivered on its thread, in any order."""

    def __init__(self, pool: Pool[Result], count: int, weight: int, checkpoint: Callable[[], None]) -> None:
        """There will be `count` tasks, of `weight` in all. `checkpoint` may raise, to end a wait."""
        self._pool, self._checkpoint = pool, checkpoint
        self._open: set[_Task] = set()
        self._ended: SimpleQueue[Any] = SimpleQueue()
        self._is_shared = count > 1 and weight >= pool.weights.worth_sending
        if self._is_shared:
            pool.expect(count, weight)

    def __enter__(self) -> Tasks[Result]:
        return self

    def __exit__(self, *_: object) -> None:
        if running := [task for task in self._open if not task.cancel()]:
            timer = threading.Timer(_GRACE_SECONDS, _kill_unfinished, [running])
            timer.daemon = True
            timer.start()

    @property
    def has_workers(self) -> bool:
        return self._is_shared and bool(self._pool.processes)

    def add(self, arguments: tuple[Any, ...], weight: int, deliver: Callable[[Result], None]) -> None:
        room = self._pool.weights.at_once - weight
        while self._open and (not self._ended.empty() or sum(task.weight for task in self._open) > room):
            self._deliver_next()
        if self.has_workers:
            self._open.add(task := _Task(arguments, weight, deliver))
            task.add_done_callback(self._ended.put)
            self._pool.waiting.put(task)
        else:
            deliver(self._pool.work(*arguments))

    def finish(self) -> None:
        while self._open:
            self._deliver_next()

    def _deliver_next(self) -> None:
        self._checkpoint()
        if not self._pool.processes:
            for task in self._open:
                task.cancel()
        try:
            task = self._ended.get(timeout=_POLL_SECONDS)
        except Empty:
            return
        self._open.remove(task)
        is_lost = task.cancelled() or task.exception()
        task.deliver(self._pool.work(*task.arguments) if is_lost else task.result())


def _ask(process: _Process, work: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    assert process.stdin is not None
    assert process.stdout is not None
    pickle.dump((work, arguments), process.stdin, pickle.HIGHEST_PROTOCOL)
    process.stdin.flush()
    return pickle.load(process.stdout)


def _kill_unfinished(tasks: list[_Task]) -> None:
    for task in tasks:
        if task.process and not task.done():
            task.process.kill()


def _folder_of(name: str) -> Path:
    """The entry of the module path in which a module is found. It need not have been imported."""
    spec = find_spec(name)
    assert spec is not None
    file = Path(spec.origin or "").absolute()
    return file.parents[1] if file.stem == "__init__" else file.parent


def _may_start_workers() -> bool:
    """A program that embeds Python may name itself as the interpreter. A pool's process has busy siblings."""
    multiprocessing = sys.modules.get("multiprocessing")
    return (
        Path(sys.executable or "").name.lower().startswith("python")
        and not getattr(sys, "frozen", False)
        and not (multiprocessing and multiprocessing.current_process().daemon)
        and not os.environ.get("LAYERSCOPE_NO_WORKERS")
    )
