"""SVG is read back by svgelements and drawn by resvg; DXF is read by dxfgrabber and audited by ezdxf."""

import io
import zipfile
from xml.etree import ElementTree

import dxfgrabber
import ezdxf.recover
import numpy as np
import pytest
import resvg_py
import svgelements
from PIL import Image

from app.writers import ExportOptions, export
from gpu_pipeline import LayerStack, Settings, Slicer
from tests.app.parts import prism, rectangle
from tests.app.writers.bracket import AREAS, RINGS, bracket, canonical
from tests.shapes import box

NAMES = ["layer-0001", "layer-0002", "layer-0003", "layer-0004"]
SLIC3R = "{http://slic3r.org/namespaces/slic3r}"


def read_svg(path):
    """Rings by layer, from millimetres on the page back to the model's place."""
    drawing = svgelements.SVG.parse(str(path), ppi=25.4)
    corner = np.array([drawing.viewbox.x, drawing.viewbox.y])
    # svgelements has too few digits in its millimetre, so a page is only this close to true size.
    scale = drawing.width / drawing.viewbox.width
    assert (scale, drawing.height / drawing.viewbox.height) == pytest.approx((1, 1), rel=1e-5)
    layers = {}
    for group in drawing:
        layers[group.id] = []
        for subpath in (subpath for shape in group for subpath in shape.as_subpaths()):
            *steps, last = subpath.segments()
            assert isinstance(last, svgelements.Close)
            layers[group.id].append(
                (np.array([tuple(step.end) for step in steps]) / scale + corner) * [1, -1]
            )
    return layers


def read_dxf(path):
    drawing = dxfgrabber.readfile(str(path))
    assert drawing.header["$INSUNITS"] == 4
    layers = {name: [] for name in drawing.layers.names() if name.startswith("layer-")}
    for polyline in drawing.entities:
        assert polyline.is_closed
        layers[polyline.layer].append(np.array(polyline.points))
    return layers


READERS = {"svg": read_svg, "dxf": read_dxf}
both = pytest.mark.parametrize("kind", READERS)


def drawn(svg, **size):
    return np.array(Image.open(io.BytesIO(bytes(resvg_py.svg_to_bytes(svg_string=svg, dpi=254, **size)))))


@both
def test_one_file_has_every_ring_in_place(stack, tmp_path, kind):
    layers = READERS[kind](export(stack, tmp_path / f"part.{kind}").path)
    assert list(layers) == NAMES
    assert list(map(canonical, layers.values())) == list(map(canonical, RINGS))


def test_layers_sliced_and_nested_on_the_gpu_export_alike(tmp_path):
    with Slicer() as slicer:
        stack = slicer.slice(bracket(), Settings(layer_height=1))
        layers = read_svg(export(stack, tmp_path / "part.svg").path)
    assert (stack.engine, stack.nesting.engine, stack.fallbacks, stack.nesting.fallbacks) == (
        "gpu",
        "gpu",
        {},
        {},
    )
    assert list(map(canonical, layers.values())) == list(map(canonical, RINGS))


@both
def test_only_holes_make_an_export_find_the_nesting(sliced, stack, tmp_path, kind, monkeypatch):
    find, asked = LayerStack.find_nesting, []
    monkeypatch.setattr(LayerStack, "find_nesting", lambda *given: asked.append(given[0]) or find(*given))
    export(sliced(box((0, 0, 0), (5, 5, 3))), tmp_path / f"box.{kind}")
    assert not asked
    export(stack, tmp_path / f"bracket.{kind}")
    assert asked


@both
def test_a_file_per_layer_is_named_by_its_number_in_the_model(stack, tmp_path, kind):
    result = export(stack, tmp_path / f"part.{kind}", ExportOptions(per_layer=True, layers=range(1, 4)))
    assert list(result.files) == [tmp_path / "part" / f"{name}.{kind}" for name in NAMES[1:]]
    for file, rings in zip(result.files, RINGS[1:], strict=True):
        assert canonical(READERS[kind](file)[file.stem]) == canonical(rings)


