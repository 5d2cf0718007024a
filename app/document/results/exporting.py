"""Writes the project's layers, or its mended mesh, in the background, and says how that went."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from app.document.base.notices import Notice, Notices
from app.document.base.worker import Task, Worker
from app.document.edits.editing import Editor
from app.document.edits.files import Files
from app.document.results.slicing import Slicing
from app.document.results.steps import Steps
from app.kit.steps import SHEETS
from app.plate.export_options import ExportChoices
from app.plate.loaded_file import source_paths
from app.plate.printer import UNTRIED
from app.wording import counted
from app.writers import ExportOptions, ExportResult, format_for
from app.writers.mesh import left_out_of_mesh, write_mended
from app.writers.overwriting import require_other_than
from app.writers.reproducer import write_reproducer
from gpu_pipeline import InputError

Outcome = TypeVar("Outcome")
_BEHIND = "The export is stale: a model's file has changed since it was last read."


class Exporting:
    def __init__(
        self, edit: Editor, files: Files, slicing: Slicing, steps: Steps, worker: Worker, notices: Notices
    ) -> None:
        self._edit, self._files, self._slicing, self._steps = edit, files, slicing, steps
        self._worker, self._notices = worker, notices
        self.choices = ExportChoices()
        """Those of the last export, or else of the project or of the last run."""

    @property
    def running(self) -> bool:
        return bool(self._worker.tasks)

    def start(self, path: Path, options: ExportOptions) -> None:
        """Exports the project as it now is, and waits for or runs any step that has not finished."""
        if not (project := self._edit.project).shown:
            return
        job, behind = self._slicing.job, self._files.are_behind(project)

        def write(task: Task) -> ExportResult:
            nonlocal job
            job = job.edited(project, replace(options, format=format_for(path, options.format).key))
            return job.write(path, task.progress, task.cancel)

        def done(written: ExportResult) -> None:
            self._steps.take_up_finished()
            cutting = None if job.output.options.format == "json" else job.known(SHEETS)
            what = counted(len(written.layers or ()), "layer")
            if cutting and cutting.sheets:
                what = counted(len(cutting.sheets), "sheet")
            if format_for(path, options.format).is_mesh:
                what = "the finished part"
            warnings = [*[_BEHIND] * behind, *written.warnings]
            self._say(
                path, [f"Exported {what} to {written.path}.", *warnings], bool(set(warnings) - {UNTRIED})
            )

        self._submit(path, "Exporting", "exported", write, done)

    def save_mesh(self, path: Path) -> None:
        if not (project := self._edit.project).shown:
            return

        def done(outcome: tuple[list[str], ExportResult]) -> None:
            (mended, written), lacking = outcome, left_out_of_mesh(project)
            left = written.warnings or ("No faults are left.",)
            self._say(
                path,
                [f"Saved the mesh to {written.path}.", *lacking, *mended, *left],
                bool(lacking or written.warnings),
            )

        self._submit(path, "Saving", "saved", lambda task: write_mended(project, path, task.cancel), done)

    def save_reproducer(self, path: Path, index: int) -> None:
        """Saves the layer as it is shown, even if the project has changed since."""
        if (result := self._slicing.result) is None:
            return

        def write(task: Task) -> None:
            write_reproducer(result.job.slicer.reproducer(result.stack, index, cancel=task.cancel), path)

        text = f"Saved layer {index + 1} to {path}. It holds that layer's outline, but no mesh."
        self._submit(path, "Saving", "saved", write, lambda _: self._say(path, [text], False))

    def require_other_than_models(self, path: Path) -> None:
        """Refuses to write over the project, or a file of any model that is open or that undo brings back.

        A printer file that is no longer open may be replaced, since it is an export that was looked at.
        """
        shown = self._edit.project.print_file
        files = {
            key: file for key, file in self._files.loaded.items() if file.model.print_file in (None, shown)
        }
        require_other_than(path, filter(None, [self._edit.project_path]), "the open project")
        require_other_than(path, source_paths(files), "an open model")

    def cancel(self) -> None:
        for path in self._worker.tasks:
            text = f"The export to {path} was cancelled."
            self._notices.show(("export", path), Notice("info", text, until="edit"))
        self._worker.cancel_all()

    def _submit(
        self,
        path: Path,
        doing: str,
        verb: str,
        work: Callable[[Task], Outcome],
        done: Callable[[Outcome], None],
    ) -> None:
        def failed(message: str) -> None:
            self._notices.error(("export", path), f"Nothing was {verb}. {message}", until="opening")

        try:
            self.require_other_than_models(path)
        except InputError as error:
            failed(str(error))
            return
        # An earlier warning stays, since it is still true of the file that was written.
        for key, notice in self._notices:
            match key:
                case ("export", earlier) if earlier == path or notice.level != "warning":
                    self._notices.dismiss(key)
        self._worker.submit(path, f"{doing} {path.name}", work, done, failed, irreversible=True)

    def _say(self, path: Path, sentences: list[str], is_warning: bool) -> None:
        """A warning outlasts edits, since they do not change the file."""
        if is_warning:
            self._notices.warn(("export", path), sentences, until="opening")
        else:
            self._notices.show(("export", path), Notice("success", " ".join(sentences), until="edit"))
