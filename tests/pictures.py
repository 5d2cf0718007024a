"""Small models for the tests of the viewer and the window, and ways to read a picture."""

import numpy as np
import trimesh

from gpu_pipeline import Mesh


def block(low, high):
    return trimesh.creation.box(bounds=[low, high])


def as_mesh(*shapes):
    joined = trimesh.util.concatenate(shapes)
    return Mesh(joined.vertices, joined.faces)


def frame_and_post():
    """A 30 × 20 × 4 frame around a 20 × 10 hole, and a separate 4 × 4 × 8 post in that hole."""
    return [
        block((0, 0, 0), (30, 5, 4)),
        block((0, 15, 0), (30, 20, 4)),
        block((0, 0, 0), (5, 20, 4)),
        block((25, 0, 0), (30, 20, 4)),
        block((7, 8, 0), (11, 12, 8)),
    ]


def post_with_shelves():
    """A 10 × 10 × 12 post. Its shelves reach out by 4 at z = 2, by 9 at z = 6, and by 1.2 at z = 10."""
    return [
        block((0, 0, 0), (10, 10, 12)),
        block((0, -4, 2), (10, 0, 3)),
        block((10, 0, 6), (19, 10, 7)),
        block((-1.2, 4, 10), (0, 4.45, 11)),
    ]


def without_right_wall(shape):
    shape.update_faces(shape.face_normals[:, 0] < 0.5)
    return shape


def save(path, *shapes):
    trimesh.util.concatenate(shapes).export(path)
    return path


def matches(pixels, colour, tolerance=10):
    channels = enumerate(bytes.fromhex(colour[1:]))
    red, green, blue = (
        np.abs(pixels[..., at].astype(np.int16) - value) <= tolerance for at, value in channels
    )
    return red & green & blue


def bluish(pixels):
    return pixels[..., 2].astype(int) - pixels[..., 0] > 60


def greenish(pixels):
    red, green, blue = np.moveaxis(pixels[..., :3].astype(int), -1, 0)
    return (green - red > 20) & (green - blue > 25) & (red > blue)


def orangish(pixels):
    red, green, blue = np.moveaxis(pixels[..., :3].astype(int), -1, 0)
    return (red - blue > 60) & (red > green) & (green > blue + 20)
