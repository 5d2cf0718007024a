"""Reads the model files, reloads them when they change, and shows the notices about them."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import TypeVar

from app.document.base.notices import Notices
from app.document.base.worker import Task, Worker, explain
from app.plate.loaded_file import LoadedFile, Stamp, stamp_of
from app.plate.part import Part
from app.plate.project import SavedProject
from app.progress import step_of
from app.readers.model_file import load_file
from app.wording import counted

Loaded = dict[Path | None, LoadedFile]
Content = TypeVar("Content")


class Files:
    def __init__(self, worker: Worker, notices: Notices, repair: bool) -> None:
        self._worker, self._notices = worker, notices
        self.repair = repair
        self.loaded: Loaded = {}
        self._last_seen: dict[Path, Stamp] = {}
        self._last_tried: dict[Path, tuple[Stamp, bool]] = {}
        self._requests = count()
        self.on_replace: Callable[[Path | None, LoadedFile, LoadedFile], None] = lambda path, old, new: None
        """Called with a file's old and new content, before any other hook."""
        self.on_reload: Callable[[], None] = lambda: None
        self.after_reading: Callable[[list[Path | None], bool], None] = lambda paths, superseded: None
        self.after_replacing: Callable[[], None] = lambda: None
        self.after_change_on_disk: Callable[[], None] = lambda: None

    def read(
        self, paths: Sequence[Path | None], done: Callable[[list[Path | None]], bool], *, supersede: bool
    ) -> None:
        """`done` gets the paths that could be read, if any, and says whether it took them.

        `supersede` cancels earlier requests.
        """

        def arrived(outcome: tuple[Loaded, list[str]]) -> None:
            good, failures = outcome
            self.adopt(good)
            if (opened := [path for path in paths if path in good]) and done(opened):
                self.after_reading(opened, supersede)
            if failures:
                self._notices.error("open", "\n".join(failures), "opening")

        self.request(named_files(paths), partial(_read_all, paths, self.repair), arrived, supersede=supersede)

    def request(
        self, what: str, work: Callable[[Task], Content], done: Callable[[Content], None], *, supersede: bool
    ) -> None:
        """Queues a reading that the user asked for. Its task is keyed by a number, and a reload by path."""
        if supersede:
            self._worker.cancel(*(key for key in self._worker.tasks if isinstance(key, int)))
        self._notices.dismiss("open")
        self._worker.submit(
            next(self._requests),
            f"Reading {what}",
            work,
            done,
            partial(self._notices.error, "open", until="opening"),
        )

    def adopt(self, files: Mapping[Path | None, LoadedFile]) -> None:
        for path, file in files.items():
            self._adopt(path, file)

    def poll(self, project: SavedProject) -> None:
        """Reloads each file that has changed, once it has stayed the same from one call to the next."""
        for path in _paths_of(project.parts):
            stamp = self._stamp_of(path)
            settled = stamp == self._last_seen[path]
            self._last_seen[path] = stamp
            if settled and (stamp, self.repair) != self._last_tried[path]:
                self._reload(path)

    def reload(self, project: SavedProject, *, only_behind: bool = False) -> None:
        for path in _paths_of(project.parts):
            if self._is_behind(path) or not only_behind:
                self._reload(path)

    def are_behind(self, project: SavedProject) -> bool:
        """Whether the reload of a shown part's file is under way, or has failed or been cancelled."""
        return any(map(self._is_behind, _paths_of(project.shown)))

    def _reload(self, path: Path) -> None:
        def failed(message: str) -> None:
            self._notices.error(("file", path), f"{message} The last good version is shown.")

        def arrived(file: LoadedFile) -> None:
            self._adopt(path, file)
            self.on_reload()
            if file.stamp != last.stamp or not file.has_content_of(last):
                self.after_change_on_disk()

        def work(task: Task) -> LoadedFile:
            if last.is_detached:
                return last.with_repair(repair, task.cancel)
            return load_file(path, repair, task.progress, task.cancel)

        last, repair = self.loaded[path], self.repair
        self._last_tried[path] = (self._stamp_of(path), repair)
        self._worker.submit(path, f"Reloading {path.name}", work, arrived, failed)

    def _is_behind(self, path: Path) -> bool:
        file = self.loaded[path]
        return (file.stamp, file.repaired) != self._last_tried[path]

    def keep_only(self, paths: Collection[Path | None]) -> None:
        for path in self.loaded.keys() - paths:
            del self.loaded[path]
            if path is not None:
                self._worker.cancel(path)
                del self._last_seen[path], self._last_tried[path]

    def _stamp_of(self, path: Path) -> Stamp:
        return None if self.loaded[path].is_detached else stamp_of(path)

    def _adopt(self, path: Path | None, file: LoadedFile) -> None:
        before, self.loaded[path] = self.loaded.get(path), file
        if before is not None:
            self.on_replace(path, before, file)
            self.after_replacing()
        if path is None:
            return
        self._last_seen[path], self._last_tried[path] = file.stamp, (file.stamp, file.repaired)
        self._notices.dismiss(("file", path))
        if file.warnings:
            self._notices.warn(("file", path), [f"{path.name}:", *file.warnings])


def named_files(paths: Sequence[Path | None]) -> str:
    return counted(len(paths), "file") if len(paths) > 1 else paths[0].name if paths[0] else "the sample"


def _paths_of(parts: Iterable[Part]) -> set[Path]:
    return {part.path for part in parts if part.path}


def _read_all(paths: Sequence[Path | None], repair: bool, task: Task) -> tuple[Loaded, list[str]]:
    """The files that could be read, and the error of each other one."""
    good, failures = {}, []
    for number, path in enumerate(dict.fromkeys(paths)):
        task.cancel.raise_if_cancelled()
        try:
            good[path] = load_file(path, repair, step_of(task.progress, number, len(paths)), task.cancel)
        except Exception as error:
            message = explain(error)
            failures.append(message if path is None or path.name in message else f"{path.name}: {message}")
    return good, failures
