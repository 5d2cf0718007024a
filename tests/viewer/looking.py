"""Reads the 3D view's pictures at points in space."""

from viewer.geometry.cameras import OrbitCamera

SIZE = (420, 300)


def camera_for(scene, side):
    return OrbitCamera().framing(scene.surface.bounds).turned_to(side)


def colours_at(picture, camera, *points):
    columns, rows = camera.to_pixels(points, SIZE).astype(int).T
    return picture.pixels[rows, columns]


def seen(view, scene, side, *points, draft=False):
    camera = camera_for(scene, side)
    return colours_at(view.draw(scene, camera, SIZE, draft=draft), camera, *points)
