"""Layerscope's own `.layerscope` files, and saved resins. The names exported here are the public ones."""

from app.plate.project import SavedProject
from app.projects.merging import project_of
from app.projects.resins import delete_resin, load_resin, rename_resin, save_resin, saved_resins
from app.projects.writing import write_project
from app.readers.saved.reading import read_project

__all__ = [
    "SavedProject",
    "delete_resin",
    "load_resin",
    "project_of",
    "read_project",
    "rename_resin",
    "save_resin",
    "saved_resins",
    "write_project",
]
