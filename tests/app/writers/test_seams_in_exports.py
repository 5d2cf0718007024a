"""A machine that follows outlines must not cut along the face that two bodies share."""

import ezdxf
import pytest

from app.kit import KitOptions, make_kit
from app.writers import ExportOptions, export
from gpu_pipeline import Settings, Slicer
from tests.app.test_seams import abutting


@pytest.fixture(scope="module")
def stack():
    with Slicer() as slicer:
        parted = slicer.slice(abutting(0.7), Settings(layer_height=1.1, engine="cpu"))
    assert [layer.outers for layer in parted] == [2] * 11
    return parted


@pytest.mark.parametrize(
    ("format", "ring"), [("svg", " Z"), ("slic3r-svg", "<polygon"), ("cli", "$$POLYLINE")]
)
def test_each_layer_has_one_ring(stack, tmp_path, format, ring):
    path = tmp_path / f"part.{format[-3:]}"
    export(stack, path, ExportOptions(format=format))
    assert path.read_text().count(ring) == 11


def test_in_dxf(stack, tmp_path):
    export(stack, tmp_path / "part.dxf")
    assert len(ezdxf.readfile(tmp_path / "part.dxf").modelspace()) == 11


def test_in_a_kit(stack):
    assert len(make_kit(stack, KitOptions()).pieces) == 11
