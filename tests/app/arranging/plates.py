from pathlib import Path

import shapely

from app.job import run
from app.printers import Printer
from app.projects import project_of
from tests.app.readers.files import binary_stl, box, together

TINY = 'format = "sl1"\npixels = [400, 300]\nsize = [80, 60, 60]\n'


def printer(width=80, depth=60):
    return Printer(name="tiny", format="sl1", pixels=(5 * width, 5 * depth), size=(width, depth, 60))


def stl(name, *shapes):
    Path(name).write_bytes(binary_stl(*together(*shapes)))
    return Path(name)


def cube(name="cube.stl", side=20, corner=(0, 0, 0)):
    return stl(name, box((side,) * 3, corner))


def opened(*paths, on=None):
    return project_of(paths).with_settings(engine="cpu", layer_height=1).with_printer(on)


def islands(stack, index=0):
    return [shapely.Polygon(one.outer, one.holes) for one in stack[index].polygons]


def least_gap(shapes):
    return min(a.distance(b) for number, a in enumerate(shapes) for b in shapes[:number])


def areas(project):
    return run(project).stack.areas.round(3).tolist()
