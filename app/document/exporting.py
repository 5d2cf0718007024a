"""Writes a result's layers in the background, and says how that went."""

from collections.abc import Mapping
from itertools import count
from pathlib import Path

from app.document.notices import Notice, Notices
from app.document.slicing import Result
from app.document.worker import Task, Worker
from app.report import report_head
from app.wording import counted
from app.writers import ExportOptions, ExportResult, export


class Exporting:
    def __init__(self, worker: Worker, notices: Notices) -> None:
        self._worker, self._notices = worker, notices
        self._requests = count()

    def start(
        self, result: Result, path: Path, options: ExportOptions, mesh_counts: Mapping[str, int] | None = None
    ) -> None:
        def work(task: Task) -> ExportResult:
            report = report_head(result.stack, warnings=result.reader_warnings, mesh_counts=mesh_counts)
            return export(
                result.stack,
                path,
                options,
                model=result.solid,
                report=report,
                progress=task.progress,
                cancel=task.cancel,
            )

        def done(written: ExportResult) -> None:
            layers = counted(len(options.layers or result.stack), "layer")
            text = " ".join([f"Exported {layers} to {written.path}.", *written.warnings])
            self._notices.show(("export", path), Notice("warning" if written.warnings else "info", text))

        def failed(message: str) -> None:
            self._notices.error(("export", path), f"Nothing was exported. {message}")

        self._notices.dismiss(("export", path))
        self._worker.submit(next(self._requests), f"Exporting {path.name}", work, done, failed)
