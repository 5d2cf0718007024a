"""Model files in, meshes out."""

from app.readers.model import EXTENSIONS, Model, read_model

__all__ = ["EXTENSIONS", "Model", "read_model"]
