"""Layerscope's own `.layerscope` files. The names exported here are the public ones."""

from app.plate.project import SavedProject
from app.projects.merging import project_of
from app.projects.writing import write_project
from app.readers.saved.reading import read_project

__all__ = ["SavedProject", "project_of", "read_project", "write_project"]
