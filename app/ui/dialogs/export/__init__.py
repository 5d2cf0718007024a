"""Asks which layers to export, in what form, and where to."""

from app.ui.dialogs.export.dialog import ExportDialog

__all__ = ["ExportDialog"]
