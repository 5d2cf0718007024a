from itertools import combinations

import numpy as np
import pygfx as gfx
import pytest

from viewer.scene.palette import DARK, LIGHT, MEANINGS

SEEN_TOGETHER = [
    "background",
    "gpu",
    "bridged",
    "cpu",
    "only_second",
    "islands",
    "overhangs",
    "bridges",
    "thin_walls",
    "traps",
    "cups",
    "unsupported",
    "overloaded",
    "bridge",
    "open_chain",
    "open_edges",
    "non_manifold_edges",
    "flipped_faces",
]
# sRGB to XYZ, each row over that of the white point.
TO_XYZ = np.array([[0.4339, 0.3762, 0.1899], [0.2126, 0.7152, 0.0722], [0.0177, 0.1095, 0.8728]])


def cielab(colour):
    xyz = TO_XYZ @ gfx.Color(colour).to_physical()
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116)
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("palette", [DARK, LIGHT], ids=["dark", "light"])
def test_every_kind_of_fault_has_a_colour_far_from_the_others(palette):
    alike = [
        pair
        for pair in combinations(SEEN_TOGETHER, 2)
        if np.linalg.norm(cielab(palette[pair[0]]) - cielab(palette[pair[1]])) < 30
    ]
    assert not alike
    assert set(MEANINGS) <= set(palette)
