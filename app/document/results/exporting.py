"""Writes a result's layers, or the mended mesh, in the background, and says how that went."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal

from app.document.base.notices import Notice, Notices
from app.document.base.worker import Task, Worker
from app.document.results.slicing import Request, Result
from app.kit import Kit
from app.kit.sheets import Sheets
from app.plate.assembling import Assembled, Assembler
from app.plate.export_options import ExportChoices
from app.plate.printer import UNTRIED
from app.wording import counted
from app.writers import ExportOptions, ExportResult, export, write_mesh
from app.writers.mesh import left_out_of_mesh
from app.writers.report import report_head
from gpu_pipeline import LayerStack

_STALE = "The export is stale: it is from before the last change."


class Exporting:
    def __init__(self, worker: Worker, notices: Notices) -> None:
        self._worker, self._notices = worker, notices
        self.choices = ExportChoices()
        """Those of the last export, or else of the project or of the last run."""

    @property
    def running(self) -> bool:
        return bool(self._worker.tasks)

    def start(
        self,
        result: Result,
        path: Path,
        options: ExportOptions,
        checks: Mapping[str, LayerStack],
        mesh_counts: Mapping[str, int] | None,
        *,
        empty_layers: bool,
        stale: bool,
        kit: Kit | Sheets | None = None,
    ) -> None:
        stack = replace(result.stack, checks=checks)

        def work(task: Task) -> ExportResult:
            report = report_head(stack, warnings=result.reader_warnings, mesh_counts=mesh_counts)
            if empty_layers:
                report["empty_layers"] = stack.empty_layers
            return export(
                stack,
                path,
                options,
                model=result.solid,
                report=report,
                kit=kit,
                progress=task.progress,
                cancel=task.cancel,
            )

        def done(written: ExportResult) -> None:
            layers = counted(len(written.layers or result.stack), "layer")
            what = counted(len(kit), "sheet") if isinstance(kit, Sheets) else layers
            warnings = [*([_STALE] if stale else []), *written.warnings]
            text = " ".join([f"Exported {what} to {written.path}.", *warnings])
            level: Literal["warning", "info"] = "warning" if set(warnings) - {UNTRIED} else "info"
            self._notices.show(("export", path), Notice(level, text))

        def failed(message: str) -> None:
            self._notices.error(("export", path), f"Nothing was exported. {message}")

        self._dismiss_old_news(path)
        self._worker.submit(path, f"Exporting {path.name}", work, done, failed, irreversible=True)

    def save_mesh(self, request: Request, path: Path) -> None:
        """The shown models in their places, mended in every way that the user's settings allow."""
        plate = tuple(replace(one, part=replace(one.part, fill_holes=True)) for one in request.plate)

        def work(task: Task) -> tuple[Assembled, ExportResult]:
            assembler = Assembler()
            assembler.suspect(plate)
            assembled = assembler.assemble(plate, request.settings.fill, task.cancel)
            return assembled, write_mesh(assembled.solid, path, cancel=task.cancel)

        def done(outcome: tuple[Assembled, ExportResult]) -> None:
            assembled, written = outcome
            lacking, left = left_out_of_mesh(request.settings), written.warnings or ("No faults are left.",)
            text = " ".join([f"Saved the mesh to {written.path}.", *lacking, *assembled.mending_notes, *left])
            level: Literal["warning", "info"] = "warning" if lacking or written.warnings else "info"
            self._notices.show(("export", path), Notice(level, text))

        def failed(message: str) -> None:
            self._notices.error(("export", path), f"Nothing was saved. {message}")

        self._dismiss_old_news(path)
        self._worker.submit(path, f"Saving {path.name}", work, done, failed, irreversible=True)

    def cancel(self) -> None:
        for path in self._worker.tasks:
            self._notices.show(("export", path), Notice("info", f"The export to {path} was cancelled."))
        self._worker.cancel_all()

    def _dismiss_old_news(self, path: Path) -> None:
        """A warning stays, since it is still true of the file that was written."""
        for key, notice in self._notices:
            match key:
                case ("export", earlier) if earlier == path or notice.level != "warning":
                    self._notices.dismiss(key)