@both
def test_a_zip_holds_a_file_per_layer(stack, tmp_path, kind):
    with zipfile.ZipFile(export(stack, tmp_path / "part.zip", ExportOptions(format=kind)).path) as archive:
        assert archive.namelist() == [f"{name}.{kind}" for name in NAMES]
        last = archive.extract(f"layer-0004.{kind}", tmp_path)
    assert canonical(READERS[kind](last)["layer-0004"]) == canonical(RINGS[3])


@both
def test_tiles_lie_side_by_side(stack, tmp_path, kind):
    layers = READERS[kind](export(stack, tmp_path / f"sheet.{kind}", ExportOptions(tile=5)).path)
    for found, rings, shift in zip(
        layers.values(), RINGS, [(0, 0), (35, 0), (0, -25), (35, -25)], strict=True
    ):
        assert canonical(found) == canonical(np.add(ring, shift) for ring in rings)


@both
def test_what_lies_inside_a_piece_is_cut_before_its_outline(stack, tmp_path, kind):
    rings = READERS[kind](export(stack, tmp_path / f"part.{kind}").path)["layer-0001"]
    assert [round(np.ptp(ring[:, 0])) for ring in rings] == [2, 8, 30]


@both
def test_a_fine_grid_far_from_the_origin_keeps_its_digits(sliced, tmp_path, kind):
    outline = rectangle(50_000.000001, 0.000003, 50_001.234567, 1)
    stack = sliced(prism(outline, 0, 1), resolution=0.000001)
    (ring,) = READERS[kind](export(stack, tmp_path / f"far.{kind}").path)["layer-0001"]
    assert np.array([ring.min(axis=0), ring.max(axis=0)]) == pytest.approx(np.array(outline[::2]), abs=1e-8)


def test_svg_is_drawn_at_true_size_with_visible_strokes_and_y_up(stack, tmp_path):
    path = export(stack, tmp_path / "part.svg", ExportOptions(layers=range(1))).path
    ink = drawn(path.read_text())[..., 3] > 0
    assert ink.shape == (202, 302)
    assert ink[:3, :80].any(axis=0).all(), "the upright of the L reaches the top, on the left"
    assert not ink[:90, 90:].any()
    assert ink.mean() < 0.1


def test_the_svg_page_holds_all_tiles(stack, tmp_path):
    page = svgelements.SVG.parse(
        str(export(stack, tmp_path / "sheet.svg", ExportOptions(tile=5)).path)
    ).viewbox
    assert (page.x, page.y, page.width, page.height) == pytest.approx((99.9, 19.9, 65.2, 45.2))


def test_dxf_passes_an_audit_and_every_handle_is_its_own(stack, tmp_path):
    path = export(stack, tmp_path / "part.dxf").path
    drawing, auditor = ezdxf.recover.readfile(path)
    assert not auditor.errors and not auditor.fixes
    lines = [line.strip() for line in path.read_text().partition("ENDSEC")[2].splitlines()[1:]]
    handles = [int(value, 16) for code, value in zip(lines[::2], lines[1::2], strict=True) if code == "5"]
    assert len(set(handles)) == len(handles) > len(drawing.modelspace()) == 7
    assert max(handles) < int(dxfgrabber.readfile(str(path)).header["$HANDSEED"], 16)


@pytest.mark.parametrize("index", range(4))
def test_slic3r_layers_paint_their_material_white(stack, tmp_path, index):
    options = ExportOptions(format="slic3r-svg", layers=range(index, index + 1))
    picture = drawn(export(stack, tmp_path / "part.svg", options).path.read_text(), background="#000000")
    assert picture.shape[:2] == (200, 300)
    assert picture[..., 0].sum() / 255 / 100 == pytest.approx(AREAS[index], abs=0.1)


def test_slic3r_marks_layers_contours_and_holes(sliced, tmp_path):
    options = ExportOptions(format="slic3r-svg")
    groups = ElementTree.parse(export(sliced(bracket()), tmp_path / "part.svg", options).path).getroot()
    assert [(group.get("id"), float(group.get(f"{SLIC3R}z"))) for group in groups] == [
        (f"layer{index}", index + 1) for index in range(4)
    ]
    assert [polygon.get(f"{SLIC3R}type") for polygon in groups[0]] == ["contour", "hole", "contour"]
    rings = [[(100 + x, -20 - y) for x, y in svgelements.Polygon(one.get("points"))] for one in groups[0]]
    assert canonical(rings) == canonical(RINGS[0])
