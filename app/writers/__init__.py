"""Layers and meshes out to files. The names exported here are the whole interface."""

from app.plate.export_options import ExportOptions
from app.writers.exporting import ExportResult, check_destination, export
from app.writers.formats import FORMATS, ZIP, Format, format_for
from app.writers.mesh import write_mesh

__all__ = [
    "FORMATS",
    "ZIP",
    "ExportOptions",
    "ExportResult",
    "Format",
    "check_destination",
    "export",
    "format_for",
    "write_mesh",
]
