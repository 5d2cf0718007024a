"""Which exports get the allowances for a resin, and what the user is told of them."""

from typing import Any

from app.plate.export_options import ExportOptions
from app.plate.project import SavedProject
from app.printers.layout import filled_layers
from app.step import Output, SummaryRow
from app.wording import counted, listed
from app.writers import FORMATS
from gpu_pipeline import LayerStack, Settings, toolkit


def project_for(project: SavedProject, options: ExportOptions | None) -> SavedProject:
    """A mesh goes to another slicer, which would allow for the resin a second time.

    Neither it nor a printer's masks are part of a kit, so they get the supports that a kit leaves out.
    The masks get the allowances too.
    """
    if options is None:
        return project
    format = FORMATS[str(options.format)]
    if project.kit and project.printer and (format.takes_screen or format.is_mesh):
        project = project.with_kit(None)
    return project.without_compensation() if format.is_mesh or format.key == "3mf" else project


def export_notes(asked: SavedProject, output: Output, stack: LayerStack) -> list[str]:
    """Where a file is not what its user may take it for."""
    settings, layers = stack.settings, output.options.layers
    if not (done := _done(settings)):
        if asked.kit or not _done(asked.plate_settings):
            return []
        is_replanned = stack.supports and _enlarged(asked.plate_settings)
        own = "the model's own size" + ", and supports planned for that" * bool(is_replanned)
        return [f"The file has {own}. Shrinkage and elephant foot are left to its slicer."]
    if not (output.is_on_screen or output.options.format == "json"):
        return [f"The layers are those for the resin, and not the model's: they are {listed(done)}."]
    if settings.elephant_foot and layers and layers.start > filled_layers(stack, range(len(stack))).start:
        return [
            f"The elephant foot is of the model's first layers, and not from layer {layers.start + 1} up."
        ]
    return []


def report_fields(settings: Settings) -> dict[str, Any]:
    record = {
        "elephant_foot": settings.elephant_foot or 0.0,
        "scale": toolkit.enlargement(settings).round(9).tolist(),
    }
    return {"compensation": record} if _done(settings) else {}


def summary_rows(stack: LayerStack) -> list[SummaryRow]:
    settings, rows = stack.settings, []
    if enlarged := _enlarged(settings):
        size = " × ".join(f"{side:.6g}" for side in stack.size)
        rows.append(("Shrinkage", f"the layers are {enlarged}, to {size} mm"))
    if foot := settings.elephant_foot:
        bottom, transition = settings.foot_layers
        fading = f", fading over {transition} more" * bool(transition)
        rows.append(("Foot", f"{foot:g} mm off {counted(bottom, 'bottom layer')}{fading}"))
    return rows


def _done(settings: Settings) -> list[str]:
    done = [f"{enlarged} for its shrinkage"] if (enlarged := _enlarged(settings)) else []
    if settings.elephant_foot:
        done.append(f"shrunk by {settings.elephant_foot:g} mm at the foot")
    return done


def _enlarged(settings: Settings) -> str | None:
    across, _, up = 100 * (toolkit.enlargement(settings) - 1)
    if across == up:
        return f"enlarged by {across:.3g}%" if across else None
    return f"enlarged by {across:.3g}% in X and Y and {up:.3g}% in Z"
