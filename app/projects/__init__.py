"""Layerscope's own `.layerscope` files. The names exported here are the public ones."""

from app.projects.gathering import project_of
from app.projects.reading import read_project
from app.projects.saved import SavedProject
from app.projects.writing import write_project

__all__ = ["SavedProject", "project_of", "read_project", "write_project"]
