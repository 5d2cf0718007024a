"""Turns, sinks, copies, splits and arranges all the models of a project. Only these names are public."""

from app.arranging.each_model import copied, rotated, sunk
from app.arranging.layout import arranged
from app.arranging.splitting import split

__all__ = ["arranged", "copied", "rotated", "split", "sunk"]
