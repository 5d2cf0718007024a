"""Layers of every make, for the tests of traces and reproducers."""

import numpy as np

from benchmarks.soups import soup_mesh
from gpu_pipeline import Assembly, Mesh, Settings
from tests.gpu_pipeline.soups import soup_settings
from tests.shapes import box, circle, inside_out, loft, prism, rectangle, sheet, without_faces

CONE = loft(circle(5, 16), circle(2, 16), 0, 4)
BAR, NOTCH = box((1, 1, 0), (9, 3, 4)), box((-1, -9, 0), (1, 0, 4))
TUBE = Mesh.joined([box((0, 0, 0), (9, 9, 4)), inside_out(box((2, 2, 0), (7, 7, 4)))])
ROD = prism(circle(0.4, 100, (-3, 0)), 0, 4)
TORN = without_faces(CONE, 0, 16)
PILE = Mesh.joined([box((0, 0, 0), (1, 1, 4))] * 200)
COARSE = Settings(layer_height=1)

# The groups, and the kinds of the unions that make a layer of them.
PLATES = {
    "plain": ([(CONE, {})], ["cut"]),
    "meshes apart": ([(Assembly([CONE, box((20, 0, 0), (21, 1, 4))]), {})], ["cut"]),
    "meshes that overlap": ([(Assembly([CONE, BAR]), {})], ["cut", "cut", "union"]),
    "open": ([(TORN, {})], ["cut", "bridged"]),
    "left open": ([(Mesh.joined([CONE, sheet([(20, 0), (60, 0), (60, 40)], 0, 4)]), {})], ["cut", "bridged"]),
    "inner wall carved away": (
        [(Assembly([Mesh.joined([CONE, sheet([(0, -1), (0, -2)], 0, 4)]), TORN], [NOTCH]), {})],
        ["cut", "bridged", "cut", "bridged", "union", "cut", "difference"],
    ),
    "negative": ([(Assembly([CONE], [NOTCH]), {})], ["cut", "cut", "difference"]),
    "open negative": ([(Assembly([BAR], [TORN]), {})], ["cut", "cut", "bridged", "difference"]),
    "negative within": (
        [(Assembly([BAR, Assembly([CONE], [NOTCH])]), {})],
        ["cut"] * 3 + ["difference", "union"],
    ),
    "closed holes": (
        [(Assembly([TUBE], [NOTCH]), {"close_holes": True})],
        ["cut", "outers", "cut", "difference"],
    ),
    "shrunk": ([(TORN, {"offset": -0.3})], ["cut", "bridged", "slits", "offset"]),
    "vanishing": ([(Assembly([ROD, BAR]), {"offset": -0.5})], ["cut", "slits", "offset"]),
    "groups with offsets": ([(TUBE, {"offset": 2}), (BAR, {})], ["cut", "offset", "cut", "union"]),
    "groups": ([(Mesh.joined([CONE, BAR]), {"fill": "evenodd"}), (NOTCH, {})], ["cut", "cut", "union"]),
}


def _soup(soup):
    return soup_mesh([soup]), soup_settings([soup])


# The tuning under which the GPU gives up, the mesh and its settings, the kind of fallback, and its stage.
FALLBACKS = {
    "pair tests": ({"most_tests": 20_000}, *_soup([rectangle(0, 0, 10, 10)] * 200), "budget", "bin"),
    "crowded cell": ({}, *_soup([rectangle(0, 0, 1, 1)] * 2100), "budget", "bin"),
    "ordering": (
        {"most_tests": 60_000},
        *_soup([np.rint(circle(1e6, 41)[np.arange(41) * 20 % 41]).astype(int)]),
        "budget",
        "events",
    ),
    "capacity": (
        {"device_bytes": 1 << 20},
        *_soup([np.rint(circle(5e8, 3000)).astype(int)]),
        "capacity",
        None,
    ),
    "unsettled": (
        {"settling_rounds": 0},
        *_soup([np.array([(0, 0), (10, 7), (10, 0), (0, 4)])]),
        "unsettled",
        "settle",
    ),
}


def bytes_of(layer):
    stack = layer.stack
    offsets = stack.ring_offsets[stack.layer_offsets[layer.index] : stack.layer_offsets[layer.index + 1] + 1]
    return np.diff(offsets).tolist(), stack.points[offsets[0] : offsets[-1]].tobytes()
